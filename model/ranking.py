"""The standards for many texts, as arrays and as the columns that are stored."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from mathtag.core.framework import Framework
from mathtag.model.parts.letters import NONE


class Ranking(NamedTuple):
    """Each array has a row for each text."""

    columns: np.ndarray
    """Indexes into the framework's codes, best first."""
    probabilities: np.ndarray
    flags: pa.Array
    further: np.ndarray
    """For each candidate after the first that is judged: its index if the text teaches it too, or else NONE."""
    parts: np.ndarray
    """For each candidate that is ranked or judged: the index of its likeliest part, or NONE."""

    def as_lists(self, framework: Framework) -> dict[str, pa.Array]:
        """The columns of `records.PREDICTIONS` that a model gives."""
        codes, parts = pa.array(framework.codes), pa.array([part.code for part in framework.parts], pa.string())
        offsets = pa.arange(0, self.columns.size + 1, self.columns.shape[1]).cast(pa.int32())
        return {
            "codes": pa.ListArray.from_arrays(offsets, codes.take(self.columns.ravel())),
            "probabilities": pa.ListArray.from_arrays(offsets, self.probabilities.ravel()),
            "flag": self.flags,
            "further_codes": _lists(self.further, codes),
            "parts": _lists(self.parts, parts),
        }


def _lists(indexes: np.ndarray, names: pa.Array) -> pa.Array:
    given = indexes != NONE
    return pa.ListArray.from_arrays(np.r_[0, given.sum(1).cumsum()].astype(np.int32), names.take(indexes[given]))
