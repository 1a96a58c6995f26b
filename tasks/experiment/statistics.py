"""A study's statistics: the misses that TEXSTR recovers, a paired significance test, and raters' agreement."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from scipy import stats

ALPHAS = (0.0, 0.5, 1.0)
THRESHOLDS = (0.5, 0.75, 0.9)


class Prediction(NamedTuple):
    """A test row, with a method's three best codes for it."""

    text: str
    references: Sequence[str]
    candidates: Sequence[str]

    def is_hit(self, depth: int) -> bool:
        return any(code in self.references for code in self.candidates[:depth])


class Similarities:
    """A taxonomy's `similarity.parquet`, which has a row for every ordered pair of standards, as square matrices."""

    def __init__(self, table: pa.Table) -> None:
        self.index = {code: position for position, code in enumerate(table["code"].unique().to_pylist())}
        self._semantic, self._structural, self._is_subsequent = (
            table[name].to_numpy().reshape(len(self.index), -1) for name in ("semantic", "structural", "is_subsequent")
        )

    def texstr(self, references: Sequence[str], alpha: float) -> np.ndarray:
        """Each standard's score against the nearest reference. It is NaN for a reference, or what comes after it."""
        rows = [self.index[code] for code in sorted(references)]
        scores = alpha * self._semantic[rows] + (1 - alpha) * self._structural[rows]
        nearest = scores.argmax(0), np.arange(len(self.index))
        texstr = np.where(self._is_subsequent[rows][nearest], np.nan, scores[nearest])
        texstr[rows] = np.nan
        return texstr


def recoveries(misses: Sequence[Prediction], similarities: Similarities) -> Iterator[dict[str, Any]]:
    """The share of misses with a candidate over each threshold, and the exact share if candidates were random."""
    wrong_labels = [len(similarities.index) - len(set(miss.references)) for miss in misses]
    candidates = np.array([[similarities.index[code] for code in miss.candidates] for miss in misses])
    for alpha in ALPHAS if misses else ():
        texstr = np.array([similarities.texstr(miss.references, alpha) for miss in misses])
        for threshold in THRESHOLDS:
            is_near = texstr > threshold
            recovered = np.take_along_axis(is_near, candidates, 1).any(1).mean()
            by_chance = 1 - stats.hypergeom.pmf(0, wrong_labels, is_near.sum(1), candidates.shape[1]).mean()
            shares = {"recovered": recovered, "recovered_by_chance": by_chance}
            yield {"alpha": alpha, "threshold": threshold, "misses": len(misses)} | shares


def paired_p_value(differences: np.ndarray, families: Sequence[str]) -> float | None:
    """A two-sided paired t-test whose standard error is clustered by template family. It needs two families."""
    names, family = np.unique(families, return_inverse=True)
    count = len(names)
    if count < 2:
        return None
    mean = differences.mean()
    variance = count / (count - 1) * (np.bincount(family, differences - mean) ** 2).sum() / len(differences) ** 2
    return float(2 * stats.t.sf(abs(mean) / np.sqrt(variance), count - 1) if variance else mean == 0)


def fleiss_kappa(counts: np.ndarray) -> float | None:
    """`counts` says how many raters chose each category (column) for each subject (row). Their number may vary.

    Subjects with a single rating are left out. The result is None if the rest have no two ratings that differ.
    """
    counts = counts[counts.sum(1) > 1]
    if np.count_nonzero(counts.sum(0)) < 2:
        return None
    raters = counts.sum(1)
    agreement = ((counts * (counts - 1)).sum(1) / (raters * (raters - 1))).mean()
    chance = ((counts.sum(0) / raters.sum()) ** 2).sum()
    return float((agreement - chance) / (1 - chance))
