"""A damaged or missing file changes no label, and loses no review."""

import shutil
from pathlib import Path

import duckdb
import pytest

from mathtag.core import files
from mathtag.model.model import unload_model

REVIEWS = "select source, item_id, codes[1], status from reviews"


def flip_a_bit(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 3] ^= 1
    path.write_bytes(content)


def zero_some_bytes(path):
    with path.open("r+b") as file:
        file.seek(path.stat().st_size // 2)
        file.write(bytes(2000))
    unload_model()


def largest(workspace, pattern):
    return max(workspace.root.glob(pattern), key=lambda path: path.stat().st_size)


@pytest.fixture
def reviewed(trained, after_shared_run):
    trained.write_csv("sheet.csv", [["source", "item_id", "decision"], ["videos", "v001", "7.G.B.4"]])
    return after_shared_run(trained, "reviewed", "review", "import", trained.root / "sheet.csv")


@pytest.mark.parametrize(
    "harm", [Path.unlink, lambda path: path.write_text(path.read_text().replace("videos", "videoz"))]
)
def test_a_lost_manifest_stops_every_run_until_it_is_restored(reviewed, run, harm):
    reviewed.write_csv("old.csv", [["id", "text"], ["a1", "Share the apples"]])
    assert run(reviewed, "backfill", reviewed.root / "old.csv", "--source", "old", "--kind", "title").code == 0
    reviewed.append("[retention]\nshard_days = 0")
    before = reviewed.tables()
    harm(reviewed.root / "lake/manifest.json")
    for command in ("run", "ingest", "status"):
        outcome = run(reviewed, command)
        assert (outcome.code, "`mathtag rebuild` restores it" in outcome.err) == (1, True), outcome.err
    assert run(reviewed, "rebuild").code == run(reviewed).code == 0
    assert (reviewed.tables(), reviewed.rows(REVIEWS)) == (before, [("videos", "v001", "7.G.B.4", "current")])


def test_a_warehouse_without_its_lake_is_not_replaced(reviewed, run):
    shutil.rmtree(reviewed.root / "lake")
    for command in ("run", "rebuild"):
        outcome = run(reviewed, command)
        assert (outcome.code, "Restore it from a backup" in outcome.err) == (1, True)
    assert len(reviewed.rows(REVIEWS)) == 1


def test_a_run_makes_damaged_shards_again(reviewed, run):
    before = reviewed.tables()
    derived = ("raw", "cleaned", "items", "predictions", "evaluations", "decisions", "versions", "reviews", "answers")
    for folders in (["predictions"], ["items"], [*derived, "taxonomy/*", "corpora/*"]):
        for path in (path for folder in folders for path in reviewed.root.glob(f"lake/{folder}/*.parquet")):
            flip_a_bit(path)
        refused = run(reviewed, "rebuild")
        assert (refused.code, "is damaged" in refused.err, "`mathtag run` makes it again" in refused.err) == (
            1,
            True,
            True,
        )
        assert run(reviewed).code == run(reviewed, "rebuild").code == 0
        assert reviewed.tables() == before, folders


def test_an_archives_damaged_shards_are_made_again_from_its_raw_rows(trained, run):
    trained.write_csv("old.csv", [["id", "text"], ["a1", "Share the apples"]])
    assert run(trained, "backfill", trained.root / "old.csv", "--source", "old", "--kind", "title").code == 0
    before = trained.tables()
    for folder in ("cleaned", "items", "predictions"):
        flip_a_bit(largest(trained, f"lake/backfills/*/{folder}/*.parquet"))
    assert "backfill --relabel" in run(trained, "rebuild").err
    assert run(trained, "backfill", "--relabel", "--source", "old").code == run(trained, "rebuild").code == 0
    assert trained.tables() == before


def test_what_cannot_be_made_again_is_named_and_skipped_only_when_asked(reviewed, run):
    flip_a_bit(splits := largest(reviewed, "lake/splits/*.parquet"))
    flip_a_bit(largest(reviewed, "lake/history/*.parquet"))
    before = reviewed.tables()
    outcome = run(reviewed)
    assert (outcome.code, f"{splits} is damaged" in outcome.err, "--skip-damaged" in outcome.err) == (1, True, True)
    assert run(reviewed, "rebuild", "--skip-damaged").code == run(reviewed).code == 0
    assert (reviewed.tables(), len(reviewed.rows(REVIEWS))) == (before, 1)


@pytest.mark.parametrize("name", ["linear.safetensors", "head.safetensors"])
def test_a_damaged_model_labels_nothing(trained, run, name):
    zero_some_bytes(largest(trained, f"models/*/all/{name}"))
    trained.add_source("new", [["text"], ["Add 2"]])
    for outcome in (run(trained), run(trained, "suggest", "Add 2")):
        assert (outcome.code, name in outcome.err) == (1, True), outcome.err


def test_a_damaged_graph_is_exported_again(trained, run):
    before, graph = run(trained, "suggest", "Area of a circle").json, largest(trained, "models/*/all/model.onnx_data")
    whole = graph.read_bytes()
    zero_some_bytes(graph)
    assert (run(trained, "suggest", "Area of a circle").json, graph.read_bytes()) == (before, whole)


@pytest.mark.parametrize(
    "work",
    [
        "update items set text = 'mine' where item_id = 'v001'",
        "update warehouse_info set top_k = 9",
        "create or replace view review_queue as select 1",
    ],
)
def test_a_change_in_place_is_not_erased(trained, run, work):
    with duckdb.connect(trained.root / "warehouse.duckdb") as connection:
        connection.execute(work)
    before = trained.published()
    for command in ("run", "rebuild"):
        outcome = run(trained, command)
        assert (outcome.code, "Someone has written to" in outcome.err) == (3, True)
    assert trained.published() == before


def test_a_warehouse_that_was_only_opened_for_writing_is_replaced(trained, run):
    with duckdb.connect(trained.root / "warehouse.duckdb") as connection:
        connection.execute("create table mine as select 1; drop table mine")
    assert run(trained, "rebuild").code == 0
    assert [path.name for path in trained.root.glob("*.duckdb")] == ["warehouse.duckdb"]


@pytest.mark.parametrize(("refusals", "code"), [(2, 0), (10**6, 1)])
def test_a_publish_waits_for_a_reader_that_keeps_the_file_from_being_replaced(
    trained, run, monkeypatch, refusals, code
):
    """As on Windows."""
    replace, tries = Path.replace, []

    def refusing(path, target):
        if target.name == "warehouse.duckdb":
            tries.append(path)
            if len(tries) <= refusals:
                raise PermissionError(13, "Access is denied")
        return replace(path, target)

    trained.add_source("new", [["text"], ["Add 2"]])
    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", refusing)
        patch.setattr(files, "OPEN_FILE_SECONDS", 2, raising=False)
        outcome = run(trained)
    assert (outcome.code, "Close the notebook" in outcome.err) == (code, bool(code))
    assert run(trained, "rebuild").code == 0
    assert trained.rows("select count(*) from labeled_items where source = 'new'") == [(1,)]
