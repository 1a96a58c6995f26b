"""A linear model over TF-IDF n-grams, stored without pickles."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from safetensors.numpy import load_file, save
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer

MOST_CHARACTERS = 6000
SHORT_TEXT_WORDS = 10

_LONG_WORD = re.compile(r"[a-z]{5,}")
_WORDS = {"ngram_range": (1, 2), "token_pattern": r"[^\W\d_]+|\d+|[-+×÷/^=<>≤≥%$√°]"}


def _stemmed(text: str) -> str:
    """Six letters join "multiply", "multiplying" and "multiplication"."""
    return _LONG_WORD.sub(lambda word: word[0].removesuffix("s")[:6], text.lower())


# Models of format 1 use the last two.
_ANALYZERS: dict[str, dict[str, Any]] = {
    "stems": _WORDS | {"preprocessor": _stemmed},
    "words": _WORDS,
    "characters": {"analyzer": "char_wb", "ngram_range": (3, 5)},
}


def new_vectorizer(name: str, **options: Any) -> TfidfVectorizer:
    return TfidfVectorizer(sublinear_tf=True, dtype=np.float32, **_ANALYZERS[name], **options)


@dataclass
class LinearModel:
    vectorizers: dict[str, TfidfVectorizer]
    weight: np.ndarray
    """Features by standards."""
    bias: np.ndarray
    length_power: float
    """Scores grow with a text's length, to this power."""

    def scores(self, texts: Sequence[str]) -> np.ndarray:
        if not texts:
            return np.empty((0, len(self.bias)), np.float32)
        heads = [text[:MOST_CHARACTERS] for text in texts]
        features = sparse.hstack([vectorizer.transform(heads) for vectorizer in self.vectorizers.values()], "csr")
        lengths = np.maximum(1, np.array([len(head.split()) for head in heads]) / SHORT_TEXT_WORDS)
        return (features @ self.weight + self.bias) * lengths[:, None] ** self.length_power

    def save(self, folder: Path) -> None:
        terms = {name: list(vectorizer.get_feature_names_out()) for name, vectorizer in self.vectorizers.items()}
        (folder / "linear-terms.json").write_text(json.dumps(terms), encoding="utf-8")
        tensors = {f"idf.{name}": vectorizer.idf_ for name, vectorizer in self.vectorizers.items()}
        tensors |= {"weight": np.ascontiguousarray(self.weight, np.float16), "bias": self.bias}
        tensors["length_power"] = np.array([self.length_power])
        (folder / "linear.safetensors").write_bytes(save(tensors))

    @classmethod
    def load(cls, folder: Path) -> Self:
        terms = json.loads((folder / "linear-terms.json").read_text(encoding="utf-8"))
        tensors = load_file(folder / "linear.safetensors")
        vectorizers = {name: new_vectorizer(name, vocabulary=known) for name, known in terms.items()}
        for name, vectorizer in vectorizers.items():
            vectorizer.idf_ = tensors[f"idf.{name}"]
        [length_power] = tensors.get("length_power", [0.0])
        return cls(vectorizers, tensors["weight"].astype(np.float32), tensors["bias"], float(length_power))
