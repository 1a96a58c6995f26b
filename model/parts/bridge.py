"""The bridge to a user's framework: a text and a statement match as far as their Common Core predictions do."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from safetensors.numpy import load_file

from mathtag.core.framework import Framework
from mathtag.core.starter import common_core
from mathtag.model.arithmetic import product, save_arrays
from mathtag.model.parts.dense import Head
from mathtag.model.parts.linear import LinearModel
from mathtag.model.parts.priors import Priors
from mathtag.model.texts import Texts

FILE = "bridge.safetensors"
# Half of a Common Core model's usual weights. Flatter predictions overlap even where their first standards differ.
HEAD_WEIGHT, LINEAR_WEIGHT, PRIOR_WEIGHT, GRADE_WEIGHT = 0.35, 1.25, 1.0, 0.5
# How much of a statement's prediction a crosswalk replaces, where it has links for that statement.
CROSSWALK_SHARE = 0.5


@dataclass
class Bridge:
    head: Head  # Common Core's
    shares: np.ndarray  # Common Core's standards by the framework's: each column is a statement's prediction

    def scores(self, texts: Texts, vectors: np.ndarray, linear: LinearModel) -> np.ndarray:
        """The log of the chance that the text and each statement have the same Common Core standard."""
        return np.log(product(_softmax(_log_odds(self.head, linear, texts, vectors)), self.shares) + 1e-9)

    @classmethod
    def fit(cls, framework: Framework, statements: Texts, vectors: np.ndarray, head: Head, linear: LinearModel) -> Self:
        priors = Priors(common_core())
        bias = head.bias + (PRIOR_WEIGHT / HEAD_WEIGHT * priors.content).astype(np.float32)
        hints = np.array([priors.grade_scores(standard.grade) for standard in framework.standards])
        shares = _softmax(_log_odds(head, linear, statements, vectors) + GRADE_WEIGHT * hints)
        links = np.zeros_like(shares)
        for code, other_code in framework.crosswalk:
            links[framework.positions[code], common_core().positions[other_code]] = 1
        linked = links.any(1)
        shares[linked] += CROSSWALK_SHARE * (links[linked] / links[linked].sum(1, keepdims=True) - shares[linked])
        return cls(Head(head.weight, bias, head.cosine), np.ascontiguousarray(shares.T))

    def save(self, folder: Path) -> None:
        arrays = {"weight": self.head.weight, "bias": self.head.bias, "cosine": np.array([self.head.cosine])}
        save_arrays(folder / FILE, **arrays, shares=self.shares)

    @classmethod
    def load(cls, folder: Path) -> Self:
        stored = load_file(folder / FILE)
        return cls(Head(stored["weight"], stored["bias"], stored["cosine"].item()), stored["shares"])


def _log_odds(head: Head, linear: LinearModel, texts: Texts, vectors: np.ndarray) -> np.ndarray:
    return HEAD_WEIGHT * head.scores(vectors) + LINEAR_WEIGHT * linear.scores(texts)


def _softmax(log_odds: np.ndarray) -> np.ndarray:
    odds = np.exp(log_odds - log_odds.max(1, keepdims=True))
    return odds / odds.sum(1, keepdims=True)
