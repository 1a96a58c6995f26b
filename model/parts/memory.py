"""A memory of labeled rows: it raises their standards for texts that are like them, in meaning or in wording.

It is a kernel ridge regression on top of the other parts, so it learns in seconds and leaves the encoder alone. It
keeps the rows' vectors and weights for terms that the model already has, and no text.
"""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
from safetensors.numpy import load_file
from scipy import linalg, sparse

from mathtag.model.arithmetic import by_blocks, multiply, normalize, save_arrays

# Fitting takes a number for each pair of rows.
MOST_ROWS = 10_000
SHARPNESS, RIDGE = 3.0, 0.3
# The share of the other parts' prediction that is taken off a row's labels: what they know need not be learned again.
KNOWN_SHARE = 0.5
# Only the standards that a row has, or was given with at least this probability, can move.
LEAST_PROBABILITY = 0.1
BLOCK_ROWS = 128


@dataclass
class Memory:
    standards: int
    columns: np.ndarray  # the standards that it can move
    term_weights: np.ndarray  # the linear model's terms by `columns`
    vectors: np.ndarray  # of the rows
    row_weights: np.ndarray  # rows by `columns`

    def wording_scores(self, features: sparse.csr_array) -> np.ndarray:
        return self._spread(features @ self.term_weights)

    def meaning_scores(self, vectors: np.ndarray) -> np.ndarray:
        if not len(self.vectors):
            return np.zeros((len(vectors), self.standards), np.float32)
        return self._spread(by_blocks(self._from_near_rows, normalize(vectors), BLOCK_ROWS))

    def _from_near_rows(self, block: np.ndarray) -> np.ndarray:
        return multiply(_nearness(multiply(self.vectors, block.T)).T, self.row_weights)

    def of_wording_alone(self) -> Self:
        """For a distilled model, whose vectors are of another kind."""
        return replace(self, vectors=self.vectors[:0], row_weights=self.row_weights[:0])

    def _spread(self, scores: np.ndarray) -> np.ndarray:
        spread = np.zeros((len(scores), self.standards), np.float32)
        spread[:, self.columns] = scores
        return spread

    @classmethod
    def fit(cls, vectors: np.ndarray, features: sparse.csr_array, labels: np.ndarray, known: np.ndarray) -> Self:
        """`labels` and `known` have a row of shares for each text: its labels', and the other parts' probabilities."""
        columns = np.flatnonzero((labels > 0).any(0) | (known >= LEAST_PROBABILITY).any(0))
        vectors = normalize(vectors).astype(np.float32)
        kernel = _nearness(vectors @ vectors.T)
        for start in range(0, len(kernel), 1000):
            kernel[start : start + 1000] += (features[start : start + 1000] @ features.T).toarray()
        kernel[np.diag_indices_from(kernel)] += RIDGE
        targets = (labels - KNOWN_SHARE * known)[:, columns].astype(np.float32)
        weights = linalg.cho_solve(linalg.cho_factor(kernel.T, overwrite_a=True), targets)
        term_weights = (features.T @ weights).astype(np.float16).astype(np.float32)  # as they will be stored
        return cls(labels.shape[1], columns, term_weights, vectors, np.ascontiguousarray(weights))

    def save(self, folder: Path, name: str) -> None:
        terms = np.flatnonzero(self.term_weights.any(1))
        save_arrays(
            folder / f"{name}.safetensors",
            shape=np.array([len(self.term_weights), self.standards]),
            columns=self.columns,
            terms=terms,
            term_weights=self.term_weights[terms].astype(np.float16),
            vectors=self.vectors,
            row_weights=self.row_weights,
        )

    @classmethod
    def load(cls, folder: Path, name: str) -> Self:
        stored = load_file(folder / f"{name}.safetensors")
        terms, standards = stored["shape"].tolist()
        term_weights = np.zeros((terms, len(stored["columns"])), np.float32)
        term_weights[stored["terms"]] = stored["term_weights"]
        return cls(standards, stored["columns"], term_weights, stored["vectors"], stored["row_weights"])


def _nearness(cosines: np.ndarray) -> np.ndarray:
    """In place, since there may be a hundred million."""
    cosines -= 1
    cosines *= SHARPNESS
    return np.exp(cosines, out=cosines)
