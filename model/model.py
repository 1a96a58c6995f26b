"""A trained model: cleaned text in, ranked standards out."""

import errno
from collections.abc import Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mathtag.core.checksums import damaged_files
from mathtag.core.columns import distinct
from mathtag.core.errors import InputError
from mathtag.core.progress import Advance
from mathtag.core.records import NOT_ENGLISH, NOT_MATH
from mathtag.core.settings import CleaningSettings
from mathtag.model.card import damaged_model, read_card, read_framework
from mathtag.model.classifier import Classifier
from mathtag.model.encoders.devices import choose_device
from mathtag.model.encoders.onnx_encoder import FILES as ONNX_FILES
from mathtag.model.encoders.runtime import REFERENCE
from mathtag.model.parts.confidence import evidence, rescaled
from mathtag.model.parts.language import are_foreign
from mathtag.model.texts import Texts

TEXTS_PER_CALL = {"student": 2048, "cpu": 512, "gpu": 8192}
# Processors differ from the sixth decimal on, so only those above it are kept.
DECIMALS = 4

_FLAGS = [None, NOT_MATH, NOT_ENGLISH]


class Candidates(NamedTuple):
    codes: list[str]
    probabilities: list[float]
    flag: str | None


class Ranking(NamedTuple):
    """Texts by ranks."""

    columns: np.ndarray
    """Into the model's `codes`."""
    probabilities: np.ndarray
    flags: pa.Array


def check_files(folder: Path) -> None:
    """Against their checksums. An ONNX graph is left to `ensure_exported`, which can make it again."""
    for path in damaged_files(folder):
        if path.name not in ONNX_FILES:
            raise damaged_model(folder, ValueError(f"{path.relative_to(folder)} is not as it was written"))


class Model:
    @classmethod
    def load(cls, folder: Path, device_name: str = "auto") -> Self:
        return cls(folder, read_card(folder), device_name)

    def __init__(self, folder: Path, card: dict[str, Any], device_name: str = "auto") -> None:
        self.card = card
        self.cleaning = CleaningSettings(**card.get("cleaning", {}))
        self.model_id: str = card["model_id"]
        is_student = "teacher_id" in card
        self.folder, self._device_name = folder, device_name
        self.device = "cpu" if is_student else REFERENCE if device_name == REFERENCE else choose_device(device_name)
        self._call = TEXTS_PER_CALL["student" if is_student else "gpu" if self.device in ("cuda", "mps") else "cpu"]
        check_files(folder)
        try:
            self.framework = read_framework(folder)
            self.codes = pa.array(self.framework.codes)
            classifiers = [Classifier.load(folder / name, self.framework, self.device) for name in card["classifiers"]]
        except (InputError, MemoryError):
            raise
        except Exception as error:  # ONNX Runtime and tokenizers raise nothing narrower
            if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
                raise
            raise damaged_model(folder, error) from error
        self.classifiers = {kind: classifier for classifier in classifiers for kind in classifier.blends}

    def rank(self, rows: pa.Table, top_k: int, advance: Advance | None = None) -> Ranking:
        """For rows of `text`, `kind` and `grade`. Equal rows are computed once, and texts of like length together."""
        keys = pc.binary_join_element_wise(rows["kind"], rows["grade"], rows["text"], " ", null_handling="replace")
        encoded = keys.combine_chunks().dictionary_encode().indices.to_numpy()
        _, firsts, copies = np.unique(encoded, return_index=True, return_counts=True)
        rows = rows.select(["text", "kind", "grade"]).take(firsts).combine_chunks()
        columns, chances = np.empty((len(rows), top_k), np.int16), np.empty((len(rows), top_k))
        flags, lengths = np.empty(len(rows), np.int8), pc.binary_length(rows["text"]).to_numpy()
        kinds, kind_of = distinct(rows["kind"])
        for number, kind in enumerate(kinds):
            chosen = np.flatnonzero(kind_of == number)
            chosen = chosen[lengths[chosen].argsort()]
            for start in range(0, len(chosen), self._call):
                part = chosen[start : start + self._call]
                columns[part], chances[part], flags[part] = self._rank(rows.take(part), kind, top_k)
                if advance:
                    advance(int(copies[part].sum()))
        return Ranking(columns[encoded], chances.round(DECIMALS)[encoded], pa.array(_FLAGS).take(flags[encoded]))

    def _rank(self, rows: pa.Table, kind: str, top_k: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        classifier, texts = self.classifiers[kind], Texts(rows["text"])
        vectors = classifier.vectors(texts)
        scores = classifier.scores(texts, vectors, kind, rows["grade"])
        flags = np.where(are_foreign(texts), _FLAGS.index(NOT_ENGLISH), classifier.gate_scores(vectors) > 0)
        columns, chances = classifier.blends[kind].best(scores, max(2, top_k))
        doubtful = np.flatnonzero(chances[:, 0] - chances[:, 1] < self.card.get("doubt_margins", {}).get(kind, 0))
        first = classifier.blends[kind].without_noise(chances[:, 0], len(self.codes))
        chances = rescaled(
            chances,
            classifier.confidences[kind].chances(evidence(texts, scores, columns[:, 0], first, classifier.priors)),
        )
        columns, chances = columns[:, :top_k], chances[:, :top_k]
        if len(doubtful):
            columns[doubtful], chances[doubtful], flags[doubtful] = self._teacher._rank(
                rows.take(doubtful), kind, top_k
            )
        return columns, chances, flags

    @cached_property
    def _teacher(self) -> "Model":
        return Model.load(self.folder.with_name(self.card["teacher_id"]), self._device_name)

    def predict(
        self, texts: Sequence[str], kinds: Sequence[str], top_k: int, grades: Sequence[str | None] | None = None
    ) -> list[Candidates]:
        """`rank`, for a few texts in lists."""
        given = {"text": texts, "kind": kinds, "grade": grades or [None] * len(texts)}
        found = self.rank(pa.table({name: pa.array(column, pa.string()) for name, column in given.items()}), top_k)
        codes = np.array(self.codes.to_pylist())[found.columns]
        return list(map(Candidates, codes.tolist(), found.probabilities.tolist(), found.flags.to_pylist()))


@lru_cache(maxsize=1)
def load_model(folder: Path, device_name: str = "auto") -> Model:
    """A model never changes, so a process loads it once."""
    return Model.load(folder, device_name)
