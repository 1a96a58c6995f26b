"""A linear model over TF-IDF word and character n-grams, stored without pickles."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from safetensors.numpy import load_file, save
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer

MOST_CHARACTERS = 6000

_ANALYZERS: dict[str, dict[str, Any]] = {
    "words": {"ngram_range": (1, 2), "token_pattern": r"[^\W\d_]+|\d+|[-+×÷/^=<>≤≥%$√°]"},
    "characters": {"analyzer": "char_wb", "ngram_range": (3, 5)},
}


def new_vectorizers(**options: Any) -> dict[str, TfidfVectorizer]:
    return {
        name: TfidfVectorizer(sublinear_tf=True, dtype=np.float32, **analyzer, **options)
        for name, analyzer in _ANALYZERS.items()
    }


@dataclass
class LinearModel:
    vectorizers: dict[str, TfidfVectorizer]
    weight: np.ndarray
    """Features by standards."""
    bias: np.ndarray

    def scores(self, texts: Sequence[str]) -> np.ndarray:
        if not texts:
            return np.empty((0, len(self.bias)), np.float32)
        heads = [text[:MOST_CHARACTERS] for text in texts]
        features = sparse.hstack([vectorizer.transform(heads) for vectorizer in self.vectorizers.values()], "csr")
        return features @ self.weight + self.bias

    def save(self, folder: Path) -> None:
        terms = {name: list(vectorizer.get_feature_names_out()) for name, vectorizer in self.vectorizers.items()}
        (folder / "linear-terms.json").write_text(json.dumps(terms), encoding="utf-8")
        tensors = {f"idf.{name}": vectorizer.idf_ for name, vectorizer in self.vectorizers.items()}
        tensors |= {"weight": np.ascontiguousarray(self.weight, np.float16), "bias": self.bias}
        (folder / "linear.safetensors").write_bytes(save(tensors))

    @classmethod
    def load(cls, folder: Path) -> Self:
        terms = json.loads((folder / "linear-terms.json").read_text(encoding="utf-8"))
        tensors = load_file(folder / "linear.safetensors")
        vectorizers = new_vectorizers()
        for name, vectorizer in vectorizers.items():
            vectorizer.set_params(vocabulary=terms[name])
            vectorizer.idf_ = tensors[f"idf.{name}"]
        return cls(vectorizers, tensors["weight"].astype(np.float32), tensors["bias"])
