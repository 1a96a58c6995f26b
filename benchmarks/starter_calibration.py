"""Measure the calibration that models start from, and write it to core/starter/calibration.

    python benchmarks/starter_calibration.py --data ../shared/data

Run it after infra/build_starter.py, or a change to the presets. It reads no test row, and changes no rank.
"""

import json
import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from public_data import ENGLISH_SETS, parser_for, read_rows, real_grade, workspace
from sklearn.linear_model import LogisticRegression
from variants import score, without_labels

from mathtag.core.errors import UnusableText
from mathtag.core.records import KINDS
from mathtag.formats.markup.text import usable_text
from mathtag.model.calibration import CONTEXTS, WITH_GRADE, Bounds, threshold_for
from mathtag.model.classifier import Classifier
from mathtag.model.examples import Example, texts_of
from mathtag.model.parts.blend import Blend, Confidence
from mathtag.model.parts.language import are_foreign
from mathtag.model.texts import Texts
from mathtag.model.training.calibrate import (
    THRESHOLDS,
    first_labels,
    fit_sharpness,
    row_weights,
    without_dominated_thresholds,
)

TARGET = Path(__file__).parents[1] / "core/starter/calibration"
LINEAGES = ("starter", "tuned", "frozen")
# The parts' relative weights, the same for every kind. A stronger hint would cost too much when a grade is wrong.
RANKING = Blend(neural=0.7, linear=2.5, hint=1.5, prior=1.5)
# Many of the public titles are mislabeled, which says nothing of how sharp the blend should be.
MAX_NOISE = 0.12
# A publisher's precision is measured on at least this many of its surest rows. The bound is the worst one, less this.
MIN_ACCEPTED, MARGIN = 50, 0.02
EVIDENCE = list(Confidence._fields)


def blends_of(classifier: Classifier, data: Path) -> dict[str, Blend]:
    blends = {}
    for one in score(classifier, data, ("train", "validation")):
        _, hits = first_labels(one.scores, one.rows, RANKING, classifier.priors)
        blends[one.kind] = fit_sharpness(one.scores, hits, row_weights(one.rows), RANKING, MAX_NOISE)
    return blends


def outcomes_of(classifier: Classifier, blends: dict[str, Blend], data: Path) -> pd.DataFrame:
    """Two rows for each text that is not flagged: without its grade, and with."""
    frames = []
    for name, (file, column, kind, publisher) in ENGLISH_SETS.items():
        rows = []
        for row in read_rows(data / file):
            try:
                text = usable_text(row[column], kind)
            except UnusableText:
                continue
            if row["split"] != "test":
                rows.append(Example(text, kind, tuple(row["standards"].split(";")), real_grade(row)))
        texts, blend = Texts(texts_of(rows)), blends[kind]
        vectors = classifier.vectors(texts)
        flagged = are_foreign(texts) | classifier.are_not_math(vectors)
        for context in CONTEXTS:
            grades = [row.grade if context == WITH_GRADE else None for row in rows]
            scores = classifier.scores(texts, vectors, kind, grades)
            features, hits = first_labels(scores, rows, blend, classifier.priors)
            frame = pd.DataFrame(features, columns=EVIDENCE)
            facts = {"set": name, "publisher": publisher, "kind": kind, "context": context}
            frames.append(frame.assign(hit=hits, **facts)[~flagged])
    return pd.concat(frames, ignore_index=True)


def fit_confidence(outcomes: pd.DataFrame) -> Confidence:
    """Each publisher counts alike."""
    weights = len(outcomes) / outcomes.groupby("publisher")["hit"].transform("size")
    fitted = LogisticRegression(fit_intercept=False).fit(outcomes[EVIDENCE], outcomes["hit"], weights)
    return Confidence(*fitted.coef_[0].round(3).tolist())


def alike(outcomes: pd.DataFrame, kind: str, context: str) -> pd.DataFrame:
    """Descriptions and problems have too few publishers apart, and behave alike."""
    return outcomes[((outcomes["kind"] == "title") == (kind == "title")) & (outcomes["context"] == context)]


def bounds_of(outcomes: pd.DataFrame) -> Bounds:
    def precision(rows: pd.DataFrame, threshold: float) -> float:
        surest = rows.sort_values("chance", ascending=False, kind="stable")
        return surest["hit"].head(max(MIN_ACCEPTED, (rows["chance"] >= threshold).sum())).mean()

    sets = [rows for _, rows in outcomes.groupby("set")]
    return without_dominated_thresholds(
        {str(at): min(precision(rows, at) for rows in sets) - MARGIN for at in THRESHOLDS}
    )


def with_chances(outcomes: pd.DataFrame, confidence: Confidence) -> pd.DataFrame:
    return outcomes.assign(chance=confidence.chances(outcomes[EVIDENCE].to_numpy(np.float64)))


def print_unseen_publishers(outcomes: pd.DataFrame) -> None:
    """What each publisher would get at a target of 80%, had only the others been measured."""
    for publisher in outcomes["publisher"].unique():
        is_own = outcomes["publisher"] == publisher
        scored = with_chances(outcomes, fit_confidence(outcomes[~is_own]))
        own = scored[is_own]
        for (name, kind, context), rows in own.groupby(["set", "kind", "context"]):
            threshold = threshold_for(0.8, bounds_of(alike(scored[~is_own], str(kind), str(context))))
            hits = rows["hit"][rows["chance"] >= threshold]
            print(f"unseen: {name}, {context}: {len(hits) / len(rows):.0%} accepted, {hits.mean():.0%} right")


def measure(classifier: Classifier, data: Path) -> dict[str, Any]:
    blends = blends_of(classifier, data)
    outcomes = outcomes_of(classifier, blends, data)
    print_unseen_publishers(outcomes)
    confidence = fit_confidence(outcomes)
    scored = with_chances(outcomes, confidence)
    bounds = {kind: {context: bounds_of(alike(scored, kind, context)) for context in CONTEXTS} for kind in KINDS}
    for kind, by_context in bounds.items():
        print(kind, {context: threshold_for(0.8, one) for context, one in by_context.items()})
    weights = {kind: blend._asdict() for kind, blend in blends.items()}
    return {"confidence": confidence._asdict(), "blends": weights, "bounds": bounds}


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--lineage", choices=LINEAGES, action="append", help="measure only this one; may repeat")
    options = parser.parse_args()
    with workspace(options.keep) as work:
        for lineage in options.lineage or LINEAGES:
            print(lineage)
            stored = json.dumps(measure(without_labels(work, lineage), options.data), indent=1)
            compact = re.sub(r"(?<=\d,)\s+", " ", stored)  # numbers share their lines
            (TARGET / f"{lineage}.json").write_text(f"{compact}\n", encoding="utf-8")


if __name__ == "__main__":
    main()
