"""A project's source of answers: reading it, and measuring the answers that are new."""

import pyarrow as pa
import pyarrow.parquet as pq

from mathtag import sql
from mathtag.core import progress, records
from mathtag.core.files import digest
from mathtag.core.project import Project
from mathtag.tasks.answers.head import fit_head, learned_scores
from mathtag.tasks.answers.measures import measure_table
from mathtag.tasks.answers.vectors import SentenceEncoder, vectors_by
from mathtag.tasks.ingest.answer_rows import ANSWERS_VERSION, SHARD_ROWS
from mathtag.tasks.ingest.answers import FOLDER
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.manifest import AnswerHead, Answers, SourceState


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
