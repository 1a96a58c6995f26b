"""Users' own columns, which travel as one JSON `metadata`, and come back as columns."""

import json
from collections.abc import Collection, Sequence

import pyarrow as pa

from mathtag.formats.readers.cells import as_text


def with_kept_columns(rows: pa.Table, kept: Sequence[str]) -> pa.Table:
    """Add each as a column of text. It is null where a row's `metadata` lacks it."""
    if not kept:
        return rows
    records = [json.loads(metadata or "{}") for metadata in rows["metadata"].to_pylist()]
    for name in dict.fromkeys(kept):
        texts = [None if record.get(name) is None else as_text(record[name], ";") for record in records]
        rows = rows.append_column(unused_name(name, rows.column_names), pa.array(texts, pa.string()))
    return rows


def unused_name(name: str, taken: Collection[str]) -> str:
    """A kept column that has the name of one of mathtag's gets `source_` before it. Databases ignore case."""
    while name.casefold() in map(str.casefold, taken):
        name = f"source_{name}"
    return name
