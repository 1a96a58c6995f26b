"""A distilled model's encoder: a weighted sum of fixed vectors for a text's tokens and terms, and one hidden layer."""

from pathlib import Path
from typing import Self

import numpy as np
from safetensors.numpy import load_file
from scipy import sparse

from mathtag.model.arithmetic import normalize, product, save_arrays
from mathtag.model.encoders.onnx_encoder import TOKENIZER, load_tokenizer
from mathtag.model.encoders.reading import Reading
from mathtag.model.parts.linear import LinearModel
from mathtag.model.texts import Texts, cached_reader, unit_rows

FILE = "student.safetensors"


class StaticEncoder:
    """Its features are a text's first tokens, by the tokenizer in the folder, and the linear model's terms.

    `arrays` has each token's `idf`, a `table` with a vector for each feature, and the layer's `weight` and `bias`.
    """

    def __init__(self, folder: Path, max_length: int, linear: LinearModel | None) -> None:
        self.tokenizer = load_tokenizer(folder, max_length)
        self.reading = Reading("mean", max_length)
        self.linear = linear
        self.arrays: dict[str, np.ndarray] = {}
        self._token_ids = cached_reader(lambda piece: self.tokenizer.encode(piece, add_special_tokens=False).ids)

    def token_counts(self, texts: Texts, vocabulary_size: int) -> sparse.csr_array:
        tokens = texts.truncated(self.reading.max_characters).sequences(self._token_ids)
        return tokens.first(self.reading.max_length).log_counts((len(texts), vocabulary_size))

    def features(self, texts: Texts) -> sparse.csr_array:
        tokens = unit_rows(self.token_counts(texts, len(self.arrays["idf"])), self.arrays["idf"])
        return sparse.hstack([tokens, self.linear.features(texts)], "csr") if self.linear else tokens

    def vectors(self, texts: Texts) -> np.ndarray:
        """A text's vector is the direction of the sum, followed by the hidden layer's output."""
        summed = normalize(self.features(texts) @ self.arrays["table"])
        hidden = product(summed, self.arrays["weight"], self.arrays["bias"])
        return np.hstack([summed, np.maximum(hidden, 0, out=hidden)])

    def save(self, folder: Path) -> None:
        self.tokenizer.save(str(folder / TOKENIZER), pretty=False)
        save_arrays(folder / FILE, **self.arrays | {"table": self.arrays["table"].astype(np.float16)})

    @classmethod
    def load(cls, folder: Path, reading: Reading, linear: LinearModel | None) -> Self:
        encoder = cls(folder, reading.max_length, linear)
        encoder.arrays = {name: array.astype(np.float32) for name, array in load_file(folder / FILE).items()}
        return encoder
