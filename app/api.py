"""The public functions. They import what they need when called, so that `import mathtag` is instant."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd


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
    import pandas as pd

    from mathtag.core.project import Project
    from mathtag.tasks.labeling import direct

    found = Project.find(project)
    result = direct.suggest(text, kind, grade, found, direct.label_settings(found, top_k, profile=profile))
    frame = pd.DataFrame(result["suggestions"])
    frame.attrs = {name: result[name] for name in ("needs_review", "review_reason")}
    return frame


def query(sql: str, parameters: Sequence[object] = (), *, project: Path | str | None = None) -> "pd.DataFrame":
    """Run SQL on a project's warehouse, read-only. Each `?` in it takes one of the parameters."""
    from mathtag.core.project import Project
    from mathtag.tasks.reporting.query import query_result

    with query_result(Project.open(project), sql, parameters) as result:
        return result.df()
