"""A project on a framework of its own, and crosswalks, parts and several standards, with the real starter model."""

import csv
import shutil

import pandas as pd
import pytest

import mathtag
from mathtag.core.project import SAMPLES

ITEMS = [
    ("FR4", "Add 2/3 and 1/4 by finding a common denominator."),
    ("ME2", "A rug is 4 feet by 6 feet. What is its area?"),
    ("ME3", "How much fence goes around a garden that is 5 m by 8 m?"),
    ("ME5", "A box is 3 cm by 4 cm by 5 cm. What is its volume?"),
    ("NU1", "Round 467 to the nearest hundred."),
    ("NU2", "Is 51 prime or composite? List its factors."),
    ("ME1", "A film starts at 2:15 and ends at 3:40. How long is it?"),
    ("NU3", "What is 0.4 × 1.2?"),
]


def read(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def decide(workspace, run, decisions):
    workspace.write_csv(
        "decided.csv", [["source", "item_id", "decision"], *(["a", *pair] for pair in decisions.items())]
    )
    return run(workspace, "review", "import", workspace.root / "decided.csv").json


def test_statements_alone_label_on_day_one_and_nothing_is_accepted(cli, tmp_path):
    frame = pd.DataFrame(ITEMS, columns=["skill", "text"])
    labels = mathtag.label(frame, kind="problem", framework=SAMPLES / "skills.csv")
    assert list(labels["code_1"]) == list(frame["skill"])
    assert labels["needs_review"].all()
    alone = mathtag.label(frame[2:3], kind="problem", framework=SAMPLES / "skills.csv")
    assert alone.equals(labels[2:3])
    assert "has not been measured" in cli("suggest", ITEMS[0][1], "--framework", SAMPLES / "skills.csv").out

    assert cli("crosswalk", SAMPLES / "skills.csv", "--out", tmp_path / "links.csv", "--top-k", "1").code == 0
    links = {row["code"]: row["other_code"] for row in read(tmp_path / "links.csv")}
    assert (len(links), links["FR4"], links["NU1"]) == (13, "5.NF.A.1", "3.NBT.A.1")
    assert cli("crosswalk", SAMPLES / "skills.csv", "--out", tmp_path / "links.csv").code == 2


def test_a_crosswalk_guides_a_statement_that_says_little(tmp_path):
    (tmp_path / "own.csv").write_text("code,statement\nA,First topic\nB,Second topic\n")
    for first, second in ("AB", "BA"):
        (tmp_path / "links.csv").write_text(f"own,ccss\n{first},3.NBT.A.1\n{second},5.MD.C.5\n")
        (tmp_path / "mathtag.toml").write_text("[taxonomy]\nframework = 'own.csv'\ncrosswalk = 'links.csv'\n")
        labels = mathtag.label(pd.DataFrame({"text": [ITEMS[4][1], ITEMS[3][1]]}), kind="problem", project=tmp_path)
        assert list(labels["code_1"]) == [first, second]
        assert "3.NBT.A.1" in labels["crosswalk_codes"][0]


def test_a_new_edition_keeps_the_labels_of_the_codes_that_remain_and_names_the_others(empty, run):
    shutil.copy(SAMPLES / "skills.csv", empty.root)
    empty.append("[taxonomy]\nframework = 'skills.csv'")
    references = {0: "FR4", 4: "NU1; ME2"}
    rows = [[number, text, references.get(number, "")] for number, (_, text) in enumerate(ITEMS)]
    empty.add_source("a", [["id", "text", "standards"], *rows])
    first = run(empty).json
    assert empty.rows("select predicted_code from labeled_items order by item_id") == [(code,) for code, _ in ITEMS]
    empty.write_csv("old.csv", [["text"], [ITEMS[4][1]]])
    assert run(empty, "backfill", empty.root / "old.csv", "--source", "old", "--kind", "problem").code == 0
    assert decide(empty, run, {"1": "me2", "2": "NU1", "3": "ME5; NU1"})["imported"] == 3
    assert run(empty, "report").code == run(empty, "evaluate", "--split", "all").code == 0
    assert "Common Core" not in (empty.root / "report.html").read_text()

    edition = (empty.root / "skills.csv").read_text()
    (empty.root / "skills.csv").write_text("\n".join(edition.splitlines()[:5]))
    assert "--accept framework" in run(empty).err
    (empty.root / "skills.csv").write_text(edition.replace("NU1,", "NU9,"))
    (empty.root / "a.csv").unlink()  # a source that fails is read by the new edition too
    second = run(empty)
    assert "standards that it had: NU1." in second.err
    assert first["model_id"] not in second.out.split('"model_id"')[1]
    assert empty.rows("select item_id, label from unusable_labels") == [("4", "NU1")]
    reviews = "select item_id, status, codes::text, retired_codes::text from reviews order by item_id"
    assert empty.rows(reviews) == [
        ("1", "current", "[ME2]", "[]"),
        ("2", "codes_retired", "[]", "[NU1]"),
        ("3", "current", "[ME5]", "[NU1]"),
    ]
    assert empty.rows("select item_id, reason from review_queue limit 1") == [("2", "codes_retired")]
    assert run(empty, "models", "rollback").code == 2
    assert run(empty, "backfill", "--relabel", "--source", "old").code == 0
    assert empty.rows("select code from labeled_items where source = 'old'") == [("NU9",)]


def test_parts_further_standards_and_crosswalk_codes_reach_the_tables(small, run):
    texts = ["Add 2 1/5 and 3 3/5.", "Write 5/8 as a sum of unit fractions.", *(row[1] for row in small.catalog)]
    rows = [[number, text, "" if number else "4.NF.B.3c"] for number, text in enumerate(texts)]
    small.write_csv("a.csv", [["id", "text", "standards"], *rows])
    small.write_csv("links.csv", [["teks", "ccss"], ["4.3E", "4.NF.B.3"], ["4.3A", "4.NF.3a"]])
    small.edit("[taxonomy]\n", "[taxonomy]\ncrosswalk = 'links.csv'\n")
    small.append("[label]\ntop_k = 1")
    assert run(small).code == 0
    assert decide(small, run, {"1": "4.NF.3b; 4.OA.B.4"})["imported"] == 1
    given = "select code, code_part, all_codes::text, crosswalk_codes::text from labeled_items where item_id in (0, 1)"
    assert small.rows(f"{given} order by item_id") == [
        ("4.NF.B.3", "4.NF.B.3c", "[4.NF.B.3]", "[4.3A, 4.3E]"),
        ("4.NF.B.3", "4.NF.B.3b", "[4.NF.B.3, 4.OA.B.4]", "[4.3A, 4.3E]"),
    ]
    found = mathtag.query("content_for_standard", {"code": "4.nf.3b"}, project=small.root)
    assert found["item_id"][0] == "1" and "0" not in set(found["item_id"])

    labels = mathtag.label(pd.DataFrame({"text": texts[2:]}), kind="problem", project=small.root).fillna("")
    predicted = """select array_to_string(all_codes, ';'), coalesce(code_part, ''),
        array_to_string(crosswalk_codes, ';')
        from labeled_items where label_origin = 'prediction' order by item_id::int"""
    assert small.rows(predicted) == list(labels[["standards", "part_1", "crosswalk_codes"]].itertuples(False, None))
    assert labels["standards"].str.contains(";").any() and labels["part_1"].any()
    pairs = "select item_id, unnest(all_codes) as code from labeled_items order by all"
    assert small.rows(pairs) == small.rows("select item_id, code from item_standards order by all")
    assert small.rows("select sum(items) from standard_coverage") == small.rows("select count(*) from item_standards")


@pytest.mark.parametrize(
    ("text", "part"),
    [
        ("A jacket costs $80 and is 25% off. What is 25 percent of 80?", "6.RP.A.3c"),
        ("Solve the inequality 3x + 5 > 20 and graph its solutions.", "7.EE.B.4b"),
        ("Round 467 to the nearest hundred.", None),
    ],
)
def test_the_starter_model_names_the_part(text, part):
    assert mathtag.suggest(text, grade=part and part[0]).attrs["part_1"] == part
