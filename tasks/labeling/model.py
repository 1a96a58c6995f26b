"""A trained model: cleaned text in, ranked standards out."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from safetensors import SafetensorError

from mathtag.core.errors import MathtagError
from mathtag.core.progress import Advance
from mathtag.core.records import NOT_ENGLISH, NOT_MATH
from mathtag.tasks.labeling.classifier import Classifier
from mathtag.tasks.labeling.encoder import choose_device
from mathtag.tasks.labeling.language import is_foreign
from mathtag.warehouse.cards import damaged_model, read_card

TEXTS_PER_CALL = 512
# Padding moves the sixth decimal, so only those above it are kept.
DECIMALS = 4


class Candidates(NamedTuple):
    codes: list[str]
    probabilities: list[float]
    flag: str | None


class Model:
    def __init__(self, folder: Path, device_name: str = "auto") -> None:
        card, device = read_card(folder), choose_device(device_name)
        self.card = card
        self.model_id: str = card["model_id"]
        try:
            self.codes = np.array(json.loads((folder / "labels.json").read_text(encoding="utf-8")))
            classifiers = [Classifier.load(folder / name, device) for name in card["classifiers"]]
        except (OSError, ValueError, KeyError, SafetensorError, MathtagError) as error:
            raise damaged_model(folder, error) from error
        self.classifiers = {kind: classifier for classifier in classifiers for kind in classifier.blends}

    def predict(
        self,
        texts: Sequence[str],
        kinds: Sequence[str],
        top_k: int,
        grades: Sequence[str | None] | None = None,
        advance: Advance | None = None,
    ) -> list[Candidates]:
        """Each text's best candidates. Equal rows are computed once, and texts of like length together."""
        rows: dict[str, dict[tuple[str, str | None], list[int]]] = defaultdict(lambda: defaultdict(list))
        for row, (text, kind, grade) in enumerate(zip(texts, kinds, grades or [None] * len(texts), strict=True)):
            rows[kind][text, grade].append(row)
        found: dict[int, Candidates] = {}
        for kind, rows_of in rows.items():
            distinct = sorted(rows_of, key=lambda key: len(key[0]))
            for start in range(0, len(distinct), TEXTS_PER_CALL):
                part = distinct[start : start + TEXTS_PER_CALL]
                ranked = self._candidates([text for text, _ in part], kind, [grade for _, grade in part], top_k)
                for key, candidates in zip(part, ranked, strict=True):
                    found |= dict.fromkeys(rows_of[key], candidates)
                if advance:
                    advance(sum(len(rows_of[key]) for key in part))
        return [found[row] for row in range(len(texts))]

    def _candidates(self, texts: list[str], kind: str, grades: list[str | None], top_k: int) -> Iterator[Candidates]:
        classifier = self.classifiers[kind]
        vectors = classifier.vectors(texts)
        probabilities = classifier.blends[kind].probabilities(classifier.scores(texts, vectors, kind, grades))
        best = np.argsort(-probabilities, axis=1, kind="stable")[:, :top_k]
        chances = np.take_along_axis(probabilities, best, axis=1).round(DECIMALS)
        flags = [
            NOT_ENGLISH if is_foreign(text) else NOT_MATH if not_math else None
            for text, not_math in zip(texts, classifier.not_math(vectors), strict=True)
        ]
        return map(Candidates, self.codes[best].tolist(), chances.tolist(), flags)


@lru_cache(maxsize=1)
def load_model(folder: Path, device_name: str = "auto") -> Model:
    """A model's folder never changes, so a process loads it once."""
    return Model(folder, device_name)
