"""JSON Lines: one object a line."""

import json
from collections.abc import Iterator
from itertools import islice
from typing import Any

from mathtag.core import limits
from mathtag.core.errors import InputError
from mathtag.tasks.sources.formats.stream import InputFile
from mathtag.tasks.sources.formats.table import Finder, Row, Table

# Numbers keep their spelling, so that the id 1.10 is not the id 1.1.
DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None, strict=False)


def read_json_lines(file: InputFile, finder: Finder) -> list[Table]:
    # A key may first occur on any line: exporters leave out labels where there are none.
    names = list({name: None for row in _rows(file) for name in names_in(row.values)})
    if names:
        return [Table(finder.find(names, file.place), _rows(file))]
    for row in islice(_rows(file), 1):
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


def _rows(file: InputFile) -> Iterator[Row]:
    for number, line in enumerate(file.lines(), 1):
        if not (line := line.strip()):
            continue
        location = f"{file.place}:{number}"
        try:
            values = DECODER.decode(line.removesuffix(","))
        except ValueError:
            yield Row(location, {}, "not valid JSON", line)
        except RecursionError:
            yield Row(location, {}, limits.TOO_DEEP, line)
        else:
            yield Row(location, values) if isinstance(values, dict) else Row(location, {}, "not a JSON object", line)
