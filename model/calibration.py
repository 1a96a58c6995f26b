"""From a target precision to the probability below which an item needs review."""

import json
from collections.abc import Collection
from functools import cache
from typing import Any, Literal, NamedTuple

from mathtag.core import starter
from mathtag.core.records import KINDS
from mathtag.core.settings import LabelSettings

# For each threshold, a lower bound on the share of right labels among the items that it accepts.
Bounds = dict[str, float]

# Models differ in how sure they are of themselves: one that is or began as the starter model, one that tuned another
# encoder or left it frozen, one that was stored in format 5, and one for a user's framework.
Lineage = Literal["starter", "tuned", "frozen", "format-5", "borrowed"]

# An item's own grade makes its label surer, so each kind has bounds for items without one, and with.
CONTEXTS = WITHOUT_GRADE, WITH_GRADE = "without_grade", "with_grade"


class Threshold(NamedTuple):
    kind: str
    review_below: float
    review_below_with_grade: float
    calibrated_on: str  # "validation" for the user's own rows, "starter" where those are too few, or "nothing"
    validation_rows: int


@cache
def public_calibration(lineage: Lineage) -> dict[str, Any]:
    """What `benchmarks/starter_calibration.py` has measured on a model of the built-in data alone.

    It has the weights of `confidence`, `blends` by kind, and `bounds` by kind and context.
    """
    return json.loads((starter.FOLDER / "calibration" / f"{lineage}.json").read_text(encoding="utf-8"))


def threshold_for(target: float, bounds: Bounds) -> float:
    """The lowest threshold whose bound reaches the target. If none does, it is 1, and every item needs review.

    It is at least half the target, so that sure items do not get a hopeless one accepted along with them.
    """
    passing = [float(threshold) for threshold, bound in bounds.items() if bound >= target]
    return max(target / 2, min(passing, default=1.0))


def calibrations_of(card: dict[str, Any]) -> dict[str, Any]:
    """A model's calibration for each kind."""
    return {kind: entry for report in card["classifiers"].values() for kind, entry in report["calibration"].items()}


def thresholds(calibrations: dict[str, Any], settings: LabelSettings) -> dict[str, Threshold]:
    """The thresholds for each kind. Without a model there are no calibrations, and nothing reaches a target."""

    def below(bounds: Bounds) -> float:
        fixed = settings.review_below
        return threshold_for(settings.target_precision, bounds) if fixed is None else fixed

    by_kind: dict[str, Threshold] = {}
    for kind in KINDS:
        entry = calibrations.get(kind, {"bounds": {}, "calibrated_on": "nothing", "validation_rows": 0})
        without_grade, with_grade = (below(entry["bounds"].get(context, {})) for context in CONTEXTS)
        by_kind[kind] = Threshold(kind, without_grade, with_grade, entry["calibrated_on"], entry["validation_rows"])
    return by_kind


def review_rule(card: dict[str, Any], settings: LabelSettings, kinds: Collection[str]) -> dict[str, Any]:
    """What decides `needs_review` for items of these kinds, as commands report it."""
    by_kind = thresholds(calibrations_of(card), settings)
    return {
        "target_precision": settings.target_precision if settings.review_below is None else None,
        "review_below": settings.review_below,
        "own_framework": card.get("framework") if card.get("framework_fingerprint") else None,
        "calibration": [threshold._asdict() for kind, threshold in by_kind.items() if kind in kinds],
    }
