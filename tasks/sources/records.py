"""Turning the rows of any reader into raw records."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from mathtag.core import limits
from mathtag.core.errors import InputError, UnusableText
from mathtag.core.files import digest
from mathtag.tasks.sources.formats.readers import parts_in
from mathtag.tasks.sources.formats.stream import InputFile
from mathtag.tasks.sources.formats.table import Block, Finder, Layout, Row, rows_from

SHARD_ROWS = 20_000
SHARD_CHARACTERS = 32_000_000
# Of a row that is past a limit, `rejects` keeps this much.
KEPT_CHARACTERS = 1000

Record = dict[str, Any]
"""A row of `records.RAW`. Its position is set when it is put in a shard."""
Seen = Callable[[Layout], None] | None
"""Is told the layout of each table that has rows."""

# The grade and the channel travel as metadata too, since not every spelling of them is read.
INTERPRETED = ("text", "standards", "id", "kind", "split")
_SURROGATE = re.compile("[\ud800-\udfff]")
# How exporters keep Excel from reading 007 as a number.
_QUOTED_FOR_EXCEL = re.compile(r'="([^"]*)"')


def rows_of(files: Sequence[InputFile], finder: Finder, seen: Seen = None) -> Iterator[tuple[Row, Layout]]:
    return ((row, layout) for part, layout in parts_of(files, finder, seen) for row in rows_from(part))


def parts_of(files: Sequence[InputFile], finder: Finder, seen: Seen = None) -> Iterator[tuple[Block | Row, Layout]]:
    """Every row of the files, usable or not. Files without a single row are an error."""
    last = None
    for file in files:
        for part, layout in parts_in(file, finder):
            if seen and layout is not last:
                seen(layout)
            last = layout
            yield part, layout
    if last is None:
        places = ", ".join(file.place for file in files)
        raise InputError(f"{places}: no rows.\nExport the content again, with a header and at least one row.")


def in_shards(records: Iterable[Record], rows: int | None = None) -> Iterator[list[Record]]:
    """Lists that fit in memory, however long the texts are."""
    shard: list[Record] = []
    size = 0
    for position, record in enumerate(records, 1):
        record["position"] = position
        shard.append(record)
        size += len(record["text"]) + len(record["metadata"])
        if len(shard) == (rows or SHARD_ROWS) or size >= SHARD_CHARACTERS:
            yield shard
            shard, size = [], 0
    if shard:
        yield shard


def to_record(row: Row, layout: Layout, kind: str | None) -> Record:
    try:
        return _record(row, layout, kind)
    except UnusableText as error:
        start = {name: value[:KEPT_CHARACTERS] for name, value in row.values.items() if isinstance(value, str)}
        return _record(Row(row.location, start, str(error), row.unread[:KEPT_CHARACTERS]), layout, kind)


def _record(row: Row, layout: Layout, kind: str | None) -> Record:
    def cells(job: str, joiner: str = " ") -> str:
        return joiner.join(filter(None, [cell(row, name, joiner) for name in layout[job]]))

    interpreted = [name for job in INTERPRETED for name in layout[job]]
    text = as_text(row.unread) or cells("text", "\n")
    metadata = {name: as_json(value) for name, value in row.values.items() if name not in interpreted}
    return {
        "location": row.location,
        "item_id": bare_id(cells("id")) or digest(text),
        "kind": cells("kind").strip() or kind,
        "text": text,
        "standards": cells("standards", ";"),
        "weak_standards": "",
        "grade": cells("grade"),
        "split": cells("split"),
        "channel": cells("channel"),
        "metadata": encodable(json.dumps(metadata, ensure_ascii=False)) if metadata else "{}",
        "problem": row.problem,
    }


def bare_id(written: str) -> str:
    written = written.strip()
    return quoted[1] if "=" in written and (quoted := _QUOTED_FOR_EXCEL.fullmatch(written)) else written


def cell(row: Row, name: str, joiner: str = " ") -> str:
    """A value as text. `snippet.title` reaches into an object."""
    value = row.values.get(name)
    if value is None:
        outer, _, inner = name.partition(".")
        value = nested.get(inner) if isinstance(nested := row.values.get(outer), dict) else None
    return encodable(as_text(value, joiner))


def as_text(value: Any, joiner: str = " ", depth: int = 0) -> str:
    if isinstance(value, str):
        if len(value) > limits.CELL_CHARACTERS:
            raise UnusableText(f"a cell of more than {limits.CELL_CHARACTERS:,} characters")
        return value
    if value is None or value != value:
        return ""
    if isinstance(value, list | tuple | dict):
        parts = value.values() if isinstance(value, dict) else value
        return as_text(joiner.join([as_text(part, joiner, _deeper(depth)) for part in parts]))
    if isinstance(value, bytes):
        try:
            return as_text(value.decode())
        except UnicodeDecodeError:
            return as_text(value.hex())
    # pandas turns a column of whole numbers into floats as soon as one is missing.
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def as_json(value: Any, depth: int = 0) -> Any:
    """Numbers and dates become text, as they are in a CSV. Lists and objects keep their shape."""
    if isinstance(value, dict):
        return {key: as_json(part, _deeper(depth)) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return [as_json(part, _deeper(depth)) for part in value]
    return value if value is None or isinstance(value, bool) else as_text(value)


def _deeper(depth: int) -> int:
    if depth >= limits.NESTING:
        raise UnusableText(limits.TOO_DEEP)
    return depth + 1


def encodable(text: str) -> str:
    """JSON can hold half of a surrogate pair, which UTF-8 cannot."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)
