"""Only changes cost time, and the tables end as a fresh build's."""

import shutil

import pytest

from mathtag.tasks.ingest import cleaning
from mathtag.tasks.labeling import shards as labeling
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.manifest import Manifest

HEADER = ["id", "text", "standards"]


def fresh_tables(workspace, run):
    """With the same model, and nothing else of the lake but the taxonomy's similarities."""
    fresh = workspace.copy("fresh")
    lake = Lake(fresh.project)
    model_id = lake.manifest().model_id
    for path in lake.root.iterdir():
        if path.name != "taxonomy":
            shutil.rmtree(path) if path.is_dir() else path.unlink()
    fresh.project.warehouse.unlink()
    lake.commit(Manifest().with_model(model_id))
    assert run(fresh).code == 0
    tables = fresh.tables()
    shutil.rmtree(fresh.root)
    return tables


@pytest.fixture
def cleaned(monkeypatch):
    """The texts that have been cleaned."""
    texts, clean = [], cleaning.clean_table
    monkeypatch.setattr(cleaning, "clean_table", lambda raw, *rest: texts.extend(raw["text"]) or clean(raw, *rest))
    return texts


@pytest.mark.long
def test_each_change_redoes_only_what_depends_on_it(small, run, cleaned, builtin_lake, monkeypatch):
    shutil.copytree(builtin_lake / "taxonomy", small.root / "lake/taxonomy", dirs_exist_ok=True)
    small.add_source("b", [["text", "other"], ["Add 2. Show all steps", "Halve 8"], ["Count to 9", "Add 5"]])
    assert run(small).code == 0

    def edit_rows():
        rows = [["new", "Round 47 to tens", ""], *small.catalog[2:], ["p1", "Halve 18", "3.OA.A.2"], ["bad", "", ""]]
        small.write_csv("a.csv", [HEADER, *rows, small.catalog[5]])

    changes = [
        (edit_rows, 3, 2),
        (lambda: small.append("[label]\ntop_k = 5"), 0, 0),
        (lambda: small.append("target_precision = 0.3"), 0, 0),
        (lambda: small.append("[texstr]\nalpha = 0.9"), 0, 0),
        (lambda: small.edit('"content/standards"', '"builtin"'), 0, 0),
        (lambda: small.append("[cleaning]\nphrases = ['Show all steps']"), 64, 1),
        (lambda: small.edit('path = "b.csv"', 'path = "b.csv"\ncolumns.text = "other"'), 2, 2),
        (lambda: monkeypatch.setattr(cleaning, "CLEANER_VERSION", 99), 64, 0),
    ]
    for number, (change, rows, texts) in enumerate(changes):
        change()
        cleaned.clear()
        labeled = run(small).json["last_run"]["texts_labeled"]
        assert (number, len(cleaned), labeled) == (number, rows, texts)
        assert small.tables() == fresh_tables(small, run), number
    assert small.rows("select item_id, cause from label_history where source = 'a' order by 1") == [
        ("new", "added"),
        ("p0", "removed"),
        ("p1", "reference"),
    ]


@pytest.mark.usefixtures("small_published")
def test_a_dry_run_counts_the_work_and_changes_nothing(small, run, cli):
    small.write_csv(
        "a.csv", [HEADER, *small.catalog[3:], ["p0", "Halve 8", ""], ["x", "Halve 8", ""], ["y", "Add 7", ""]]
    )
    files = {path: path.stat().st_mtime_ns for path in small.root.rglob("*")}
    plan = run(small, "run", "--dry-run").json
    assert "would label 2 texts" in cli("run", "--dry-run", "--project", small.root).out
    assert {path: path.stat().st_mtime_ns for path in small.root.rglob("*")} == files
    assert [plan["sources"][0][count] for count in ("items", "added", "edited", "removed")] == [60, 2, 1, 2]
    done = run(small).json["last_run"]
    assert (done["texts_labeled"], done["items_added"], done["items_removed"]) == (plan["texts_to_label"], 2, 2)


def test_a_dry_run_on_a_new_project(empty, run):
    empty.add_source("a", [["text"], ["Add 2"], ["Add 3"]])
    plan = run(empty, "run", "--dry-run").json
    assert (plan["reason_to_train"], plan["texts_to_label"]) == ("there is no model yet", 2)


def test_latest_follows_dated_dumps_and_many_files_of_predictions_become_one(small, run, monkeypatch):
    monkeypatch.setattr(labeling, "MOST_PREDICTION_FILES", 3)
    small.edit('path = "a.csv"', 'path = "a-*.csv"\nmode = "latest"')
    small.append("[run]\nshard_rows = 20")
    small.write_csv("a-2026-01-09.csv", [HEADER, *small.catalog])
    assert run(small).code == 0
    assert len(Lake(small.project).manifest().current_predictions) == 1
    small.write_csv("a-2026-01-10.csv", [HEADER, *small.catalog[1:]])
    assert run(small).json["last_run"]["texts_labeled"] == 0
    assert small.rows("select count(*), min(location) from labeled_items join items using (item_id)") == [
        (59, "a-2026-01-10.csv:10")
    ]


def test_accuracy_is_measured_again_only_when_its_rows_change(trained, run):
    measured = "select distinct run_id, max(n) over () from evaluations"
    [(first, rows)] = trained.rows(measured)
    trained.add_source("new", [["text", "standards", "split"], ["Halve 8", "", "test"]])
    assert (run(trained).code, trained.rows(measured)) == (0, [(first, rows)])
    trained.edit("Halve 8,", "Halve 8,3.OA.A.2", "new.csv")
    run_id = run(trained).json["run_id"]
    assert trained.rows(measured) == [(run_id, rows + 1)]
