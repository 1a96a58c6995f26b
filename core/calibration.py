"""From a target precision to the probability below which an item needs review."""

import json
from collections.abc import Collection, Sequence
from functools import cache
from itertools import accumulate
from typing import Any, NamedTuple

from mathtag.core import starter
from mathtag.core.records import KINDS
from mathtag.core.settings import LabelSettings


class Threshold(NamedTuple):
    kind: str
    review_below: float
    calibrated_on: str
    """`validation`, the project's own rows; `starter`, where those were too few; or `nothing`, in format 1."""
    validation_rows: int


@cache
def starter_calibration(tuned: bool) -> dict[str, dict[str, Any]]:
    """By kind, the `blend` and `confidences` of a model of the built-in data, with a tuned or a frozen encoder.

    `benchmarks/starter_calibration.py` writes them.
    """
    stored = json.loads((starter.FOLDER / "calibration.json").read_text(encoding="utf-8"))
    return stored["tuned" if tuned else "frozen"]


def threshold_for(target: float, confidences: Sequence[float]) -> float:
    """The lowest first probability to accept, if the accepted ones are to be right `target` of the time.

    `confidences` are evenly spaced quantiles of calibrated first probabilities, so the mean of the highest ones is
    their precision. That is steadier than a count of hits among a few validation rows. However sure the others are,
    they do not carry an item that is under half the target.
    """
    ranked = sorted(confidences, reverse=True)
    passing = [
        lowest
        for count, (lowest, total) in enumerate(zip(ranked, accumulate(ranked), strict=True), 1)
        if total >= target * count
    ]
    return round(max(target / 2, min([target, *passing])), 4)


def calibrations_of(card: dict[str, Any]) -> dict[str, Any]:
    """By kind. A model of format 1 has none."""
    return {kind: one for part in card["classifiers"].values() for kind, one in part.get("calibration", {}).items()}


def thresholds(calibrations: dict[str, Any], settings: LabelSettings) -> dict[str, Threshold]:
    found: dict[str, Threshold] = {}
    for kind in KINDS:
        uncalibrated = starter_calibration(tuned=True)[kind] | {"calibrated_on": "nothing", "validation_rows": 0}
        one = calibrations.get(kind, uncalibrated)
        below = settings.review_below
        if below is None:
            below = threshold_for(settings.target_precision, one["confidences"])
        found[kind] = Threshold(kind, below, one["calibrated_on"], one["validation_rows"])
    return found


def review_rule(card: dict[str, Any], settings: LabelSettings, kinds: Collection[str]) -> dict[str, Any]:
    """What decides `needs_review` for items of these kinds, as commands report it."""
    by_kind = thresholds(calibrations_of(card), settings)
    return {
        "target_precision": settings.target_precision if settings.review_below is None else None,
        "review_below": settings.review_below,
        "calibration": [one._asdict() for kind, one in by_kind.items() if kind in kinds],
    }


def review_reason(probability: float, flag: str | None, threshold: Threshold) -> str | None:
    """As in the view `labeled_items`."""
    return flag or ("unsure" if probability < threshold.review_below else None)
