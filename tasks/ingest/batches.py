"""Raw records a column at a time: the same as `records.py` makes row by row, and several times as fast."""

import json
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import accumulate
from json.encoder import encode_basestring
from operator import add
from typing import Any

import numpy as np
import pyarrow as pa

from mathtag.core import limits
from mathtag.core.errors import UnusableText
from mathtag.core.files import digest
from mathtag.core.records import RAW
from mathtag.formats.readers.cells import as_json, as_text, bare_id, encodable
from mathtag.formats.readers.table import Block, Layout, Row, rows_from
from mathtag.tasks.ingest import records
from mathtag.tasks.ingest.records import INTERPRETED, to_record

# Fewer are quicker row by row.
FEWEST_ROWS = 3

Batch = dict[str, Sequence[Any]]
"""The columns of `records.RAW`, but for the position."""

_NAMES = [name for name in RAW.names if name != "position"]
_ENCODER = json.JSONEncoder(ensure_ascii=False)


def to_batch(part: Block | Row, layout: Layout, kind: str | None) -> Batch:
    if isinstance(part, Block) and len(part.locations) >= FEWEST_ROWS:
        with suppress(UnusableText):
            return _by_column(part, layout, kind)
    rows = [to_record(row, layout, kind) for row in rows_from(part)]
    return {name: [row[name] for row in rows] for name in _NAMES}


def in_tables(batches: Iterable[Batch], shard_rows: int, limit: int | None) -> Iterator[pa.Table]:
    """The first `limit` rows, cut where `in_shards` cuts them."""
    held: dict[str, list[Any]] = {name: [] for name in _NAMES}
    done = count = size = 0

    def table() -> pa.Table:
        return pa.table(
            {"position": np.arange(done + 1, done + count + 1)} | {name: _array(held[name]) for name in _NAMES}, RAW
        )

    for batch in batches if limit != 0 else []:
        sizes = [0, *accumulate(map(add, map(len, batch["text"]), map(len, batch["metadata"])))]
        start, end = 0, len(sizes) - 1 if limit is None else min(len(sizes) - 1, limit - done - count)
        while start < end:
            full = bisect_left(sizes, sizes[start] + records.SHARD_CHARACTERS - size)
            stop = min(end, full, start + shard_rows - count)
            for name, column in held.items():
                column += batch[name][start:stop]
            start, count, size = stop, count + stop - start, size + sizes[stop] - sizes[start]
            if stop == full or count == shard_rows:
                yield table()
                held, done, count, size = {name: [] for name in _NAMES}, done + count, 0, 0
        if done + count == limit:
            break
    if count:
        yield table()


def _array(values: list[str | None]) -> pa.Array:
    if values[0] == values[-1] and values.count(values[0]) == len(values):
        return pa.repeat(pa.scalar(values[0], pa.string()), len(values))
    return pa.array(values, pa.string())


def _by_column(block: Block, layout: Layout, kind: str | None) -> Batch:
    count = len(block.locations)

    def cells(job: str, joiner: str = " ") -> Sequence[str]:
        columns = [_texts(_values(block, name), joiner) for name in layout[job]] or [[""] * count]
        if len(columns) == 1:
            return columns[0]
        return [joiner.join(filter(None, row)) for row in zip(*columns, strict=True)]

    texts = cells("text", "\n")
    interpreted = [name for job in INTERPRETED for name in layout[job]]
    return {
        "location": block.locations,
        "item_id": [bare_id(written) or digest(text) for written, text in zip(cells("id"), texts, strict=True)],
        "kind": [written.strip() or kind for written in cells("kind")] if layout["kind"] else [kind] * count,
        "text": texts,
        "standards": cells("standards", ";"),
        "weak_standards": [""] * count,
        "grade": cells("grade"),
        "split": cells("split"),
        "channel": cells("channel"),
        "metadata": _objects({name: one for name, one in block.columns.items() if name not in interpreted}, count),
        "problem": [None] * count,
    }


def _values(block: Block, name: str) -> Sequence[Any]:
    values = block.columns.get(name) or [None] * len(block.locations)
    outer, _, inner = name.partition(".")
    if outer == name or outer not in block.columns:
        return values
    pairs = zip(values, block.columns[outer], strict=True)
    return [nested.get(inner) if value is None and isinstance(nested, dict) else value for value, nested in pairs]


def _are_plain(values: Sequence[Any]) -> bool:
    """Whether all are texts within the limit that UTF-8 can hold."""
    try:
        return len("".join(values).encode()) <= limits.CELL_CHARACTERS
    except (TypeError, UnicodeEncodeError):
        return False


def _texts(values: Sequence[Any], joiner: str) -> Sequence[str]:
    return values if _are_plain(values) else [encodable(as_text(value, joiner)) for value in values]


def _objects(columns: dict[str, Sequence[Any]], count: int) -> list[str]:
    """A JSON object for each row, spelled as `json.dumps` spells it."""
    if not columns:
        return ["{}"] * count
    keys = (encodable(encode_basestring(name)).replace("%", "%%") for name in columns)
    template = "{" + ", ".join(f"{key}: %s" for key in keys) + "}"
    spelled = (map(encode_basestring if _are_plain(values) else _json, values) for values in columns.values())
    return [template % row for row in zip(*spelled, strict=True)]


def _json(value: Any) -> str:
    return "null" if value is None else encodable(_ENCODER.encode(as_json(value)))
