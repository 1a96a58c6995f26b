"""A classifier: an encoder, and the parts that score the standards for a text."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
from scipy import sparse

from mathtag.core.files import write_json
from mathtag.core.framework import Framework
from mathtag.model.arithmetic import lengths
from mathtag.model.calibration import public_calibration
from mathtag.model.encoders.reading import Reading
from mathtag.model.encoders.runtime import ensure_exported, load_encoder
from mathtag.model.encoders.static_encoder import StaticEncoder
from mathtag.model.parts.blend import Blend, Confidence, Scores
from mathtag.model.parts.bridge import Bridge
from mathtag.model.parts.dense import Head, Neighbors
from mathtag.model.parts.further import FurtherStandards, Together
from mathtag.model.parts.letters import Letters
from mathtag.model.parts.linear import LinearModel
from mathtag.model.parts.memory import Memory
from mathtag.model.parts.priors import Priors
from mathtag.model.texts import Texts

LAYOUT = "classifier.json"


@dataclass
class Classifier:
    """`blends` and `confidences` have an entry for each kind of text that the classifier labels."""

    priors: Priors
    encoder: Any  # any `Embedder`, but an `OnnxEncoder` cannot be saved
    head: Head
    linear: LinearModel | None = None
    neighbors: Neighbors | None = None  # only in a stored model that was trained with them
    prior: list[float] | None = None  # the log odds of each standard, whatever the text
    gate: list[float] | None = None  # the weights and bias of a logistic regression that finds text that is not math
    blends: dict[str, Blend] = field(default_factory=dict)
    confidences: dict[str, Confidence] = field(default_factory=dict)
    together: Together = field(default_factory=list)
    # The next three read the linear model's features.
    letters: Letters | None = None
    # By their names in a blend: "memory" of the rows that a user's framework was trained on, "corrections" of reviews.
    memories: dict[str, Memory] = field(default_factory=dict)
    bridge: Bridge | None = None
    # For a user's framework, the linear model is still Common Core's. A standard scores by its statement's terms.
    is_borrowed: bool = False

    def vectors(self, texts: Texts) -> np.ndarray:
        return self.encoder.vectors(texts)

    def scores(self, texts: Texts, vectors: np.ndarray, kind: str, grades: Sequence[str | None]) -> Scores:
        scores = self.dense_scores(texts, vectors) | {"hint": self.priors.hint_scores(texts, grades, kind)}
        if self.linear and self.is_borrowed:
            scores["linear"] = (self.linear.features(texts) @ self._statement_terms).toarray()
        elif self.linear:
            scores["linear"] = self.linear.scores(texts)
        for name, memory in self.memories.items():
            assert self.linear
            scores[name] += memory.wording_scores(self.linear.features(texts))
        if self.prior:
            scores["prior"] = np.array([self.prior], np.float32)
        return scores

    def dense_scores(self, texts: Texts, vectors: np.ndarray) -> Scores:
        """The scores that need the encoder's vectors. A distilled model learns to give their sum."""
        scores = {"neural": self.head.scores(vectors)}
        if self.neighbors:
            scores["neighbors"] = self.neighbors.scores(vectors)
        if self.linear and self.bridge:
            scores["bridge"] = self.bridge.scores(texts, vectors, self.linear)
        return scores | {name: memory.meaning_scores(vectors) for name, memory in self.memories.items()}

    @cached_property
    def _statement_terms(self) -> sparse.csr_array:
        assert self.linear
        statements = [standard.description for standard in self.priors.framework.standards]
        return self.linear.features(Texts(statements)).T.tocsr()

    @cached_property
    def further(self) -> FurtherStandards:
        return FurtherStandards(self.priors.framework, self.together)

    def are_not_math(self, vectors: np.ndarray) -> np.ndarray:
        if not self.gate:
            return np.zeros(len(vectors), dtype=bool)
        *weights, bias = self.gate
        return np.einsum("ij,j->i", vectors, np.array(weights, np.float32)) / lengths(vectors) + bias > 0

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.encoder.save(folder)
        if not isinstance(self.encoder, StaticEncoder):
            ensure_exported(folder, self.encoder.reading)
        self.save_without_encoder(folder)

    def save_without_encoder(self, folder: Path) -> None:
        for part in filter(None, [self.head, self.linear, self.letters, self.bridge]):
            part.save(folder)
        for name, memory in self.memories.items():
            memory.save(folder, name)
        self.save_layout(folder)

    def save_layout(self, folder: Path) -> None:
        layout = {
            "static": isinstance(self.encoder, StaticEncoder),
            **self.encoder.reading._asdict(),
            "cosine": self.head.cosine,
            **{name: getattr(self, name) is not None for name in ("linear", "letters", "bridge")},
            "neighbors": self.neighbors is not None,
            "memories": list(self.memories),
            "is_borrowed": self.is_borrowed,
            "blends": {kind: blend._asdict() for kind, blend in self.blends.items()},
            "confidences": {kind: confidence._asdict() for kind, confidence in self.confidences.items()},
            "prior": self.prior,
            "gate": self.gate,
            "together": self.together,
        }
        write_json(folder / LAYOUT, layout)

    @classmethod
    def load(cls, folder: Path, framework: Framework, device: str) -> Self:
        layout = json.loads((folder / LAYOUT).read_text(encoding="utf-8"))
        # A classifier of format 5 has no prefix and no confidences, and none of the parts after them.
        reading = Reading(
            layout["pooling"], layout["max_length"], layout.get("prefix", ""), layout.get("in_int8", False)
        )
        confidences = layout.get("confidences")
        confidences = confidences or dict.fromkeys(layout["blends"], public_calibration("format-5")["confidence"])
        linear = LinearModel.load(folder) if layout["linear"] else None
        return cls(
            Priors(framework),
            StaticEncoder.load(folder, reading, linear) if layout["static"] else load_encoder(folder, reading, device),
            Head.load(folder, layout["cosine"]),
            linear,
            Neighbors.load(folder) if layout.get("neighbors") else None,
            layout["prior"],
            layout["gate"],
            {kind: Blend(**blend) for kind, blend in layout["blends"].items()},
            {kind: Confidence(**weights) for kind, weights in confidences.items()},
            layout.get("together", []),
            Letters.load(folder, framework) if layout.get("letters") else None,
            {name: Memory.load(folder, name) for name in layout.get("memories", [])},
            Bridge.load(folder) if layout.get("bridge") else None,
            layout.get("is_borrowed", False),
        )
