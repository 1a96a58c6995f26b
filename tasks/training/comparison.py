"""Whether a new model is measurably better or worse than the current one: a paired test, over all kinds."""

import math
from collections import Counter
from pathlib import Path
from typing import Any

from mathtag import sql
from mathtag.core.records import KINDS
from mathtag.core.settings import RetrainSettings
from mathtag.core.words import counted
from mathtag.model.card import TRAINED_ON, base_id
from mathtag.model.model import load_model
from mathtag.warehouse.cards import read_card, readable_card
from mathtag.warehouse.database import expose, fetch
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.manifest import Comparison, Manifest
from mathtag.warehouse.tables import draft_tables

MOST_ROWS_A_KIND = 2000
# A difference is measurable if two equally good models would show one as large, that way round, less often.
SIGNIFICANCE = 0.05


def compare(lake: Lake, draft: Manifest, model_id: str) -> list[Comparison]:
    """Score both models on the labeled rows that neither has trained on, for each kind that the sources have."""
    folders = [lake.project.models / str(draft.model_id), lake.project.models / model_id]
    # The new model gets its corrections only afterwards, so the current one goes without its own.
    base = lake.project.models / base_id(read_card(folders[0]))
    folders[0] = base if readable_card(base) else folders[0]
    with draft_tables(lake, draft) as connection:
        expose(connection, "trained_on", [folder / TRAINED_ON for folder in folders])
        table = connection.sql(sql.read("lake/unseen_rows"), params={"most": MOST_ROWS_A_KIND}).to_arrow_table()
        in_use = {row["kind"] for row in fetch(connection, "select distinct kind from lake_items")}
    rows = table.to_pylist()

    def hits(folder: Path) -> list[bool]:
        model = load_model(folder, lake.project.settings.train.device)
        first_labels = model.codes.take(model.rank(table, 1).columns[:, 0]).to_pylist()
        return [code in row["codes"] for row, code in zip(rows, first_labels, strict=True)]

    outcomes = list(zip(rows, *map(hits, folders), strict=True))
    return [_of_kind(kind, [one for one in outcomes if one[0]["kind"] == kind]) for kind in KINDS if kind in in_use]


def _of_kind(kind: str, outcomes: list[tuple[dict[str, Any], bool, bool]]) -> Comparison:
    """The variants of a template are right or wrong together, so they count as one gain or loss."""
    if not outcomes:
        return Comparison(kind=kind, rows=0, current=None, new=None)
    by_family: Counter[str] = Counter()
    for row, current, new in outcomes:
        by_family[row["family"]] += new - current
    return Comparison(
        kind=kind,
        rows=len(outcomes),
        current=sum(current for _, current, _ in outcomes) / len(outcomes),
        new=sum(new for _, _, new in outcomes) / len(outcomes),
        gained=sum(change > 0 for change in by_family.values()),
        lost=sum(change < 0 for change in by_family.values()),
    )


def is_measurably_more(more: int, fewer: int) -> bool:
    """The exact sign test, on the rows that only one of two models gets right."""
    return sum(math.comb(more + fewer, count) for count in range(fewer + 1)) / 2 ** (more + fewer) < SIGNIFICANCE


def verdict(
    comparison: list[Comparison], policy: RetrainSettings, current_card: dict[str, Any], new_card: dict[str, Any]
) -> tuple[str, str]:
    """The training's outcome, and sentences that explain it."""
    rows, gained, lost = (sum(getattr(kind, name) for kind in comparison) for name in ("rows", "gained", "lost"))
    learned = _rows_learned(new_card) - _rows_learned(current_card)
    prefers_new = f"It has learned from {counted(learned, 'more labeled item')}, so it is preferred."
    if rows < policy.min_rows:
        message = f"Too few labeled rows are new to both models to compare them ({rows}; {policy.min_rows} needed)."
        if learned > 0 and new_card["settings"] == current_card.get("settings"):
            return "promoted", f"{message} {prefers_new}"
        return "undecided", message
    current, new = (
        sum((getattr(kind, name) or 0) * kind.rows for kind in comparison) / rows for name in ("current", "new")
    )
    figures = f"its first label is right on {new:.1%} of {rows:,} rows, against {current:.1%}"
    if is_measurably_more(lost, gained):
        if current - new > policy.tolerance + 1e-9:
            return "rejected", f"It is measurably worse: {figures}."
        return "promoted", f"It is worse, within retrain.tolerance: {figures}."
    if is_measurably_more(gained, lost):
        return "promoted", f"It is measurably better: {figures}."
    message = f"There is no measurable difference: {figures}."
    if learned < 0:
        return "undecided", f"{message} The current model has learned from more labeled items."
    return "promoted", f"{message} {prefers_new}" if learned else message


def _rows_learned(card: dict[str, Any]) -> int:
    return card.get("labeled_rows", 0) + card.get("second_opinions", 0)
