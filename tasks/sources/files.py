"""A `file` source: finding its files, and reading their rows into raw records."""

import glob
import json
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from mathtag.core.errors import InputError
from mathtag.core.files import digest
from mathtag.core.project import Project
from mathtag.core.settings import FILE_NAME, Source
from mathtag.tasks.sources.columns import ColumnFinder, Layout
from mathtag.tasks.sources.delimited import read_delimited
from mathtag.tasks.sources.json_lines import read_json_lines
from mathtag.tasks.sources.parquet import read_parquet
from mathtag.tasks.sources.table import Row, Table

SHARD_ROWS = 20_000
SHARD_CHARACTERS = 32_000_000

Record = dict[str, Any]
"""A row of `records.RAW`."""

READERS: dict[str, Callable[[Path, str, ColumnFinder], Table | None]] = {
    ".csv": read_delimited,
    ".tsv": read_delimited,
    ".jsonl": read_json_lines,
    ".ndjson": read_json_lines,
    ".parquet": read_parquet,
}

_SURROGATE = re.compile("[\ud800-\udfff]")


def find_files(project: Project, source: Source) -> dict[str, Path]:
    """The source's files in the order of their names, each under the name that messages give it."""
    path = project.resolve(source.path)
    if path.is_dir():
        found = [file for file in _matches("**", path) if file.suffix.lower() in READERS]
    else:
        found = [path] if path.exists() else _matches(str(Path(source.path).expanduser()), project.root)
    stored = (project.lake, project.models)
    files = sorted(file for file in found if file.is_file() and not any(map(file.is_relative_to, stored)))
    if not files:
        cause = f"no {', '.join(READERS)} file in {path}" if path.is_dir() else f"no file at {path}"
        raise InputError(f'Source "{source.name}": {cause}.\nPut the file there, or mend the path in {FILE_NAME}.')
    return {_place(file, project.root): file for file in files}


def _matches(pattern: str, root: Path) -> list[Path]:
    # Unlike Path.glob, this takes absolute patterns and skips hidden files.
    return [root / name for name in glob.iglob(pattern, root_dir=root, recursive=True)]  # noqa: PTH207


def _place(file: Path, root: Path) -> str:
    return _encodable((file.relative_to(root) if file.is_relative_to(root) else file).as_posix())


def read_source(project: Project, source: Source) -> Iterator[Record]:
    return read_files(find_files(project, source), ColumnFinder(source.columns, source.kind))


def read_files(files: dict[str, Path], finder: ColumnFinder) -> Iterator[Record]:
    """A record for every row of the files, usable or not. Files without a single row are an error."""
    position = 0
    for place, path in files.items():
        if not (reader := READERS.get(path.suffix.lower())):
            raise InputError(f"{place}: mathtag does not read this kind of file. Save it as {', '.join(READERS)}.")
        try:
            if table := reader(path, place, finder):
                interpreted = table.layout.interpreted()
                for row in table.rows:
                    position += 1
                    yield _record(row, position, table.layout, interpreted, finder.kind)
        except OSError as error:
            raise InputError(f"{place} cannot be read: {error.strerror}. Check its path and permissions.") from error
    if not position:
        raise InputError(f"{', '.join(files)}: no rows.\nExport the content again, with a header and at least one row.")


def in_shards(records: Iterable[Record]) -> Iterator[list[Record]]:
    """Lists that fit in memory, however long the texts are."""
    shard: list[Record] = []
    size = 0
    for record in records:
        shard.append(record)
        size += len(record["text"]) + len(record["metadata"])
        if len(shard) == SHARD_ROWS or size >= SHARD_CHARACTERS:
            yield shard
            shard, size = [], 0
    if shard:
        yield shard


def _record(row: Row, position: int, layout: Layout, interpreted: set[str], kind: str | None) -> Record:
    def cell(name: str | None, joiner: str = " ") -> str:
        return _encodable(_as_text(row.values.get(name), joiner)) if name else ""

    text = row.unread or "\n".join(filter(None, (cell(name, "\n") for name in layout.text)))
    metadata = {name: _as_json(value) for name, value in row.values.items() if name not in interpreted}
    return {
        "position": position,
        "location": row.location,
        "item_id": cell(layout.id).strip() or digest(text),
        "kind": cell(layout.kind).strip() or kind,
        "text": text,
        "standards": ";".join(cell(name, ";") for name in layout.standards),
        "grade": cell(layout.grade),
        "split": cell(layout.split),
        "metadata": _encodable(json.dumps(metadata, ensure_ascii=False)) if metadata else "{}",
        "problem": row.problem,
    }


def _as_text(value: Any, joiner: str = " ") -> str:
    if isinstance(value, str):
        return value
    if value is None or value != value:
        return ""
    if isinstance(value, list | tuple | dict):
        return joiner.join(_as_text(part, joiner) for part in (value.values() if isinstance(value, dict) else value))
    if isinstance(value, bytes):
        try:
            return value.decode()
        except UnicodeDecodeError:
            return value.hex()
    # pandas turns a column of whole numbers into floats as soon as one is missing.
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _as_json(value: Any) -> Any:
    """Numbers and dates become text, as they are in a CSV. Lists and objects keep their shape."""
    if isinstance(value, dict):
        return {key: _as_json(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return [_as_json(part) for part in value]
    return value if value is None or isinstance(value, bool) else _as_text(value)


def _encodable(text: str) -> str:
    """JSON can hold half of a surrogate pair, which UTF-8 cannot."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)
