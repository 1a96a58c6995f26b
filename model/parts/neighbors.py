"""Scoring standards by a text's nearest labeled examples."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from safetensors.numpy import load_file, save
from scipy import sparse

from mathtag.model.arithmetic import by_blocks, multiply, normalize, product

FILE = "neighbors.safetensors"
SHARPNESS = 10.0
# Few, since each has a number for every example, and one text costs a whole block.
BLOCK_ROWS = 128
# Whitening is this far toward none at all, since a standard has few examples.
SHRINKAGE = 0.5


@dataclass
class Neighbors:
    """The examples' vectors, in a space that discounts the ways in which one standard's examples differ."""

    center: np.ndarray
    whitening: np.ndarray
    vectors: np.ndarray
    shares: sparse.csr_array
    """Examples by standards: the part of an example's weight that each of its labels has."""

    @classmethod
    def fit(cls, vectors: np.ndarray, shares: np.ndarray) -> Self:
        vectors = normalize(vectors)
        means = shares.T @ vectors / shares.sum(0)[:, None]
        spread = np.cov(vectors - shares @ means, rowvar=False)
        round_spread = np.eye(len(spread)) * max(np.trace(spread) / len(spread), 1e-9)
        sizes, axes = np.linalg.eigh((1 - SHRINKAGE) * spread + SHRINKAGE * round_spread)
        center, whitening = means.mean(0), (axes / np.sqrt(sizes)).astype(np.float32)
        return cls(center, whitening, normalize((vectors - center) @ whitening), sparse.csr_array(shares))

    def scores(self, vectors: np.ndarray) -> np.ndarray:
        """The log of each standard's vote. Every example votes, a near one exponentially more."""
        whitened = normalize(product(normalize(vectors) - self.center, self.whitening))
        return np.log(by_blocks(self._votes, SHARPNESS * whitened, BLOCK_ROWS))

    def _votes(self, block: np.ndarray) -> np.ndarray:
        nearness = multiply(self.vectors, block.T)
        return (self.shares.T @ np.exp(nearness, out=nearness)).T

    def save(self, folder: Path) -> None:
        shares = self.shares.tocoo()
        tensors = {"center": self.center, "whitening": self.whitening, "vectors": self.vectors.astype(np.float16)}
        tensors |= {"shares": shares.data, "rows": shares.row, "columns": shares.col}
        (folder / FILE).write_bytes(save({name: np.ascontiguousarray(one) for name, one in tensors.items()}))

    @classmethod
    def load(cls, folder: Path) -> Self:
        stored = load_file(folder / FILE)
        shares = sparse.csr_array((stored["shares"], (stored["rows"], stored["columns"])))
        return cls(stored["center"], stored["whitening"], stored["vectors"].astype(np.float32), shares)
