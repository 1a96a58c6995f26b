"""A publisher's round: a workbook for one grade, decisions that teach, and a look at what changed."""

import csv
import shutil
import subprocess

import openpyxl
import pytest

import mathtag
from mathtag.core import starter
from mathtag.warehouse.lake import Lake

ODD = "HSN.VM.C.12"
VARIANT = "Mia has {} stickers and gives away 3. How many stickers are left?"


@pytest.fixture
def catalog(small, after_shared_run):
    """48 problems of grades 3 and 4 in four units, and seven variants of one template. Every sixth has a reference."""
    rows = [["id", "text", "grade", "unit", "url", "author", "standards"]]
    for grade in "34":
        problems = [one for one in starter.examples() if one.kind == "problem" and one.code[0] == grade][::40][:24]
        for number, one in enumerate(problems):
            link = f"https://lessons.example/{grade}/{number}" if number else "javascript:alert(1)"
            row = [f"{grade}-{number}", one.text, grade, f"Unit {9 + number // 12}", link, "Ng"]
            rows.append([*row, one.code if number % 6 == 5 else ""])
    rows += [[f"v{count}", VARIANT.format(count), "3", "", "", "", ""] for count in (*range(4, 10), 8.25)]
    small.write_csv("a.csv", rows)
    small.append("[label]\nreview_below = 0.99")
    small.catalog = rows
    return after_shared_run(small, "graded")


def decide(workspace, run, decisions):
    rows = [["source", "item_id", "decision"], *(["a", *pair] for pair in decisions.items())]
    workspace.write_csv("decided.csv", rows)
    return run(workspace, "review", "import", workspace.root / "decided.csv").json


def workbook(workspace, run, *flags):
    path = workspace.root / "review.xlsx"
    assert run(workspace, "review", "export", "--out", path, *flags).json["rows"]
    book = openpyxl.load_workbook(path)
    header, *rows = book["review"].iter_rows()
    return book, [{name.value: cell for name, cell in zip(header, row, strict=True)} for row in rows]


def test_a_workbook_has_what_an_editor_needs_for_one_grade_and_unit(catalog, run):
    book, rows = workbook(catalog, run, "--grade", "4th", "--unit", "unit 9")
    sheet = book["review"]
    shown = [cell.value for cell in sheet[1] if not sheet.column_dimensions[cell.column_letter].hidden]
    assert shown[:5] == ["item_id", "grade", "unit", "text", "decision"]
    assert shown[-4:] == ["note", "reviewer", "link", "author"]
    assert {(row["grade"].value, row["unit"].value) for row in rows} == {("4", "Unit 9")}
    links = {row["item_id"].value: row["link"].hyperlink and row["link"].hyperlink.target for row in rows}
    assert (links["4-0"], links["4-1"]) == (None, "https://lessons.example/4/1")
    first = sheet.data_validations.dataValidation[0]
    [offered] = sheet[first.formula1.replace("$", "")]
    candidates = [rows[0][f"candidate_{rank}"].value.partition(":")[0] for rank in (1, 2, 3)]
    assert [cell.value for cell in offered] == [*candidates, "none"]
    assert not first.showErrorMessage
    assert not [row for row in book["instructions"].values if "mathtag" in row[0]]
    assert 'Did you mean "Unit 9"' in run(catalog, "review", "export", "--unit", "Unit9", "--force").err


def test_libreoffice_saves_a_workbook_whose_misplaced_edits_are_reported(catalog, run, cli, tmp_path):
    if not shutil.which("soffice"):
        pytest.skip("LibreOffice is not installed")
    book, rows = workbook(catalog, run)
    rows[0]["decision"].value = "4.NF.B.3c"
    rows[1]["candidate_1"].value = ODD
    rows[2]["note"].value = "ask Sam"
    rows[3]["reviewer"].value = "3.OA.A.1"
    rows[5]["author"].value = "3.OA.A.2"
    rows[4]["reviewer"].value = "Sam"
    book.save(tmp_path / "filled.xlsx")
    convert = ["soffice", f"-env:UserInstallation={(tmp_path / 'office').as_uri()}", "--convert-to", "xlsx"]
    subprocess.run(
        [*convert, "--outdir", tmp_path / "saved", tmp_path / "filled.xlsx"], check=True, capture_output=True
    )
    assert openpyxl.load_workbook(tmp_path / "saved/filled.xlsx")["review"].data_validations.count

    said = cli("review", "import", tmp_path / "saved/filled.xlsx", "--project", catalog.root).out
    assert f"1 new decision, 0 already there, {len(rows) - 5} left empty, 4 unusable" in said
    for sentence in ("column candidate_1 now", 'note "ask Sam" has no', "column reviewer now", "column author now"):
        assert said.index("now have the 1 new decision,") < said.index(sentence) < said.index("were left out")
    assert catalog.rows("select code_part from labeled_items where label_origin = 'review'") == [("4.NF.B.3c",)]


