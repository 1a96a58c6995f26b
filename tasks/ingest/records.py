"""Turning the rows of any reader into tables of raw records. It is done a column at a time, for speed."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from json.encoder import encode_basestring
from typing import Any

import pyarrow as pa

from mathtag.core import limits, progress
from mathtag.core.errors import UnusableText
from mathtag.core.files import digest
from mathtag.core.framework import Framework
from mathtag.core.records import RAW
from mathtag.core.words import counted
from mathtag.formats.readers.cells import KEPT_CHARACTERS, as_json, as_text, as_wording, bare_id, cell, encodable
from mathtag.formats.readers.table import Block, Layout, Row

SHARD_ROWS = 20_000
SHARD_CHARACTERS = 32_000_000

Record = dict[str, Any]
"""A row of `RAW`, without its position."""
Batch = dict[str, Sequence[Any]]
"""Several records, by column."""
Kept = Sequence[str] | None
"""The names under which a layout's `keep` columns are stored. With None, all of a row's other columns are."""

# Columns with other roles are also kept as metadata, since not every spelling of a grade or a channel is understood.
_NOT_METADATA = ("text", "standards", "id", "kind", "split")
_ENCODER = json.JSONEncoder(ensure_ascii=False)


def to_batches(blocks: Iterable[tuple[Block, Layout]], kind: str | None, kept: Kept = None) -> Iterator[Batch]:
    """Make a record of every row. `kind` is for the rows that name none."""
    for block, layout in blocks:
        try:
            yield _batch(block, layout, kind, kept)
        except UnusableText:
            yield from (_batch_of_row(row, layout, kind, kept) for row in block.rows())


def as_batches(records: Iterable[Record]) -> Iterator[Batch]:
    return ({name: [value] for name, value in record.items()} for record in records)


def in_tables(batches: Iterable[Batch], grade: str | None, shard_rows: int, framework: Framework) -> Iterator[pa.Table]:
    """Gather records into tables of `RAW` that fit in memory. Records without a grade get `grade`."""
    held: dict[str, list[Any]] = defaultdict(list)
    size = 0
    position = 1

    def take_table() -> pa.Table:
        nonlocal position
        count = min(len(held["text"]), shard_rows)
        columns = {"position": pa.arange(position, position + count)}
        for name, values in held.items():
            columns[name] = values[:count]
            del values[:count]
        position += count
        return pa.table(columns, RAW)

    for batch in _with_grade(batches, grade, framework):
        for name, values in batch.items():
            held[name] += values
        size += _characters(batch)
        while len(held["text"]) >= shard_rows or size >= SHARD_CHARACTERS:
            yield take_table()
            size = _characters(dict(held))
    if held["text"]:
        yield take_table()


def _characters(batch: Batch) -> int:
    return sum(sum(map(len, batch[name])) for name in ("text", "title", "metadata"))


def _with_grade(batches: Iterable[Batch], default: str | None, framework: Framework) -> Iterator[Batch]:
    """Fill in blank grades, and tell the user of grades that cannot be read."""
    count = 0
    example = ""
    for batch in batches:
        grades = batch["grade"]
        unknown = {grade for grade in set(grades) if grade.strip() and not framework.parse_grade(grade)}
        if unknown:
            rows = [index for index, grade in enumerate(grades) if grade in unknown]
            count += len(rows)
            example = example or f"{grades[rows[0]].strip()[:40]!r} at {batch['location'][rows[0]]}"
        if default:
            batch["grade"] = [grade if grade.strip() else default for grade in grades]
        yield batch
    if count:
        unknown_grade = f"The grade gives no hint in {counted(count, 'row')}, such as {example}"
        progress.note(f"{unknown_grade}. Use {framework.grade_examples}.")


def _batch_of_row(row: Row, layout: Layout, kind: str | None, kept: Kept) -> Batch:
    """A row that is past a limit becomes a reject, which keeps the start of its texts."""
    try:
        return _batch(Block.of(row), layout, kind, kept)
    except UnusableText as error:
        start = {name: value[:KEPT_CHARACTERS] for name, value in row.values.items() if isinstance(value, str)}
        return _batch(Block.of(Row(row.location, start, str(error), row.unread[:KEPT_CHARACTERS])), layout, kind, kept)


def _batch(block: Block, layout: Layout, kind: str | None, kept: Kept) -> Batch:
    count = len(block.locations)

    def cells(role: str, joiner: str = " ", convert: Callable[[Any, str], str] = as_text) -> Sequence[str]:
        columns = [_texts(block, name, joiner, convert) for name in layout[role]] or [[""] * count]
        if len(columns) == 1:
            return columns[0]
        return [joiner.join(filter(None, row)) for row in zip(*columns, strict=True)]

    texts = [as_text(block.unread)] if block.unread else cells("text", "\n", as_wording)
    titles = cells("title", convert=as_wording)
    if layout["title"]:
        texts = [text if text.strip() else title for text, title in zip(texts, titles, strict=True)]
    used = {name for role in _NOT_METADATA for name in layout[role]}
    others = {name: values for name, values in block.columns.items() if name not in used}
    if kept is not None:
        others = {name: _values(block, column) for name, column in zip(kept, layout["keep"], strict=True)}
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
        "title": titles,
        "unit": cells("unit", " / "),
        "metadata": _json_objects(others) if others else ["{}"] * count,
        "problem": [block.problem] * count,
    }


def _values(block: Block, name: str) -> Sequence[Any]:
    """A column as it was read, or a nested field as text."""
    return block.columns[name] if name in block.columns else _texts(block, name, ";", as_text)


def _texts(block: Block, name: str, joiner: str, convert: Callable[[Any, str], str]) -> Sequence[str]:
    if "." in name and name.partition(".")[0] in block.columns:
        return [cell(row, name, joiner, convert) for row in block.rows()]
    values = block.columns.get(name) or [""] * len(block.locations)
    return values if _are_texts(values) else [encodable(convert(value, joiner)) for value in values]


def _are_texts(values: Sequence[Any]) -> bool:
    """Whether the values need no conversion: all are texts within the limit, and UTF-8 can hold them."""
    try:
        return len("".join(values).encode()) <= limits.CELL_CHARACTERS
    except (TypeError, UnicodeEncodeError):
        return False


def _json_objects(columns: Batch) -> list[str]:
    """Spell each row as `json.dumps` would, several times as fast."""
    members = []
    for name, values in columns.items():
        key = encodable(encode_basestring(name)) + ": "
        members.append([key + value for value in map(encode_basestring if _are_texts(values) else _json, values)])
    return ["{" + ", ".join(row) + "}" for row in zip(*members, strict=True)]


def _json(value: Any) -> str:
    return "null" if value is None else encodable(_ENCODER.encode(as_json(value)))
