"""A trained model, loaded from its folder: texts in, ranked standards out."""

import errno
from collections.abc import Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mathtag.core.checksums import damaged_files
from mathtag.core.columns import distinct, matching
from mathtag.core.errors import InputError, MathtagError, UnusableText, did_you_mean
from mathtag.core.progress import Advance
from mathtag.core.records import NOT_ENGLISH, NOT_MATH, UNREAD_FORMULA, with_titles
from mathtag.core.settings import CleaningSettings
from mathtag.formats.markup.boilerplate import rules_for
from mathtag.formats.markup.text import UNRENDERED, usable_text
from mathtag.model.card import CARD, FULL_MODEL, damaged_model, read_card, read_framework
from mathtag.model.classifier import Classifier
from mathtag.model.encoders.devices import choose_device
from mathtag.model.encoders.onnx_encoder import GRAPH_FILES
from mathtag.model.handover import are_in_doubt, bounds_of
from mathtag.model.parts.blend import evidence, rescaled
from mathtag.model.parts.further import RANKS
from mathtag.model.parts.language import are_foreign
from mathtag.model.parts.letters import NONE
from mathtag.model.ranking import Ranking
from mathtag.model.texts import Texts

BATCH_SIZES = {"distilled": 2048, "cpu": 512, "cuda": 8192, "mps": 8192}
# Processors differ from the sixth decimal on, so probabilities are rounded above that.
DECIMALS = 4

_FLAGS = [None, NOT_MATH, NOT_ENGLISH, UNREAD_FORMULA]


class Candidates(NamedTuple):
    """The standards for one text, best first. A text with nothing to label has none, and its `flag` says why."""

    codes: list[str]
    probabilities: list[float]
    flag: str | None


def check_files(folder: Path) -> None:
    """Raise if a file does not match its checksum. An ONNX graph is exempt, since it can be exported again."""
    for path in damaged_files(folder):
        if path.name not in GRAPH_FILES:
            raise damaged_model(folder, ValueError(f"{path.relative_to(folder)} is not as it was written"))


