"""How well `standards` and `part_1` match the references on day one, and the weights of `model/parts/further.py`.

The weights are fitted on `train` and `validation` rows. For a project's own figures, see `mathtag evaluate`.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from public_data import ENGLISH_SETS, LABELED, Checks, parser_for, read_rows, real_grade, verdict
from sklearn.linear_model import LogisticRegression

import mathtag
from mathtag.formats.markup.text import clean_text
from mathtag.model.examples import Example, label_matrix, texts_of
from mathtag.model.model import Model
from mathtag.model.parts.further import RANKS, WEIGHTS, FurtherStandards, labeled_together
from mathtag.model.texts import Texts
from mathtag.tasks.labeling.labeler import Labeler

NAMES = ("descriptions", "problems", "state items")
FOLDS = 5


def mean_f1(given: pd.Series, references: pd.Series) -> float:
    pairs = zip(given.fillna("").str.split(";"), references.str.split(";"), strict=True)
    return 100 * float(np.mean([2 * len({*one} & {*right}) / (len(one) + len(right)) for one, right in pairs]))


def measure(data: Path, project: Path | None, checks: Checks) -> None:
    for name in NAMES:
        file, _, kind, _ = ENGLISH_SETS[name]
        rows = pd.DataFrame(read_rows(data / file))
        rows = rows[rows["split"] == "test"] if project and name in LABELED else rows
        labels = mathtag.label(rows.filter(["text", "grade"]), kind=kind, project=project)
        first, whole = (mean_f1(labels[column], rows["standards"]) for column in ("code_1", "standards"))
        size = labels["standards"].str.count(";").mean() + 1
        line = f"{name}: F1 {whole:.1f} against {first:.1f} for the first label, with {size:.2f} standards an item"
        checks[line] = size < 1.3 if name == "state items" else whole - first >= 4
        if "parts" in rows:
            pairs = zip(rows["parts"].str.split(";"), labels["code_1"], labels["part_1"], strict=True)
            hits = [part in parts for parts, code, part in pairs if code in [one[:-1] for one in parts]]
            checks[f"{name}: the part is right on {np.mean(hits):.1%} of {len(hits)}; 72% wanted"] = (
                np.mean(hits) >= 0.72
            )


def fit(data: Path) -> None:
    """With and without grades. A row's `labeled_together` comes from the other folds of its set."""
    classifier = Model.load(Labeler.chosen(None, profile="accurate").folder).classifiers["title"]
    framework, features, taught = classifier.priors.framework, [], []
    for name in NAMES:
        file, _, kind, _ = ENGLISH_SETS[name]
        rows = [row for row in read_rows(data / file) if row["split"] != "test"]
        examples = [
            Example(clean_text(row["text"]), kind, (*row["standards"].split(";"),), real_grade(row)) for row in rows
        ]
        for fold in range(FOLDS):
            own, texts = examples[fold::FOLDS], Texts(texts_of(examples[fold::FOLDS]))
            others = [example for index, example in enumerate(examples) if index % FOLDS != fold]
            further, vectors = (
                FurtherStandards(framework, labeled_together(others, framework)),
                classifier.vectors(texts),
            )
            for grades in ([None] * len(own), [example.grade for example in own]):
                scores = classifier.scores(texts, vectors, kind, grades)
                columns, probabilities = classifier.blends[kind].best(scores, RANKS)
                evidence = further.evidence(texts, kind, scores, columns, probabilities)
                features.append(
                    np.stack(np.broadcast_arrays(*map(evidence.get, WEIGHTS)), -1).reshape(-1, len(WEIGHTS))
                )
                taught.append(np.take_along_axis(label_matrix(own, framework), columns[:, 1:], 1).ravel())
    fitted = LogisticRegression(C=10, fit_intercept=False, max_iter=2000).fit(np.vstack(features), np.hstack(taught))
    print("fitted:", dict(zip(WEIGHTS, fitted.coef_[0].round(2).tolist(), strict=True)))


def main() -> int:
    parser = parser_for(__doc__)
    parser.add_argument("--fit", action="store_true", help="print the weights too")
    parser.add_argument("--project", type=Path, help="measure its model instead, on the rows that it has not learned")
    arguments, checks = parser.parse_args(), Checks()
    if arguments.fit:
        fit(arguments.data)
    measure(arguments.data, arguments.project, checks)
    return verdict(checks)


if __name__ == "__main__":
    sys.exit(main())
