"""A project's source of answers: reading it, and measuring the answers that are new."""

from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from mathtag import sql
from mathtag.core import progress, records
from mathtag.core.errors import InputError
from mathtag.core.files import digest
from mathtag.core.project import Project
from mathtag.core.settings import FILE_NAME, Source
from mathtag.tasks.answers.head import fit_head, learned_scores
from mathtag.tasks.answers.measures import ANSWERS_VERSION, measure_table
from mathtag.tasks.answers.reading import SHARD_ROWS, AnswerFinder, ReferenceFinder, read_answers, read_references
from mathtag.tasks.answers.vectors import SentenceEncoder, vectors_by
from mathtag.tasks.cleaning.text import CLEANER_VERSION
from mathtag.tasks.sources.files import source_files
from mathtag.tasks.sources.formats.stream import InputFile
from mathtag.tasks.sources.formats.table import Layout
from mathtag.tasks.sources.inputs import READER_VERSION
from mathtag.tasks.sources.records import rows_of
from mathtag.warehouse.database import fetch
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.manifest import AnswerHead, Answers, SourceState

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
    fingerprint = digest(READER_VERSION, CLEANER_VERSION, ANSWERS_VERSION, state.told, contents)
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


def unmeasured(lake: Lake, answers: Answers) -> str | None:
    """A file of the distinct answers that today's encoder has not measured."""
    measurer = _measurer(lake.project)
    if (answers.measured_rows, answers.measurer) == (answers.kept, measurer):
        return None
    known = [answers.measured] if answers.measured and answers.measurer == measurer else []
    with lake.session() as connection:
        lake.expose(connection, "kept", [answers.kept])
        lake.expose(connection, "known", known, records.MEASURED_ANSWERS)
        name = f"{FOLDER}/{digest('new', answers.kept, *known)}.parquet"
        return lake.store_query(connection, name, sql.read("answers/unmeasured"))


def _measurer(project: Project) -> str:
    return digest(ANSWERS_VERSION, SentenceEncoder(project).key)


def measure_source(lake: Lake, source: SourceState) -> SourceState:
    """A run that was killed has left the shards that it measured, under names that follow from their rows."""
    answers = source.answers
    assert answers
    if not (new := unmeasured(lake, answers)):
        return source
    measurer, shards = _measurer(lake.project), []
    bar = progress.bar(f"Scoring {source.name}", count := lake.count([new]), "answers")
    with vectors_by(SentenceEncoder(lake.project)) as vectors, bar as advance:
        for batch in pq.ParquetFile(lake.checked(new)).iter_batches(SHARD_ROWS):
            shards.append(name := f"{FOLDER}/{digest(measurer, *batch['content_key'].to_pylist())}.parquet")
            if not lake.has([name]):
                with lake.creating(name) as temporary:
                    pq.write_table(measure_table(pa.table(batch), vectors), temporary, compression="zstd")
            advance(len(batch))
    known = [answers.measured] if answers.measured and answers.measurer == measurer else []
    with lake.session() as connection:
        lake.expose(connection, "kept", [answers.kept])
        lake.expose(connection, "known", known, records.MEASURED_ANSWERS)
        lake.expose(connection, "new", shards, records.ANSWER_MEASURES)
        name = f"{FOLDER}/{digest('measured', answers.kept, measurer)}.parquet"
        measured = lake.store_query(connection, name, sql.read("answers/measured"))
    progress.note(f'Scored {count:,} new answers of "{source.name}".')
    return source.but(answers=answers.but(measured=measured, measured_rows=answers.kept, measurer=measurer))


def learn_head(lake: Lake, sources: list[SourceState], last: AnswerHead | None) -> AnswerHead | None:
    """One for the project, from the marks of every source that may be learned from."""
    marked = [str(source.answers.measured) for source in sources if source.answers and source.train]
    if last and last.learned_from == digest(*marked):
        return last
    head = fit_head(list(map(lake.checked, marked)), SentenceEncoder(lake.project).key)
    return head and head.but(learned_from=digest(*marked))


def score_source(lake: Lake, source: SourceState, head: AnswerHead | None) -> SourceState:
    """This needs no encoder, so a new head costs little."""
    assert source.answers and source.answers.measured
    name = f"{FOLDER}/{digest('scores', source.answers.measured, head and head.weights)}.parquet"
    if not lake.has([name]):
        schema, measured = records.ANSWER_SCORES, pq.ParquetFile(lake.checked(source.answers.measured))
        with lake.creating(name) as temporary, pq.ParquetWriter(temporary, schema, compression="zstd") as file:
            for rows in map(pa.table, measured.iter_batches(10 * SHARD_ROWS)):
                scored = rows.append_column("learned_score", learned_scores(head, rows))
                file.write_table(scored.select(schema.names).cast(schema))
    return source.but(answers=source.answers.but(scores=name))


def answer_evaluation(lake: Lake) -> list[dict[str, Any]]:
    """Each score's correlation with the marks, by source."""
    rows = []
    with lake.session() as connection:
        for source in lake.manifest().sources:
            if source.answers and source.answers.scores:
                lake.expose(connection, "scores", [source.answers.scores])
                rows += fetch(connection, sql.read("answers/correlations"), source=source.name)
    return rows
