"""The starter model, as the package ships it, and the models that begin as it."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import mathtag
from mathtag.core.files import file_digest
from mathtag.core.framework import Framework
from mathtag.core.settings import MINILM, Settings, TrainSettings
from mathtag.core.starter import common_core
from mathtag.model import starter
from mathtag.model.arithmetic import normalize
from mathtag.model.encoders.torch_encoder import Encoder
from mathtag.model.examples import NO_OWN_ROWS, Example, OwnRows, starter_examples, texts_of
from mathtag.model.handover import are_in_doubt
from mathtag.model.model import Model
from mathtag.model.presets import recipe_for
from mathtag.model.starter import ARRAYS, DISTILLED_FACTS, SHIPPED, shipped_facts
from mathtag.model.texts import Texts
from mathtag.model.training import data, parts
from mathtag.model.training.train import train_classifier
from mathtag.tasks.training.choice import starter_model


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """Put together in a process of its own, which shows that it takes no torch."""
    folder = tmp_path_factory.mktemp("starter") / "model"
    program = f"""
import sys, pathlib
from mathtag.model.starter import write_starter_model
write_starter_model(pathlib.Path({str(folder)!r}))
assert "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program], check=True)
    return Model.load(folder, "cpu")


def test_the_shipped_weights_are_small_and_were_built_from_todays_examples():
    assert sum(file.stat().st_size for file in starter.SHIPPED.iterdir()) < 25e6
    assert starter.shipped_facts()["examples_digest"] == starter.examples_digest(), "run infra/build_starter.py"


def test_rounding_keeps_an_array_within_half_a_step_even_if_one_value_is_huge():
    for array, step in ((np.linspace(-1, 1, 50), 0.1), (np.array([0.3, -254.0]), 2)):
        stored = starter.rounded("a", array, 0.1)
        assert np.abs(stored["a"] * stored["step of a"] - array).max() <= step / 2 + 1e-6


def test_torch_and_the_shipped_graph_give_the_same_vectors_but_for_its_eight_bits(model):
    encoder, texts = model.classifiers["title"].encoder, Texts(["Area", "Solve 2x + 3 = 11 for x. " * 100])
    in_torch = Encoder.load(str(model.folder / "all"), encoder.reading, "cpu")
    assert (normalize(encoder.vectors(texts)) * normalize(in_torch.vectors(texts))).sum(1).min() > 0.99


def test_it_tells_one_skill_in_adjacent_grades_apart(model):
    texts = {
        "Nora has 3/8 cup of oats and pours in 2/8 cup more. How much does she have now?": "4.NF.B.3",
        "Find the sum 2/3 + 1/5 by using a common denominator.": "5.NF.A.1",
        "Round 472 to the nearest ten.": "3.NBT.A.1",
        "Round 472,519 to the nearest ten thousand.": "4.NBT.A.3",
        "Round 4.725 to the nearest tenth.": "5.NBT.A.4",
    }
    assert [codes[0] for codes, _, _ in model.predict(list(texts), kind="problem")] == list(texts.values())


def test_a_wrong_grade_does_not_move_a_clear_text(model):
    found = model.predict(["Pythagorean theorem: find the hypotenuse"] * 2, grades=["7", "6"])
    assert [codes[0] for codes, _, _ in found] == ["8.G.B.7", "8.G.B.7"]


@pytest.mark.parametrize(
    ("settings", "standards", "begins_as_starter"),
    [
        ({}, 385, True),
        ({"preset": "quick"}, 385, True),
        ({}, 60, False),
        ({"languages": ["es"], "encoder": MINILM}, 385, False),
        ({"encoder": "another"}, 385, False),
        ({"starter_examples": False}, 385, False),
    ],
)
def test_only_a_model_like_the_starter_begins_as_it(settings, standards, begins_as_starter):
    framework = common_core() if standards == 385 else Framework("Some", common_core().standards[:standards])
    gathered = data.training_data("all", framework, NO_OWN_ROWS, recipe_for(TrainSettings(**settings)))
    assert gathered.from_starter == begins_as_starter


@pytest.mark.long
def test_training_learns_a_catalogs_own_words_and_keeps_what_the_starter_knows(model, monkeypatch):
    monkeypatch.setattr(data, "MIN_REHEARSED", 100)
    monkeypatch.setattr(parts, "GATE_ROWS", 50)
    own = [Example(f"Gumdrop Gulch, level {level}", "title", ("7.SP.C.8",)) for level in range(40)]
    recipe = replace(recipe_for(TrainSettings(tapt_steps=2, linear_blend=False)), max_length=32)
    gathered = data.training_data("all", common_core(), OwnRows(train=own, texts=own), recipe)
    trained, _ = train_classifier(replace(gathered, tapt_texts=texts_of(own)), recipe, "cpu")

    def first_labels(classifier, texts):
        return classifier.head.scores(classifier.vectors(Texts(texts))).argmax(1)

    before, others = model.classifiers["title"], [row.text for row in starter_examples() if row.kind == "title"][::60]
    column = common_core().positions["7.SP.C.8"]
    assert [first_labels(one, ["Gumdrop Gulch finale"])[0] == column for one in (before, trained)] == [False, True]
    assert (first_labels(before, others) == first_labels(trained, others)).mean() > 0.8


def test_the_shipped_distilled_model_is_of_the_shipped_full_one():
    assert shipped_facts(DISTILLED_FACTS)["teacher_digest"] == file_digest(SHIPPED / ARRAYS), "infra/build_distilled.py"


def test_8_bits_give_nearly_torchs_vectors_and_the_same_in_any_batch():
    model = Model.load(starter_model("accurate", Settings(), common_core()))
    encoder, texts = model.classifiers["title"].encoder, [example.text for example in starter_examples()[::700]]
    together = encoder.vectors(Texts(texts))
    assert encoder.reading.in_int8
    assert np.array_equal(together, np.vstack([encoder.vectors(Texts([text])) for text in texts]))
    exact = Encoder.load(str(model.folder / "all"), encoder.reading, "cpu").vectors(Texts(texts))
    assert 0.98 < (normalize(together) * normalize(exact)).sum(1).min() < 0.9999


def test_the_default_cascade_gives_a_text_its_distilled_or_its_full_models_labels_in_any_batch():
    frame = pd.DataFrame({"text": [" ".join(example.text.split()[:5]) for example in starter_examples()[::300]]})
    default, fast, accurate = (mathtag.label(frame, kind="title", profile=one) for one in (None, "fast", "accurate"))
    as_fast, as_accurate = (default["probability_1"].eq(other["probability_1"]) for other in (fast, accurate))
    assert (as_fast | as_accurate | default["code_1"].isna()).all()
    assert as_fast.sum() > (as_accurate & ~as_fast).sum() > 0
    assert mathtag.label(frame[5::7], kind="title").equals(default[5::7])


def test_a_text_is_handed_over_if_its_runner_up_is_likely_and_close_and_sooner_if_it_is_short():
    chances, texts = np.array([[0.4, 0.35], [0.04, 0.035], [0.6, 0.15], [0.6, 0.15]]), Texts(["a " * 90] * 3 + ["a b"])
    assert are_in_doubt(chances, texts, "problem", {"problem": 0.05}).tolist() == [True, False, False, True]
    assert are_in_doubt(chances, texts, "title", {"title": 0.05}).tolist() == [True, False, False, False]
    assert not are_in_doubt(chances, texts, "title", {"problem": 0.05}).any()
