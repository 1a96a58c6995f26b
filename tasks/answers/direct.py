"""Scoring the answers in files or a DataFrame, without the lake or Prefect. Each input row gives one output row."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from mathtag import sql
from mathtag.core import progress, records
from mathtag.core.errors import InputError
from mathtag.core.files import atomic
from mathtag.core.project import Project
from mathtag.core.settings import Source
from mathtag.formats.readers.dataframe import frame_blocks
from mathtag.formats.readers.registry import rows_of
from mathtag.formats.readers.table import Finder, Layout, Row
from mathtag.formats.writers.files import writer_for
from mathtag.tasks.answers.head import MIN_MARKS, answer_ids, fit_head, with_scores
from mathtag.tasks.answers.measures import measure_table
from mathtag.tasks.answers.vectors import SentenceEncoder
from mathtag.tasks.ingest.answer_rows import SHARD_ROWS, AnswerFinder, ReferenceFinder, indexed_references, read_answers
from mathtag.tasks.ingest.inputs import named_inputs
from mathtag.tasks.ingest.references import References
from mathtag.tasks.outputs import check_output
from mathtag.tasks.training.consent import with_training_settings
from mathtag.warehouse.database import connect, expose, fetch
from mathtag.warehouse.manifest import AnswerHead
from mathtag.warehouse.manifest_file import read_manifest

# A new column goes last, since some programs read the output by position.
OUTPUT_COLUMNS = (
    *("id", "exact_match", "f1", "semantic_score", "learned_score", "numbers_equal", "closest_reference"),
    *("question_id", "answer", "mark", "reject_reason", "overall_score", "equivalent", "equivalence_reason"),
)


class Scoring(NamedTuple):
    """What to score. Each of the first three is a list of paths or a DataFrame; the second and third may be None."""

    answers: Any
    references: Any
    graded: Any
    reading: Source
    project: Project | None
    encoder: str | None
    naming: str  # see `AnswerFinder`


def score_to_frame(scoring: Scoring) -> pd.DataFrame:
    with TemporaryDirectory(prefix="mathtag-") as folder, _references(scoring) as references:
        measured, head, facts = _measure(scoring, references, Path(folder))
        rows = _output_rows(pq.ParquetFile(measured).read(), head)
    frame = rows.to_pandas(types_mapper={pa.bool_(): pd.BooleanDtype(), pa.int32(): pd.Int32Dtype()}.get)
    frame = frame if isinstance(scoring.answers, list) else frame.set_axis(scoring.answers.index)
    frame.attrs = {name: facts[name] for name in ("encoder", "head")}
    return frame


def score_to_file(scoring: Scoring, out: Path) -> dict[str, Any]:
    write = writer_for(out)
    paths = [*scoring.answers, *(scoring.references or []), *(scoring.graded or [])]
    check_output(out, scoring.project, named_inputs(paths, scoring.reading).files)
    with atomic(out) as temporary, TemporaryDirectory(prefix="mathtag-") as folder, _references(scoring) as references:
        measured, head, facts = _measure(scoring, references, Path(folder))
        batches = pq.ParquetFile(measured).iter_batches(SHARD_ROWS)
        write(temporary, (_output_rows(pa.table(batch), head) for batch in batches))
        with connect() as connection:
            expose(connection, "measured", [measured])
            [counts] = fetch(connection, sql.read("answers/counts"))
    return {"out": str(out)} | counts | facts


def _references(scoring: Scoring) -> AbstractContextManager[References]:
    return indexed_references(
        [] if scoring.references is None else _rows(scoring, scoring.references, ReferenceFinder())
    )


def _measure(scoring: Scoring, references: References, folder: Path) -> tuple[Path, AnswerHead | None, dict[str, Any]]:
    """Returns a file of `records.MEASURED_ANSWERS`, the head to score them with, and facts for the user.

    The head needs all marks before it can score a row, which is why the measures wait in a file.
    """
    encoder = SentenceEncoder(scoring.project, scoring.encoder)
    finder = AnswerFinder(scoring.reading.columns, scoring.references is not None, scoring.naming)

    def measure(rows: Iterable[tuple[Row, Layout]], path: Path) -> Path:
        schema = records.MEASURED_ANSWERS
        with progress.bar("Scoring", None, "answers") as advance, pq.ParquetWriter(path, schema) as file:
            for shard in read_answers(rows, references):
                measures = measure_table(shard, encoder).drop_columns("content_key")
                file.write_table(pa.Table.from_arrays([*shard.columns, *measures.columns], schema=schema))
                advance(len(shard))
        return path

    answers = _rows(scoring, scoring.answers, finder)
    first_answer = list(islice(answers, 1))  # a wrong column shows before the graded answers are encoded
    head = None
    if scoring.graded is not None:
        head = fit_head([measure(_rows(scoring, scoring.graded, finder), folder / "graded.parquet")], encoder.key)
        if not head:
            raise InputError(
                f"The graded answers have fewer than {MIN_MARKS} marks, or all are the same.\n"
                "Give more of them, with a column mark or grade."
            )
    measured = measure(chain(first_answer, answers), folder / "answers.parquet")
    origin = "graded" if head else "marks"
    head = head or fit_head([measured], encoder.key)
    if not head and scoring.project:
        origin = "project"
        head = _project_head(scoring.project, encoder)
    about_head = {"from": origin, "marks": head.marks, "by_question": head.by_question} if head else None
    facts = {"encoder": encoder.name, "references_and_questions_encoded": encoder.cache_misses, "head": about_head}
    return measured, head, facts


def _project_head(project: Project, encoder: SentenceEncoder) -> AnswerHead | None:
    """The stored head, unless it is another encoder's, or learned from a source that now has `train = false`."""
    manifest = read_manifest(project)
    sources = zip(manifest.sources, with_training_settings(project, manifest).sources, strict=True)
    is_barred = any(stored.answers and stored.train and not now.train for stored, now in sources)
    head = manifest.answer_head
    return head if head and head.encoder == encoder.key and not is_barred else None


def _output_rows(measured: pa.Table, head: AnswerHead | None) -> pa.Table:
    rows = with_scores(head, measured).append_column("id", answer_ids(measured))
    return rows.rename_columns({"reason": "reject_reason"}).select(OUTPUT_COLUMNS)


def _rows(scoring: Scoring, table: Any, finder: Finder) -> Iterator[tuple[Row, Layout]]:
    if isinstance(table, pd.DataFrame):
        return ((row, layout) for block, layout in frame_blocks(table, finder) for row in block.rows())
    if not isinstance(table, list):
        raise InputError(f"score_answers takes a DataFrame or a path, not a {type(table).__name__}.")
    reading = scoring.reading if table is scoring.answers else scoring.reading.model_copy(update={"sheet": None})
    return rows_of(named_inputs(table, reading).files, finder)
