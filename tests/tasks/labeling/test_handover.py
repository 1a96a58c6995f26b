"""Kept columns, and a model that is handed over."""

import csv
import os
import shutil
import subprocess
import sys

import pandas as pd
import pytest

import mathtag


def read(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_label_carries_the_named_columns_after_its_own(small, run):
    rows = [
        ["id", "text", "Author", "standards", "pay"],
        ["1", "Solve 2x = 8.", "Ng", "mine", "9"],
        ["2", "", "Li", "", ""],
    ]
    small.write_csv("in.csv", rows)
    command = ["label", small.root / "in.csv", "--kind", "problem", "--out", small.root / "out.csv"]
    assert run(small, *command, "--keep-column", "author", "--keep-column", "standards").code == 0
    labeled, rejected = read(small.root / "out.csv")
    assert list(labeled)[-6:] == ["standards", "part_1", "label_origin", "reason", "author", "source_standards"]
    assert (labeled["author"], labeled["source_standards"], rejected["author"]) == ("Ng", "mine", "Li")
    assert 'no column "writer"' in run(small, *command, "--keep-column", "writer").err


def test_a_frames_kept_columns_keep_their_types(trained):
    frame = pd.DataFrame({"id": [7, 8], "text": ["Solve 2x = 8.", "Add 3/4 and 1/8."], "views": [10, 20]}, index=[5, 5])
    labels = mathtag.label(frame, kind="problem", keep_column="views", project=trained.root)
    assert labels["views"].equals(frame["views"])


def test_an_export_has_kept_columns_runners_up_and_wording(small, run):
    small.write_csv("a.csv", [["id", "text", "author", "pay"], *([*row[:2], "Ng", "9"] for row in small.catalog)])
    small.append('columns.keep = ["author"]')
    assert run(small).code == 0
    out = small.root / "export.csv"
    assert run(small, "export", "--out", out, "--runners-up", "--wording").code == 0
    row = next(row for row in read(out) if row["item_id"] == "p3")
    expected = small.rows("select code from predictions where item_id = 'p3' order by rank")
    assert [(row[name],) for name in ("code", "code_2", "code_3")] == expected
    assert [(row["wording"],)] == small.rows(f"select description from standards where code = '{row['code']}'")
    assert (row["author"], row["metadata"]) == ("Ng", '{"author": "Ng"}')
    assert 'No item has a column "pay"' in run(small, "export", "--out", out, "--keep-column", "pay").err


@pytest.mark.parametrize("profile", ["accurate", "fast"])
def test_an_exported_model_labels_as_its_project_without_a_cache_or_a_connection(
    small, run, distilled, tmp_path, profile
):
    shutil.copytree(distilled, small.root / "models" / distilled.name)
    small.append('[cleaning]\nphrases = ["What is"]\n[label]\ntop_k = 2\nreview_below = 0.1')
    label = ["label", small.root / "a.csv", "--kind", "problem", "--out"]
    assert run(small, *label, tmp_path / "project.csv", "--profile", profile).code == 0
    assert run(small, "models", "export", "--out", tmp_path / "export", "--profile", profile).code == 0
    assert run(small, "models", "export", "--out", tmp_path / "export").code == 2
    model = (tmp_path / "export").rename(tmp_path / "handed over")
    shutil.rmtree(small.root / "models")

    bare = {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "hub"), "MATHTAG_CACHE_DIR": str(tmp_path / "cache")}
    command = [sys.executable, "-m", "mathtag", *label, tmp_path / "model.csv", "--model", model]
    subprocess.run(command, check=True, env=os.environ | bare, cwd=tmp_path, capture_output=True)
    assert read(tmp_path / "model.csv") == read(tmp_path / "project.csv")
    assert not (tmp_path / "cache").exists()

    texts = [text.encode() for (text,) in small.rows("select text from items where len(text) > 30 limit 40")]
    stored = b"".join(path.read_bytes() for path in model.rglob("*") if path.is_file())
    assert texts and not [text for text in texts if text in stored]


def test_a_program_labels_with_the_model_that_has_replaced_the_one_in_its_folder(small, run, distilled, tmp_path):
    shutil.copytree(distilled, small.root / "models" / distilled.name)
    folder = tmp_path / "export"
    for profile in ("accurate", "fast"):
        shutil.rmtree(folder, ignore_errors=True)
        exported = run(small, "models", "export", "--out", folder, "--profile", profile).json["model_id"]
        assert run(small, "suggest", "Solve 2x = 8.", "--model", folder).json["model_id"] == exported
