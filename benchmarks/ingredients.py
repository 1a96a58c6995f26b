"""What each ingredient adds on day one and in training, and what a grade hint does, as Markdown rows.

    python benchmarks/ingredients.py --data ../shared/data

It trains five models. With the --keep folder of accuracy.py it reuses that one's project.
"""

import random
from dataclasses import replace
from pathlib import Path

import numpy as np
from public_data import REAL_PROJECT, parser_for, timed, workspace, write_project
from variants import Scored, score, trained, without_labels

from mathtag.core.grades import GRADES
from mathtag.core.project import Project
from mathtag.core.starter import common_core
from mathtag.model.classifier import Classifier
from mathtag.model.examples import NO_OWN_ROWS, texts_of
from mathtag.model.model import Model
from mathtag.model.parts.priors import Priors
from mathtag.model.presets import PRESETS
from mathtag.model.texts import Texts
from mathtag.model.training.data import TrainingData, training_data
from mathtag.tasks.training.rows import Corpora
from mathtag.warehouse.lake import Lake

STANDARD, QUICK = PRESETS["standard"], PRESETS["quick"]
PARTS = {"neural": "head", "linear": "linear model", "prior": "prior"}
HEADER = "\n| {} | titles | descriptions | problems |\n|---|---|---|---|"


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


def from_scratch(folder: Path, examples: int | None) -> Classifier:
    """A model of that many built-in examples, whose encoder is not tuned."""
    recipe = replace(QUICK, starter_weights=False, max_starter_examples=examples, max_encoded_tokens=None)
    return trained(folder, replace(training_data("all", common_core(), NO_OWN_ROWS, recipe), other_starter=[]), recipe)


def day_one(work: Path, data: Path) -> None:
    def sets(classifier: Classifier) -> tuple[Classifier, list[Scored]]:
        return classifier, score(classifier, data, ("train", "validation"))

    show("41 examples a standard, encoder not tuned", *sets(from_scratch(work / "41-examples", 41 * 385)))
    show("all examples, encoder not tuned", *sets(from_scratch(work / "all-examples", None)))
    starter = without_labels(work, "starter")
    take_apart("the starter model", *sets(starter))
    starter.encoder.tokenizer.enable_truncation(128)
    show("the starter model, reading 128 tokens", *sets(starter))


def with_training(work: Path, data: Path, split: str) -> None:
    def sets(classifier: Classifier) -> tuple[Classifier, list[Scored]]:
        return classifier, score(classifier, data, (split,))

    show("the starter model", *sets(without_labels(work, "starter")))
    standard, rows = real_project(work / "real", data)
    take_apart("standard", *sets(standard))
    for name, recipe in {"quick": QUICK, "standard, without TAPT": replace(STANDARD, tapt_steps=0)}.items():
        show(name, *sets(trained(work / name.replace(",", "").replace(" ", "-"), rows, recipe)))


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--split", choices=["test", "validation"], default="test", help="use validation while tuning")
    parser.add_argument("--only", choices=["day-one", "trained"], help="print only that table")
    options = parser.parse_args()
    with workspace(options.keep) as work:
        if options.only != "trained":
            print(HEADER.format("day one, on the train and validation rows"))
            day_one(work, options.data)
        if options.only != "day-one":
            print(HEADER.format(f"trained, on the {options.split} rows"))
            with_training(work, options.data, options.split)


if __name__ == "__main__":
    main()
