"""A model needs no project: it is trained from examples, and loaded from its folder alone."""

import json
import shutil

import pytest

from mathtag.core.errors import InputError
from mathtag.core.framework import Framework, Standard
from mathtag.core.settings import CleaningSettings, TrainSettings
from mathtag.model.examples import Example, OwnRows, texts_of
from mathtag.model.model import Model
from mathtag.model.presets import recipe_for
from mathtag.model.training.distill import distill_model
from mathtag.model.training.train import train_model

# code: (grade, wording, titles)
SKILLS = {
    "count": ("K", "Count objects", ["Counting apples to ten", "Count the objects in a row"]),
    "time": ("1", "Tell time on a clock", ["Reading a clock", "Time to the half hour"]),
    "area": ("3", "Find the area of a rectangle", ["Area with unit squares", "Area of a garden"]),
    "frac": ("4", "Add fractions", ["Adding fractions with like denominators", "Fractions of a pizza"]),
    "solve": (None, "Solve linear equations", ["Solving equations for x", "Two step equations"]),
}
FRAMEWORK = Framework(
    "Five skills",
    tuple(Standard(code, text, grade=grade) for code, (grade, text, _) in SKILLS.items()),
    spelling="exact",
)
EXAMPLES = [Example(title, "title", (code,)) for code, (*_, titles) in SKILLS.items() for title in titles]
NEW_TITLES = ["Count apples", "What time is on the clock?", "Area of a square", "Add two fractions", "Solve equations"]


@pytest.fixture(scope="module")
def train(tiny_encoder, tmp_path_factory):
    def trained(own, framework=FRAMEWORK, **settings):
        folder = tmp_path_factory.mktemp("models") / "skills"
        recipe = recipe_for(TrainSettings(encoder=str(tiny_encoder), tapt_steps=2, **settings))
        train_model(folder, recipe, framework, own, "cpu", cleaning=CleaningSettings(phrases=["Clock Time Tutors"]))
        return folder

    return trained


@pytest.fixture(scope="module")
def model(train, tmp_path_factory):
    """Trained without texts for TAPT, and then moved."""
    return Model.load(shutil.move(train(OwnRows(train=EXAMPLES)), tmp_path_factory.mktemp("elsewhere") / "moved"))


def test_a_model_of_its_own_framework_predicts_from_its_folder_alone(model):
    predictions = model.predict(NEW_TITLES, kind="title", top_k=3)
    assert [(len(codes), codes[0], flag) for codes, _, flag in predictions] == [(3, code, None) for code in SKILLS]
    assert model.framework == FRAMEWORK
    assert "Ranks the 5 standards of Five skills" in (model.folder / "README.md").read_text()


def test_a_top_k_above_the_number_of_standards_gives_them_all(model):
    [(codes, probabilities, _)] = model.predict(["Area"], top_k=10)
    assert sorted(codes) == sorted(SKILLS)
    assert probabilities == sorted(probabilities, reverse=True)


def test_texts_are_cleaned_by_the_rules_in_the_card_and_an_unusable_one_keeps_its_place(model):
    raw, empty, clean = model.predict(["<p>Area of a <b>square</b></p> Clock Time Tutors", " ", "Area of a square"])
    assert (raw, empty) == (clean, ([], [], "empty text"))
    assert model.predict([]) == []


def test_a_grade_is_read_as_people_write_it(model):
    plain, number, words, nonsense = model.predict(["Practice"] * 4, grades=[None, 3, "third grade", "13"])
    assert number == words != plain == nonsense


@pytest.mark.parametrize(
    ("texts", "options", "message"),
    [
        (["Area"], {"kind": "titel"}, 'Did you mean "title"'),
        ("Area", {}, "a list of texts"),
        (["Area"], {"top_k": 0}, "at least 1"),
        (["Area"], {"grades": [3, 4]}, "one for each text"),
    ],
)
def test_wrong_arguments_are_refused(model, texts, options, message):
    with pytest.raises(InputError, match=message):
        model.predict(texts, **options)


def test_a_distilled_model_that_never_asks_needs_no_other_folder(model, tmp_path):
    folder = shutil.move(distill_model(model, "fast-alone", OwnRows(texts=EXAMPLES)), tmp_path / "fast")
    predictions = Model.load(folder).predict(texts_of(EXAMPLES), kind="problem")
    assert [tuple(codes[:1]) for codes, _, _ in predictions] == [example.codes for example in EXAMPLES]


def test_a_framework_of_one_standard_is_refused(train):
    with pytest.raises(InputError, match="at least two standards"):
        train(OwnRows(), Framework("One skill", FRAMEWORK.standards[:1]))


def test_a_seed_repeats_a_model_and_another_seed_does_not(train):
    def weights(seed):
        folder = train(OwnRows(train=EXAMPLES, texts=EXAMPLES), seed=seed, batch_size=4)
        return [path.read_bytes() for path in sorted(folder.glob("all/*.safetensors"))]

    assert weights(1) == weights(1) != weights(2)


def test_the_paper_preset_has_a_classifier_for_each_kind(train):
    texts = [example._replace(kind=kind) for example in EXAMPLES for kind in ("description", "title", "problem")]
    folder = train(OwnRows(train=EXAMPLES, texts=texts), preset="paper", max_steps=2)
    classifiers = Model.load(folder).classifiers
    lengths = {kind: classifier.encoder.reading.max_length for kind, classifier in classifiers.items()}
    assert lengths == {"description": 128, "title": 128, "problem": 512}
    card = json.loads((folder / "card.json").read_text())
    assert [report["tapt"]["corpus"] for report in card["classifiers"].values()] == ["d", "t", "p"]
    assert "TAPT read the validation and test texts too" in (folder / "README.md").read_text()


def test_a_folder_of_format_5_keeps_its_predictions(unpack):
    model = Model.load(min(unpack(5).root.glob("models/2*")))
    [(codes, probabilities, _)] = model.predict(["Adding fractions with unlike denominators"], grades=[5])
    assert codes == ["5.NF.A.1", "5.NF.A.2", "4.NF.C.5"]
    assert probabilities == pytest.approx([0.2795, 0.0982, 0.0765], abs=2e-4)
