import json
import shutil
import subprocess
import sys

import numpy as np
import pyarrow as pa
import pytest
import torch

from mathtag.core.errors import InputError, MathtagError
from mathtag.model.encoders import devices
from mathtag.model.encoders.onnx_encoder import OnnxEncoder
from mathtag.model.encoders.torch_encoder import Encoder
from mathtag.model.examples import starter_examples
from mathtag.model.model import Model
from mathtag.model.parts.blend import Blend
from mathtag.model.parts.linear import MAX_CHARACTERS, LinearModel
from mathtag.model.texts import Texts
from mathtag.model.training.parts import new_vectorizer

ODD = ["x", "?", "ΟΔΟΣ İki ½ ٣", "小数の計算", "Add 2+3=5, 3rd grade (5.NF.A.1)", "many words " * 900, "y" * 7000]
EXAMPLES = [(example.text, example.kind) for example in starter_examples()[::488]]
EXAMPLES += [(text, kind) for text in ODD for kind in ("title", "problem")]
TEXTS, KINDS = map(list, zip(*EXAMPLES, strict=True))
GRADES = [None if row % 7 else "5" for row in range(len(TEXTS))]
ROWS = pa.table({"text": TEXTS, "kind": KINDS, "grade": GRADES})


@pytest.fixture
def full(distilled):
    return distilled.with_name(distilled.name.partition("-fast")[0])


def labels(model, rows=ROWS, top_k=10):
    """(columns, probabilities, flag, further standards, parts) for each row."""
    return list(zip(*(array.tolist() for array in model.rank(rows, top_k)), strict=True))


@pytest.mark.parametrize("profile", ["full", "distilled"])
@pytest.mark.usefixtures("distilled")
def test_a_text_gets_the_same_labels_alone_in_any_batch_and_in_any_order(request, profile, monkeypatch):
    monkeypatch.setattr("mathtag.model.model.DECIMALS", 12)
    model = Model.load(request.getfixturevalue(profile))
    together = labels(model)
    assert len({columns[0] for columns, *_ in together}) > 30
    for size in (1, 2, 37, 2 * len(ROWS)):
        order = np.random.default_rng(size).permutation(2 * len(ROWS)) % len(ROWS)
        for rows in np.array_split(order, len(order) // size)[:25]:
            assert labels(model, ROWS.take(rows)) == [together[row] for row in rows]
    assert labels(model, ROWS[:0]) == []


def test_onnx_gives_the_labels_of_torch(full):
    model = Model.load(full)
    classifier = model.classifiers["title"]
    assert isinstance(classifier.encoder, OnnxEncoder)
    by_onnx = labels(model, top_k=1)
    classifier.encoder = Encoder.load(str(full / "all"), classifier.encoder.reading, "cpu")
    for ours, (columns, probabilities, *others) in zip(by_onnx, labels(model, top_k=1), strict=True):
        assert ours == (columns, pytest.approx(probabilities, abs=1.01e-4), *others)


def test_labeling_imports_neither_torch_nor_prefect(distilled, tmp_path):
    (tmp_path / "in.csv").write_text("text,kind\n<b>Add</b> ½ and 2,problem\nArea,title\n", encoding="utf-8")
    script = """if True:
        import sys
        from contextlib import suppress
        from mathtag.cli import app
        for words in (["suggest", "Add"], ["label", "in.csv", "--out", "out.csv"]):
            for profile in ("accurate", "fast"):
                app([*words, "--profile", profile, "--project", sys.argv[1]], standalone_mode=False)
        print("imported:", *sorted({"prefect", "sklearn", "torch", "transformers"} & set(sys.modules)))"""
    done = subprocess.run([sys.executable, "-c", script, distilled.parents[1]], cwd=tmp_path, capture_output=True)
    assert (done.returncode, done.stdout.decode().splitlines()[-1:]) == (0, ["imported:"]), done.stderr


def test_a_distilled_model_asks_the_full_one_only_about_doubtful_problems_and_descriptions(
    distilled, full, monkeypatch
):
    monkeypatch.setattr("mathtag.model.model.rescaled", lambda probabilities, _: probabilities)
    monkeypatch.setattr("mathtag.model.handover.LONG_PROBLEM_WORDS", 1)
    card = Model.load(distilled).card
    alone = labels(Model(distilled, card | {"doubt_bounds": {}}))
    doubts = [second**3 / first**2 for _, (first, second, *_), *_ in alone]
    bounds = dict.fromkeys(card["doubt_bounds"], np.median(doubts))
    answers = labels(Model(distilled, card | {"doubt_bounds": bounds}))
    asked = {kind: set() for kind in KINDS}
    for kind, doubt, answer, own, theirs in zip(KINDS, doubts, answers, alone, labels(Model.load(full)), strict=True):
        excess = doubt - bounds.get(kind, 1)
        if abs(excess) > 1e-3:
            assert answer == (theirs if excess > 0 else own)
            asked[kind].add(excess > 0)
    assert asked == {"title": {False}, "description": {False, True}, "problem": {False, True}}


def test_a_distilled_model_says_that_the_full_one_is_missing_once_it_needs_it(distilled, full, tmp_path):
    model = Model.load(shutil.copytree(distilled, tmp_path / "alone"))
    assert len(model.predict(TEXTS, kind="title")) == len(TEXTS)
    with pytest.raises(MathtagError, match=f"asks its full model when in doubt, but .*{full.name} is missing"):
        model.predict(TEXTS, kind="problem")


def test_a_distilled_model_learns_what_the_full_model_s_encoder_says(distilled, full):
    def centered_scores(folder):
        classifier = Model.load(folder).classifiers["title"]
        vectors = classifier.vectors(Texts([example.text for example in starter_examples()[1::240]]))
        scores = classifier.blends["title"].total(classifier.dense_scores(Texts([]), vectors))
        return (scores - scores.mean(0) - scores.mean(1, keepdims=True)).ravel()

    assert np.corrcoef(centered_scores(distilled), centered_scores(full))[0, 1] > 0.8
    card = json.loads((distilled / "card.json").read_text())
    assert (card["teacher_id"], card["model_id"]) == (full.name, distilled.name)
    assert f"Distilled from the full model {full.name}" in (distilled / "README.md").read_text()


def test_features_by_column_are_scikit_learn_s():
    vectorizer = new_vectorizer(len(TEXTS)).fit(TEXTS[::2] + ODD)
    linear = LinearModel(list(vectorizer.get_feature_names_out()), vectorizer.idf_.astype("f"), None, None, 0)
    expected = vectorizer.transform([text[:MAX_CHARACTERS] for text in TEXTS])
    assert abs(linear.features(Texts(TEXTS)) - expected).max() < 1e-6


def test_the_best_standards_are_those_of_a_full_sort():
    scores = {"neural": np.random.default_rng(0).integers(0, 30, (50, 385)).astype("f"), "prior": np.ones((1, 385))}
    blend = Blend(neural=0.5, linear=0, prior=1, noise=0.1)
    (columns, chances), every = blend.best(scores, 10), blend.probabilities(scores)
    assert (columns == np.argsort(-every, axis=1, kind="stable")[:, :10]).all()
    assert blend.with_noise(chances, 385) == pytest.approx(np.take_along_axis(every, columns, 1), abs=1e-6)


@pytest.mark.parametrize(
    ("driver", "cuda", "mps", "chosen"),
    [(True, True, True, "cuda"), (True, False, True, "mps"), (True, False, False, "cpu"), (False, None, None, "cpu")],
)
def test_the_best_device_present_is_chosen(monkeypatch, driver, cuda, mps, chosen):
    monkeypatch.setattr(devices, "may_have_gpu", lambda: driver)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: cuda)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: mps)
    assert (devices.choose_device(), devices.choose_device("cpu")) == (chosen, "cpu")
    if not cuda:
        with pytest.raises(InputError, match="no such device"):
            devices.choose_device("cuda")


