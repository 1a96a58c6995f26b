"""Letting validation rows weigh a classifier's parts, and make its probabilities honest."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import optimize

from mathtag.core.calibration import starter_calibration
from mathtag.tasks.labeling.blend import Blend, Scores
from mathtag.tasks.training.difficulty import Strata
from mathtag.tasks.training.examples import Example, label_matrix, texts_of

# With fewer distinct validation texts of a kind, the starter model's calibration stands.
FEWEST_ROWS = 50
QUANTILES = 50
# For each weight that is fitted: its highest value, and how hard it is held to its start.
# The prior is not fitted, since validation would tie it to one catalog's mix of grades.
_WEIGHTS = {"neural": (5, 40.0), "linear": (20, 4.0), "neighbors": (5, 40.0), "hint": (1.5, 10.0)}
_SHARPNESS_PULL, _NOISE_PULL = 10.0, 50.0
_PARTS = (*_WEIGHTS, "prior")


def are_enough(rows: Sequence[Example], kind: str) -> bool:
    return len({row.text for row in rows if row.kind == kind}) >= FEWEST_ROWS


def calibrate(
    scores: Scores, rows: Sequence[Example], kind: str, tuned: bool, strata: Strata | None = None
) -> tuple[Blend, dict[str, Any]]:
    """A kind's blend, and its calibration for the card. `tuned`: the encoder was, which makes it surer of itself."""
    starter = starter_calibration(tuned)[kind]
    blend = Blend(**starter["blend"])
    blend = blend._replace(**{part: 0.0 for part in _PARTS if part not in scores})
    if not (blend.linear or blend.neighbors):
        blend = blend._replace(neural=1.0)
    report = {"calibrated_on": "starter", "validation_rows": len(rows), "confidences": starter["confidences"]}
    if are_enough(rows, kind):
        weights = strata.reweigh(row_weights(rows)) if strata else row_weights(rows)
        blend = fit_parts(scores, rows, blend)
        blend = fit_sharpness(scores, first_hits(scores, rows, blend), weights, blend)
        first = confidences(blend.probabilities(scores), weights)
        report |= {"calibrated_on": "validation", "confidences": first}
    return blend, report


def row_weights(rows: Sequence[Example]) -> np.ndarray:
    """Copies of a text are right or wrong together, so each says less."""
    copies = Counter(texts_of(rows))
    return np.array([copies[row.text] ** -0.5 for row in rows])


def first_hits(scores: Scores, rows: Sequence[Example], blend: Blend) -> np.ndarray:
    return label_matrix(rows)[np.arange(len(rows)), blend.probabilities(scores).argmax(1)]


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


def fit_parts(scores: Scores, rows: Sequence[Example], start: Blend) -> Blend:
    """The weights that make the rows' labels most likely, any one of a row's. A part that does not help gets 0."""
    labels, weights = label_matrix(rows), row_weights(rows)
    parts = [part for part in _WEIGHTS if part in scores]
    origin, pull = np.array([getattr(start, part) for part in parts]), np.array([_WEIGHTS[part][1] for part in parts])

    def blend_at(point: np.ndarray) -> Blend:
        return start._replace(**dict(zip(parts, point, strict=True)))

    def cost(point: np.ndarray) -> float:
        likelihood = (blend_at(point).probabilities(scores) * labels).sum(1) + 1e-12
        return float(pull @ (point - origin) ** 2 - weights @ np.log(likelihood))

    bounds = [(0.01 if part == "neural" else 0, _WEIGHTS[part][0]) for part in parts]
    return blend_at(optimize.minimize(cost, origin, bounds=bounds).x)


def confidences(probabilities: np.ndarray, weights: np.ndarray | None = None) -> list[float]:
    """Evenly spaced quantiles of the first probabilities, from which any target precision gets its threshold."""
    points = (np.arange(QUANTILES) + 0.5) / QUANTILES
    return np.quantile(probabilities.max(1), points, weights=weights, method="inverted_cdf").round(3).tolist()
