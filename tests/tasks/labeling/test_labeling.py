import csv
import json
import shutil

import pandas as pd
import pytest
import torch
from safetensors.torch import load_file

from mathtag.core.errors import MathtagError
from mathtag.tasks.labeling.encoder import Encoder
from mathtag.tasks.labeling.model import Model
from mathtag.tasks.training.examples import starter_examples


def read_csv(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_a_text_gets_the_same_labels_alone_and_in_any_batch(trained_root):
    model, examples = Model(next((trained_root / "models").iterdir())), starter_examples()[::50]
    texts, kinds = [example.text for example in examples], [example.kind for example in examples]
    together = model.predict(texts, kinds, 3)
    assert model.predict(texts[::-1], kinds[::-1], 3)[::-1] == together
    for text, kind, expected in zip(texts, kinds, together, strict=True):
        [alone] = model.predict([text], [kind], 3)
        assert alone.codes == expected.codes
        assert alone.probabilities == pytest.approx(expected.probabilities, abs=2e-4)


def test_a_model_holds_no_pickle(trained_root):
    endings = {path.suffix for path in (trained_root / "models").rglob("*") if path.is_file()}
    assert endings == {".json", ".md", ".parquet", ".safetensors"}


def test_pickled_weights_are_refused(tiny_encoder, tmp_path):
    folder = shutil.copytree(tiny_encoder, tmp_path / "pickled")
    torch.save(load_file(folder / "model.safetensors"), folder / "pytorch_model.bin")
    (folder / "model.safetensors").unlink()
    with pytest.raises(MathtagError, match="must be safetensors"):
        Encoder.load(str(folder), "mean", 16, torch.device("cpu"))


def test_label_gives_what_the_warehouse_has_and_keeps_every_row(trained, cli, tmp_path):
    source, out = trained.root / "content/problems.csv", tmp_path / "out.csv"
    summary = cli("label", source, "--kind", "problem", "--out", out, "--project", trained.root, "--json").json
    rows = read_csv(out)
    assert ",".join(rows[0]) == (
        "id,text,code_1,probability_1,code_2,probability_2,code_3,probability_3,needs_review,reject_reason"
    )
    assert [row["id"] for row in rows] == [row["problem_id"] for row in read_csv(source)]
    assert (summary["rows"], summary["labeled"], summary["rejected"]) == (121, 120, 1)
    assert [row["reject_reason"].split(": ")[-1] for row in rows if not row["code_1"]] == ["only an image"]
    published = trained.rows("select item_id, predicted_code, needs_review from labeled_items where kind = 'problem'")
    assert {(row["id"], row["code_1"], row["needs_review"] == "true") for row in rows if row["code_1"]} == set(
        published
    )


def test_formulas_stay_text_in_csv_and_exact_elsewhere(trained, cli):
    texts = ["=SUM(1,2)", "-3 + 5 = ?", "@Add 2", "-5"]
    trained.write_csv("in.csv", [["Key", "Stem"], *([text, text] for text in texts)])
    for name in ("out.csv", "out.jsonl", "out.parquet"):
        options = ["--id-column", "Key", "--text-column", "Stem", "--top-k", "1", "--project", trained.root]
        assert (
            cli("label", trained.root / "in.csv", "--kind", "problem", "--out", trained.root / name, *options).code == 0
        )
    guarded = ["'=SUM(1,2)", "'-3 + 5 = ?", "'@Add 2", "-5"]
    assert [(row["id"], row["text"]) for row in read_csv(trained.root / "out.csv")] == [
        (text, text) for text in guarded
    ]
    assert [json.loads(line)["text"] for line in (trained.root / "out.jsonl").read_text().splitlines()] == texts
    with (trained.root / "out.parquet").open("rb") as file:
        assert list(pd.read_parquet(file)["id"]) == texts


@pytest.mark.parametrize(
    ("file", "out", "message"),
    [
        ("in.csv", "in.csv", "the input file"),
        ("gone.csv", "out.csv", "no such file"),
        ("in.csv", "out.docx", "cannot write this"),
        ("in.csv", "out.csv", '--text-column "Stem"'),
    ],
)
def test_label_refuses_before_it_writes(cli, tmp_path, monkeypatch, file, out, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in.csv").write_text("Key,Stem\n1,Add\n")
    outcome = cli("label", file, "--kind", "title", "--out", out)
    assert (outcome.code, message in outcome.err) == (2, True)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["Key,Stem\n1,Add\n"]


def test_outside_a_project_the_starter_model_is_trained_once(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    first = cli("suggest", "Use the Pythagorean theorem to find the missing side of a right triangle", "--json")
    assert "8.G.B.7" in [row["code"] for row in first.json["suggestions"]]
    second = cli("suggest", "Telling time to the half hour", "--kind", "title", "--json")
    assert second.json["suggestions"][0]["code"] == "1.MD.B.3"
    assert ("Training" in first.err, second.err) == (True, "")
