"""How hard each labeled row is, so that a validation split that happens to be easy or hard can be allowed for.

Only validation rows are new to the tuned encoder, and they are few. The cheap parts can be fitted again without each
training row, which tells how hard all the rows are.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mathtag.core.files import digest
from mathtag.tasks.cleaning.families import family_of
from mathtag.tasks.labeling.blend import Blend
from mathtag.tasks.labeling.neighbors import Neighbors
from mathtag.tasks.labeling.priors import content_prior
from mathtag.tasks.labeling.texts import Texts
from mathtag.tasks.training.data import TrainingData
from mathtag.tasks.training.examples import Example, label_matrix, label_shares, texts_of
from mathtag.tasks.training.parts import fit_linear

FOLDS = 3
STRATA = 4
_CHEAP = Blend(neural=0, linear=1.8, neighbors=1.2, prior=1)


class Strata(NamedTuple):
    """For rows of one kind: 2 if the cheap parts get a row right, plus 1 if they are surer of it than of most."""

    labeled: np.ndarray
    validation: np.ndarray

    def reweigh(self, weights: np.ndarray) -> np.ndarray:
        """Validation rows' weights, changed so that each stratum has the share that it has of all labeled rows."""
        wanted = np.bincount(self.labeled, minlength=STRATA) / len(self.labeled)
        present = np.bincount(self.validation, weights, minlength=STRATA) / weights.sum()
        changed = weights * (wanted[self.validation] / present[self.validation]).clip(1 / 4, 4)
        return changed * weights.sum() / changed.sum()


def strata_by_kind(data: TrainingData, untuned: np.ndarray, seed: int) -> dict[str, Strata]:
    """`untuned` has the vectors, before fine-tuning, of the first examples and then of the validation rows."""
    examples = data.examples[: len(untuned) - len(data.validation)]
    rows, built_in = [*examples, *data.validation], len(data.wording) + len(data.starter)
    index = np.arange(len(rows))
    held_out = index >= len(examples)
    own = held_out | ((index >= built_in) & (index < built_in + len(data.train)))
    folds = np.array([_fold(row) if is_own else -1 for row, is_own in zip(rows, own, strict=True)])
    right, sure = np.zeros(len(rows), dtype=bool), np.zeros(len(rows))
    for fold in np.unique(folds[own]):
        known, asked = np.flatnonzero((folds != fold) & ~held_out), np.flatnonzero(folds == fold)
        teaching, questions = [rows[at] for at in known], [rows[at] for at in asked]
        probabilities = _cheap_guess(teaching, untuned[known], questions, untuned[asked], seed)
        right[asked] = label_matrix(questions)[np.arange(len(asked)), probabilities.argmax(1)]
        sure[asked] = probabilities.max(1)
    kinds, found = np.array([row.kind for row in rows]), {}
    for kind in {row.kind for row in data.validation}:
        chosen = own & (kinds == kind)
        strata = 2 * right + (sure > np.median(sure[chosen]))
        found[kind] = Strata(strata[chosen], strata[chosen & held_out])
    return found


def _fold(row: Example) -> int:
    return int(digest("fold", family_of(row.text)), 16) % FOLDS


def _cheap_guess(
    known: Sequence[Example], known_vectors: np.ndarray, asked: Sequence[Example], vectors: np.ndarray, seed: int
) -> np.ndarray:
    scores = {
        "linear": fit_linear(known, seed).scores(Texts(texts_of(asked))),
        "neighbors": Neighbors.fit(known_vectors, label_shares(known)).scores(vectors),
        "prior": np.tile(content_prior(), (len(asked), 1)),
    }
    return _CHEAP.probabilities(scores)
