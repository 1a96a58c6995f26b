"""When a distilled model hands a text over to its full model."""

from typing import Any, Literal

import numpy as np

from mathtag.model.texts import Texts

# The default profile hands over enough to keep the full model's accuracy, the fast one little, or else nothing.
Handover = Literal["fast-cascade", "fast", "fast-alone"]
# By kind, the doubt over which a text is handed over. `benchmarks/cascade.py` measures what each bound costs and gains.
BOUNDS: dict[Handover, dict[str, float]] = {
    "fast-cascade": {"title": 0.07, "description": 0.008, "problem": 0.02},
    "fast": {"description": 0.08, "problem": 0.2},
    "fast-alone": {},
}
# A problem with fewer words costs the full model less, and so has a lower bound.
LONG_PROBLEM_WORDS = 80


def bounds_of(card: dict[str, Any]) -> dict[str, float]:
    """A card of format 5 has margins on another scale, if it hands anything over."""
    return card.get("doubt_bounds", BOUNDS["fast"] if card.get("doubt_margins") else {})


def are_in_doubt(chances: np.ndarray, texts: Texts, kind: str, bounds: dict[str, float]) -> np.ndarray:
    """The doubt is high if the runner-up is both likely and close. Where nothing is likely, neither model helps."""
    first, second = chances[:, 0], chances[:, 1]
    cost = (texts.piece_counts() / LONG_PROBLEM_WORDS).clip(max=1) ** 2 if kind == "problem" else 1
    return second * (second / first) ** 2 > bounds.get(kind, np.inf) * cost
