import csv
import json

import pytest

from mathtag.core.errors import InputError
from mathtag.core.project import Project
from mathtag.core.settings import Settings, Source
from mathtag.core.starter import common_core
from mathtag.formats.markup.boilerplate import DEFAULT_RULES
from mathtag.tasks.ingest.clean_rows import clean_table
from mathtag.tasks.ingest.inputs import source_inputs

HEADER = [
    *("Problem Set Id", "Problem Part", "Problem Type", "Answer Types", "Problem Body", "Fill-in Options"),
    *("Fill-in Answers", "Multiple Choice Options", "Multiple Choice Answers", "problem_id"),
]
SKILLS = [
    ["problem_id", "skill_id", "node_code", "node_name"],
    [1, 70, "6.RP.A.3a", "Ratio tables"],
    [1, 71, "6.NS.B.3-2", "Decimals"],
    [1, 72, "6.RP.A.3b", "Ratio tables"],
    [99, 70, "6.RP.A.3a", "Ratio tables"],
]


def problem(body, choices="", types="Numeric", fill_in=""):
    return ["S", 1, "Fill-in-the-blank(s)", types, body, fill_in, "secret", choices, "secret", 1]


@pytest.fixture
def read(tmp_path):
    def run(files, path=".", encoding="utf-8", **settings):
        for name, rows in files.items():
            with (tmp_path / name).open("w", newline="", encoding=encoding) as file:
                csv.writer(file).writerows(rows)
        source = Source(name="s", type="assistments", path=path, **settings)
        [table] = source_inputs(Project(tmp_path, Settings()), source).tables()
        return clean_table(table, DEFAULT_RULES, common_core()).to_pylist()

    return run


@pytest.mark.parametrize("where", [{}, {"path": "Problems.csv"}, {"path": "*.csv", "skills": "Skills.csv"}])
def test_skills_are_joined_from_their_file(read, capsys, where):
    others = {"Interactions.csv": [["id", "problem_id", "user_id", "answer_text"], [5, 1, 8, "12"]]}
    [row] = read({"Problems.csv": [HEADER, problem("Add")], "Skills.csv": SKILLS} | others, **where)
    assert (row["item_id"], row["kind"], row["reference_codes"]) == ("1", "problem", ["6.RP.A.3", "6.NS.B.3"])
    assert json.loads(row["metadata"])["skills"] == ["Ratio tables", "Decimals"]


@pytest.mark.parametrize("path", [".", "dump.csv"])
@pytest.mark.parametrize(
    ("skills", "codes"),
    [
        ([["problem_id", "cc_code", "description"], [7, "4.OA.3", "Word problems"]], ["4.OA.A.3"]),
        ([["problem_id", "skill_id"], [7, 310]], []),
    ],
)
def test_skills_under_other_names_and_skills_without_codes(read, path, skills, codes):
    [row] = read({"dump.csv": [["problem_id", "body"], [7, "Add"]], "skills.csv": skills}, path)
    assert row["reference_codes"] == codes


def test_an_older_dump_with_labels_from_the_edm_cup(read):
    wiris = '<img alt="NO ALT" data-mathml="«math xmlns=¨m¨»«mfrac»«mn»3«/mn»«mn»4«/mn»«/mfrac»«/math»"> ÷ 2'
    details = [["problem_id", "problem_type", "problem_skill_code"], ["7.0", "Number", "5.NF.B.7a"]]
    files = {"dump.csv": [["id", "problem_id", "body"], [0, 7, wiris]], "labels.csv": details}
    [row] = read(files, "dump.csv", "cp1252", skills="labels.csv")
    assert (row["item_id"], row["text"], row["reference_codes"]) == ("7", "3/4 ÷ 2", ["5.NF.B.7"])
    assert not row["depends_on_image"]


@pytest.mark.parametrize(
    ("row", "text"),
    [
        (problem("<p>Pick.</p>", "12||<p>3<sup>2</sup></p>||$5||$6"), "Pick. (A) 12 (B) 3^2 (C) $5 (D) $6"),
        (problem("Pick.", "|-3| || |4| || x<y || y>2"), "Pick. (A) |-3| (B) |4| (C) x<y (D) y>2"),
        (problem("3 <ast-r></ast-r> 4", types="Drop Down", fill_in="< || >"), "3 ___ 4 (A) < (B) >"),
        (problem("3 + 4 = <ast-r></ast-r>", fill_in="7"), "3 + 4 = ___"),
    ],
)
def test_choices_are_readable_and_answers_stay_out(read, row, text):
    assert read({"p.csv": [HEADER, row]})[0]["text"] == text


def test_a_problem_that_depends_on_an_image_is_flagged(read):
    picture, badge = f'<img src="data:image/png;base64,{"A" * 3_000_000}">', '<img src="//licensebuttons.net/by.png">'
    rows = [problem(f"Area? {picture}"), problem("Pick", f"{picture}||4"), problem(f"Add {badge}"), problem(picture)]
    found = read({"p.csv": [HEADER, *rows]})
    assert [row.get("reason") or row["depends_on_image"] for row in found] == [True, True, False, "only an image"]


@pytest.mark.parametrize(
    ("files", "settings", "message"),
    [
        ({"problem_details.csv": SKILLS}, {}, "gives labels only"),
        ({"p.csv": [["problem_id", "stem"], [1, "Add"]]}, {}, "no text column"),
        (
            {"p.csv": [HEADER, problem("Add")], "s.csv": [["problem_id", "skill_id"], [1, 2]]},
            {"skills": "s.csv"},
            "s.csv: no column of Common Core codes",
        ),
    ],
)
def test_an_export_that_lacks_something_says_what(read, files, settings, message):
    with pytest.raises(InputError, match=message):
        read(files, **settings)
