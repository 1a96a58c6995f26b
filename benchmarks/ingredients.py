"""What each ingredient adds, what a grade hint does, and accuracy by the number of labels, as Markdown rows.

    python benchmarks/ingredients.py --data ../shared/data

It trains seven models. With the --keep folder of accuracy.py it reuses that one's project.
"""

import random
from dataclasses import replace
from pathlib import Path

import numpy as np
from public_data import REAL_PROJECT, parser_for, timed, workspace, write_project
from variants import Scored, score, trained, with_labels, without_labels

from mathtag.core.grades import GRADES
from mathtag.core.project import Project
from mathtag.core.starter import common_core
from mathtag.model.classifier import Classifier
from mathtag.model.examples import texts_of
from mathtag.model.model import Model
from mathtag.model.parts.priors import Priors
from mathtag.model.presets import PRESETS
from mathtag.model.texts import Texts
from mathtag.model.training.data import TrainingData, training_data
from mathtag.tasks.training.rows import Corpora
from mathtag.warehouse.lake import Lake

STANDARD, QUICK = PRESETS["standard"], PRESETS["quick"]
PARTS = {"neural": "head", "linear": "linear model", "neighbors": "neighbors", "prior": "prior"}


def show(name: str, classifier: Classifier, sets: list[Scored], **weights: float) -> None:
    cells = [one.accuracy(classifier.blends[one.kind]._replace(**weights).probabilities(one.scores)) for one in sets]
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


def hinted(one: Scored, off_by: int) -> Scored:
    """With the grade of each row's first label as its hint, or a grade that far above or below it."""
    rng, grades = random.Random(0), []
    for row in one.rows:
        true = GRADES.index(common_core()[row.codes[0]].grade)
        grades.append(rng.choice([grade for index, grade in enumerate(GRADES) if abs(index - true) == off_by]))
    hint: np.ndarray = Priors(common_core()).hint_scores(Texts(texts_of(one.rows)), grades, one.kind)
    return replace(one, scores=one.scores | {"hint": hint})


def take_apart(name: str, classifier: Classifier, sets: list[Scored]) -> None:
    show(name, classifier, sets)
    for part, words in PARTS.items():
        show(f"{name}, without the {words}", classifier, sets, **{part: 0.0})
    for off_by, words in enumerate(["the right grade", "a grade off", "two grades off"]):
        show(f"{name}, hint: {words}", classifier, [hinted(one, off_by) for one in sets])


def real_project(folder: Path, data: Path) -> tuple[Classifier, TrainingData]:
    if not folder.exists():
        write_project(folder, data, REAL_PROJECT)
        timed("run", "--project", folder)
    lake = Lake(Project.open(folder))
    manifest = lake.manifest()
    model = Model.load(lake.project.models / manifest.model_id, "cpu")
    own = Corpora(lake, manifest.corpora).own_rows(STANDARD)
    return model.classifiers["title"], training_data("all", model.framework, own, STANDARD)


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--split", choices=["test", "validation"], default="test", help="use validation while tuning")
    options = parser.parse_args()
    with workspace(options.keep) as work:

        def sets(classifier: Classifier) -> tuple[Classifier, list[Scored]]:
            return classifier, score(classifier, options.data, (options.split,))

        print("| model | titles | descriptions | problems |\n|---|---|---|---|")
        standard, data = real_project(work / "real", options.data)
        take_apart("standard", *sets(standard))
        take_apart("quick, 0 labels", *sets(without_labels(work, "quick")))
        show("standard, 0 labels", *sets(without_labels(work, "standard")))
        variants = {
            "quick, 100 labels": (with_labels(data, 100), QUICK),
            "quick, 1000 labels": (with_labels(data, 1000), QUICK),
            "quick": (data, QUICK),
            "quick, without the built-in examples": (replace(data, starter=[]), QUICK),
            "standard, without TAPT": (data, replace(STANDARD, tapt_steps=0)),
        }
        for name, (rows, recipe) in variants.items():
            show(name, *sets(trained(work / name.replace(",", "").replace(" ", "-"), rows, recipe)))


if __name__ == "__main__":
    main()
