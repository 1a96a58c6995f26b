"""Choosing the lettered part of a standard, from the linear model's features."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from safetensors.numpy import load_file
from scipy import sparse

from mathtag.core import starter
from mathtag.core.framework import Framework
from mathtag.formats.markup.text import clean_text
from mathtag.model.arithmetic import save_arrays
from mathtag.model.examples import Example, texts_of
from mathtag.model.parts.linear import LinearModel
from mathtag.model.texts import Texts

FILE = "letters.safetensors"
RIDGE = 0.5
# For one standard.
MOST_ROWS = 1000
NONE = -1


@dataclass
class Letters:
    framework: Framework
    weight: sparse.csr_array  # the linear model's terms by the framework's parts

    def __post_init__(self) -> None:
        self._dense_weight = self.weight.toarray()  # multiplying by it is several times faster
        siblings = _siblings(self.framework)
        # For each standard, the indexes of its parts, padded with NONE.
        self._parts = np.full((len(self.framework.codes), max(map(len, siblings.values()))), NONE, np.int16)
        for code, parts in siblings.items():
            self._parts[self.framework.positions[code], : len(parts)] = parts

    def choose(self, features: sparse.csr_array, columns: np.ndarray) -> np.ndarray:
        """For each of each text's candidates, the index of its likeliest part, or NONE if it has no parts."""
        scores = features @ self._dense_weight
        chosen = np.full(columns.shape, NONE, np.int16)
        rows, ranks = np.nonzero(self._parts[columns, 0] != NONE)
        options = self._parts[columns[rows, ranks]]
        best = np.where(options == NONE, -np.inf, scores[rows[:, None], options]).argmax(1)
        chosen[rows, ranks] = options[np.arange(len(rows)), best]
        return chosen

    @classmethod
    def fit(cls, framework: Framework, linear: LinearModel, own: Sequence[Example], languages: Sequence[str]) -> Self:
        """Fit a ridge regression among each standard's parts, on the built-in examples and the user's rows."""
        built_in = [(part.code, part.summary) for part in framework.parts]
        built_in += [(example.code, clean_text(example.text)) for example in starter.part_examples(languages)]
        given = [(part, text) for example, text in zip(own, texts_of(own), strict=True) for part in example.parts]
        codes, texts = zip(*built_in, *given, strict=True)
        indexes = {part.code: index for index, part in enumerate(framework.parts)}
        labels, features = np.array([indexes[code] for code in codes]), linear.features(Texts(texts))
        weight = np.zeros((features.shape[1], len(indexes)), np.float32)
        for parts in _siblings(framework).values():
            rows = np.flatnonzero(np.isin(labels, parts))[:MOST_ROWS]
            targets = labels[rows, None] == parts
            balanced = targets / targets.mean(0) - 1
            kernel = (features[rows] @ features[rows].T).toarray() + RIDGE * np.eye(len(rows))
            weight[:, parts] = features[rows].T @ np.linalg.solve(kernel, balanced)
        return cls(framework, sparse.csr_array(weight))

    def save(self, folder: Path) -> None:
        save_arrays(folder / FILE, values=self.weight.data, columns=self.weight.indices, starts=self.weight.indptr)

    @classmethod
    def load(cls, folder: Path, framework: Framework) -> Self:
        stored = load_file(folder / FILE)
        shape = len(stored["starts"]) - 1, len(framework.parts)
        return cls(framework, sparse.csr_array((stored["values"], stored["columns"], stored["starts"]), shape))


def _siblings(framework: Framework) -> dict[str, list[int]]:
    siblings = defaultdict(list)
    for index, part in enumerate(framework.parts):
        siblings[part.parent].append(index)
    return siblings
