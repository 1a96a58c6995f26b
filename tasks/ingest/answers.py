"""Reading a source of answers into the lake."""

import pyarrow.parquet as pq

from mathtag import sql
from mathtag.core import progress, records
from mathtag.core.errors import InputError
from mathtag.core.files import digest
from mathtag.core.project import Project
from mathtag.core.settings import FILE_NAME, Source
from mathtag.formats.markup.text import CLEANER_VERSION
from mathtag.formats.readers.registry import rows_of
from mathtag.formats.readers.stream import InputFile
from mathtag.formats.readers.table import Layout
from mathtag.tasks.ingest.answer_rows import (
    ANSWERS_VERSION,
    AnswerFinder,
    ReferenceFinder,
    indexed_references,
    read_answers,
)
from mathtag.tasks.ingest.files import source_files
from mathtag.tasks.ingest.inputs import READER_VERSION
from mathtag.warehouse.database import fetch
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.manifest import Answers, SourceState

_NAMING = f'columns.{{role}} = "NAME" in {FILE_NAME}'


def check_answers(project: Project, source: Source) -> None:
    """Raise an error if the source's files cannot be read, or lack a column."""
    answer_files, reference_files = _files(project, source)
    next(rows_of(answer_files, AnswerFinder(source.columns, bool(reference_files), _NAMING)))
    if reference_files:
        next(rows_of(reference_files, ReferenceFinder()))


def store_answers(lake: Lake, source: Source, state: SourceState, last: SourceState | None) -> SourceState:
    """Returns the state with the source's rows, and with the last run's measures. Unchanged files are not parsed."""
    answer_files, reference_files = _files(lake.project, source)
    contents = [[(file.place, file.content_digest()) for file in files] for files in (answer_files, reference_files)]
    fingerprint = digest(READER_VERSION, CLEANER_VERSION, ANSWERS_VERSION, state.column_settings, contents)
    before = last.answers if last and last.answers and lake.has(last.names()) else None
    state = state.but(fingerprint=fingerprint)
    if last and before and last.fingerprint == fingerprint:
        unchanged = last.model_dump(include={"rows_read", "raw", "rejects", "columns"})
        return state.but(**unchanged, answers=before.but(questions=source.questions))
    finder = AnswerFinder(source.columns, bool(reference_files), _NAMING)
    layouts: list[Layout] = []
    raw = []
    with (
        indexed_references(rows_of(reference_files, ReferenceFinder()) if reference_files else []) as references,
        progress.bar(f"Reading {source.name}", None, "answers") as advance,
    ):
        for shard in read_answers(rows_of(answer_files, finder, layouts.append), references):
            raw.append(lake.store("answers", shard))
            advance(len(shard))
    kept, rejects, repeats = _merge_repeats(lake, source.name, raw)
    answers = before or Answers(kept=kept)
    answers = answers.but(kept=kept, count=lake.count([kept]), repeats=repeats, questions=source.questions)
    roles = sorted({role for layout in layouts for role in layout.filled} - {"text"})
    columns = {role: sorted({name for layout in layouts for name in layout[role]}) for role in roles}
    state = state.but(file_count=len(answer_files), columns=columns, rows_read=lake.count(raw))
    return state.but(raw=raw, rejects=[rejects], answers=answers)


def answer_overlap(lake: Lake, last: Answers | None, answers: Answers) -> dict[str, int]:
    """Count how a source's answers differ from its last ones, in the terms that are used for items."""
    with lake.session() as connection:
        lake.expose(connection, "old_answers", [last.kept] if last else [], records.ANSWERS)
        lake.expose(connection, "new_answers", [answers.kept])
        return fetch(connection, sql.read("answers/overlap"))[0]


def _merge_repeats(lake: Lake, source: str, raw: list[str]) -> tuple[str, str, int]:
    """Returns a file of the answers to score, a file of the rejects, and the number of repeats."""
    kept = f"answers/{digest('kept', source, *raw)}.parquet"
    rejects = f"rejects/{digest('answers', source, *raw)}.parquet"
    with lake.session() as connection:
        lake.expose(connection, "raw_answers", raw)
        connection.execute(f"create temp view judged as {sql.read('answers/judged')}")
        kept = lake.store_query(connection, kept, "from judged where reason is null and not is_repeat")
        rejects = lake.store_query(connection, rejects, sql.read("answers/rejects"), source=source)
        [repeats] = fetch(connection, "select count(*) as count from judged where reason is null and is_repeat")
    if not lake.count([kept]):
        first = next(pq.ParquetFile(lake.path(rejects)).iter_batches(1)).to_pylist()[0]
        raise InputError(
            f'Source "{source}" has no usable answer; the first, {first["location"]}: {first["reason"]}.\n'
            f"Mend the file, or name the right columns or references in {FILE_NAME}."
        )
    return kept, rejects, repeats["count"]


def _files(project: Project, source: Source) -> tuple[list[InputFile], list[InputFile]]:
    """The files of answers, and those of references. The source's `sheet` and `mode` apply only to the answers."""
    assert source.path
    whole = source.model_copy(update={"sheet": None, "mode": "all"})
    references = source_files(project, whole, source.references) if source.references else []
    reference_places = {file.place for file in references}
    answers = [file for file in source_files(project, source, source.path) if file.place not in reference_places]
    return answers or references, references
