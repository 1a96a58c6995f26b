"""The chance that a first label is right. It rescales a text's probabilities, and changes no rank."""

from typing import NamedTuple

import numpy as np

from mathtag.model.parts.blend import Scores
from mathtag.model.parts.priors import Priors
from mathtag.model.texts import Texts

# A text of the first length or less counts as wholly short, and one of the second or more as not short at all.
SHORT_WORDS, ENOUGH_WORDS = 4, 8


class Confidence(NamedTuple):
    """The weights of a logistic regression on the columns of `evidence`."""

    bias: float
    log_odds: float
    log_probability: float
    in_hinted_grade: float
    outside_hinted_grade: float
    short_and_sure: float
    """A title such as "Absolute value" looks clear to the model, and fits several standards."""
    breadth: float
    """A standard with many parts is right more often than the blend expects."""

    def chances(self, evidence: np.ndarray) -> np.ndarray:
        # Column by column, since a matrix product's last bit depends on the other rows.
        log_odds = sum(weight * column for weight, column in zip(self, evidence.T, strict=True))
        return 1 / (1 + np.exp(-np.asarray(log_odds)))


def evidence(
    texts: Texts, scores: Scores, columns: np.ndarray, probabilities: np.ndarray, priors: Priors
) -> np.ndarray:
    """A row for each text, from the column of its first label and the blend's probability for that, less its noise."""
    first = probabilities.clip(0.001, 0.999)
    hint, has_hint = scores["hint"][np.arange(len(columns)), columns], scores["hint"].min(1) < 0
    shortness = ((ENOUGH_WORDS - texts.piece_counts()) / (ENOUGH_WORDS - SHORT_WORDS)).clip(0, 1)
    return np.column_stack(
        [
            np.ones(len(first)),
            np.log(first / (1 - first)),
            np.log(first),
            has_hint & (hint >= 0),
            hint < 0,
            first * shortness,
            priors.content[columns],
        ]
    )


def rescaled(probabilities: np.ndarray, chances: np.ndarray) -> np.ndarray:
    """Texts by ranks, with `chances` first. The others shrink as far as keeps their order, and their sum under 1."""
    first = probabilities[:, 0]
    factors = np.minimum(chances / first, (1 - chances) / np.maximum(1 - first, 1e-12))
    return np.column_stack([chances, probabilities[:, 1:] * factors[:, None]])