def test_a_gpu_gets_half_precision(full, monkeypatch):
    """The processor stands in for the GPU, so this shows the choice and the arithmetic, and nothing of CUDA."""
    asked, load = [], Encoder.load
    monkeypatch.setattr(devices, "may_have_gpu", lambda: True)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(
        Encoder, "load", lambda name, reading, device: asked.append(device) or load(name, reading, "cpu")
    )
    on_gpu = Model.load(full)
    assert (asked, on_gpu.classifiers["title"].encoder.network.dtype) == (["cuda"], torch.half)
    half, single = (model.rank(ROWS[:100], 1).probabilities for model in (on_gpu, Model.load(full, "cpu")))
    assert half == pytest.approx(single, abs=0.01)


@pytest.fixture
def unexported(full, tmp_path):
    return shutil.copytree(full, tmp_path / "model", ignore=shutil.ignore_patterns("*.onnx*"))


def test_a_missing_graph_is_exported_again(unexported):
    assert isinstance(Model.load(unexported).classifiers["title"].encoder, OnnxEncoder)


def test_a_graph_that_gives_other_vectors_is_not_used(unexported, full, monkeypatch, capsys):
    [expected] = Model.load(full).predict(["Area"])
    vectors = OnnxEncoder.vectors
    monkeypatch.setattr(OnnxEncoder, "vectors", lambda self, texts: 2 * vectors(self, texts))
    assert Model.load(unexported).predict(["Area"])[0].codes == expected.codes
    assert "runs in torch, which is slower. It cannot be exported to ONNX: the exported" in capsys.readouterr().err
    assert not list(unexported.rglob("*.onnx"))
    Model.load(unexported)
    assert "cannot be exported" not in capsys.readouterr().err
