"""Reading a source of any type, and streaming it into the lake."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from itertools import chain
from typing import Any

import pyarrow as pa

from mathtag.core import progress, records
from mathtag.core.grades import GRADE_EXAMPLES, parse_grade
from mathtag.core.project import Project
from mathtag.core.settings import Source
from mathtag.tasks.sources.assistments import read_assistments
from mathtag.tasks.sources.batches import Batch, to_batch
from mathtag.tasks.sources.columns import ColumnFinder
from mathtag.tasks.sources.files import source_files
from mathtag.tasks.sources.formats.stream import InputFile
from mathtag.tasks.sources.records import Record, Seen, in_shards, parts_of, rows_of, to_record
from mathtag.tasks.sources.youtube import source as youtube
from mathtag.tasks.sources.youtube.key import api_key
from mathtag.tasks.sources.youtube.listings import Listing, is_address, listings_of
from mathtag.tasks.sources.youtube.store import open_store
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.manifest import EXPIRING, SourceState


def read_files(
    source: Source,
    files: Sequence[InputFile],
    skills: Sequence[InputFile] | None = None,
    as_flags: bool = False,
    seen: Seen = None,
) -> Iterator[Record]:
    """A record for every row of the files, usable or not."""
    finder = ColumnFinder(source.columns, source.usual_kind, as_flags)
    if source.type == "assistments":
        return _with_grade(read_assistments(files, skills, finder, seen), source)
    return _with_grade((to_record(row, layout, finder.kind) for row, layout in rows_of(files, finder, seen)), source)


def read_batches(source: Source, files: Sequence[InputFile], as_flags: bool, seen: Seen) -> Iterator[Batch]:
    """The records of `read_files`, by column, for any type but ASSISTments."""
    finder = ColumnFinder(source.columns, source.usual_kind, as_flags)
    batches = (to_batch(part, layout, finder.kind) for part, layout in parts_of(files, finder, seen))
    return _batches_with_grade(batches, source)


def _with_grade(rows: Iterable[Record], source: Source) -> Iterator[Record]:
    """A row without a grade takes its source's. One whose grade cannot be read goes without, and the user is told."""
    unread, example = 0, ""
    for row in rows:
        written = (row["grade"] or "").strip()
        if written and not parse_grade(written):
            unread, example = unread + 1, example or f"{written[:40]!r} at {row['location']}"
        yield row | {"grade": source.grade} if source.grade and not written else row
    _note_unread_grades(unread, example)


def _batches_with_grade(batches: Iterable[Batch], source: Source) -> Iterator[Batch]:
    unread, example = 0, ""
    for batch in batches:
        grades = batch["grade"]
        if odd := {one for one in set(grades) if one.strip() and not parse_grade(one.strip())}:
            found = [index for index, one in enumerate(grades) if one in odd]
            unread += len(found)
            example = example or f"{grades[found[0]].strip()[:40]!r} at {batch['location'][found[0]]}"
        yield batch | {"grade": [one if one.strip() else source.grade for one in grades]} if source.grade else batch
    _note_unread_grades(unread, example)


def _note_unread_grades(unread: int, example: str) -> None:
    if unread:
        progress.note(f"{unread:,} row(s) get no hint from their grade, such as {example}. Use {GRADE_EXAMPLES}.")


def _file_records(project: Project, source: Source) -> Iterator[Record]:
    if not source.path or (source.type == "youtube" and is_address(source.path)):
        return iter([])
    # A named sheet is the problems'.
    skills = source_files(project, source.model_copy(update={"sheet": None}), source.skills) if source.skills else None
    return read_files(source, source_files(project, source, source.path), skills)


def _listings(source: Source) -> list[Listing]:
    return listings_of(source) if source.type == "youtube" else []


def check_source(project: Project, source: Source) -> None:
    """Raise the errors that show without reading all of a source, and without a request."""
    next(_file_records(project, source), None)
    if _listings(source) and not youtube.has_worked(project, source):
        api_key()


def store_raw(project: Project, source: Source) -> SourceState:
    rows: Iterable[Record] = _file_records(project, source)
    fetched: dict[str, Any] = {}
    with ExitStack() as stack:
        if listings := _listings(source):
            kept = stack.enter_context(open_store(project))
            fetched = youtube.update(project, source, listings, kept) | {"expires_at": kept.expires_at()}
            rows = chain(rows, _with_grade(youtube.video_records(kept, source.kind or "title"), source))
        lake, shards, rows_read = Lake(project), [], 0
        with progress.bar(f"Reading {source.name}", None) as advance:
            for shard in in_shards(rows):
                shards.append(lake.store("raw", pa.Table.from_pylist(shard, records.RAW), EXPIRING if listings else ""))
                rows_read += len(shard)
                advance(len(shard))
    facts = source.model_dump(include={"name", "type", "path", "train"})
    return SourceState(**facts, **fetched, rows_read=rows_read, raw=shards)
