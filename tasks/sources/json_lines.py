"""JSON Lines: one object a line."""

import json
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from mathtag.core.errors import InputError
from mathtag.tasks.sources.columns import ColumnFinder
from mathtag.tasks.sources.table import Row, Table, open_text

# Numbers keep their spelling, so that the id 1.10 is not the id 1.1.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None, strict=False)


def read_json_lines(path: Path, place: str, finder: ColumnFinder) -> Table | None:
    # A key may first occur on any line: exporters leave out labels where there are none.
    names = list({name: None for row in _rows(path, place) for name in row.values})
    if names:
        return Table(finder.find(names, place), _rows(path, place))
    for row in islice(_rows(path, place), 1):
        raise InputError(
            f"{row.location}: {row.problem or 'an empty object'}, and no other line is a record.\n"
            'JSON Lines has one object a line, such as {"id": "1", "text": "Add 2 and 3"}.'
        )
    return None


def _rows(path: Path, place: str) -> Iterator[Row]:
    with open_text(path, place) as file:
        for number, line in enumerate(file, 1):
            if not (line := line.strip()):
                continue
            location = f"{place}:{number}"
            try:
                values = _DECODER.decode(line.removesuffix(","))
            except (ValueError, RecursionError):
                yield Row(location, {}, "not valid JSON", line)
            else:
                yield (
                    Row(location, values) if isinstance(values, dict) else Row(location, {}, "not a JSON object", line)
                )