def test_a_decision_informs_its_variants_and_its_unit_at_once(catalog, run):
    mate = "select item_id, code, probability from predictions where item_id like '4-_' and rank = 3 and flag is null"
    item_id, runner_up, before = next(row for row in catalog.rows(mate) if row[0] not in ("4-1", "4-5"))
    alike = "select min(item_id), max(item_id) from labeled_items where item_id like 'v_' group by code"
    [(decided, variant)] = catalog.rows(f"{alike} order by count(*) desc, code limit 1")
    result = decide(catalog, run, {decided: ODD, "4-1": runner_up})
    assert catalog.rows(f"select code, label_origin from labeled_items where item_id = '{variant}'") == [
        (ODD, "prediction")
    ]
    assert catalog.rows("select code from labeled_items where item_id = 'v8.25'") != [(ODD,)]
    after = f"select probability from predictions where item_id = '{item_id}' and code = '{runner_up}'"
    assert catalog.rows(after)[0][0] > before
    related = catalog.rows("select item_id from label_changes where cause = 'related_review'")
    assert (variant,) in related and result["related"] == len(related)
    published = catalog.tables()
    assert run(catalog, "rebuild").code == 0
    assert catalog.tables() == published


def test_the_next_run_learns_from_any_decision_and_can_be_compared_and_undone(catalog, run, cli):
    base = Lake(catalog.project).manifest().model_id
    texts = dict(catalog.rows("select item_id, text from items"))
    held_out = catalog.rows("select item_id from items where split != 'train' and len(reference_codes) > 0")

    def chance():
        found = mathtag.suggest(texts["3-1"], project=catalog.root, top_k=10)
        return found["probability"][found["code"] == ODD].sum()

    before = chance()
    decide(catalog, run, {"3-1": ODD, **{item_id: ODD for (item_id,) in held_out}})
    assert run(catalog, "run", "--dry-run").json["decisions_to_learn"] == 1
    said = cli("run", "--project", catalog.root).out
    assert "1 decision." in said and "learned from the decisions changed" in said
    assert chance() > before
    night = run(catalog).json
    assert (night["model"]["base_id"], night["last_run"]["texts_labeled"]) == (base, 0)

    published = catalog.published()
    moves = run(catalog, "models", "diff", "--out", catalog.root / "moves.csv").json
    assert run(catalog, "evaluate", "--model", base, "--split", "all").json["model_id"] == moves["model_id"] == base
    assert catalog.published() == published
    assert [model["corrections"] for model in run(catalog, "models", "list").json["models"]] == [0, 1]
    rollback = run(catalog, "models", "rollback").json
    with (catalog.root / "moves.csv").open(encoding="utf-8-sig") as file:
        foreseen = {(row["item_id"], row["code"]) for row in csv.DictReader(file)}
    assert foreseen == set(
        catalog.rows(f"select item_id, code from label_changes where run_id = '{rollback['run_id']}'")
    )
    assert run(catalog).json["model_id"] == base  # the rollback holds


def test_a_large_catalog_waits_for_more_decisions(catalog, run):
    catalog.append("[retrain]\nitems_per_decision = 30")
    for decisions, due in (({"3-1": ODD}, 0), ({"3-2": ODD}, 2)):
        decide(catalog, run, decisions)
        assert run(catalog, "run", "--dry-run").json["decisions_to_learn"] == due


def test_evaluate_and_the_queries_narrow_to_a_grade(catalog, run):
    whole, fourth = (run(catalog, "evaluate", "--split", "all", *flags).json for flags in ([], ["--grade", "4"]))
    assert [(row["grade"], row["rows"]) for row in whole["grades"]] == [("3", 4), ("4", 4)]
    assert fourth["grades"] == whole["grades"][1:]
    assert not [row for name in ("standards", "confused_pairs") for row in whole[name] if row["rows"] < 2]
    gaps = mathtag.query("gaps", project=catalog.root, grade=4)
    assert {code[0] for code in gaps["code"]} == {"4"}
    assert list(mathtag.query("trust", project=catalog.root, grade=[3], source="a")["items"]) == [31]
    assert 'no grade "13"' in run(catalog, "query", "gaps", "--grade", "13").err


def test_what_changed_stays_in_view_and_can_start_from_a_run_or_a_date(catalog, run):
    first = Lake(catalog.project).manifest().run_id
    header, edited, removed, *rest = catalog.catalog
    added = ["new", "What is 7 × 8?", "3", "", "", "", ""]
    catalog.write_csv("a.csv", [header, [edited[0], edited[1] + " Explain.", *edited[2:]], *rest, added])
    old_texts = dict(catalog.rows("select item_id, text from items"))
    second = run(catalog).json["run_id"]
    assert run(catalog).code == run(catalog, "rebuild").code == 0

    def changes(**since):
        rows = mathtag.query("last_night", project=catalog.root, **since).query("cause != 'unit'").fillna("")
        return set(rows[["item_id", "cause", "old_text"]].itertuples(index=False, name=None))

    expected = {("3-0", "text", old_texts["3-0"]), (removed[0], "removed", old_texts["3-1"]), ("new", "added", "")}
    assert changes() == changes(since=first) == changes(since="2020-01-01") == expected
    assert changes(since=second) == changes(since="2999-01-01") == changes(grade=4) - {*expected} == set()
    assert "no run and no date" in run(catalog, "report", "--since", "last week").err
