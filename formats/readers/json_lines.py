"""JSON Lines: one object a line."""

import json
import re
from collections.abc import Iterable, Iterator
from functools import partial

from mathtag.core import limits
from mathtag.core.errors import InputError
from mathtag.formats.readers.nested import tables_of
from mathtag.formats.readers.stream import InputFile
from mathtag.formats.readers.table import CUT_OFF, Block, Finder, GoodRow, Row, Table, in_blocks

ENDINGS = (".jsonl", ".ndjson")
# Numbers keep their spelling, so that the id 1.10 is not the id 1.1.
DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None, strict=False)


def recognizes(file: InputFile) -> bool:
    """Trust the ending, unless the file starts like one document. Without it, the first line must be an object."""
    start = file.first_text()
    if file.ending in ENDINGS:
        return not re.match(r"\[\s*\{|\{\s*[\r\n]", start)
    first, _, rest = start.partition("\n")
    return bool(rest.strip()) and any(not isinstance(row, Row) for row in _rows([first], file.place))


def read(file: InputFile, finder: Finder) -> list[Table]:
    tables = tables_of(partial(_blocks, file), finder, file)
    if tables:
        return tables
    first = next(_blocks(file), None)
    if first:
        raise InputError(
            f"{first.locations[0]}: {first.problem or 'an empty object'}, and no other line is a record.\n"
            'JSON Lines has one object a line, such as {"id": "1", "text": "Add 2 and 3"}.'
        )
    return []


def _blocks(file: InputFile) -> Iterator[Block]:
    return in_blocks(_rows(file.lines(), file.place), file.place)


def _rows(lines: Iterable[str], place: str) -> Iterator[GoodRow | Row]:
    for number, written in enumerate(lines, 1):
        line = written.strip()
        if not line:
            continue
        try:
            record = DECODER.decode(line.removesuffix(","))
        except ValueError:
            is_cut_off = written.startswith("{") and not written.endswith(("\n", "\r"))
            yield Row(f"{place}:{number}", {}, CUT_OFF if is_cut_off else "not valid JSON", line)
        except RecursionError:
            yield Row(f"{place}:{number}", {}, limits.TOO_DEEP, line)
        else:
            if isinstance(record, dict):
                yield number, list(record), record.values(), len(line)
            else:
                yield Row(f"{place}:{number}", {}, "not a JSON object", line)
