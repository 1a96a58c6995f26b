"""A student's encoder: a weighted sum of fixed vectors for a text's tokens and terms, and one hidden layer."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from safetensors.numpy import load_file, save
from scipy import sparse
from tokenizers import Tokenizer

from mathtag.model.arithmetic import normalize, product
from mathtag.model.encoders.onnx_encoder import MOST_CHARACTERS_PER_TOKEN, TOKENIZER, load_tokenizer
from mathtag.model.encoders.reading import Reading
from mathtag.model.parts.linear import LinearModel
from mathtag.model.texts import Texts, remembering, unit_rows

FILE = "student.safetensors"


class Bags:
    """A text's first tokens, as the teacher's tokenizer cuts each piece of it, and the linear model's terms."""

    def __init__(self, tokenizer: Tokenizer, max_length: int, linear: LinearModel | None) -> None:
        self.tokenizer, self.max_length, self.linear = tokenizer, max_length, linear
        self.tokens = tokenizer.get_vocab_size()
        self._read = remembering(lambda piece: tokenizer.encode(piece, add_special_tokens=False).ids)

    def token_counts(self, texts: Texts) -> sparse.csr_array:
        tokens = texts.head(self.max_length * MOST_CHARACTERS_PER_TOKEN).sequences(self._read)
        return tokens.first(self.max_length).log_counts((len(texts), self.tokens))

    def features(self, texts: Texts, idf: np.ndarray) -> sparse.csr_array:
        tokens = unit_rows(self.token_counts(texts), idf)
        return sparse.hstack([tokens, self.linear.features(texts)], "csr") if self.linear else tokens


@dataclass
class StaticEncoder:
    bags: Bags
    idf: np.ndarray
    """Of each token."""
    table: np.ndarray
    """A vector for each feature."""
    weight: np.ndarray
    bias: np.ndarray

    @property
    def reading(self) -> Reading:
        return Reading("mean", self.bags.max_length)

    def vectors(self, texts: Texts) -> np.ndarray:
        """The sum's direction, then the hidden layer."""
        summed = normalize(self.bags.features(texts, self.idf) @ self.table)
        width, vectors = len(self.weight), np.empty((len(texts), sum(self.weight.shape)), np.float32)
        vectors[:, :width] = summed
        np.maximum(product(summed, self.weight, self.bias), 0, out=vectors[:, width:])
        return vectors

    def save(self, folder: Path) -> None:
        self.bags.tokenizer.save(str(folder / TOKENIZER), pretty=False)
        tensors = {"idf": self.idf, "table": self.table.astype(np.float16), "weight": self.weight, "bias": self.bias}
        (folder / FILE).write_bytes(save({name: np.ascontiguousarray(one) for name, one in tensors.items()}))

    @classmethod
    def load(cls, folder: Path, max_length: int, linear: LinearModel | None) -> Self:
        tensors = {name: one.astype(np.float32) for name, one in load_file(folder / FILE).items()}
        return cls(Bags(load_tokenizer(folder, max_length), max_length, linear), **tensors)
