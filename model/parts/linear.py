"""A linear model over TF-IDF n-grams, stored without pickles."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from safetensors.numpy import load_file, save
from scipy import sparse

from mathtag.model.texts import Ragged, Texts, remembering, unit_rows

FILES = TERMS, WEIGHTS = "linear-terms.json", "linear.safetensors"
MOST_CHARACTERS = 6000
SHORT_TEXT_WORDS = 10

_LONG_WORD = re.compile(r"[a-z]{5,}")
_WORD = re.compile(r"[^\W\d_]+|\d+|[-+×÷/^=<>≤≥%$√°]")


def stems(text: str) -> list[str]:
    """Six letters join "multiply", "multiplying" and "multiplication"."""
    return _WORD.findall(_LONG_WORD.sub(lambda word: word[0].removesuffix("s")[:6], text.lower()))


class Vocabulary:
    """Gives the features of scikit-learn's `TfidfVectorizer(sublinear_tf=True)`, a column of texts at a time."""

    def __init__(self, terms: list[str], idf: np.ndarray) -> None:
        self.terms, self.idf = terms, idf
        numbers: dict[str, int] = {}
        singles, pairs = {}, {}
        for column, term in enumerate(terms):
            first, _, second = term.partition(" ")
            number = numbers.setdefault(first, len(numbers) + 1)
            if second:
                pairs[number << 32 | numbers.setdefault(second, len(numbers) + 1)] = column
            else:
                singles[number] = column
        self._read = remembering(lambda piece: [numbers.get(unit, 0) for unit in stems(piece)])
        self._singles = np.full(len(numbers) + 1, -1)
        self._singles[list(singles)] = list(singles.values())
        # The last key is above any other, so that a search always ends on one.
        self._pair_keys, self._pairs = np.array([*sorted(pairs.items()), (2**62, -1)], np.int64).T.copy()

    def features(self, texts: Texts) -> sparse.csr_array:
        rows, units = texts.sequences(self._read)
        keys = units[:-1] << 32 | units[1:]
        places = self._pair_keys.searchsorted(keys)
        paired = (self._pair_keys[places] == keys) & (rows[:-1] == rows[1:])
        known = (singles := self._singles[units]) >= 0
        found = Ragged(np.r_[rows[known], rows[1:][paired]], np.r_[singles[known], self._pairs[places[paired]]])
        return unit_rows(found.log_counts((len(texts), len(self.terms))), self.idf)


@dataclass(eq=False)
class LinearModel:
    vocabulary: Vocabulary
    weight: np.ndarray
    """Features by standards."""
    bias: np.ndarray
    length_power: float
    """Scores grow with a text's length, to this power."""

    def features(self, texts: Texts) -> sparse.csr_array:
        return self._read(texts)[0]

    def _read(self, texts: Texts) -> tuple[sparse.csr_array, np.ndarray]:
        """Features, and lengths in words."""
        if self not in texts.findings:
            heads = texts.head(MOST_CHARACTERS)
            texts.findings[self] = self.vocabulary.features(heads), heads.piece_counts()
        return texts.findings[self]

    def scores(self, texts: Texts) -> np.ndarray:
        features, words = self._read(texts)
        scores = features @ self.weight
        scores += self.bias
        lengths = np.maximum(1, words / SHORT_TEXT_WORDS)
        scores *= (lengths**self.length_power).astype(np.float32)[:, None]
        return scores

    def save(self, folder: Path) -> None:
        (folder / TERMS).write_text(json.dumps({"stems": self.vocabulary.terms}), encoding="utf-8")
        tensors = {"idf.stems": self.vocabulary.idf}
        tensors |= {"weight": np.ascontiguousarray(self.weight, np.float16), "bias": self.bias}
        tensors["length_power"] = np.array([self.length_power])
        (folder / WEIGHTS).write_bytes(save(tensors))

    @classmethod
    def load(cls, folder: Path) -> Self:
        terms, tensors = json.loads((folder / TERMS).read_text(encoding="utf-8")), load_file(folder / WEIGHTS)
        vocabulary, [length_power] = Vocabulary(terms["stems"], tensors["idf.stems"]), tensors["length_power"]
        return cls(vocabulary, tensors["weight"].astype(np.float32), tensors["bias"], float(length_power))
