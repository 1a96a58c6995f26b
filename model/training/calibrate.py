"""Calibrating a classifier on validation rows: the weights of its parts, its confidence, and bounds on precision."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import optimize
from scipy.special import expit, logit

from mathtag.core.families import family_of
from mathtag.core.intervals import Z_95_ONE_SIDED, effective_rows, share_with_interval
from mathtag.model.calibration import CONTEXTS, WITH_GRADE, WITHOUT_GRADE, Bounds, Lineage, public_calibration
from mathtag.model.classifier import Classifier
from mathtag.model.examples import Example, best_ranks, label_matrix, texts_of
from mathtag.model.parts.blend import Blend, Confidence, Scores, evidence
from mathtag.model.parts.priors import Priors
from mathtag.model.texts import Texts

# With fewer distinct validation texts of a kind, the parts keep the weights that were measured on public data.
MIN_ROWS = 50
THRESHOLDS = (np.arange(20, 100) / 100).tolist()
# A bound that was measured across publishers counts for as much as this many accepted rows of the user's.
PUBLIC_ROWS = 100

# For each weight that is fitted: its highest value, and the penalty for moving it from its start.
# The prior is not fitted, since validation would tie it to one catalog's mix of grades.
_WEIGHTS = {"neural": (5, 40.0), "linear": (20, 4.0), "hint": (1.5, 10.0)}
_WEIGHTS |= {"bridge": (3, 10.0), "memory": (40, 0.05)}
_PARTS = (*_WEIGHTS, "prior")
_SHARPNESS_PENALTY, _NOISE_PENALTY = 10.0, 50.0
# How far one publisher's log odds of a right label usually lie from the others'.
_BIAS_SPREAD = 0.2


def calibrate_classifier(
    classifier: Classifier,
    kinds: Sequence[str],
    examples: Sequence[Example],
    vectors: np.ndarray,
    lineage: Lineage,
    memory_weight: float = 0.0,
) -> dict[str, Any]:
    """Give the classifier its blends and confidences, from validation rows and their vectors. Reports for the card."""
    calibration, validation = {}, {}
    for kind in kinds:
        indexes = [index for index, row in enumerate(examples) if row.kind == kind]
        rows = [examples[index] for index in indexes]
        scores = classifier.scores(Texts(texts_of(rows)), vectors[indexes], kind, [row.grade for row in rows])
        calibrated = calibrate(scores, rows, kind, lineage, classifier.priors, memory_weight)
        classifier.blends[kind], classifier.confidences[kind], calibration[kind] = calibrated
        if rows:
            labels = label_matrix(rows, classifier.priors.framework)
            ranks = best_ranks(classifier.blends[kind].probabilities(scores), labels)
            validation[kind] = {"n": len(rows), **{f"acc_at_{k}": float((ranks <= k).mean()) for k in (1, 3)}}
    blends = {kind: blend._asdict() for kind, blend in classifier.blends.items()}
    return {"blends": blends, "calibration": calibration, "validation": validation}


def calibrate(
    scores: Scores, rows: Sequence[Example], kind: str, lineage: Lineage, priors: Priors, memory_weight: float = 0.0
) -> tuple[Blend, Confidence, dict[str, Any]]:
    """Calibrate on one kind's validation rows, and report for the card."""
    public = public_calibration(lineage)
    missing_parts = [part for part in _PARTS if public["blends"][kind].get(part) and part not in scores]
    blend = Blend(**public["blends"][kind] | dict.fromkeys(missing_parts, 0.0) | {"memory": memory_weight})
    if not blend.linear:
        blend = blend._replace(neural=1.0)
    # The public bounds were measured on Common Core, with every part.
    measured = {} if missing_parts or not priors.framework.is_common_core else public["bounds"][kind]
    calibrated_on = "starter" if measured else "nothing"
    if len(set(texts_of(rows))) >= MIN_ROWS:
        blend = _fit_weights(scores, label_matrix(rows, priors.framework), row_weights(rows), blend)
        calibrated_on = "validation"
    confidence = Confidence(**public["confidence"])
    features, hits = first_labels(scores, rows, blend, priors)
    outcomes = pd.DataFrame({"chance": confidence.chances(features), "hit": hits})
    outcomes["family"] = [family_of(row.text) for row in rows]
    outcomes["context"] = [WITH_GRADE if row.grade else WITHOUT_GRADE for row in rows]
    shift = _bias_shift(outcomes)
    bounds = {}
    for context in CONTEXTS:
        public_bounds = measured.get(context, {})
        own = outcomes[outcomes["context"] == context]
        if context == WITH_GRADE and not public_bounds:
            own = outcomes  # a grade only adds to the chance that a label is right
        unshifted = bounds_with_validation(public_bounds, own)
        bounds[context] = {f"{expit(logit(float(at)) + shift):.4f}": bound for at, bound in unshifted.items()}
    report = {"calibrated_on": calibrated_on, "validation_rows": len(rows), "bounds": bounds}
    return blend, confidence._replace(bias=confidence.bias + shift), report


