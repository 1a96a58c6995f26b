"""The summary of a run or a backfill as Markdown, for Prefect's UI."""

import re
from collections.abc import Collection
from typing import Any

_RUN_COLUMNS = ("run_id", "model_id", "texts_labeled", "items_added", "items_removed", "labels_changed", "needs_review")
_SOURCE_COLUMNS = ("source", "status", "rows_read", "items", "repeats", "rejects")


def run_markdown(summary: dict[str, Any]) -> str:
    counts = summary["last_run"] | {"needs_review": summary["needs_review"]}
    alerts = [f"- **{_escaped(alert['message'])}**" for alert in summary["alerts"]]
    return "\n\n".join([*alerts, _table([counts], _RUN_COLUMNS), _table(summary["sources"], _SOURCE_COLUMNS)])


def backfill_markdown(summary: dict[str, Any]) -> str:
    return _table([summary], [name for name in summary if name != "first_clash"])


def _table(rows: list[dict[str, Any]], columns: Collection[str]) -> str:
    header = [name.replace("_", " ") for name in columns]
    body = [[_escaped(row[name]) for name in columns] for row in rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in [header, ["---"] * len(header), *body])


def _escaped(value: Any) -> str:
    if isinstance(value, int):
        return f"{value:,}"
    return re.sub(r"([\\`*_\[\]<>|&!~])", r"\\\1", " ".join(str(value or "").split()))
