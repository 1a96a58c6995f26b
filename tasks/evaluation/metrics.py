"""The figures of the `evaluations` table, from the rows of `sql/lake/outcomes.sql`."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from mathtag.core.framework import Framework, Standard
from mathtag.core.intervals import share_with_interval

BINS = 10
# A domain counts within one grade, such as 4.NF, so that each level contains the one before it.
LEVELS: dict[str, Callable[[Standard], object]] = {
    "cluster": lambda standard: standard.cluster,
    "domain": lambda standard: standard.domain and (standard.grade, standard.domain),
    "grade": lambda standard: standard.grade,
}


def metrics(outcomes: pd.DataFrame, framework: Framework) -> Iterator[tuple[str, dict[str, Any]]]:
    unseen, misses = outcomes[~outcomes["overlap"]], outcomes[~outcomes["hit_at_1"]]
    shares = {
        "acc_at_1": outcomes["hit_at_1"],
        "acc_at_3": outcomes["hit_at_3"],
        **{f"acc_{level}": _hits_at_level(outcomes, framework, group_of) for level, group_of in LEVELS.items()},
        "overlap": outcomes["overlap"],
        "acc_at_1_without_overlap": unseen["hit_at_1"],
        "acc_at_3_without_overlap": unseen["hit_at_3"],
        "accepted": outcomes["accepted"],
        "accepted_precision": outcomes["hit_at_1"][outcomes["accepted"]],
        "misses_recovered": misses["recovered"],
        "acc_part": outcomes["part_is_right"].dropna().astype(bool),
    }
    for metric, hits in shares.items():
        if len(hits):
            yield metric, share_with_interval(hits, outcomes["family"][hits.index])._asdict()
    for metric, values in _of_sets(outcomes).items():
        yield metric, _plain(values.mean(), len(outcomes))
    standards = by_standard(outcomes)
    yield "macro_f1", _plain(standards["f1"][standards["rows"] > 0].mean(), len(outcomes))
    yield "ece", _plain(calibration_error(outcomes), len(outcomes))
    if len(misses):
        yield "misses_recovered_by_chance", _plain(misses["chance"].mean(), len(misses))


def _of_sets(outcomes: pd.DataFrame) -> dict[str, "pd.Series[float]"]:
    """How each item's standards compare with its reference labels, and how its first label alone does."""
    given, right, wanted = outcomes["standards"], outcomes["right_standards"], outcomes["reference_codes"].map(len)
    return {
        "set_precision": right / given,
        "set_recall": right / wanted,
        "set_f1": 2 * right / (given + wanted),
        "set_size": given,
        "first_label_f1": 2 * outcomes["hit_at_1"] / (1 + wanted),
    }


def _plain(value: float, n: int) -> dict[str, Any]:
    return {"value": float(value), "low": None, "high": None, "n": n}


def _hits_at_level(
    outcomes: pd.DataFrame, framework: Framework, group_of: Callable[[Standard], object]
) -> "pd.Series[bool]":
    groups = {standard.code: group_of(standard) or standard.code for standard in framework.standards}
    pairs = zip(outcomes["code"], outcomes["reference_codes"], strict=True)
    return pd.Series([groups[code] in map(groups.get, references) for code, references in pairs], outcomes.index)


def one_reference(outcomes: pd.DataFrame) -> "pd.Series[str]":
    """One reference label for each row: the one that the model hit, or else the first."""
    return outcomes["code"].where(outcomes["hit_at_1"], outcomes["reference_codes"].map(lambda codes: codes[0]))


def by_standard(outcomes: pd.DataFrame) -> pd.DataFrame:
    """A row for each standard that is a reference or a first label. A share of no rows is NaN."""
    groups = outcomes.groupby(one_reference(outcomes))
    counts = {
        "rows": groups.size(),
        "predicted": outcomes["code"].value_counts(),
        "hits": groups["hit_at_1"].sum(),
    }
    table = pd.DataFrame(counts).fillna(0).astype(int).rename_axis("code")
    return table.assign(
        precision=table["hits"] / table["predicted"],
        recall=table["hits"] / table["rows"],
        recall_at_3=groups["hit_at_3"].mean(),
        f1=2 * table["hits"] / (table["rows"] + table["predicted"]),
    )


def reliability(outcomes: pd.DataFrame) -> pd.DataFrame:
    """Rows in bins of equal width by their first probability: its mean, and how often the label is right."""
    table = outcomes.groupby(_bins(outcomes)).agg(
        rows=("hit_at_1", "size"), probability=("probability", "mean"), accuracy=("hit_at_1", "mean")
    )
    return table.assign(low=table.index / BINS, high=(table.index + 1) / BINS).reset_index(drop=True)


def calibration_error(outcomes: pd.DataFrame) -> float:
    """The gap between probability and accuracy in each bin, averaged over the rows."""
    gaps = np.bincount(_bins(outcomes), weights=outcomes["probability"] - outcomes["hit_at_1"])
    return float(np.abs(gaps).sum() / len(outcomes))


def _bins(outcomes: pd.DataFrame) -> "pd.Series[int]":
    return (outcomes["probability"] * BINS).astype(int).clip(upper=BINS - 1)