class Model:
    """A full or a distilled model. A distilled one may ask the full model, in the folder beside it, when in doubt."""

    @classmethod
    def load(cls, folder: Path | str, device_name: str = "auto") -> Self:
        return cls(Path(folder), read_card(Path(folder)), device_name)

    def __init__(self, folder: Path, card: dict[str, Any], device_name: str = "auto") -> None:
        self.folder = folder
        self.card = card
        self.model_id: str = card["model_id"]
        self.cleaning = CleaningSettings(**card.get("cleaning", {}))
        self.languages = tuple(card["recipe"].get("languages", ["en"]))
        self._device_name = device_name
        device = "cpu" if "teacher_id" in card else choose_device(device_name)
        self._batch_size = BATCH_SIZES["distilled" if "teacher_id" in card else device]
        check_files(folder)
        try:
            self.framework = read_framework(folder)
            classifiers = [Classifier.load(folder / name, self.framework, device) for name in card["classifiers"]]
        except (InputError, MemoryError):
            raise
        except Exception as error:  # ONNX Runtime and tokenizers raise nothing narrower
            if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
                raise
            raise damaged_model(folder, error) from error
        self.codes = pa.array(self.framework.codes)
        self.classifiers = {kind: classifier for classifier in classifiers for kind in classifier.blends}

    def predict(
        self, texts: Sequence[str], kind: str = "title", top_k: int = 3, grades: Sequence[object] | None = None
    ) -> list[Candidates]:
        """Clean raw texts by the model's own rules, and rank the standards for each. A grade is an optional hint."""
        if kind not in self.classifiers:
            raise InputError(f'There is no kind "{kind}". {did_you_mean(kind, self.classifiers)}')
        if isinstance(texts, str) or top_k < 1 or (grades is not None and len(grades) != len(texts)):
            raise InputError("Give a list of texts, a top_k of at least 1, and no grades or one for each text.")
        rules = rules_for(self.cleaning)
        hints = [None] * len(texts) if grades is None else [self.framework.parse_grade(str(one)) for one in grades]
        rows, results = {}, {}
        for index, text in enumerate(texts):
            try:
                rows[index] = {"text": usable_text(text, kind, rules), "kind": kind, "grade": hints[index]}
            except UnusableText as error:
                results[index] = Candidates([], [], str(error))
        schema = pa.schema(dict.fromkeys(["text", "kind", "grade"], pa.string()))
        ranking = self.rank(pa.Table.from_pylist(list(rows.values()), schema), top_k)
        for index, columns, probabilities, flag in zip(rows, *ranking[:3], strict=True):
            results[index] = Candidates(self.codes.take(columns).to_pylist(), probabilities.tolist(), flag.as_py())
        return [results[index] for index in range(len(texts))]

    def rank(self, rows: pa.Table, top_k: int, advance: Advance | None = None) -> Ranking:
        """Rank the standards for cleaned rows of `text`, `kind`, `grade` and, if they have one, `title`.

        A small framework may have under `top_k` standards. Equal rows are computed once, and
        texts of similar length are batched together.
        """
        rows = pa.table({"text": with_titles(rows), "kind": rows["kind"], "grade": rows["grade"]})
        keys = pc.binary_join_element_wise(rows["kind"], rows["grade"], rows["text"], " ", null_handling="replace")
        row_keys = keys.combine_chunks().dictionary_encode().indices.to_numpy()
        _, firsts, copies = np.unique(row_keys, return_index=True, return_counts=True)
        rows = rows.take(firsts).combine_chunks()
        columns = np.empty((len(rows), min(top_k, len(self.codes))), np.int16)
        chances = np.empty(columns.shape)
        flags = np.empty(len(rows), np.int8)
        further = np.empty((len(rows), min(RANKS, len(self.codes)) - 1), np.int16)
        parts = np.empty((len(rows), min(max(RANKS, top_k), len(self.codes))), np.int16)
        lengths = pc.binary_length(rows["text"]).to_numpy()
        kinds, row_kinds = distinct(rows["kind"])
        for number, kind in enumerate(kinds):
            chosen = np.flatnonzero(row_kinds == number)
            chosen = chosen[lengths[chosen].argsort()]
            for start in range(0, len(chosen), self._batch_size):
                batch = chosen[start : start + self._batch_size]
                _fill([columns, chances, flags, further, parts], batch, self._rank_batch(rows.take(batch), kind, top_k))
                if advance:
                    advance(int(copies[batch].sum()))
        arrays = columns, chances.round(DECIMALS), flags, further, parts
        ranking = Ranking(*(array[row_keys] for array in arrays))
        return ranking._replace(flags=pa.array(_FLAGS).take(ranking.flags))

    def _rank_batch(self, rows: pa.Table, kind: str, top_k: int) -> list[np.ndarray]:
        """The arrays of a `Ranking`, with flags as indexes."""
        classifier = self.classifiers[kind]
        texts = Texts(rows["text"])
        vectors = classifier.vectors(texts)
        scores = classifier.scores(texts, vectors, kind, rows["grade"])
        flags = classifier.are_not_math(vectors).astype(np.int8)
        flags[are_foreign(texts, self.languages)] = _FLAGS.index(NOT_ENGLISH)
        flags[matching(rows["text"], UNRENDERED)] = _FLAGS.index(UNREAD_FORMULA)
        columns, probabilities = classifier.blends[kind].best(scores, min(max(RANKS, top_k), len(self.codes)))
        further = np.where(
            classifier.further.are_taught(texts, kind, scores, columns, probabilities), columns[:, 1:RANKS], NONE
        )
        parts = np.full(columns.shape, NONE)
        if classifier.linear and classifier.letters:
            parts = classifier.letters.choose(classifier.linear.features(texts), columns)
        features = evidence(texts, scores, columns[:, 0], probabilities[:, 0], classifier.priors)
        chances = classifier.blends[kind].with_noise(probabilities, len(self.codes))
        unsure = np.flatnonzero(are_in_doubt(chances, texts, kind, bounds_of(self.card)))
        chances = rescaled(chances, classifier.confidences[kind].chances(features))[:, :top_k]
        arrays = [columns[:, :top_k], chances, flags, further, parts]
        if len(unsure):
            _fill(arrays, unsure, self._full._rank_batch(rows.take(unsure), kind, top_k))
        return arrays

    @cached_property
    def _full(self) -> "Model":
        folder = self.folder / FULL_MODEL
        folder = folder if folder.is_dir() else self.folder.absolute().with_name(self.card["teacher_id"])
        if not folder.is_dir():
            raise MathtagError(
                f"The distilled model in {self.folder} asks its full model when in doubt, but {folder} is missing.\n"
                "Copy the full model's folder there, or distill one that never asks: set label.ask_teacher = false."
            )
        return Model.load(folder, self._device_name)


def _fill(arrays: list[np.ndarray], rows: np.ndarray, values: list[np.ndarray]) -> None:
    for array, its_values in zip(arrays, values, strict=True):
        array[rows] = its_values


def load_model(folder: Path, device_name: str = "auto") -> Model:
    """A process loads a model once, and again if a new export has taken its folder."""
    card = folder / CARD
    return _loaded(folder, device_name, card.stat().st_ctime_ns if card.exists() else None)


@lru_cache(maxsize=1)
def _loaded(folder: Path, device_name: str, written_at: int | None) -> Model:
    return Model.load(folder, device_name)


def unload_model() -> None:
    """Free the memory, which publishing needs."""
    _loaded.cache_clear()
