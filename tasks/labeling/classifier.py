"""An encoder, its head and the linear model, blended into probabilities."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import torch
from safetensors.torch import load_file, save
from scipy.special import softmax

from mathtag.core.files import write_json
from mathtag.tasks.labeling.encoder import Encoder
from mathtag.tasks.labeling.head import Head
from mathtag.tasks.labeling.linear import LinearModel


class Blend(NamedTuple):
    """What the two models' scores are multiplied by before the softmax."""

    neural: float
    linear: float


@dataclass
class Classifier:
    encoder: Encoder
    head: Head
    linear: LinearModel | None
    blends: dict[str, Blend]
    """By kind, for the kinds that this classifier labels."""

    @torch.no_grad()
    def neural_scores(self, texts: Sequence[str]) -> np.ndarray:
        return self.head(self.encoder.embed(self.encoder.tokenize(texts))).cpu().numpy()

    def probabilities(self, texts: Sequence[str], kind: str) -> np.ndarray:
        blend = self.blends[kind]
        scores = blend.neural * self.neural_scores(texts).astype(np.float64)
        if self.linear and blend.linear:
            scores += blend.linear * self.linear.scores(texts)
        return softmax(scores, axis=1)

    def save(self, folder: Path) -> None:
        self.encoder.save(folder)
        tensors = {name: tensor.cpu().contiguous() for name, tensor in self.head.state_dict().items()}
        (folder / "head.safetensors").write_bytes(save(tensors))
        if self.linear:
            self.linear.save(folder)
        layout = {
            "pooling": self.encoder.pooling,
            "max_length": self.encoder.max_length,
            "cosine": self.head.cosine,
            "linear": self.linear is not None,
            "blends": {kind: blend._asdict() for kind, blend in self.blends.items()},
        }
        write_json(folder / "classifier.json", layout)

    @classmethod
    def load(cls, folder: Path, device: torch.device) -> Self:
        layout = json.loads((folder / "classifier.json").read_text(encoding="utf-8"))
        return cls(
            Encoder.load(str(folder), layout["pooling"], layout["max_length"], device),
            Head(**load_file(folder / "head.safetensors"), cosine=layout["cosine"]).to(device),
            LinearModel.load(folder) if layout["linear"] else None,
            {kind: Blend(**blend) for kind, blend in layout["blends"].items()},
        )
