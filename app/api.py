"""The public functions."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd


def _internals() -> Any:
    from mathtag import internals  # noqa: PLC0415 - it loads pandas and the model's runtime, which takes a second

    return internals


def suggest(
    text: str,
    *,
    kind: str = "problem",
    project: Path | str | None = None,
    top_k: int | None = None,
    grade: str | int | None = None,
    profile: str | None = None,
) -> "pd.DataFrame":
    """The likeliest standards for a text, as rows of `rank, code, probability, description`.

    Uses the model of `project`, or of the project in the working folder; without either, the starter model.
    `grade` is a hint, and `profile` is "accurate" or "fast".
    The frame's `attrs` hold `needs_review` and `review_reason`.
    """
    lib = _internals()
    opened = lib.Project.find(project)
    result = lib.suggest(text, kind, grade, opened, lib.label_settings(opened, top_k, profile=profile))
    frame = lib.DataFrame(result["suggestions"])
    frame.attrs = {name: result[name] for name in ("needs_review", "review_reason")}
    return frame


def label(
    frame: "pd.DataFrame",
    *,
    kind: str | None = None,
    text_column: str | Sequence[str] | None = None,
    id_column: str | None = None,
    grade: str | int | None = None,
    profile: str | None = None,
    top_k: int | None = None,
    target_precision: float | None = None,
    project: Path | str | None = None,
) -> "pd.DataFrame":
    """The columns that `mathtag label` writes, for each row of a frame and under its index.

    The frame's columns are found as a file's are. The result's `attrs` hold `model_id`.
    """
    lib = _internals()
    text_columns = [text_column] if isinstance(text_column, str) else list(text_column or [])
    grade = None if grade is None else str(grade)
    source = lib.source_from_flags({"id": id_column, "text": text_columns}, kind=kind, grade=grade)
    opened = lib.Project.find(project)
    return lib.label_frame(frame, source, opened, lib.label_settings(opened, top_k, target_precision, profile))


def query(
    sql: str, parameters: Sequence[object] | Mapping[str, object] = (), *, project: Path | str | None = None
) -> "pd.DataFrame":
    """Run SQL, or the example query of that name, on a project's warehouse, read-only.

    Each `?` in it takes one of a list of parameters, and each `$name` one of a dictionary.
    """
    lib = _internals()
    with lib.query_result(lib.Project.open(project), sql, parameters) as result:
        return result.df()


def score_answers(
    answers: "pd.DataFrame | Path | str",
    *,
    references: "pd.DataFrame | Path | str | None" = None,
    graded: "pd.DataFrame | Path | str | None" = None,
    columns: Mapping[str, str | Sequence[str]] | None = None,
    encoder: Path | str | None = None,
    project: Path | str | None = None,
) -> "pd.DataFrame":
    """The columns that `mathtag score-answers` writes, for each row of a file, or of a frame and under its index.

    `references` has reference answers by question, and `graded` marked answers to learn from.
    `columns` names those that their usual names do not find, as in `{"answer": "Reply"}`.
    The result's `attrs` hold `encoder` and `head`.
    """
    lib = _internals()
    inputs = [[str(rows)] if isinstance(rows, Path | str) else rows for rows in (answers, references, graded)]
    reading = lib.source_from_flags(dict(columns or {}), type="answers")
    encoder = None if encoder is None else str(encoder)
    column_hint = 'columns={{"{role}": "NAME"}}'
    return lib.score_to_frame(lib.Scoring(*inputs, reading, lib.Project.find(project), encoder, column_hint))
