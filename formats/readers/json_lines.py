"""JSON Lines: one object a line."""

import json
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

from mathtag.core import limits
from mathtag.core.errors import InputError
from mathtag.formats.readers.blocks import Ordinary, in_blocks
from mathtag.formats.readers.stream import InputFile
from mathtag.formats.readers.table import CUT_OFF, Block, Finder, Row, Table, rows_from

# Numbers keep their spelling, so that the id 1.10 is not the id 1.1.
DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None, strict=False)


def read_json_lines(file: InputFile, finder: Finder) -> list[Table]:
    # A key may first occur on any line: exporters leave out labels where there are none.
    names = list({name: None for part in _parts(file) if isinstance(part, Block) for name in _names(part)})
    if names:
        return [Table(finder.find(names, file.place), _parts(file))]
    for row in islice(chain.from_iterable(map(rows_from, _parts(file))), 1):
        raise InputError(
            f"{row.location}: {row.problem or 'an empty object'}, and no other line is a record.\n"
            'JSON Lines has one object a line, such as {"id": "1", "text": "Add 2 and 3"}.'
        )
    return []


def names_in(record: dict[str, Any]) -> Iterator[str]:
    """A record's keys, and those of the objects in it, as in `snippet.title`."""
    for name, value in record.items():
        yield name
        if isinstance(value, dict):
            yield from (f"{name}.{inner}" for inner in value)


def _names(block: Block) -> Iterable[str]:
    if any(dict in map(type, values) for values in block.columns.values()):
        return (name for row in block.rows() for name in names_in(row.values))
    return block.columns


def _parts(file: InputFile) -> Iterator[Block | Row]:
    return in_blocks(_rows(file), file.place)


def _rows(file: InputFile) -> Iterator[Ordinary | Row]:
    for number, written in enumerate(file.lines(), 1):
        if not (line := written.strip()):
            continue
        try:
            values = DECODER.decode(line.removesuffix(","))
        except ValueError:
            is_stump = written.startswith("{") and not written.endswith(("\n", "\r"))
            yield Row(f"{file.place}:{number}", {}, CUT_OFF if is_stump else "not valid JSON", line)
        except RecursionError:
            yield Row(f"{file.place}:{number}", {}, limits.TOO_DEEP, line)
        else:
            if isinstance(values, dict):
                yield number, list(values), values.values(), len(line)
            else:
                yield Row(f"{file.place}:{number}", {}, "not a JSON object", line)
