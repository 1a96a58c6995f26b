"""Confidence intervals for a share."""

import math
from typing import NamedTuple

import pandas as pd

Z_95 = 1.959964


class Share(NamedTuple):
    value: float
    low: float
    high: float
    n: int


def share_with_interval(hits: "pd.Series[bool]", families: "pd.Series[str]") -> Share:
    """Wilson's 95% interval, widened where variants of one text stand or fall together (Kish's design effect)."""
    n, value = len(hits), float(hits.mean())
    groups = hits.groupby(families).agg(["sum", "size"])
    spread = float(((groups["sum"] - value * groups["size"]) ** 2).sum())
    effective = n / max(1.0, spread / (n * value * (1 - value))) if 0 < value < 1 else len(groups)
    pull = Z_95**2 / effective
    center = (value + pull / 2) / (1 + pull)
    radius = Z_95 * math.sqrt(value * (1 - value) / effective + pull / (4 * effective)) / (1 + pull)
    return Share(value, max(0.0, min(value, center - radius)), min(1.0, max(value, center + radius)), n)
