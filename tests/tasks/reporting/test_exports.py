import csv
import json
from datetime import datetime

import openpyxl
import pandas as pd
import pyarrow.parquet as pq
import pytest

import mathtag

TYPES = """select ['a', 'b'] as codes, {'n': 1} as "=a,b", '{"k": [1]}'::json as meta, 1.50 as price, sum(2) as total,
    timestamptz '2026-01-02 03:04:05Z' as moment, 'nan'::double as odd, 9007199254740993 as big,
    null as nothing, 1 as total"""


def read(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_query_writes_any_type_in_every_format(cli, trained_root, tmp_path):
    def written(ending, statement=TYPES):
        assert cli("query", statement, "--out", tmp_path / f"out.{ending}", "--project", trained_root).code == 0
        return tmp_path / f"out.{ending}"

    assert written("csv").read_text().splitlines() == [
        'codes,"\'=a,b",meta,price,total,moment,odd,big,nothing,total_10',
        'a; b,"{""n"": 1}","{""k"": [1]}",1.50,2,2026-01-02T03:04:05+00:00,nan,9007199254740993,,1',
    ]
    [row] = json.loads(written("json").read_text())
    assert list(row.values()) == [
        ["a", "b"],
        {"n": 1},
        {"k": [1]},
        1.5,
        2,
        "2026-01-02T03:04:05+00:00",
        None,
        2**53 + 1,
        None,
        1,
    ]
    assert cli("query", TYPES, "--json", "--project", trained_root).json == [row]
    names, cells = openpyxl.load_workbook(written("xlsx")).active.iter_rows()
    assert (names[1].value, names[1].data_type) == ("=a,b", "s")
    assert [cell.value for cell in cells] == [
        *("a; b", '{"n": 1}', '{"k": [1]}', 1.5, 2, datetime(2026, 1, 2, 3, 4, 5), None, "9007199254740993", None, 1)
    ]
    assert pq.read_table(written("parquet"))["codes"].to_pylist() == [["a", "b"]]
    nothing = "select code from standards where false"
    assert (written("csv", nothing).read_text(), json.loads(written("json", nothing).read_text())) == ("code\n", [])
    assert list(openpyxl.load_workbook(written("xlsx", nothing)).active.values) == [("code",)]
    assert len(read(written("csv", "select null as one from range(30000)"))) == 30_000


def test_changes_since_a_run_bring_a_catalog_up_to_date(small, run):
    def export(*options):
        outcome = run(small, "export", "--out", small.root / "out.csv", *options)
        return outcome.json, {(row["source"], row["item_id"]): row for row in read(small.root / "out.csv")}

    def updated(catalog, changes):
        rows = (catalog | changes).items()
        return {key: row | {"change": "added"} for key, row in rows if row["change"] != "removed"}

    header = ["id", "text", "standards", "author"]
    rows = [[*row, "Ada"] for row in small.catalog]
    small.write_csv("a.csv", [header, *rows])
    small.append("[label]\nreview_below = 0")
    assert run(small).code == 0
    first, theirs = export()
    assert (first["added"], export("--since", first["run_id"])[1]) == (60, {})
    rows[0] = ["new", "Round 47 to tens", "", "Ada"]
    rows[1] = ["p1", "Halve 18", "HSN.VM.C.12", "Ada"]
    rows[5][1] += " Explain."
    rows[6][3] = "Bo"
    rows[7][2] += "; HSN.VM.C.12"
    small.write_csv("a.csv", [header, ["passing", "Count to 9", "", "Ada"], *rows])
    assert run(small).code == 0
    small.write_csv("a.csv", [header, *rows])
    small.add_source("b", [["id", "text"], ["b1", "Add 2"]])
    assert run(small).code == 0
    small.write_csv("old.csv", [["id", "text"], ["a1", "Share the apples"]])
    assert run(small, "backfill", small.root / "old.csv", "--source", "old", "--kind", "title").code == 0
    confirmed = f"{theirs['a', 'p2']['code']}; HSN.VM.C.11"
    small.write_csv("sheet.csv", [["source", "item_id", "decision"], ["a", "p2", confirmed], ["a", "p4", "none"]])
    assert run(small, "review", "import", small.root / "sheet.csv").code == 0

    second, changes = export("--since", first["run_id"])
    assert {item_id: row["change"] for (_, item_id), row in changes.items()} == {
        **dict.fromkeys(["new", "b1", "a1"], "added"),
        **dict.fromkeys(["p1", "p2", "p4", "p5", "p6", "p7"], "changed"),
        "p0": "removed",
    }
    theirs = updated(theirs, changes)
    assert theirs == export()[1]

    [(middle,)] = small.rows("select median(probability) from labeled_items")
    small.edit("review_below = 0", f"review_below = {middle}")
    assert run(small, "rebuild").code == 0
    second, changes = export("--since", second["run_id"])
    assert 0 < len(changes) < 60
    assert updated(theirs, changes) == export()[1]

    assert run(small, "backfill", "--undo", "last").code == 0
    refused = run(small, "export", "--since", second["run_id"])
    assert (refused.code, "no longer reaches back to run" in refused.err, '"old"' in refused.err) == (2, True, True)
    assert export("--since", second["run_id"], "--source", "a")[1] == {}
    small.append("[retention]\nhistory_days = 0")
    assert run(small).code == 0
    assert '"a" (kept only from' in run(small, "export", "--since", first["run_id"], "--source", "a").err
    assert "has no run" in run(small, "export", "--since", "yesterday").err


def test_a_frame_gets_the_labels_of_a_file(trained_root, cli, tmp_path):
    frame = pd.DataFrame({"Key": [7, 8, None, 9], "Stem": ["<b>Area</b>", None, "Add", 12], 3: [{}] * 4}, list("dcba"))
    options = {"kind": "title", "id_column": "Key", "text_column": "Stem", "project": trained_root}
    found = mathtag.label(frame, grade=0, **options)
    assert (list(found.index), found.id.d, found.reject_reason.c) == (list("dcba"), "7", "row 1: empty text")
    best = mathtag.suggest("Area", kind="title", grade="K", project=trained_root)
    assert list(found.loc["d", ["code_1", "probability_3"]]) == [best.code[0], best.probability[2]]
    assert found.code_1.notna().tolist() == [True, False, True, True]
    assert mathtag.label(frame[:0], **options).shape == (0, found.shape[1])
    with pytest.raises(mathtag.MathtagError, match="text_column="):
        mathtag.label(frame, kind="title", project=trained_root)


def test_out_replaces_no_source_sheet_or_file_of_the_project(trained, run, cli):
    sheet, book = trained.root / "sheet.csv", trained.root / "sheet.xlsx"
    trained.write_csv("sheet.csv", [["source", "item_id", "decision"], ["videos", "v001", "none"]])
    assert run(trained, "review", "export", "--out", book, "--sample", 2).code == 0
    filled = openpyxl.load_workbook(book)
    filled["review"]["C3"] = 1
    filled.save(book)
    trained.write_csv("other.csv", [["text"], ["Add 2"]])
    sources = [trained.root / "content" / name for name in ("titles.csv", "assistments/Skills.csv")]
    commands = [["export"], ["query", "gaps"], ["label", trained.root / "other.csv", "--kind", "title"]]
    for path in (*sources, sheet, book, trained.root / "lake/manifest.json"):
        before = path.read_bytes()
        for words in commands:
            assert (run(trained, *words, "--out", path).code, path.read_bytes()) == (2, before), (words, path)
    assert "the source" in cli(*commands[2], "--out", sources[0]).err  # with no --project
    assert "the source" in run(trained, "review", "export", "--force", "--out", sources[0]).err
    assert [run(trained, "export", "--out", trained.root / "all.csv").code for _ in range(2)] == [0, 0]
