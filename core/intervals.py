"""Confidence intervals for a share."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd

Z_95, Z_95_ONE_SIDED = 1.959964, 1.644854

# On fewer rows, a share says too little to stand in a summary.
LEAST_ROWS_TO_TELL = 20


class Share(NamedTuple):
    value: float
    low: float
    high: float
    n: int


def effective_rows(hits: "pd.Series[bool]", families: "pd.Series[str]") -> float:
    """The effective sample size, given that the rows of a family tend to be right or wrong together (Kish)."""
    n, value = len(hits), float(hits.mean())
    surplus = np.bincount(pd.factorize(families, use_na_sentinel=False)[0], weights=hits.to_numpy(float) - value)
    spread = float((surplus**2).sum())
    return n / max(1.0, spread / (n * value * (1 - value))) if 0 < value < 1 else len(surplus)


def share_with_interval(hits: "pd.Series[bool]", families: "pd.Series[str]", z: float = Z_95) -> Share:
    """Wilson's interval, on the effective number of rows."""
    n, value, effective = len(hits), float(hits.mean()), effective_rows(hits, families)
    pull = z**2 / effective
    center = (value + pull / 2) / (1 + pull)
    radius = z * math.sqrt(value * (1 - value) / effective + pull / (4 * effective)) / (1 + pull)
    return Share(value, max(0.0, min(value, center - radius)), min(1.0, max(value, center + radius)), n)
