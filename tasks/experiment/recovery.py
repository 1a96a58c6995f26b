"""Table 5: the misses that TEXSTR recovers, and those that it would recover by chance."""

from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow.parquet as pq
from scipy.special import comb

from mathtag.core.framework import Framework

ALPHAS, THRESHOLDS = (0.0, 0.5, 1.0), (0.5, 0.75, 0.9)


class Miss(NamedTuple):
    """A test row with none of its labels among its three candidates."""

    text: str
    references: Sequence[str]
    candidates: Sequence[str]


class Similarities:
    def __init__(self, path: Path, framework: Framework) -> None:
        self.index = framework.positions
        table = pq.ParquetFile(path).read()
        pair = tuple([self.index[code] for code in table[name].to_pylist()] for name in ("reference_code", "code"))
        self._semantic, self._structural, self._subsequent = np.zeros((3, len(self.index), len(self.index)))
        self._semantic[pair], self._structural[pair] = table["semantic"], table["structural"]
        self._subsequent[pair] = table["is_subsequent"]

    def texstr(self, references: Sequence[str], alpha: float) -> np.ndarray:
        """Of every standard against the nearest reference. NaN for a reference, and for one that comes after it."""
        rows = [self.index[code] for code in sorted(references)]
        scores = alpha * self._semantic[rows] + (1 - alpha) * self._structural[rows]
        nearest = scores.argmax(0), np.arange(len(self.index))
        found = np.where(self._subsequent[rows][nearest], np.nan, scores[nearest])
        found[rows] = np.nan
        return found


def recoveries(misses: Sequence[Miss], similarities: Similarities) -> Iterator[dict[str, Any]]:
    """A miss is recovered if one of its candidates is. Chance is exact: that of as many wrong labels, drawn evenly."""
    wrong = np.array([len(similarities.index) - len(set(miss.references)) for miss in misses])
    drawn = np.array([len(miss.candidates) for miss in misses])
    for alpha, threshold in product(ALPHAS, THRESHOLDS) if misses else ():
        near = np.array([similarities.texstr(miss.references, alpha) > threshold for miss in misses])
        columns = [[similarities.index[code] for code in miss.candidates] for miss in misses]
        yield {
            "alpha": alpha,
            "threshold": threshold,
            "misses": len(misses),
            "recovered": float(np.take_along_axis(near, np.array(columns), 1).any(1).mean()),
            "recovered_by_chance": float(1 - (comb(wrong - near.sum(1), drawn) / comb(wrong, drawn)).mean()),
        }
