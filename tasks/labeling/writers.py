"""Writing rows to the file that a user named, in the format of its ending."""

import csv
import json
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from mathtag.core.errors import InputError

Batches = Iterable[list[dict[str, Any]]]
Writer = Callable[[Path, pa.Schema, Batches], None]

_FORMULA = re.compile(r"\s*[=+\-@]")
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?")


def spreadsheet_safe(value: Any) -> Any:
    """A spreadsheet would run text that starts like a formula. A leading apostrophe keeps it text."""
    if isinstance(value, str) and _FORMULA.match(value) and not _NUMBER.fullmatch(value):
        return f"'{value}"
    return str(value).lower() if isinstance(value, bool) else value


def _write_csv(path: Path, schema: pa.Schema, batches: Batches) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(schema.names)
        for rows in batches:
            writer.writerows([spreadsheet_safe(row.get(name)) for name in schema.names] for row in rows)


def _write_json_lines(path: Path, schema: pa.Schema, batches: Batches) -> None:
    with path.open("w", encoding="utf-8") as file:
        for rows in batches:
            file.writelines(json.dumps({name: row.get(name) for name in schema.names}) + "\n" for row in rows)


def _write_parquet(path: Path, schema: pa.Schema, batches: Batches) -> None:
    with pq.ParquetWriter(path, schema, compression="zstd") as writer:
        for rows in batches:
            writer.write_table(pa.Table.from_pylist(rows, schema))


_WRITERS: dict[str, Writer] = {".csv": _write_csv, ".jsonl": _write_json_lines, ".parquet": _write_parquet}


def writer_for(path: Path) -> Writer:
    if path.is_dir() or path.suffix.lower() not in _WRITERS:
        raise InputError(f"{path}: mathtag cannot write this. Name a file that ends in {', '.join(_WRITERS)}.")
    return _WRITERS[path.suffix.lower()]
