"""Where a model goes wrong, and where the reference labels may: the lists of `mathtag evaluate`."""

from typing import Any

import pandas as pd

from mathtag.core.grades import years_of
from mathtag.core.intervals import share_with_interval
from mathtag.tasks.evaluation.metrics import by_standard, one_reference, reliability

CUTOFFS = [step / 10 for step in range(10)]
MOST_LISTED = 1000
# A standard or a confusion that rests on one item says nothing.
FEWEST_ROWS = 2


def diagnosis(outcomes: pd.DataFrame) -> dict[str, list[dict[str, Any]]]:
    lists = {
        "grades": _grades,
        "standards": _standards,
        "confused_pairs": _confused_pairs,
        "reliability": reliability,
        "precision_by_coverage": _precision_by_coverage,
        "suspect_labels": _suspect_labels,
    }
    return {name: _records(make(outcomes)) if len(outcomes) else [] for name, make in lists.items()}


def _records(table: pd.DataFrame) -> list[Any]:
    return table.head(MOST_LISTED).astype(object).where(table.notna(), None).to_dict("records")


def _grades(outcomes: pd.DataFrame) -> pd.DataFrame:
    """An item without a grade is of its first reference label's."""
    rows = []
    for grade, group in outcomes.groupby("grade"):
        first = share_with_interval(group["hit_at_1"], group["family"])
        shares = {"acc_at_3": group["hit_at_3"].mean(), "accepted": group["accepted"].mean()}
        rows.append(
            {"grade": grade, "rows": len(group), "acc_at_1": first.value, "low": first.low, "high": first.high} | shares
        )
    return pd.DataFrame(sorted(rows, key=lambda row: years_of(str(row["grade"])).start))


def _standards(outcomes: pd.DataFrame) -> pd.DataFrame:
    """The standards with the most misses come first."""
    table = by_standard(outcomes).reset_index()
    table = table[table["rows"] >= FEWEST_ROWS]
    return table.iloc[(table["hits"] - table["rows"]).argsort(kind="stable")]


def _confused_pairs(outcomes: pd.DataFrame) -> pd.DataFrame:
    misses = outcomes.assign(reference_code=one_reference(outcomes))[~outcomes["hit_at_1"]]
    pairs = misses.groupby(["reference_code", "code"], as_index=False).agg(
        rows=("text", "size"), example=("text", "first")
    )
    return pairs[pairs["rows"] >= FEWEST_ROWS].sort_values("rows", ascending=False, kind="stable")


def _precision_by_coverage(outcomes: pd.DataFrame) -> pd.DataFrame:
    """What each fixed `label.review_below` would give."""
    usable, rows = outcomes[~outcomes["flagged"]], []
    for cutoff in CUTOFFS:
        hits = usable["hit_at_1"][usable["probability"] >= cutoff]
        if len(hits):
            share = len(hits) / len(outcomes)
            rows.append({"review_below": cutoff, "rows": len(hits), "coverage": share, "precision": hits.mean()})
    return pd.DataFrame(rows)


def _suspect_labels(outcomes: pd.DataFrame) -> pd.DataFrame:
    """Rows whose label is accepted, though no reference label is among the first three. The surest come first."""
    disputed = outcomes[outcomes["accepted"] & ~outcomes["hit_at_3"]]
    table = disputed[["source", "item_id", "text", "reference_codes", "code", "probability"]]
    table = table.assign(reference_codes=table["reference_codes"].map(list))
    return table.sort_values("probability", ascending=False, kind="stable")
