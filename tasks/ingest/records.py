"""Turning the rows of any reader into raw records."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from mathtag.core.errors import UnusableText
from mathtag.core.files import digest
from mathtag.formats.readers.cells import (
    KEPT_CHARACTERS,
    as_json,
    as_text,
    bare_id,
    cell,
    encodable,
)
from mathtag.formats.readers.table import Layout, Row

SHARD_ROWS = 20_000
SHARD_CHARACTERS = 32_000_000

Record = dict[str, Any]
"""A row of `records.RAW`. Its position is set when it is put in a shard."""

# The grade and the channel travel as metadata too, since not every spelling of them is read.
INTERPRETED = ("text", "standards", "id", "kind", "split")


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
