"""How the parts' scores become probabilities."""

from typing import NamedTuple

import numpy as np

# By the name of the part's weight in `Blend`: texts by standards, or one row for all. A classifier may lack parts.
Scores = dict[str, np.ndarray]
# So many rows of scores stay in the processor's cache through all the passes over them.
ROWS_IN_CACHE = 128


class Blend(NamedTuple):
    """What each part's scores are multiplied by before the softmax."""

    neural: float
    linear: float
    neighbors: float = 0.0
    hint: float = 1.0
    prior: float = 0.0
    noise: float = 0.0
    """The share of probability that is spread over all standards, since some labels follow from nothing in the text."""

    def total(self, scores: Scores, dtype: type = np.float32) -> np.ndarray:
        total: np.ndarray = np.zeros(np.broadcast_shapes(*(one.shape for one in scores.values())), dtype)
        for part, one in scores.items():
            total += dtype(getattr(self, part)) * one
        return total

    def probabilities(self, scores: Scores) -> np.ndarray:
        """Of every standard, precisely enough to fit the weights by."""
        total = self.total(scores, np.float64)
        odds = np.exp(total - total.max(1, keepdims=True))
        return self._with_noise(odds / odds.sum(1, keepdims=True), total.shape[1])

    def best(self, scores: Scores, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Each text's likeliest columns, the first of equals first, and their probabilities."""
        found = []
        for start in range(0, max(map(len, scores.values())), ROWS_IN_CACHE):
            part = {name: one[start : start + ROWS_IN_CACHE] if len(one) > 1 else one for name, one in scores.items()}
            found.append(self._best(self.total(part), count))
        columns, probabilities = map(np.concatenate, zip(*found, strict=True))
        return columns, probabilities

    def _best(self, total: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
        total -= total.max(1, keepdims=True)
        sums, rows = np.exp(total).sum(1, keepdims=True), np.arange(len(total))
        columns, logits = np.empty((len(total), count), np.intp), np.empty((len(total), count))
        for rank in range(count):  # for so few, quicker than a partial sort
            columns[:, rank] = found = total.argmax(1)
            logits[:, rank], total[rows, found] = total[rows, found], -np.inf
        return columns, self._with_noise(np.exp(logits) / sums, total.shape[1])

    def without_noise(self, probabilities: np.ndarray, standards: int) -> np.ndarray:
        return (probabilities - self.noise / standards) / (1 - self.noise)

    def _with_noise(self, probabilities: np.ndarray, standards: int) -> np.ndarray:
        return (1 - self.noise) * probabilities + self.noise / standards
