"""How the parts' scores become probabilities: a blend ranks the standards, and a confidence model rescales them."""

from typing import NamedTuple

import numpy as np

from mathtag.model.parts.priors import Priors
from mathtag.model.texts import Texts

# For each part that a classifier has, by its name in `Blend`: a row of scores for each text, or one row for all.
Scores = dict[str, np.ndarray]
# A text counts as fully short up to the first number of words, and as not short at all from the second.
SHORT_WORDS, ENOUGH_WORDS = 4, 8


class Blend(NamedTuple):
    """The weight of each part's scores in the sum that goes into the softmax."""

    neural: float
    linear: float
    neighbors: float = 0.0
    hint: float = 1.0
    prior: float = 0.0
    # This share of the probability is spread over all standards, since some labels follow from nothing in the text.
    noise: float = 0.0
    bridge: float = 0.0
    memory: float = 0.0
    corrections: float = 0.0

    def total(self, scores: Scores, dtype: type = np.float32) -> np.ndarray:
        total: np.ndarray = np.zeros(scores["neural"].shape, dtype)
        for part, part_scores in scores.items():
            total += dtype(getattr(self, part)) * part_scores
        return total

    def probabilities(self, scores: Scores) -> np.ndarray:
        """The probability of every standard, in double precision, which fitting the weights needs."""
        total = self.total(scores, np.float64)
        odds = np.exp(total - total.max(1, keepdims=True))
        return self.with_noise(odds / odds.sum(1, keepdims=True), total.shape[1])

    def best(self, scores: Scores, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Each text's likeliest columns, the earlier of equals first, and their probabilities without noise."""
        total = self.total(scores)
        total -= total.max(1, keepdims=True)
        sums = np.exp(total).sum(1, keepdims=True)
        rows = np.arange(len(total))
        columns = np.empty((len(total), count), np.intp)
        logits = np.empty(columns.shape)
        for rank in range(count):  # for so few ranks, this is quicker than a partial sort
            columns[:, rank] = best = total.argmax(1)
            logits[:, rank] = total[rows, best]
            total[rows, best] = -np.inf
        return columns, np.exp(logits) / sums

    def with_noise(self, probabilities: np.ndarray, standards: int) -> np.ndarray:
        return (1 - self.noise) * probabilities + self.noise / standards


class Confidence(NamedTuple):
    """A logistic regression from the columns of `evidence` to the chance that a first label is right."""

    bias: float
    log_odds: float
    log_probability: float
    in_hinted_grade: float
    outside_hinted_grade: float
    short_and_sure: float  # a title such as "Absolute value" looks clear to the model, yet fits several standards
    breadth: float  # a standard with many parts is right more often than the blend expects

    def chances(self, evidence: np.ndarray) -> np.ndarray:
        # Column by column, since the last bit of a matrix product depends on the other rows.
        log_odds = sum(weight * column for weight, column in zip(self, evidence.T, strict=True))
        return 1 / (1 + np.exp(-np.asarray(log_odds)))


def evidence(texts: Texts, scores: Scores, columns: np.ndarray, first: np.ndarray, priors: Priors) -> np.ndarray:
    """The features of each text's first label, given its column and the blend's probability for it without noise."""
    first = first.clip(0.001, 0.999)
    log_odds = np.log(first / (1 - first))
    hint = scores["hint"][np.arange(len(columns)), columns]
    in_grade = (scores["hint"].min(1) < 0) & (hint >= 0)
    shortness = ((ENOUGH_WORDS - texts.piece_counts()) / (ENOUGH_WORDS - SHORT_WORDS)).clip(0, 1)
    breadth = priors.content[columns]
    features = [np.ones(len(first)), log_odds, np.log(first), in_grade, hint < 0, first * shortness, breadth]
    return np.column_stack(features)


def rescaled(probabilities: np.ndarray, chances: np.ndarray) -> np.ndarray:
    """Set each row's first probability to its chance. Scale the others to keep their order, and the sum under 1."""
    first = probabilities[:, 0]
    factors = np.minimum(chances / first, (1 - chances) / np.maximum(1 - first, 1e-12))
    return np.column_stack([chances, probabilities[:, 1:] * factors[:, None]])
