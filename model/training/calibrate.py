"""Letting validation rows weigh a classifier's parts, and make its probabilities honest."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import optimize
from scipy.special import expit, logit

from mathtag.core.families import family_of
from mathtag.core.framework import Framework
from mathtag.model.calibration import CONTEXTS, WITH_GRADE, WITHOUT_GRADE, starter_calibration
from mathtag.model.examples import Example, label_matrix, texts_of
from mathtag.model.parts.blend import Blend, Scores
from mathtag.model.parts.confidence import Confidence, evidence
from mathtag.model.parts.priors import Priors
from mathtag.model.texts import Texts
from mathtag.model.training.bounds import bounds_with_own_rows

# With fewer distinct validation texts of a kind, the starter model's weights for the parts stand.
FEWEST_ROWS = 50
# For each weight that is fitted: its highest value, and how hard it is held to its start.
# The prior is not fitted, since validation would tie it to one catalog's mix of grades.
_WEIGHTS = {"neural": (5, 40.0), "linear": (20, 4.0), "neighbors": (5, 40.0), "hint": (1.5, 10.0)}
_SHARPNESS_PULL, _NOISE_PULL = 10.0, 50.0
# How far one publisher's log odds of a right label usually lie from the others'.
_BIAS_SPREAD = 0.2
_PARTS = (*_WEIGHTS, "prior")


class Calibrated(NamedTuple):
    blend: Blend
    confidence: Confidence
    report: dict[str, Any]
    """For the model's card."""


def calibrate(scores: Scores, rows: Sequence[Example], kind: str, tuned: bool, priors: Priors) -> Calibrated:
    """From one kind's validation rows. `tuned`: the encoder was, which makes it surer of itself."""
    starter = starter_calibration()
    blend = Blend(**starter["blends"]["tuned" if tuned else "frozen"][kind])
    blend = blend._replace(**{part: 0.0 for part in _PARTS if part not in scores})
    if not (blend.linear or blend.neighbors):
        blend = blend._replace(neural=1.0)
    is_like_starter = all(part in scores for part in _PARTS)
    calibrated_on = "starter" if is_like_starter else "nothing"
    if len({row.text for row in rows}) >= FEWEST_ROWS:
        blend, calibrated_on = fit_parts(scores, rows, blend, priors.framework), "validation"
    confidence = Confidence(**starter["confidence"])
    outcomes = pd.DataFrame(
        {
            "chance": confidence.chances(first_evidence(scores, rows, blend, priors)),
            "hit": first_hits(scores, rows, blend, priors.framework),
            "family": [family_of(row.text) for row in rows],
            "context": [WITH_GRADE if row.grade else WITHOUT_GRADE for row in rows],
        }
    )
    shift, bounds = _bias_shift(outcomes), {}
    for context in CONTEXTS:
        public = starter["bounds"][kind][context] if is_like_starter else None
        own = outcomes[outcomes["context"] == context]
        if context == WITH_GRADE and not public:
            own = outcomes  # a grade only adds to the chance that a label is right
        found = bounds_with_own_rows(public, own)
        bounds[context] = {f"{expit(logit(float(at)) + shift):.4f}": bound for at, bound in found.items()}
    report = {"calibrated_on": calibrated_on, "validation_rows": len(rows), "bounds": bounds}
    return Calibrated(blend, confidence._replace(bias=confidence.bias + shift), report)


def first_evidence(scores: Scores, rows: Sequence[Example], blend: Blend, priors: Priors) -> np.ndarray:
    probabilities = blend._replace(noise=0).probabilities(scores)
    return evidence(Texts(texts_of(rows)), scores, probabilities.argmax(1), probabilities.max(1), priors)


def _bias_shift(outcomes: pd.DataFrame) -> float:
    """How much more often, in log odds, the project's first labels are right. A family counts as one row."""
    weights = 1 / outcomes.groupby("family")["hit"].transform("size").to_numpy()
    log_odds, hits = logit(outcomes["chance"].to_numpy()), outcomes["hit"].to_numpy()

    def cost(shift: float) -> float:
        losses = np.logaddexp(0, np.where(hits, -1, 1) * (log_odds + shift))
        return float(weights @ losses + (shift / _BIAS_SPREAD) ** 2 / 2)

    return round(float(optimize.minimize_scalar(cost, bounds=(-5, 5), method="bounded").x), 3)


def row_weights(rows: Sequence[Example]) -> np.ndarray:
    """Copies of a text are right or wrong together, so each says less."""
    copies = Counter(texts_of(rows))
    return np.array([copies[row.text] ** -0.5 for row in rows])


def first_hits(scores: Scores, rows: Sequence[Example], blend: Blend, framework: Framework) -> np.ndarray:
    return label_matrix(rows, framework)[np.arange(len(rows)), blend.probabilities(scores).argmax(1)]


def fit_sharpness(
    scores: Scores, hits: np.ndarray, weights: np.ndarray, start: Blend, most_noise: float = 0.9
) -> Blend:
    """Scale all weights alike, and set the noise, so that first probabilities come true. No rank changes.

    `hits` says whether each first label is right, or with what chance.
    """

    def blend_at(point: np.ndarray) -> Blend:
        return start._replace(noise=point[1], **{part: point[0] * getattr(start, part) for part in _PARTS})

    def cost(point: np.ndarray) -> float:
        first = blend_at(point).probabilities(scores).max(1).clip(1e-6, 1 - 1e-6)
        pull = _SHARPNESS_PULL * (point[0] - 1) ** 2 + _NOISE_PULL * (point[1] - start.noise) ** 2
        return float(pull - weights @ (hits * np.log(first) + (1.0 - hits) * np.log(1 - first)))

    best = optimize.minimize(cost, [1, start.noise], bounds=[(0.05, 5), (0, most_noise)]).x
    return Blend(*(round(float(value), 3) for value in blend_at(best)))


def fit_parts(scores: Scores, rows: Sequence[Example], start: Blend, framework: Framework) -> Blend:
    """The weights that make the rows' labels most likely, any one of a row's. A part that does not help gets 0."""
    labels, weights = label_matrix(rows, framework), row_weights(rows)
    parts = [part for part in _WEIGHTS if part in scores]
    origin, pull = np.array([getattr(start, part) for part in parts]), np.array([_WEIGHTS[part][1] for part in parts])

    def blend_at(point: np.ndarray) -> Blend:
        return start._replace(**dict(zip(parts, point, strict=True)))

    def cost(point: np.ndarray) -> float:
        likelihood = (blend_at(point).probabilities(scores) * labels).sum(1) + 1e-12
        return float(pull @ (point - origin) ** 2 - weights @ np.log(likelihood))

    bounds = [(0.01 if part == "neural" else 0, _WEIGHTS[part][0]) for part in parts]
    return blend_at(optimize.minimize(cost, origin, bounds=bounds).x)
