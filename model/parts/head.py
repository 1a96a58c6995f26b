"""The layer from a text's vector to a score for each standard."""

from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
from safetensors.numpy import load_file, save

from mathtag.model.arithmetic import normalize, product

FILE = "head.safetensors"
COSINE_SCALE = 20.0


class Head:
    """One row of weights a standard. A cosine head compares directions; the other is BERT's softmax layer."""

    def __init__(self, weight: np.ndarray, bias: np.ndarray, cosine: bool) -> None:
        self.weight, self.bias, self.cosine = weight, bias, cosine

    @cached_property
    def _matrix(self) -> np.ndarray:
        return np.ascontiguousarray((COSINE_SCALE * normalize(self.weight) if self.cosine else self.weight).T)

    def scores(self, vectors: np.ndarray) -> np.ndarray:
        return product(normalize(vectors) if self.cosine else vectors, self._matrix, self.bias)

    def save(self, folder: Path) -> None:
        (folder / FILE).write_bytes(save({"weight": np.ascontiguousarray(self.weight), "bias": self.bias}))

    @classmethod
    def load(cls, folder: Path, cosine: bool) -> Self:
        return cls(**load_file(folder / FILE), cosine=cosine)
