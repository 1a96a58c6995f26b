"""`cases/format-5.tar.xz` is the demo with a tiny encoder, as the release of format 5 stored it.

It has two models, an archive, a review, a removed item, and `sheet.csv`, which was exported for review.
"""

import csv
import json
import shutil
import tarfile

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from mathtag.core.files import digest

KEPT = (
    "select source, item_id, text, code, label_origin, predicted_code, model_id from labeled_items",
    "select source, item_id, split from items",
    "select source, item_id, codes::text, status, note from reviews",
    "select model_id, standing from models",
    "select backfill_id, model_id from backfills",
    "select source, item_id, run_id, cause, old_code, code from label_history where code is distinct from old_code",
)


def kept(workspace):
    return {tuple(map(str, row)) for query in KEPT for row in workspace.rows(query)}


@pytest.fixture
def with_similarities(unpack, trained_root):
    """The project of format 5, with today's similarities for its standards, which take seconds."""
    old = unpack(5)
    shutil.copytree(trained_root / "lake/taxonomy", old.root / "lake/taxonomy", dirs_exist_ok=True)
    return old


def test_a_run_keeps_every_label_review_and_model(unpack, run):
    old = unpack(5)
    before, status = kept(old), run(old, "status").json
    assert old.rows("select code, note from reviews join labeled_items using (source, item_id)") == [
        ("7.G.B.4", "checked")
    ]
    for words in (["report"], ["evaluate"], ["query", "trust"], ["export", "--out", old.root / "all.csv"]):
        assert run(old, *words).code == 0, words

    for path in old.root.glob("lake/items/*.parquet"):
        path.write_bytes(path.read_bytes()[:-100])  # damaged before it had a checksum
    night = run(old).json
    assert (night["model_id"], night["last_run"]["labels_changed"]) == (status["model_id"], 0)
    assert {row[:3] for row in before ^ kept(old)} == {
        ("problems", "p050", "Compute 2 -1; 0 3 4 1; 5 -2."),  # the one text that its release cleaned wrongly
        ("problems", "p050", "Compute [2, -1; 0, 3] [4, 1; 5, -2]."),
    }
    assert old.rows("select format_version from warehouse_info") == [(6,)]
    assert [path.name for path in old.root.glob("*.duckdb")] == ["warehouse.duckdb"]
    # Format 5 did not send every change, so the first changes after it have every item.
    assert run(old, "export", "--since", status["run_id"], "--out", old.root / "changes.csv").json["changed"] == 393
    assert run(old).json["last_run"]["texts_labeled"] == 0
    assert run(old, "backfill", old.root / "old.csv", "--source", "old", "--kind", "title", "--dry-run").code == 0
    assert run(old, "models", "rollback").code == 0


def test_what_it_misread_is_corrected_without_a_guard_or_a_lost_review(with_similarities, repository, run):
    """The second archive adds a workbook whose ids, exponents and labels that release got wrong, with two reviews."""
    old = with_similarities
    with tarfile.open(repository / "tests/cases/format-5-misread.tar.xz") as archive:
        archive.extractall(old.root.parent, filter="data")
    assert {source["status"] for source in run(old).json["sources"]} == {"complete"}
    assert old.rows(
        "select item_id, text, code from labeled_items where source = 'bank' and label_origin = 'review' order by 1"
    ) == [
        ("Q001", "Evaluate 4^3", "6.EE.A.1"),
        ("Q002", "Write 12^2 as a whole number.", "6.EE.A.1"),
    ]
    assert old.rows("select status, count(*) from reviews group by all") == [("current", 3)]
    assert old.rows("select label, count(*) from unusable_labels where source = 'bank' group by all") == [
        ("VA SOL 7.NS.1", 30)
    ]


def test_its_sheets_and_reviews_outlast_an_edit_of_white_space(with_similarities, run):
    old = with_similarities
    with (old.root / "sheet.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = [row | {"decision": "1"} for row in csv.DictReader(file)]
    old.write_csv("sheet.csv", [list(rows[0]), *(row.values() for row in rows)])
    done = run(old, "review", "import", old.root / "sheet.csv").json
    assert (done["imported"], done["not_counting"]) == (3, 0)
    old.edit("Recursive vs Explicit", "Recursive  vs Explicit", "content/titles.csv")
    assert run(old).code == 0
    assert old.rows("select status, count(*) from reviews group by all") == [("current", 4)]


def test_it_gains_checksums_and_todays_guard(unpack, run):
    old = unpack(5)
    assert old.project.settings.guards.shrunk_to == 0.9
    assert run(old, "rebuild").code == 0
    for path in old.root.glob("lake/predictions/*.parquet"):
        path.write_bytes(path.read_bytes().replace(b"parquet-cpp", b"parquet-cpq"))
    assert "is damaged" in run(old, "rebuild").err


def test_a_warehouse_that_may_have_been_changed_in_place_is_kept(unpack, run):
    old = unpack(5)
    with duckdb.connect(old.root / "warehouse.duckdb") as connection:
        connection.execute("update items set text = 'mine' where item_id = 'v001'")
    (old.root / "warehouse.duckdb").chmod(0o640)
    changed = old.published()[0]
    assert "a copy is kept" in run(old, "rebuild").err
    [copy] = old.root.glob("before-*.duckdb")
    assert (copy.read_bytes(), copy.stat().st_mode & 0o777) == (changed, 0o640)


def test_stored_secrets_go_and_the_wording_outlasts_its_site(unpack, run, site):
    old, url = unpack(5), site.url.replace("://", "://me:hunter2@") + "/gone.csv?token=sesame"
    old.edit('"content/standards"', f'"{url}"')
    (old.root / "lake/web").mkdir()
    (old.root / "lake/web" / digest(url)).write_text(f"{json.dumps([url, 200, {}])}\ncode,description")
    first_run = min(old.root.glob("lake/runs/*.parquet"))
    row = pq.ParquetFile(first_run).read()
    pq.write_table(pa.Table.from_pylist([row.to_pylist()[0] | {"error": f"{url} failed"}], row.schema), first_run)

    assert "The copy from an earlier run is used" in run(old).err
    assert old.rows("select origin from standards where code = '3.G.A.1'") == [("pages",)]
    stored = [path.read_bytes() for path in old.root.glob("lake/**/*") if path.is_file()]
    stored.append(str(old.rows("select error from runs")).encode())
    assert not [content for content in stored if b"hunter2" in content or b"sesame" in content]


@pytest.mark.parametrize("version", [1, 4])
def test_a_format_that_was_never_released_is_refused(empty, run, version):
    (empty.root / "lake/manifest.json").write_text(json.dumps({"format_version": version}))
    outcome = run(empty, "status")
    assert (outcome.code, "never released" in outcome.err) == (2, True)
