"""An encoder, and the parts that score the standards for a text."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import torch
from safetensors.torch import load_file, save
from sklearn.preprocessing import normalize

from mathtag.core.files import write_json
from mathtag.tasks.labeling.blend import Blend, Scores
from mathtag.tasks.labeling.encoder import Encoder
from mathtag.tasks.labeling.head import Head
from mathtag.tasks.labeling.linear import LinearModel
from mathtag.tasks.labeling.neighbors import Neighbors
from mathtag.tasks.labeling.priors import hint_scores


@dataclass
class Classifier:
    encoder: Encoder
    head: Head
    linear: LinearModel | None
    neighbors: Neighbors | None
    prior: list[float] | None
    """Log odds of each standard, whatever the text."""
    gate: list[float] | None
    """Weights on a text's unit vector, then a bias. Their sum is over 0 for text that is not math."""
    blends: dict[str, Blend]
    """By kind, for the kinds that this classifier labels."""

    def vectors(self, texts: Sequence[str]) -> np.ndarray:
        return self.encoder.embed(self.encoder.tokenize(texts)).cpu().numpy()

    @torch.no_grad()
    def scores(self, texts: Sequence[str], vectors: np.ndarray, kind: str, grades: Sequence[str | None]) -> Scores:
        scores = {
            "neural": self.head(torch.from_numpy(vectors).to(self.encoder.device)).cpu().numpy(),
            "hint": hint_scores(texts, grades, kind),
        }
        if self.linear:
            scores["linear"] = self.linear.scores(texts)
        if self.neighbors:
            scores["neighbors"] = self.neighbors.scores(vectors)
        if self.prior:
            scores["prior"] = np.tile(self.prior, (len(texts), 1))
        return scores

    def not_math(self, vectors: np.ndarray) -> np.ndarray:
        if not self.gate:
            return np.zeros(len(vectors), dtype=bool)
        return normalize(vectors) @ np.array(self.gate[:-1]) + self.gate[-1] > 0

    def save(self, folder: Path) -> None:
        self.encoder.save(folder)
        tensors = {name: tensor.cpu().contiguous() for name, tensor in self.head.state_dict().items()}
        (folder / "head.safetensors").write_bytes(save(tensors))
        for part in filter(None, [self.linear, self.neighbors]):
            part.save(folder)
        layout = {
            "pooling": self.encoder.pooling,
            "max_length": self.encoder.max_length,
            "cosine": self.head.cosine,
            "linear": self.linear is not None,
            "neighbors": self.neighbors is not None,
            "blends": {kind: blend._asdict() for kind, blend in self.blends.items()},
            "prior": self.prior,
            "gate": self.gate,
        }
        write_json(folder / "classifier.json", layout)

    @classmethod
    def load(cls, folder: Path, device: torch.device) -> Self:
        """A model of format 1 has no neighbors, prior or gate."""
        layout = json.loads((folder / "classifier.json").read_text(encoding="utf-8"))
        return cls(
            Encoder.load(str(folder), layout["pooling"], layout["max_length"], device),
            Head(**load_file(folder / "head.safetensors"), cosine=layout["cosine"]).to(device),
            LinearModel.load(folder) if layout["linear"] else None,
            Neighbors.load(folder) if layout.get("neighbors") else None,
            layout.get("prior"),
            layout.get("gate"),
            {kind: Blend(**blend) for kind, blend in layout["blends"].items()},
        )
