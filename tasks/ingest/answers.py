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
    read_answers,
    read_references,
)
from mathtag.tasks.ingest.files import source_files
from mathtag.tasks.ingest.inputs import READER_VERSION
from mathtag.warehouse.database import fetch
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.manifest import Answers, SourceState

FOLDER = "answers"
_NAMING = f'columns.{{job}} = "NAME" in {FILE_NAME}'


def _files(project: Project, source: Source) -> tuple[list[InputFile], list[InputFile]]:
    """The answers' and the references'. A sheet and a mode are the answers' own."""
    assert source.path
    whole = source.model_copy(update={"sheet": None, "mode": "all"})
    references = source_files(project, whole, source.references) if source.references else []
    apart = [
        file
        for file in source_files(project, source, source.path)
        if file.place not in {one.place for one in references}
    ]
    return apart or references, references


def check_answers(project: Project, source: Source) -> None:
    answers, references = _files(project, source)
    next(rows_of(answers, AnswerFinder(source.columns, bool(references), _NAMING)))
    if references:
        next(rows_of(references, ReferenceFinder()))


def store_answers(lake: Lake, source: Source, state: SourceState, last: SourceState | None) -> SourceState:
    """The state with its rows, and with the last measures. Files that are as they were are not parsed again."""
    answers, references = _files(lake.project, source)
    contents = [[(file.place, file.content_digest()) for file in group] for group in (answers, references)]
    fingerprint = digest(READER_VERSION, CLEANER_VERSION, ANSWERS_VERSION, state.column_settings, contents)
    before = last.answers if last and last.answers and lake.has(last.names()) else None
    state = state.but(fingerprint=fingerprint)
    if last and before and last.fingerprint == fingerprint:
        same = last.model_dump(include={"rows_read", "raw", "rejects", "columns"})
        return state.but(**same, answers=before.but(questions=source.questions))
    known = read_references(rows_of(references, ReferenceFinder())) if references else {}
    layouts: list[Layout] = []
    finder, raw = AnswerFinder(source.columns, bool(references), _NAMING), []
    with progress.bar(f"Reading {source.name}", None, "answers") as advance:
        for shard in read_answers(rows_of(answers, finder, layouts.append), known):
            raw.append(lake.store(FOLDER, shard))
            advance(len(shard))
    with lake.session() as connection:
        lake.expose(connection, "raw_answers", raw)
        connection.execute(f"create temp view judged as {sql.read('answers/judged')}")
        [repeats] = fetch(connection, "select count(*) as repeats from judged where reason is null and is_repeat")
        kept, rejects = (
            lake.store_query(connection, f"{folder}/{digest(part, source.name, *raw)}.parquet", query, **parameters)
            for folder, part, query, parameters in (
                (FOLDER, "kept", "from judged where reason is null and not is_repeat", {}),
                ("rejects", "answers", sql.read("answers/rejects"), {"source": source.name}),
            )
        )
    if not (count := lake.count([kept])):
        first = next(pq.ParquetFile(lake.path(rejects)).iter_batches(1)).to_pylist()[0]
        raise InputError(
            f'Source "{source.name}" has no usable answer; the first, {first["location"]}: {first["reason"]}.\n'
            f"Mend the file, or name the right columns or references in {FILE_NAME}."
        )
    jobs = sorted({job for one in layouts for job in one.filled} - {"text"})
    columns = {job: sorted({name for one in layouts for name in one[job]}) for job in jobs}
    state = state.but(file_count=len(answers))
    found = (before or Answers(kept=kept)).but(kept=kept, count=count, **repeats, questions=source.questions)
    return state.but(raw=raw, rows_read=lake.count(raw), rejects=[rejects], columns=columns, answers=found)


def answer_overlap(lake: Lake, last: Answers | None, answers: Answers) -> dict[str, int]:
    """As `guards.overlap` counts it for items."""
    with lake.session() as connection:
        lake.expose(connection, "old_answers", [last.kept] if last else [], records.ANSWERS)
        lake.expose(connection, "new_answers", [answers.kept])
        return fetch(connection, sql.read("answers/overlap"))[0]
