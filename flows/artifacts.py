"""A run's summary in Prefect's UI."""

import re
from typing import Any

from prefect.artifacts import create_markdown_artifact

from mathtag.core import progress
from mathtag.core.errors import first_line

_SOURCE_COLUMNS = ("source", "status", "rows_read", "items", "repeats", "rejects")
_RUN_COLUMNS = ("run_id", "model_id", "texts_labeled", "items_added", "items_removed", "labels_changed")


def post_summary(summary: dict[str, Any]) -> None:
    alerts = [f"- **{_text(alert['message'])}**" for alert in summary["alerts"]]
    run = summary["last_run"] | {"needs_review": summary["needs_review"]}
    _post(
        "\n".join(alerts), _table([run], (*_RUN_COLUMNS, "needs_review")), _table(summary["sources"], _SOURCE_COLUMNS)
    )


def post_backfill(summary: dict[str, Any]) -> dict[str, Any]:
    _post(_table([summary], tuple(name for name in summary if name != "first_clash")))
    return summary


def _post(*blocks: str) -> None:
    try:
        create_markdown_artifact("\n\n".join(filter(None, blocks)), key="mathtag-summary")
    except Exception as error:  # the labels are published, whatever the server says
        progress.note(f"Warning: Prefect did not take the run's summary: {first_line(error)}")


def _table(rows: list[dict[str, Any]], columns: tuple[str, ...]) -> str:
    lines = [[name.replace("_", " ") for name in columns], ["---"] * len(columns)]
    lines += [[_text(row[name]) for name in columns] for row in rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def _text(value: Any) -> str:
    if isinstance(value, int):
        return f"{value:,}"
    return re.sub(r"([\\`*_\[\]<>|&!~])", r"\\\1", " ".join(str(value or "").split()))
