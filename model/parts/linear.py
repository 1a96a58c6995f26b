"""A linear model over the TF-IDF of word stems and their pairs, stored without pickles."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from safetensors.numpy import load_file
from scipy import sparse

from mathtag.model.arithmetic import save_arrays
from mathtag.model.texts import Ragged, Texts, cached_reader, unit_rows

TERMS, WEIGHTS = "linear-terms.json", "linear.safetensors"
MAX_CHARACTERS = 6000
SHORT_TEXT_WORDS = 10

_LONG_WORD = re.compile(r"[a-z]{5,}")
_WORD = re.compile(r"[^\W\d_]+|\d+|[-+×÷/^=<>≤≥%$√°]")


def stems(text: str) -> list[str]:
    """Split a text into numbers, operators and words. Six letters join "multiply" and "multiplication"."""
    return _WORD.findall(_LONG_WORD.sub(lambda word: word[0].removesuffix("s")[:6], text.lower()))


@dataclass(eq=False)
class LinearModel:
    terms: list[str]
    idf: np.ndarray
    weight: np.ndarray  # terms by standards
    bias: np.ndarray
    length_power: float  # scores are scaled by a text's length to this power

    def __post_init__(self) -> None:
        # Each stem gets an id, and an unknown one is 0. A pair's key packs two ids into one integer.
        ids: dict[str, int] = {}
        singles, pairs = {}, {}
        for column, term in enumerate(self.terms):
            first, _, second = term.partition(" ")
            first_id = ids.setdefault(first, len(ids) + 1)
            if second:
                pairs[first_id << 32 | ids.setdefault(second, len(ids) + 1)] = column
            else:
                singles[first_id] = column
        self._stem_ids = cached_reader(lambda piece: [ids.get(stem, 0) for stem in stems(piece)])
        self._single_columns = np.array([singles.get(stem_id, -1) for stem_id in range(len(ids) + 1)])
        # The last key is above any other, so that a search always ends on a key.
        self._pair_keys, self._pair_columns = np.array([*sorted(pairs.items()), (2**62, -1)], np.int64).T.copy()

    def features(self, texts: Texts) -> sparse.csr_array:
        """Compute what scikit-learn's `TfidfVectorizer(sublinear_tf=True)` would, for many texts at once."""
        if self not in texts.features:
            rows, ids = texts.truncated(MAX_CHARACTERS).sequences(self._stem_ids)
            singles = self._single_columns[ids]
            keys = ids[:-1] << 32 | ids[1:]
            places = self._pair_keys.searchsorted(keys)
            is_pair = (self._pair_keys[places] == keys) & (rows[:-1] == rows[1:])
            columns = np.r_[singles[singles >= 0], self._pair_columns[places[is_pair]]]
            terms = Ragged(np.r_[rows[singles >= 0], rows[1:][is_pair]], columns)
            texts.features[self] = unit_rows(terms.log_counts((len(texts), len(self.terms))), self.idf)
        return texts.features[self]

    def scores(self, texts: Texts) -> np.ndarray:
        scores = self.features(texts) @ self.weight
        scores += self.bias
        lengths = np.maximum(1, texts.truncated(MAX_CHARACTERS).piece_counts() / SHORT_TEXT_WORDS)
        scores *= (lengths**self.length_power).astype(np.float32)[:, None]
        return scores

    def save(self, folder: Path) -> None:
        (folder / TERMS).write_text(json.dumps({"stems": self.terms}), encoding="utf-8")
        arrays = {"idf.stems": self.idf, "weight": self.weight.astype(np.float16), "bias": self.bias}
        save_arrays(folder / WEIGHTS, **arrays, length_power=np.array([self.length_power]))

    @classmethod
    def load(cls, folder: Path) -> Self:
        stored = load_file(folder / WEIGHTS)
        terms = json.loads((folder / TERMS).read_text(encoding="utf-8"))["stems"]
        weight = stored["weight"].astype(np.float32)
        return cls(terms, stored["idf.stems"], weight, stored["bias"], stored["length_power"].item())
