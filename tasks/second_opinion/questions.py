"""Choosing the items to ask about, and the candidates to offer for each."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from mathtag import sql
from mathtag.core.errors import InputError
from mathtag.core.framework import Framework
from mathtag.core.project import Project
from mathtag.core.settings import FILE_NAME, SecondOpinionSettings
from mathtag.model.model import load_model
from mathtag.tasks.second_opinion.protocol import USUAL_REPLY_TOKENS, estimated_tokens, request_body
from mathtag.tasks.taxonomy.store import project_framework
from mathtag.warehouse.database import Connection
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.llm_answers import Asked, open_answers
from mathtag.warehouse.manifest import Archive, Manifest, SourceState, is_expiring
from mathtag.warehouse.opinions import define_questions
from mathtag.warehouse.tables import expose_content, expose_labels, expose_review_rule, narrow_to_part

# A right standard is among these for over nine in ten lessons and problems. Each costs about 50 tokens.
CANDIDATES = 24
RANKED_AT_ONCE = 1000


class Request(NamedTuple):
    asked: Asked
    body: dict[str, Any]


@dataclass
class Questions:
    """The questions that one run may ask, the most doubtful first."""

    rows: pa.Table
    """As `sql/opinions/open_questions.sql` gives them."""
    settings: SecondOpinionSettings
    framework: Framework
    models: Path
    """The folder that holds the rows' models."""
    device: str
    unanswered: int
    """How many there are without the limit."""

    def requests(self) -> Iterator[Request]:
        for start in range(0, len(self.rows), RANKED_AT_ONCE):
            rows = self.rows.slice(start, RANKED_AT_ONCE)
            likely = self._likely_codes(rows)
            for row in rows.to_pylist():
                # The stored candidates come first, since their order has heeded the item's unit.
                ranked = dict.fromkeys([*row["codes"], *likely[row["question"]]])
                candidates = self._known(ranked)[:CANDIDATES]
                asked = Asked(self.settings.model, row["question"], candidates, row["keeps_reason"])
                yield Request(asked, request_body(row, candidates, self.framework, self.settings))

    def _known(self, codes: Iterable[str]) -> list[str]:
        """An archive may have the labels of an earlier edition."""
        return [code for code in codes if code in self.framework.positions]

    def _likely_codes(self, rows: pa.Table) -> dict[str, list[str]]:
        """By question. The lake keeps too few candidates, so the model ranks these texts again."""
        likely: dict[str, list[str]] = {}
        for model_id in rows["model_id"].unique().to_pylist():
            model, own = load_model(self.models / model_id, self.device), rows.filter(pc.field("model_id") == model_id)
            codes = model.rank(own, CANDIDATES).as_lists(model.framework)["codes"]
            likely |= zip(own["question"].to_pylist(), codes.to_pylist(), strict=True)
        return likely

    def estimate(self) -> dict[str, Any]:
        """What asking would take. It runs no model, so a text without a label counts as in doubt."""
        stand_ins = list(self.framework.codes[:: max(1, len(self.framework.codes) // CANDIDATES)])
        tokens = 0
        for row in (row for batch in self.rows.to_batches(RANKED_AT_ONCE) for row in batch.to_pylist()):
            candidates = self._known([*(row["codes"] or []), *stand_ins])[:CANDIDATES]
            tokens += estimated_tokens(request_body(row, candidates, self.framework, self.settings))
        return {
            "llm": self.settings.model,
            "requests": len(self.rows),
            "is_upper_bound": self.rows["codes"].null_count > 0,
            "input_tokens": tokens,
            "output_tokens": USUAL_REPLY_TOKENS * len(self.rows),
        }


def required_settings(project: Project | None) -> SecondOpinionSettings:
    """For a command that asks for a second opinion by name."""
    if not (project and project.settings.second_opinion):
        place = project.root / FILE_NAME if project else f"a project's {FILE_NAME}, and name the project with --project"
        raise InputError(
            f"A second opinion needs a language model. Add [second_opinion], with its model and url, to {place}."
        )
    return project.settings.second_opinion


def questions_of(lake: Lake, draft: Manifest, sources: Sequence[SourceState], most: int | None = None) -> Questions:
    """The open questions of the draft's sources or archives, but for those that are kept from the LLM."""
    # A setting counts even before a run has seen it, and a source that has left the settings is not sent.
    allowed = {source.name for source in lake.project.settings.sources if source.second_opinion}
    with lake.session(preserve_insertion_order="false") as connection:
        expose_review_rule(connection, lake, draft)
        expose_content(connection, lake, [], [], [])
        _add_doubts(connection, "create temp table doubts as", keeps_reason=True)
        for source in sources:
            if source.second_opinion and (isinstance(source, Archive) or source.name in allowed):
                for _ in _exposed_by_model(connection, lake, draft, source):
                    _add_doubts(connection, "insert into doubts", keeps_reason=not is_expiring(*source.items))
        return open_questions(connection, lake, draft, lake.project.models, most)


def _exposed_by_model(connection: Connection, lake: Lake, draft: Manifest, source: SourceState) -> Iterator[None]:
    """Expose a source's rows with their predictions, or an archive's a backfill at a time."""
    if not isinstance(source, Archive):
        expose_content(connection, lake, [source], [], draft.predictions_of(source.profile))
        yield
        return
    for part in source.parts:
        expose_content(connection, lake, [source], [], part.predictions)
        narrow_to_part(connection, lake, source, part)
        yield


def _add_doubts(connection: Connection, statement: str, keeps_reason: bool) -> None:
    expose_labels(connection)
    connection.execute(f"{statement} {sql.read('opinions/doubts')}", {"keeps_reason": keeps_reason})


def open_questions(
    connection: Connection, lake: Lake, manifest: Manifest, models: Path, most: int | None = None
) -> Questions:
    """Of the connection's `doubts`, which have the columns of `sql/opinions/doubts.sql`."""
    project = lake.project
    settings = required_settings(project)
    with open_answers(lake, create=False) as store:
        connection.register("answers", store.answers(settings.model))
        connection.register("failures", store.failures(settings.model))
    framework = project_framework(lake, manifest)
    define_questions(connection, framework.edition)
    most = settings.max_items if most is None else most
    rows = connection.sql(sql.read("opinions/open_questions"), params={"most": max(1, most)}).to_arrow_table()
    unanswered = rows["open_questions"][0].as_py() if len(rows) else 0
    return Questions(rows[:most], settings, framework, models, project.settings.train.device, unanswered)
