"""How the parts' scores become probabilities."""

from typing import NamedTuple

import numpy as np
from scipy.special import softmax

# By the name of the part's weight in `Blend`: texts by standards. A classifier may lack some parts.
Scores = dict[str, np.ndarray]


class Blend(NamedTuple):
    """What each part's scores are multiplied by before the softmax. The defaults are those of a model of format 1."""

    neural: float
    linear: float
    neighbors: float = 0.0
    hint: float = 1.0
    prior: float = 0.0
    noise: float = 0.0
    """The share of probability that is spread over all standards, since some labels follow from nothing in the text."""

    def probabilities(self, scores: Scores) -> np.ndarray:
        total = np.sum([getattr(self, part) * one.astype(np.float64) for part, one in scores.items()], axis=0)
        return (1 - self.noise) * softmax(total, axis=1) + self.noise / total.shape[1]
