import csv
import json
import shutil

import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
import torch
from safetensors.torch import load_file

from mathtag.core.errors import MathtagError
from mathtag.formats.writers import files as writers
from mathtag.model.encoders.reading import Reading
from mathtag.model.encoders.torch_encoder import Encoder


def read_csv(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_a_model_holds_no_pickle(trained_root):
    endings = {path.suffix for path in (trained_root / "models").rglob("*") if path.is_file()} - {".lock"}
    assert endings == {".crc32", ".json", ".md", ".onnx", ".onnx_data", ".parquet", ".safetensors"}


def test_whoever_may_read_a_model_s_card_may_read_all_of_it(trained_root):
    assert len({path.stat().st_mode for path in trained_root.glob("models/*/**/*") if path.is_file()}) == 1


def test_pickled_weights_are_refused(tiny_encoder, tmp_path):
    folder = shutil.copytree(tiny_encoder, tmp_path / "pickled")
    torch.save(load_file(folder / "model.safetensors"), folder / "pytorch_model.bin")
    (folder / "model.safetensors").unlink()
    with pytest.raises(MathtagError, match="must be safetensors"):
        Encoder.load(str(folder), Reading("mean", 16), torch.device("cpu"))


def test_label_gives_what_the_warehouse_has_and_keeps_every_row(trained, cli, tmp_path):
    source, out = trained.root / "content/assistments/Problems.csv", tmp_path / "out.csv"
    summary = cli("label", source, "--type", "assistments", "--out", out, "--project", trained.root, "--json").json
    rows = read_csv(out)
    assert ",".join(rows[0]) == (
        "id,text,code_1,probability_1,code_2,probability_2,code_3,probability_3,needs_review,"
        "depends_on_image,reject_reason,review_reason,standards,part_1,label_origin,reason"
    )
    assert [row["id"] for row in rows] == [row["problem_id"] for row in read_csv(source)]
    assert (summary["rows"], summary["labeled"], summary["rejected"]) == (123, 122, 1)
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


@pytest.mark.parametrize("name", ["out.tsv", "out.xlsx", "out.json", "out.csv.gz", "out.jsonl.gz", "out.parquet.gz"])
def test_label_reads_a_folder_and_what_it_wrote(trained_root, cli, tmp_path, name):
    def label(source, out):
        assert cli("label", source, "--kind", "title", "--out", tmp_path / out, "--project", trained_root).code == 0
        return tmp_path / out

    (tmp_path / "in").mkdir()
    (tmp_path / "in/a.csv").write_text('Video ID,Title\n007,"Café\x1b ratios, ""fast""\nand slow"\n', encoding="utf-8")
    (tmp_path / "in/b.json").write_text('[{"id": 1.10, "title": "Area"}, {"id": "NA", "title": ""}]')
    expected = [row | {"reject_reason": ""} for row in read_csv(label(tmp_path / "in", "first.csv"))]
    assert [row["id"] for row in expected] == ["007", "1.10", "NA"]
    again = read_csv(label(label(tmp_path / "in/*", name), "second.csv"))
    assert [row | {"reject_reason": ""} for row in again] == expected


def test_a_workbook_keeps_formulas_as_text_and_goes_on_in_another_sheet(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(writers, "SHEET_ROWS", 2)
    rows, out = [{"text": text} for text in ("=1+1", "#N/A", "x" * 40_000)], tmp_path / "out.xlsx"
    writers.writer_for(out)(out, [pa.Table.from_pylist(rows)])
    cells = [cell for sheet in openpyxl.load_workbook(out) for [cell] in sheet.iter_rows(min_row=2)]
    assert [(cell.value, cell.data_type) for cell in cells] == [("=1+1", "s"), ("#N/A", "s"), ("x" * 32_767, "s")]
    assert "Cut 1 text at" in capsys.readouterr().err


def test_label_reports_an_id_with_two_texts(trained_root, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in.csv").write_text("id,text\n1,Add\n1,<b>Add</b>\n2,Halve\n2,Double\n")
    outcome = cli("label", "in.csv", "--kind", "title", "--out", "out.csv", "--project", trained_root)
    assert 'Ids with more than one text: 1, such as "2" at in.csv:4 and in.csv:5' in outcome.out
    assert len(read_csv(tmp_path / "out.csv")) == 4


@pytest.mark.parametrize(
    ("file", "out", "message"),
    [
        ("in.csv", "in.csv", "an input file"),
        ("gone.csv", "out.csv", "no file at gone.csv"),
        ("@sums", "out.csv", 'type = "youtube"'),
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


def test_outside_a_project_the_starter_model_is_prepared_once(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MATHTAG_CACHE_DIR", str(tmp_path / "cache"))
    first = cli("suggest", "Use the Pythagorean theorem to find the missing side of a right triangle", "--json")
    assert "8.G.B.7" in [row["code"] for row in first.json["suggestions"]]
    second = cli("suggest", "Telling time to the half hour", "--kind", "title", "--json")
    assert second.json["suggestions"][0]["code"] == "1.MD.B.3"
    assert ("Preparing" in first.err, second.err) == (True, "")

    (tmp_path / "in.csv").write_text("text\nWho signed the Magna Carta?\nThe lungs\nWhat is 7 x 8?\nFind the mode\n")
    outcome = cli("label", "in.csv", "--kind", "problem", "--out", "out.csv")
    assert [row["review_reason"] == "not_math" for row in read_csv(tmp_path / "out.csv")] == [True, True, False, False]
    assert "unread formula: 2." in outcome.out
