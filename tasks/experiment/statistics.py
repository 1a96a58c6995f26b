"""A paired significance test, and raters' agreement."""

from collections.abc import Sequence

import numpy as np
from scipy import stats


def paired_p_value(differences: np.ndarray, families: Sequence[str]) -> float | None:
    """The two-sided paired t-test, with a standard error that lets a family's rows stand or fall together.

    With one row in each family it is the plain test. None where there are fewer than two families.
    """
    names, family = np.unique(families, return_inverse=True)
    if (count := len(names)) < 2:
        return None
    mean = differences.mean()
    variance = count / (count - 1) * (np.bincount(family, differences - mean) ** 2).sum() / len(differences) ** 2
    if not variance:
        return float(not mean)
    return float(2 * stats.t.sf(abs(mean) / np.sqrt(variance), count - 1))


def fleiss_kappa(counts: np.ndarray) -> float | None:
    """From subjects by categories: how many raters chose each. Subjects with a single rating are left out.

    None where none is left, or all ratings are the same.
    """
    counts = counts[counts.sum(1) > 1]
    if np.count_nonzero(counts.sum(0)) < 2:
        return None
    raters = counts.sum(1)
    agreement = ((counts * (counts - 1)).sum(1) / (raters * (raters - 1))).mean()
    chance = ((counts.sum(0) / raters.sum()) ** 2).sum()
    return float((agreement - chance) / (1 - chance))
