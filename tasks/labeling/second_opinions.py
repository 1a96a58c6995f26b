"""Second opinions for `label` and `suggest`. They share the project's stored answers with its runs."""

from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from mathtag import sql
from mathtag.core import progress
from mathtag.core.project import Project
from mathtag.core.settings import LabelSettings
from mathtag.tasks.labeling.results import Labeled, reasons_for_review, with_labels
from mathtag.tasks.second_opinion.asking import ask, may_ask
from mathtag.tasks.second_opinion.questions import open_questions, required_settings
from mathtag.warehouse.database import Connection, connect, expose
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.llm_answers import open_answers


@dataclass
class SecondOpinion:
    """One command's asking. Afterwards `summary` says what came of it, or in a dry run what it would take."""

    project: Project
    dry_run: bool = False
    summary: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def if_wanted(cls, wanted: bool, project: Project | None, dry_run: bool = False) -> "SecondOpinion | None":
        if not wanted:
            return None
        required_settings(project)
        assert project
        return cls(project, dry_run)

    def on_shards(self, shards: Generator[Labeled], folder: Path, settings: LabelSettings) -> Generator[Labeled]:
        """Yield the shards in order. They wait on disk, since the most doubtful items of them all are asked about."""
        with closing(shards), TemporaryDirectory() as temporary:
            waiting = []
            for number, (rows, usable) in enumerate(shards):
                judged = usable.append_column("doubt", reasons_for_review(usable, folder, settings))
                waiting.append(Labeled(rows, judged).set_aside(temporary, number))
            if not waiting:
                return
            with connect(memory_limit="500MB", temp_directory=temporary, threads="2") as database:
                expose(database, "labels", [usable for _, usable in waiting])
                self._ask(database, folder)
                for rows_file, usable_file in waiting:
                    expose(database, "labels", [usable_file])
                    yield with_labels(pq.ParquetFile(rows_file).read(), self._answered(database), folder, settings)

    def on_row(self, row: pa.Table, folder: Path) -> pa.Table:
        """For one row of `Labeled.usable`, with its `doubt`."""
        with connect() as database:
            database.register("labels", row)
            self._ask(database, folder)
            return self._answered(database)

    def _ask(self, database: Connection, folder: Path) -> None:
        lake = Lake(self.project)
        doubts = (
            "select *, '' as source, $model_id as model_id, true as keeps_reason from labels where doubt is not null"
        )
        database.execute(f"create temp table doubts as {doubts}", {"model_id": folder.name})
        questions = open_questions(database, lake, lake.manifest(), folder.parent, None if may_ask(lake) else 0)
        if questions.unanswered and not may_ask(lake):
            progress.note("Only stored answers are used, since [second_opinion] has no url, or max_items = 0.")
        self.summary = questions.estimate() if self.dry_run else ask(lake, questions).summary()
        with open_answers(lake, create=False) as store:
            database.register("answers", store.answers(questions.settings.model))

    def _answered(self, database: Connection) -> pa.Table:
        manifest = Lake(self.project).manifest()
        distrusted = manifest.distrusted_kinds if manifest.llm == self.summary["llm"] else []
        database.execute(sql.read("opinions/accepted"))
        return database.sql(sql.read("opinions/answered_labels"), params={"distrusted": distrusted}).to_arrow_table()
