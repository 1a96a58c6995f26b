import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
import torch

from mathtag.core.errors import InputError
from mathtag.model.encoders import devices, export, runtime
from mathtag.model.encoders.onnx_encoder import OnnxEncoder
from mathtag.model.encoders.torch_encoder import Encoder
from mathtag.model.examples import starter_examples
from mathtag.model.model import Model
from mathtag.model.parts.blend import Blend
from mathtag.model.parts.linear import Vocabulary
from mathtag.model.texts import Texts
from mathtag.model.training.parts import new_vectorizer

ODD = ["x", "?", "ΟΔΟΣ İki ½ ٣", "小数の計算", "Add 2+3=5, 3rd grade (5.NF.A.1)", "many words " * 900, "y" * 7000]
EXAMPLES = [(one.text, one.kind) for one in starter_examples()[::61]]
EXAMPLES += [(text, kind) for text in ODD for kind in ("title", "problem")]
TEXTS, KINDS = map(list, zip(*EXAMPLES, strict=True))


@pytest.fixture
def teacher(student):
    return student.with_name(student.name.partition("-fast")[0])


@pytest.mark.parametrize("profile", ["teacher", "student"])
def test_a_text_gets_the_same_labels_alone_in_any_batch_and_in_any_order(request, student, profile, monkeypatch):
    monkeypatch.setattr("mathtag.model.model.DECIMALS", 12)
    model, grades = Model.load(request.getfixturevalue(profile)), [[None, "5"][n % 7 == 0] for n in range(len(TEXTS))]

    def labels(rows):
        return model.predict(*([one[row] for row in rows] for one in (TEXTS, KINDS)), 10, [grades[at] for at in rows])

    together = labels(range(len(TEXTS)))
    assert len({one.codes[0] for one in together}) > 50
    for size in (1, 2, 37, 2 * len(TEXTS)):
        order = np.random.default_rng(size).permutation(2 * len(TEXTS)) % len(TEXTS)
        for rows in np.array_split(order, len(order) // size)[:60]:
            assert labels(rows) == [together[row] for row in rows]
    assert model.predict([], [], 3) == []


def test_onnx_gives_the_labels_of_torch(teacher):
    onnx, reference = Model.load(teacher), Model.load(teacher, runtime.REFERENCE)
    assert [type(one.classifiers["title"].encoder) for one in (onnx, reference)] == [OnnxEncoder, Encoder]
    for ours, theirs in zip(*(one.predict(TEXTS, KINDS, 1) for one in (onnx, reference)), strict=True):
        assert ours == (theirs.codes, pytest.approx(theirs.probabilities, abs=1.01e-4), theirs.flag)


def test_labeling_imports_no_torch(student, tmp_path):
    (tmp_path / "in.csv").write_text("text,kind\n<b>Add</b> ½ and 2,problem\nArea,title\n", encoding="utf-8")
    script = """if True:
        import sys
        from contextlib import suppress
        from mathtag.cli import app
        for words in (["suggest", "Add"], ["label", "in.csv", "--out", "out.csv"]):
            for profile in ("accurate", "fast"):
                app([*words, "--profile", profile, "--project", sys.argv[1]], standalone_mode=False)
            print("imported:", *sorted({"pandas", "prefect", "sklearn", "torch", "transformers"} & set(sys.modules)))"""
    done = subprocess.run([sys.executable, "-c", script, student.parents[1]], cwd=tmp_path, capture_output=True)
    imported = [line.split()[1:] for line in done.stdout.decode().splitlines() if line.startswith("imported:")]
    assert (done.returncode, imported[0], set(imported[1]) - {"pandas"}) == (0, [], set()), done.stderr


def test_a_student_asks_its_teacher_only_about_doubtful_problems_and_descriptions(student, teacher, monkeypatch):
    monkeypatch.setattr("mathtag.model.model.rescaled", lambda probabilities, _: probabilities)
    asking, alone, full = Model.load(student), Model.load(student), Model.load(teacher)
    margins, alone.card = asking.card["doubt_margins"], alone.card | {"doubt_margins": {}}
    found = [model.predict(TEXTS, KINDS, 2) for model in (asking, alone, full)]
    asked = {kind: [] for kind in KINDS}
    for kind, given, own, theirs in zip(KINDS, *found, strict=True):
        lead = own.probabilities[0] - own.probabilities[1] - margins.get(kind, -1)
        if abs(lead) > 2e-4:
            assert given == (theirs if lead < 0 else own)
            asked[kind].append(lead < 0)
    assert {kind: set(one) for kind, one in asked.items()} == {
        "title": {False},
        "description": {False, True},
        "problem": {False, True},
    }


def test_a_student_learns_what_its_teacher_s_encoder_says(student, teacher):
    texts = Texts([one.text for one in starter_examples()[1::60]])
    models = [Model.load(folder).classifiers["title"] for folder in (student, teacher)]
    ours, theirs = (one.blends["title"].total(one.encoder_scores(one.vectors(texts))) for one in models)
    ours, theirs = (one - one.mean(0) - one.mean(1, keepdims=True) for one in (ours, theirs))
    assert np.corrcoef(ours.ravel(), theirs.ravel())[0, 1] > 0.8
    card = json.loads((student / "card.json").read_text())
    assert (card["teacher_id"], card["model_id"]) == (teacher.name, student.name)
    assert teacher.name in (student / "README.md").read_text()


def test_features_by_column_are_scikit_learn_s():
    vectorizer = new_vectorizer()
    vectorizer.fit(TEXTS[::2] + ODD)
    vocabulary = Vocabulary(list(vectorizer.get_feature_names_out()), vectorizer.idf_.astype("f"))
    assert abs(vocabulary.features(Texts(TEXTS)) - vectorizer.transform(TEXTS)).max() < 1e-6


def test_the_best_standards_are_those_of_a_full_sort():
    scores = {"neural": np.random.default_rng(0).integers(0, 30, (50, 385)).astype("f"), "prior": np.ones((1, 385))}
    blend = Blend(neural=0.5, linear=0, prior=1, noise=0.1)
    (columns, chances), every = blend.best(scores, 10), blend.probabilities(scores)
    assert (columns == np.argsort(-every, axis=1, kind="stable")[:, :10]).all()
    assert chances == pytest.approx(np.take_along_axis(every, columns, 1), abs=1e-6)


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


def test_a_gpu_gets_half_precision_and_large_batches(teacher, monkeypatch):
    """The processor stands in for the GPU, so this shows the choice and the arithmetic, and nothing of CUDA."""
    asked, load = [], Encoder.load
    monkeypatch.setattr(devices, "may_have_gpu", lambda: True)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(Encoder, "load", lambda *given: asked.append(given[2].type) or load(*given[:2], "cpu"))
    on_gpu = Model.load(teacher)
    encoder = on_gpu.classifiers["title"].encoder
    assert (asked, encoder.network.dtype, encoder.tokens_per_pass) == (["cuda"], torch.half, 4096)
    half, full = (one.predict(TEXTS[:100], KINDS[:100], 1) for one in (on_gpu, Model.load(teacher, "cpu")))
    assert [one.probabilities[0] for one in half] == pytest.approx([one.probabilities[0] for one in full], abs=0.01)


@pytest.fixture
def unexported(teacher, tmp_path):
    return shutil.copytree(teacher, tmp_path / "model", ignore=shutil.ignore_patterns("*.onnx*"))


def test_the_second_exporter_serves_too(unexported, monkeypatch):
    monkeypatch.setattr(export, "DYNAMO", [True])
    assert isinstance(Model.load(unexported).classifiers["title"].encoder, OnnxEncoder)


def test_a_graph_that_gives_other_vectors_is_not_used(unexported, teacher, monkeypatch, capsys):
    monkeypatch.setattr(export, "DYNAMO", [False])
    monkeypatch.setattr(export._HiddenStates, "forward", lambda self, ids: 2 * self.network(ids).last_hidden_state)
    assert (
        Model.load(unexported).predict(["Area"], ["title"], 3)[0].codes
        == Model.load(teacher).predict(["Area"], ["title"], 3)[0].codes
    )
    assert "runs in torch, which is slower. It cannot be exported to ONNX: the exported" in capsys.readouterr().err
    assert not list(unexported.rglob("*.onnx"))
    Model.load(unexported)
    assert "cannot be exported" not in capsys.readouterr().err
