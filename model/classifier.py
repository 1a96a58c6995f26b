"""An encoder, and the parts that score the standards for a text."""

import json
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np

from mathtag.core.files import write_json
from mathtag.core.framework import Framework
from mathtag.model.arithmetic import lengths
from mathtag.model.calibration import starter_calibration
from mathtag.model.encoders.reading import Reading
from mathtag.model.encoders.runtime import ensure_exported, load_encoder
from mathtag.model.encoders.static_encoder import StaticEncoder
from mathtag.model.parts.blend import Blend, Scores
from mathtag.model.parts.confidence import Confidence
from mathtag.model.parts.head import Head
from mathtag.model.parts.linear import LinearModel
from mathtag.model.parts.neighbors import Neighbors
from mathtag.model.parts.priors import Priors
from mathtag.model.texts import Texts

LAYOUT = "classifier.json"


@dataclass
class Classifier:
    priors: Priors
    encoder: Any
    """A `runtime.Embedder`. Only torch's and a student's can be saved."""
    head: Head
    linear: LinearModel | None
    neighbors: Neighbors | None
    prior: list[float] | None
    """Log odds of each standard, whatever the text."""
    gate: list[float] | None
    """Weights on a text's unit vector, then a bias. Their sum is over 0 for text that is not math."""
    blends: dict[str, Blend]
    """By kind, for the kinds that this classifier labels."""
    confidences: dict[str, Confidence] = field(default_factory=dict)
    """Likewise."""

    def vectors(self, texts: Texts) -> np.ndarray:
        return self.encoder.vectors(texts)

    def scores(self, texts: Texts, vectors: np.ndarray, kind: str, grades: Sequence[str | None]) -> Scores:
        scores = self.encoder_scores(vectors) | {"hint": self.priors.hint_scores(texts, grades, kind)}
        if self.linear:
            scores["linear"] = self.linear.scores(texts)
        if self.prior:
            scores["prior"] = np.array([self.prior], np.float32)
        return scores

    def encoder_scores(self, vectors: np.ndarray) -> Scores:
        """Of the parts that read the encoder's vectors."""
        neural = {"neural": self.head.scores(vectors)}
        return neural | {"neighbors": self.neighbors.scores(vectors)} if self.neighbors else neural

    def gate_scores(self, vectors: np.ndarray) -> np.ndarray:
        if not self.gate:
            return np.full(len(vectors), -np.inf)
        return np.einsum("ij,j->i", vectors, np.array(self.gate[:-1], np.float32)) / lengths(vectors) + self.gate[-1]

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        for part in filter(None, [self.encoder, self.head, self.linear, self.neighbors]):
            part.save(folder)
        static = isinstance(self.encoder, StaticEncoder)
        layout = {
            "static": static,
            **self.encoder.reading._asdict(),
            "cosine": self.head.cosine,
            "linear": self.linear is not None,
            "neighbors": self.neighbors is not None,
            "blends": {kind: blend._asdict() for kind, blend in self.blends.items()},
            "confidences": {kind: confidence._asdict() for kind, confidence in self.confidences.items()},
            "prior": self.prior,
            "gate": self.gate,
        }
        if not static:
            ensure_exported(folder, self.encoder.reading)
        write_json(folder / LAYOUT, layout)

    @classmethod
    def load(cls, folder: Path, framework: Framework, device: str) -> Self:
        layout = json.loads((folder / LAYOUT).read_text(encoding="utf-8"))
        reading = Reading(layout["pooling"], layout["max_length"], layout.get("prefix", ""))
        with ThreadPoolExecutor(2) as pool:  # much of each load does not hold Python's lock
            linear = pool.submit(lambda: LinearModel.load(folder) if layout["linear"] else None)
            neighbors = pool.submit(lambda: Neighbors.load(folder) if layout["neighbors"] else None)
            encoder = (
                StaticEncoder.load(folder, reading.max_length, linear.result())
                if layout["static"]
                else load_encoder(folder, reading, device)
            )
        # A model of format 5 has none of its own.
        confidences = layout.get("confidences") or dict.fromkeys(layout["blends"], starter_calibration()["confidence"])
        return cls(
            Priors(framework),
            encoder,
            Head.load(folder, layout["cosine"]),
            linear.result(),
            neighbors.result(),
            layout["prior"],
            layout["gate"],
            {kind: Blend(**blend) for kind, blend in layout["blends"].items()},
            {kind: Confidence(**weights) for kind, weights in confidences.items()},
        )