def first_labels(
    scores: Scores, rows: Sequence[Example], blend: Blend, priors: Priors
) -> tuple[np.ndarray, np.ndarray]:
    """The `evidence` for each row's first label, and whether that label is right."""
    probabilities = blend._replace(noise=0).probabilities(scores)
    columns = probabilities.argmax(1)
    hits = label_matrix(rows, priors.framework)[np.arange(len(rows)), columns]
    return evidence(Texts(texts_of(rows)), scores, columns, probabilities.max(1), priors), hits


def row_weights(rows: Sequence[Example]) -> np.ndarray:
    """Copies of a text are right or wrong together, so each one weighs less."""
    copies = Counter(texts_of(rows))
    return np.array([copies[row.text] ** -0.5 for row in rows])


def _fit_weights(scores: Scores, labels: np.ndarray, weights: np.ndarray, start: Blend) -> Blend:
    """Find the weights that make the rows' labels most likely. A part that does not help gets 0."""
    parts = [part for part in _WEIGHTS if part in scores]
    origin = np.array([getattr(start, part) for part in parts])
    penalties = np.array([_WEIGHTS[part][1] for part in parts])

    def blend_at(point: np.ndarray) -> Blend:
        return start._replace(**dict(zip(parts, point, strict=True)))

    def cost(point: np.ndarray) -> float:
        likelihood = (blend_at(point).probabilities(scores) * labels).sum(1) + 1e-12
        return float(penalties @ (point - origin) ** 2 - weights @ np.log(likelihood))

    limits = [(0.01 if part == "neural" else 0, max(_WEIGHTS[part][0], getattr(start, part))) for part in parts]
    return blend_at(optimize.minimize(cost, origin, bounds=limits).x)


def fit_sharpness(scores: Scores, hits: np.ndarray, weights: np.ndarray, start: Blend, max_noise: float = 0.9) -> Blend:
    """Scale all weights alike and set the noise, so that first probabilities match `hits`. No rank changes."""

    def blend_at(point: np.ndarray) -> Blend:
        return start._replace(noise=point[1], **{part: point[0] * getattr(start, part) for part in _PARTS})

    def cost(point: np.ndarray) -> float:
        first = blend_at(point).probabilities(scores).max(1).clip(1e-6, 1 - 1e-6)
        penalty = _SHARPNESS_PENALTY * (point[0] - 1) ** 2 + _NOISE_PENALTY * (point[1] - start.noise) ** 2
        return float(penalty - weights @ (hits * np.log(first) + (1.0 - hits) * np.log(1 - first)))

    best = optimize.minimize(cost, [1, start.noise], bounds=[(0.05, 5), (0, max_noise)]).x
    return Blend(*(round(float(value), 3) for value in blend_at(best)))


def _bias_shift(outcomes: pd.DataFrame) -> float:
    """How much more often than expected, in log odds, the first labels are right. A family counts as one row."""
    weights = 1 / outcomes.groupby("family")["hit"].transform("size").to_numpy()
    log_odds = logit(outcomes["chance"].to_numpy())

    def cost(shift: float) -> float:
        losses = np.logaddexp(0, np.where(outcomes["hit"], -1, 1) * (log_odds + shift))
        return float(weights @ losses + (shift / _BIAS_SPREAD) ** 2 / 2)

    return round(float(optimize.minimize_scalar(cost, bounds=(-5, 5), method="bounded").x), 3)


def bounds_with_validation(public: Bounds, own: pd.DataFrame) -> Bounds:
    """Combine the public bounds, if any, with the `chance`, `hit` and `family` of the user's validation rows.

    Those rows can lower a bound freely. They lift it no higher than the public bound or the threshold itself, since the
    model will also label content that they do not stand for.
    """
    bounds = {}
    for threshold in THRESHOLDS:
        public_bound = max((bound for at, bound in public.items() if float(at) <= threshold), default=0)
        estimates, weights = [public_bound], [PUBLIC_ROWS if public else 1e-9]
        accepted = own[own["chance"] >= threshold]
        if len(accepted):
            estimates.append(share_with_interval(accepted["hit"], accepted["family"], Z_95_ONE_SIDED).low)
            weights.append(effective_rows(accepted["hit"], accepted["family"]))
        bounds[str(threshold)] = min(float(np.average(estimates, weights=weights)), max(public_bound, threshold))
    return without_dominated_thresholds(bounds)


def without_dominated_thresholds(bounds: Bounds) -> Bounds:
    """Keep the thresholds whose bound is above that of every lower one. No target would choose any other."""
    kept: Bounds = {}
    for threshold, bound in bounds.items():
        if round(bound, 3) > max(kept.values(), default=0):
            kept[threshold] = round(bound, 3)
    return kept
