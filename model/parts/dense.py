"""The two parts that score the standards from a text's vector: the head and the neighbors."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from safetensors.numpy import load_file
from scipy import sparse

from mathtag.model.arithmetic import by_blocks, multiply, normalize, product, save_arrays

COSINE_SCALE = 20.0
VOTE_SHARPNESS = 10.0
# Blocks are small, since each row has a number for every example, and a single text costs a whole block.
VOTE_BLOCK_ROWS = 128


@dataclass
class Head:
    """A row of weights for each standard. A cosine head compares directions; the other kind is BERT's softmax layer."""

    weight: np.ndarray
    bias: np.ndarray
    cosine: bool

    def __post_init__(self) -> None:
        self._matrix = np.ascontiguousarray((COSINE_SCALE * normalize(self.weight) if self.cosine else self.weight).T)

    def scores(self, vectors: np.ndarray) -> np.ndarray:
        return product(normalize(vectors) if self.cosine else vectors, self._matrix, self.bias)

    def save(self, folder: Path) -> None:
        save_arrays(folder / "head.safetensors", weight=self.weight, bias=self.bias)

    @classmethod
    def load(cls, folder: Path, cosine: bool) -> Self:
        return cls(**load_file(folder / "head.safetensors"), cosine=cosine)


@dataclass
class Neighbors:
    """The examples' vectors, in a space that discounts the ways in which one standard's examples differ.

    Training does not make these, since they add nothing to a tuned head. Stored models that have them still need them.
    """

    center: np.ndarray
    whitening: np.ndarray
    vectors: np.ndarray
    shares: sparse.csr_array  # examples by standards: how each example's vote is shared among its labels

    def scores(self, vectors: np.ndarray) -> np.ndarray:
        """The log of each standard's votes. Every example votes, and a near one counts exponentially more."""
        whitened = normalize(product(normalize(vectors) - self.center, self.whitening))
        return np.log(by_blocks(self._votes, VOTE_SHARPNESS * whitened, VOTE_BLOCK_ROWS))

    def _votes(self, block: np.ndarray) -> np.ndarray:
        nearness = multiply(self.vectors, block.T)
        return (self.shares.T @ np.exp(nearness, out=nearness)).T

    @classmethod
    def load(cls, folder: Path) -> Self:
        stored = load_file(folder / "neighbors.safetensors")
        shares = sparse.csr_array((stored["shares"], (stored["rows"], stored["columns"])))
        return cls(stored["center"], stored["whitening"], stored["vectors"].astype(np.float32), shares)
