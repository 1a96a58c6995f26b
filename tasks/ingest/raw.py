"""Reading the files of a source of any type as raw records."""

from collections.abc import Iterable, Iterator, Sequence

from mathtag.core import progress
from mathtag.core.grades import GRADE_EXAMPLES, parse_grade
from mathtag.core.settings import Source
from mathtag.formats.readers.registry import Seen, parts_of, rows_of
from mathtag.formats.readers.stream import InputFile
from mathtag.tasks.ingest.assistments import read_assistments
from mathtag.tasks.ingest.batches import Batch, to_batch
from mathtag.tasks.ingest.columns import ColumnFinder
from mathtag.tasks.ingest.records import Record, to_record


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
        return with_grade(read_assistments(files, skills, finder, seen), source)
    return with_grade((to_record(row, layout, finder.kind) for row, layout in rows_of(files, finder, seen)), source)


def read_batches(source: Source, files: Sequence[InputFile], as_flags: bool, seen: Seen) -> Iterator[Batch]:
    """The records of `read_files`, by column, for any type but ASSISTments."""
    finder = ColumnFinder(source.columns, source.usual_kind, as_flags)
    batches = (to_batch(part, layout, finder.kind) for part, layout in parts_of(files, finder, seen))
    return batches_with_grade(batches, source)


def with_grade(rows: Iterable[Record], source: Source) -> Iterator[Record]:
    """A row without a grade takes its source's. One whose grade cannot be read goes without, and the user is told."""
    unread, example = 0, ""
    for row in rows:
        written = (row["grade"] or "").strip()
        if written and not parse_grade(written):
            unread, example = unread + 1, example or f"{written[:40]!r} at {row['location']}"
        yield row | {"grade": source.grade} if source.grade and not written else row
    _note_unread_grades(unread, example)


def batches_with_grade(batches: Iterable[Batch], source: Source) -> Iterator[Batch]:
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
