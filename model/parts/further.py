"""Which candidates after the first a text teaches too. Each is judged on its own, by a logistic regression."""

from collections import Counter
from collections.abc import Sequence
from itertools import permutations

import numpy as np

from mathtag.core.framework import Framework
from mathtag.model.examples import Example
from mathtag.model.parts.blend import Scores
from mathtag.model.texts import Texts

# The first candidate, and those that are judged.
RANKS = 5
# `benchmarks/several_standards.py` fits these.
WEIGHTS = {
    "bias": -3.1,
    "log_probability": 0.15,
    "against_first": 1.4,
    "log_rank": -0.8,
    "log_words": 0.3,
    "is_description": 0.65,
    "same_domain": 0.2,
    "same_grade": 0.35,
    "grade_hint": 0.7,
    "linked": 0.45,
    "labeled_together": 3.4,
}
# A candidate raises a set's expected F1 if its chance is over half of that F1, which grows with the first's chance.
LEAST_CHANCE, PER_FIRST_PROBABILITY = 0.115, 0.3

# For a first standard and a second, by their columns: the share of the user's rows with the first that have both.
Together = list[tuple[int, int, float]]


def labeled_together(examples: Sequence[Example], framework: Framework) -> Together:
    labels = [[framework.positions[code] for code in example.codes] for example in examples]
    singles = Counter(column for columns in labels for column in columns)
    pairs = Counter(pair for columns in labels for pair in permutations(columns, 2))
    return [(first, second, round(count / (singles[first] + 1), 3)) for (first, second), count in sorted(pairs.items())]


class FurtherStandards:
    def __init__(self, framework: Framework, together: Together) -> None:
        standards, size = framework.standards, len(framework.standards)
        self._grades = _group_numbers([standard.grade for standard in standards])
        self._domains = _group_numbers([one.domain and f"{one.grade} {one.domain}" for one in standards])
        self._linked = np.zeros((size, size), bool)
        for link in framework.links:
            ends = framework.positions[link.from_code], framework.positions[link.to_code]
            self._linked[ends] = self._linked[ends[::-1]] = True
        self._together = np.zeros((size, size), np.float32)
        for first, second, share in together:
            self._together[first, second] = share

    def evidence(
        self, texts: Texts, kind: str, scores: Scores, columns: np.ndarray, probabilities: np.ndarray
    ) -> dict[str, np.ndarray]:
        """By the names of `WEIGHTS`. Each broadcasts to a row for each text, and a column for each later candidate."""
        first, later = columns[:, :1], columns[:, 1:RANKS]
        own = probabilities[:, 1:RANKS].clip(1e-9)
        return {
            "bias": np.ones(1),
            "log_probability": np.log(own),
            "against_first": np.sqrt(own / probabilities[:, :1]),
            "log_rank": np.log(2 + np.arange(later.shape[1])),
            "log_words": np.log(texts.piece_counts().clip(1, 1000))[:, None],
            "is_description": np.array([kind == "description"]),
            "same_domain": self._domains[first] == self._domains[later],
            "same_grade": self._grades[first] == self._grades[later],
            "grade_hint": np.take_along_axis(scores["hint"], later, 1),
            "linked": self._linked[first, later],
            "labeled_together": self._together[first, later],
        }

    def are_taught(
        self, texts: Texts, kind: str, scores: Scores, columns: np.ndarray, probabilities: np.ndarray
    ) -> np.ndarray:
        evidence = self.evidence(texts, kind, scores, columns, probabilities)
        log_odds = sum(weight * evidence[name] for name, weight in WEIGHTS.items())
        return 1 / (1 + np.exp(-np.asarray(log_odds))) > LEAST_CHANCE + PER_FIRST_PROBABILITY * probabilities[:, :1]


def _group_numbers(groups: Sequence[str | None]) -> np.ndarray:
    """A standard without a group is in one of its own."""
    numbers: dict[object, int] = {}
    return np.array([numbers.setdefault(group or index, index) for index, group in enumerate(groups)])
