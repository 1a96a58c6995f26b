"""Scoring answers without the lake or Prefect: files or a frame in, and a row out for each row."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from mathtag.core import progress, records
from mathtag.core.errors import InputError
from mathtag.core.files import atomic
from mathtag.core.project import Project
from mathtag.core.settings import Source
from mathtag.formats.readers.registry import rows_of
from mathtag.formats.readers.table import Finder, Layout, Row
from mathtag.formats.writers.files import writer_for
from mathtag.tasks.answers.head import FEWEST_MARKS, fit_head, learned_scores
from mathtag.tasks.answers.measures import measure_table
from mathtag.tasks.answers.vectors import SentenceEncoder, Vectors, vectors_by
from mathtag.tasks.ingest.answer_rows import SHARD_ROWS, AnswerFinder, ReferenceFinder, read_answers, read_references
from mathtag.tasks.ingest.inputs import named_inputs
from mathtag.tasks.outputs import check_output
from mathtag.tasks.training.consent import with_training_settings
from mathtag.warehouse.manifest import AnswerHead
from mathtag.warehouse.manifest_file import read_manifest

if TYPE_CHECKING:
    import pandas as pd

SCORES = ("exact_match", "f1", "semantic_score", "learned_score", "numbers_equal", "closest_reference")


@dataclass
class Scoring:
    answers: Any
    references: Any
    graded: Any
    """Each is a list of paths or a DataFrame. The last two may be None."""
    reading: Source
    project: Project | None
    encoder: str | None
    naming: str
    """As `AnswerFinder` takes it."""
    facts: dict[str, Any] = field(default_factory=dict)

    @contextmanager
    def tables(self) -> Iterator[Iterator[pa.Table]]:
        """The head needs all marks before it scores a row, so the measures wait in temporary files."""
        encoder = SentenceEncoder(self.project, self.encoder)
        known = {} if self.references is None else read_references(self._rows(self.references, ReferenceFinder()))
        finder = AnswerFinder(self.reading.columns, self.references is not None, self.naming)
        inputs = [one for one in (self.answers, self.graded) if one is not None]
        shards = [_begun(read_answers(self._rows(one, finder), known)) for one in inputs]
        with TemporaryDirectory(prefix="mathtag-") as folder:
            with vectors_by(encoder) as vectors:
                files = [_measured(one, vectors, Path(folder, f"{at}.parquet")) for at, one in enumerate(shards)]
                self.facts |= {"encoder": encoder.name, "references_and_questions_encoded": vectors.kept_texts}
            head = self._head(files[-1], encoder)
            yield (_scored(pa.table(batch), head) for batch in pq.ParquetFile(files[0]).iter_batches(SHARD_ROWS))

    def _head(self, measured: Path, encoder: SentenceEncoder) -> AnswerHead | None:
        head, origin = fit_head([measured], encoder.key), "marks" if self.graded is None else "graded"
        if not head and self.graded is not None:
            raise InputError(
                f"The graded answers have fewer than {FEWEST_MARKS} marks, or all are the same.\n"
                "Give more of them, with a column mark or grade."
            )
        if not head and self.project and (stored := _project_head(self.project)):
            head, origin = stored if stored.encoder == encoder.key else None, "project"
        self.facts["head"] = head and {"from": origin, "marks": head.marks, "by_question": head.by_question}
        return head

    def _rows(self, given: Any, finder: Finder) -> Iterable[tuple[Row, Layout]]:
        if not isinstance(given, list):
            return _frame_rows(given, finder)
        reading = self.reading if given is self.answers else self.reading.model_copy(update={"sheet": None})
        return rows_of(named_inputs(given, reading).files, finder)


def _project_head(project: Project) -> AnswerHead | None:
    """None too if a source that it learned from now has `train = false`. The next run learns another."""
    manifest = read_manifest(project)
    now = with_training_settings(project, manifest)
    pairs = zip(manifest.sources, now.sources, strict=True)
    return None if any(old.answers and old.train and not new.train for old, new in pairs) else manifest.answer_head


def _begun(shards: Iterator[pa.Table]) -> Iterator[pa.Table]:
    """So that a wrong column shows before any work is done."""
    return chain([next(shards, records.ANSWERS.empty_table())], shards)


def _measured(shards: Iterator[pa.Table], vectors: Vectors, path: Path) -> Path:
    with progress.bar("Scoring", None, "answers") as advance, pq.ParquetWriter(path, records.MEASURED_ANSWERS) as file:
        for shard in shards:
            measures = measure_table(shard, vectors).drop_columns("content_key")
            file.write_table(pa.Table.from_arrays([*shard.columns, *measures.columns], schema=file.schema))
            advance(len(shard))
    return path


def _scored(rows: pa.Table, head: AnswerHead | None) -> pa.Table:
    learned = pc.if_else(rows["reason"].is_null(), learned_scores(head, rows), None)
    rows = rows.append_column("learned_score", learned)
    ids = pc.coalesce(rows["answer_id"], rows["position"].cast(pa.string()))
    others = {name: rows[name] for name in (*SCORES, "question_id", "answer", "mark")}
    return pa.table({"id": ids, **others, "reject_reason": rows["reason"]})


def _frame_rows(frame: "pd.DataFrame", finder: Finder) -> Iterator[tuple[Row, Layout]]:
    import numpy as np
    import pandas as pd

    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"score_answers takes a DataFrame or a path, not a {type(frame).__name__}.")
    layout = finder.find(names := list(map(str, frame.columns)), "The DataFrame")
    for number, values in enumerate(frame.itertuples(index=False, name=None)):
        cells = (one.tolist() if isinstance(one, np.ndarray) else None if one is pd.NA else one for one in values)
        yield Row(f"row {number}", dict(zip(names, cells, strict=True))), layout


def score_to_frame(scoring: Scoring) -> "pd.DataFrame":
    import pandas as pd

    with scoring.tables() as tables:
        rows = pa.concat_tables([*tables] or [_scored(records.MEASURED_ANSWERS.empty_table(), None)])
    frame = rows.to_pandas(types_mapper={pa.bool_(): pd.BooleanDtype(), pa.int32(): pd.Int32Dtype()}.get)
    frame = frame if isinstance(scoring.answers, list) else frame.set_axis(scoring.answers.index)
    frame.attrs = {name: scoring.facts[name] for name in ("encoder", "head")}
    return frame


def score_to_file(scoring: Scoring, out: Path) -> dict[str, Any]:
    write, counts = writer_for(out), Counter[str]()
    paths = [*scoring.answers, *(scoring.references or []), *(scoring.graded or [])]
    check_output(out, scoring.project, named_inputs(paths, scoring.reading).files)

    def counted(rows: pa.Table) -> pa.Table:
        scored, differing = rows["reject_reason"].null_count, pc.sum(pc.invert(rows["numbers_equal"])).as_py()
        counts.update(rows=len(rows), scored=scored, rejected=len(rows) - scored, numbers_differ=differing or 0)
        return rows

    with atomic(out) as temporary, scoring.tables() as tables:
        write(temporary, map(counted, tables))
    return {"out": str(out), **counts, **scoring.facts}
