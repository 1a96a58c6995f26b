"""Scoring a project's sources of answers: measure the new answers, fit the head, and write every answer's scores."""

import pyarrow as pa
import pyarrow.parquet as pq

from mathtag import sql
from mathtag.core import progress, records
from mathtag.core.files import digest
from mathtag.tasks.answers.head import fit_head, with_scores
from mathtag.tasks.answers.measures import measure_table
from mathtag.tasks.answers.vectors import SentenceEncoder
from mathtag.tasks.ingest.answer_rows import ANSWERS_VERSION, SHARD_ROWS
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.manifest import AnswerHead, Answers, SourceState


def unmeasured(lake: Lake, answers: Answers) -> str | None:
    """A file of the distinct answers that the current encoder has not measured, or None if nothing has changed."""
    if (answers.measured_rows, answers.measurer) == (answers.kept, _encoder_key(lake)):
        return None
    return _store_query(
        lake, answers, "unmeasured", digest("new", answers.kept, answers.measured, _encoder_key(lake)), []
    )


def measure_source(lake: Lake, source: SourceState) -> SourceState:
    """Measure a source's new answers. A shard is named by its rows, so a run reuses those that a killed one left."""
    answers = source.answers
    new = answers and unmeasured(lake, answers)
    if not (answers and new):
        return source
    encoder = SentenceEncoder(lake.project)
    measurer = _encoder_key(lake)
    shards = []
    with progress.bar(f"Scoring {source.name}", lake.count([new]), "answers") as advance:
        for batch in pq.ParquetFile(lake.checked(new)).iter_batches(SHARD_ROWS):
            shard = f"answers/{digest(measurer, *batch['content_key'].to_pylist())}.parquet"
            if not lake.has([shard]):
                with lake.creating(shard) as temporary:
                    pq.write_table(measure_table(pa.table(batch), encoder), temporary, compression="zstd")
            shards.append(shard)
            advance(len(batch))
    measured = _store_query(lake, answers, "measured", digest("measured", answers.kept, measurer), shards)
    progress.note(f'Scored {lake.count([new]):,} new answers of "{source.name}".')
    return source.but(answers=answers.but(measured=measured, measured_rows=answers.kept, measurer=measurer))


def learn_head(lake: Lake, sources: list[SourceState], last: AnswerHead | None) -> AnswerHead | None:
    """The project's head, fitted to the marks of every source that may be trained on."""
    marked = [str(source.answers.measured) for source in sources if source.answers and source.train]
    if last and last.learned_from == digest(*marked):
        return last
    head = fit_head(list(map(lake.checked, marked)), SentenceEncoder(lake.project).key)
    return head.but(learned_from=digest(*marked)) if head else None


def score_source(lake: Lake, source: SourceState, head: AnswerHead | None) -> SourceState:
    """Write the source's rows of `answer_scores`. This needs no encoder, so a new head costs little."""
    assert source.answers and source.answers.measured
    name = f"answers/{digest('scores', source.answers.measured, head and head.weights)}.parquet"
    schema = records.ANSWER_SCORES
    if not lake.has([name]):
        with lake.creating(name) as temporary, pq.ParquetWriter(temporary, schema, compression="zstd") as file:
            for batch in pq.ParquetFile(lake.checked(source.answers.measured)).iter_batches(10 * SHARD_ROWS):
                file.write_table(with_scores(head, pa.table(batch)).select(schema.names).cast(schema))
    return source.but(answers=source.answers.but(scores=name))


def _encoder_key(lake: Lake) -> str:
    return digest(ANSWERS_VERSION, SentenceEncoder(lake.project).key)


def _store_query(lake: Lake, answers: Answers, query: str, key: str, new_shards: list[str]) -> str:
    """Store the result of `sql/answers/<query>`, over a source's answers and their known and new measures."""
    known = [answers.measured] if answers.measured and answers.measurer == _encoder_key(lake) else []
    with lake.session() as connection:
        lake.expose(connection, "kept", [answers.kept])
        lake.expose(connection, "known", known, records.MEASURED_ANSWERS)
        lake.expose(connection, "new", new_shards, records.ANSWER_MEASURES)
        return lake.store_query(connection, f"answers/{key}.parquet", sql.read(f"answers/{query}"))
