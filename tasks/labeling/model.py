"""A trained model: cleaned text in, ranked standards out."""

import json
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from safetensors import SafetensorError

from mathtag.core.errors import MathtagError
from mathtag.core.progress import Advance
from mathtag.tasks.labeling.classifier import Classifier
from mathtag.tasks.labeling.encoder import choose_device
from mathtag.warehouse.cards import damaged_model, read_card

TEXTS_PER_CALL = 512
# Padding moves the sixth decimal, so only those above it are kept.
DECIMALS = 4


class Candidates(NamedTuple):
    codes: list[str]
    probabilities: list[float]


class Model:
    def __init__(self, folder: Path, device_name: str = "auto") -> None:
        card, device = read_card(folder), choose_device(device_name)
        self.model_id: str = card["model_id"]
        try:
            self.codes = np.array(json.loads((folder / "labels.json").read_text(encoding="utf-8")))
            classifiers = [Classifier.load(folder / name, device) for name in card["classifiers"]]
        except (OSError, ValueError, KeyError, SafetensorError, MathtagError) as error:
            raise damaged_model(folder, error) from error
        self.classifiers = {kind: classifier for classifier in classifiers for kind in classifier.blends}

    def predict(
        self, texts: Sequence[str], kinds: Sequence[str], top_k: int, advance: Advance | None = None
    ) -> list[Candidates]:
        """Each text's best candidates. Equal texts are computed once, and texts of like length together."""
        rows: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
        for row, (text, kind) in enumerate(zip(texts, kinds, strict=True)):
            rows[kind][text].append(row)
        found: dict[int, Candidates] = {}
        for kind, rows_of in rows.items():
            distinct = sorted(rows_of, key=len)
            for start in range(0, len(distinct), TEXTS_PER_CALL):
                part = distinct[start : start + TEXTS_PER_CALL]
                probabilities = self.classifiers[kind].probabilities(part, kind)
                best = np.argsort(-probabilities, axis=1, kind="stable")[:, :top_k]
                chances = np.take_along_axis(probabilities, best, axis=1).round(DECIMALS)
                for text, codes, chance in zip(part, self.codes[best].tolist(), chances.tolist(), strict=True):
                    found |= dict.fromkeys(rows_of[text], Candidates(codes, chance))
                if advance:
                    advance(sum(len(rows_of[text]) for text in part))
        return [found[row] for row in range(len(texts))]


@lru_cache(maxsize=1)
def load_model(folder: Path, device_name: str = "auto") -> Model:
    """A model's folder never changes, so a process loads it once."""
    return Model(folder, device_name)
