"""The public functions."""

import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from mathtag.core.environment import QUIET_LIBRARIES, set_defaults
from mathtag.core.project import Project
from mathtag.core.read_settings import keeping, source_from_flags
from mathtag.tasks.answers.direct import Scoring, score_to_frame
from mathtag.tasks.labeling import direct
from mathtag.tasks.labeling.frames import label_frame
from mathtag.tasks.labeling.labeler import Labeler
from mathtag.tasks.labeling.second_opinions import SecondOpinion
from mathtag.tasks.reporting.query import query_result
from mathtag.tasks.scope import Scope


def suggest(
    text: str,
    *,
    kind: str = "problem",
    project: Path | str | None = None,
    top_k: int | None = None,
    grade: str | int | None = None,
    profile: str | None = None,
    second_opinion: bool = False,
    model: Path | str | None = None,
    framework: Path | str | None = None,
) -> pd.DataFrame:
    """The likeliest standards for a text, as rows of `rank, code, probability, description`.

    Uses the model of `project`, or of the project in the working folder; without either, the starter model.
    Or name an exported `model`, or the file of a `framework` of your own.
    `grade` is a hint, and `profile` is "cascade", "accurate" or "fast".
    With `second_opinion`, the project's LLM is asked if the model is in doubt.
    The frame's `attrs` hold `needs_review`, `review_reason`, `standards`, `part_1`, `label_origin` and `reason`.
    """
    labeler = Labeler.chosen(project, model, framework, top_k=top_k, profile=profile)
    result = direct.suggest(text, kind, grade, labeler, second_opinion)
    frame = pd.DataFrame(result["suggestions"])
    facts = ("needs_review", "review_reason", "standards", "part_1", "label_origin", "reason")
    frame.attrs = {name: result[name] for name in facts}
    return frame


def label(
    frame: pd.DataFrame,
    *,
    kind: str | None = None,
    text_column: str | Sequence[str] | None = None,
    id_column: str | None = None,
    title_column: str | None = None,
    unit_column: str | Sequence[str] | None = None,
    keep_column: str | Sequence[str] = (),
    grade: str | int | None = None,
    profile: str | None = None,
    top_k: int | None = None,
    target_precision: float | None = None,
    second_opinion: bool = False,
    project: Path | str | None = None,
    model: Path | str | None = None,
    framework: Path | str | None = None,
) -> pd.DataFrame:
    """The columns that `mathtag label` writes, for each row of a frame and under its index.

    The frame's columns are found as a file's are. The result's `attrs` hold `model_id`.
    With `second_opinion`, the project's LLM is asked about the rows in doubt, and `attrs` says what came of it.
    """
    columns = {"id": id_column, "text": text_column, "title": title_column, "unit": unit_column}
    names = {role: name if isinstance(name, str) else list(name or []) for role, name in columns.items()}
    source = source_from_flags(names, kind=kind, grade=None if grade is None else str(grade))
    source = keeping(source, [keep_column] if isinstance(keep_column, str) else keep_column)
    labeler = Labeler.chosen(project, model, framework, top_k=top_k, target_precision=target_precision, profile=profile)
    return label_frame(frame, source, labeler, SecondOpinion.if_wanted(second_opinion, labeler.project))


def run(project: Path | str | None = None, *, accept: Sequence[str] = (), dry_run: bool = False) -> dict[str, Any]:
    """Do what `mathtag run` does, and return what it prints with `--json`.

    A source or a destination that fails does not stop the run. The summary's `alerts` name it.
    """
    if "prefect" not in sys.modules:  # a program that uses Prefect itself keeps its logs
        set_defaults(QUIET_LIBRARIES)
    from mathtag.flows import nightly, server  # noqa: PLC0415 - Prefect is slow to import

    opened = Project.open(project)
    if dry_run:
        return nightly.fn(opened.root, accept=accept, dry_run=True)
    opened.lake.mkdir(exist_ok=True)  # for the server's log
    server.reach_prefect(opened.lake)
    return nightly(opened.root, accept=accept)


def query(
    sql: str,
    parameters: Sequence[object] | Mapping[str, object] = (),
    *,
    project: Path | str | None = None,
    grade: str | int | Sequence[str | int] = (),
    source: str | Sequence[str] = (),
    unit: str | Sequence[str] = (),
    since: str | None = None,
) -> pd.DataFrame:
    """Run SQL, or the example query of that name, on a project's warehouse, read-only.

    Each `?` in it takes one of a list of parameters, and each `$name` one of a dictionary.
    `grade`, `source` and `unit` narrow the tables to those items, and `since` sets where recent changes start.
    """
    grades, sources, units = (
        [str(one)] if isinstance(one, str | int) else [*map(str, one)] for one in (grade, source, unit)
    )
    with query_result(Project.open(project), sql, parameters, Scope(grades, sources, units, since)) as result:
        return result.df()


def score_answers(
    answers: pd.DataFrame | Path | str,
    *,
    references: pd.DataFrame | Path | str | None = None,
    graded: pd.DataFrame | Path | str | None = None,
    columns: Mapping[str, str | Sequence[str]] | None = None,
    encoder: Path | str | None = None,
    project: Path | str | None = None,
) -> pd.DataFrame:
    """The columns that `mathtag score-answers` writes, for each row of a file, or of a frame and under its index.

    `references` has reference answers by question, and `graded` marked answers to learn from.
    `columns` names those that their usual names do not find, as in `{"answer": "Reply"}`.
    The result's `attrs` hold `encoder` and `head`.
    """
    answers_in, references_in, graded_in = [
        [str(rows)] if isinstance(rows, Path | str) else rows for rows in (answers, references, graded)
    ]
    reading = source_from_flags(dict(columns or {}), type="answers")
    encoder = None if encoder is None else str(encoder)
    column_hint = 'columns={{"{role}": "NAME"}}'
    return score_to_frame(
        Scoring(answers_in, references_in, graded_in, reading, Project.find(project), encoder, column_hint)
    )
