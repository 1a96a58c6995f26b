import json
import os
import shutil
import subprocess
import sys
import threading
import time

import duckdb
import pytest
from dictionary import as_markdown

from mathtag import sql
from mathtag.core.errors import AuditError
from mathtag.core.version import FORMAT_VERSION
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.publish import audit
from mathtag.warehouse.published import open_warehouse
from mathtag.warehouse.tables import TABLES, VIEWS

DAMAGE = {
    "answers_scored": "update sources set type = 'answers'",
    "items_complete": "update items set split = null where item_id = 'v001'",
    "items_labeled": "delete from predictions where item_id = 'v001'",
    "known_codes": "update predictions set code = '9.XX.A.1' where item_id = 'v001'",
    "probabilities": "update predictions set probability = 'nan' where item_id = 'v001'",
    "rows_accounted_for": "update sources set rows_read = rows_read + 1",
    "unique_keys": "insert into items from items limit 1",
    "whole_taxonomy": "delete from standard_similarity where code = 'K.CC.A.1'",
}

# What programs depend on. Columns may be added, never renamed or removed.
INTERFACE = {
    "standards": "code grade domain cluster description origin",
    "prerequisites": "from_code to_code origin",
    "standard_similarity": "reference_code code semantic structural is_subsequent",
    "items": "source item_id kind text reference_codes split",
    "rejects": "source item_id location reason",
    "predictions": "source item_id rank code probability model_id run_id",
    "texstr_scores": "source item_id rank code reference_code semantic structural texstr is_subsequent",
    "labeled_items": "source item_id kind text code label_origin predicted_code probability needs_review "
    "runner_up_texstr",
    "item_standards": "source item_id code label_origin",
    **dict.fromkeys(["label_changes", "review_queue", "standard_coverage"], "code"),
}


def test_tables_have_their_promised_columns(trained):
    assert (sorted(TABLES), sorted(VIEWS)) == (sql.names("tables"), sql.names("views"))
    for table, promised in INTERFACE.items():
        assert {name for name, *_ in trained.rows(f"describe {table}")} >= set(promised.split())
    # A program of an earlier release names these without their table.
    joined = "labeled_items join standards using (code) join items using (source, item_id)"
    assert len(trained.rows(f"select domain, description, metadata from {joined}")) == 391


def test_everything_is_described_once_and_the_manual_is_made_of_that(trained, repository):
    with open_warehouse(trained.project) as connection:
        assert as_markdown(connection) == (repository / "docs/reference/dictionary.md").read_text(encoding="utf-8")
    described = "select table_name, column_name, comment from duckdb_columns() where database_name = 'warehouse'"
    comments = {(table, column): comment for table, column, comment in trained.rows(f"{described} and not internal")}
    assert ({table for table, _ in comments}, all(comments.values())) == ({*TABLES, *VIEWS}, True)
    for group, names in (("tables", TABLES), ("views", VIEWS)):
        for name in names:
            entries = sql.header(f"{group}/{name}").entries
            assert {column: comments.get((name, column)) for column in entries} == entries


@pytest.mark.parametrize("name", sql.names("audits"))
def test_each_audit_catches_its_damage(trained, name):
    with duckdb.connect(trained.root / "warehouse.duckdb") as connection:
        audit(connection)
        connection.execute(DAMAGE[name])
        with pytest.raises(AuditError, match=f"The audit {name} found"):
            audit(connection)


def test_a_failed_audit_stops_the_publish(trained, cli):
    manifest = (lake := Lake(trained.project)).manifest()
    lake.commit(manifest.with_predictions(manifest.model_id, manifest.current_predictions * 2).but(built=None))
    before = trained.published()
    outcome = cli("run", "--project", trained.root)
    assert (outcome.code, "The audit unique_keys found" in outcome.err) == (3, True)
    assert trained.published() == before


@pytest.mark.parametrize(
    "work", ["create table mine as select 1", "create view mine as select 1", "alter table items add column mine text"]
)
def test_someones_work_in_the_warehouse_is_not_erased(trained, cli, work):
    with duckdb.connect(trained.root / "warehouse.duckdb") as connection:
        connection.execute(work)
    before = trained.published()
    outcome = cli("run", "--project", trained.root)
    assert (outcome.code, "ATTACH" in outcome.err) == (3, True)
    assert trained.published() == before

    (trained.root / "warehouse.duckdb").rename(trained.root / "mine.duckdb")
    assert cli("run", "--project", trained.root).code == 0


def test_a_leftover_wal_stops_the_publish(trained, cli):
    (trained.root / "warehouse.duckdb.wal").write_bytes(b"work")
    assert cli("run", "--project", trained.root).code == 3
    assert (trained.root / "warehouse.duckdb.wal").read_bytes() == b"work"


def test_a_reader_neither_blocks_a_publish_nor_loses_its_view(trained, cli):
    script = (
        "import duckdb, sys; db = duckdb.connect(sys.argv[1], read_only=True); print(flush=True); input();"
        "print(db.sql('select count(*) from labeled_items').fetchall()[0][0])"
    )
    command = [sys.executable, "-c", script, trained.root / "warehouse.duckdb"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as reader:
        reader.stdout.readline()
        trained.add_source("new", [["text"], ["Add 2"]])
        assert cli("run", "--project", trained.root).code == 0
        assert reader.communicate("\n")[0].strip() == "391"
    assert trained.rows("select count(*) from labeled_items") == [(392,)]


def test_a_duckdb_1_4_client_reads_every_table_after_a_partial_publish(trained, run, repository):
    if not (client := repository / ".venv/duckdb-1.4").is_dir():
        pytest.skip("infra/check installs that client")
    trained.edit("v001,", "v001x,", "content/titles.csv")
    assert run(trained).code == 0
    script = (
        "import duckdb, json, sys; db = duckdb.connect(sys.argv[1], read_only=True);"
        "print(json.dumps([duckdb.__version__[:4], *(len(db.sql(f'select t::text from {name} t').fetchall())"
        " for name in sys.argv[2:])]))"
    )
    command = [sys.executable, "-c", script, trained.root / "warehouse.duckdb", *TABLES, *VIEWS]
    read = json.loads(subprocess.check_output(command, env=os.environ | {"PYTHONPATH": str(client)}))
    assert read == ["1.4.", *(trained.rows(f"select count(*) from {name}")[0][0] for name in (*TABLES, *VIEWS))]


def test_the_swap_keeps_the_files_group_and_mode(trained, run):
    path = trained.root / "warehouse.duckdb"
    group = 4242 if os.geteuid() == 0 else os.getgroups()[-1]
    os.chown(path, -1, group)
    path.chmod(0o640)
    inode = path.stat().st_ino
    assert run(trained, "rebuild").code == 0
    assert (path.stat().st_gid, path.stat().st_mode & 0o777, path.stat().st_ino == inode) == (group, 0o640, False)


@pytest.mark.parametrize("content", [None, b"", b"not a database" * 1000], ids=["deleted", "empty", "damaged"])
def test_rebuild_needs_only_the_lake(trained, run, content):
    before, path = trained.tables(), trained.root / "warehouse.duckdb"
    shutil.rmtree(trained.root / "content")
    path.unlink() if content is None else path.write_bytes(content)
    assert "mathtag rebuild" in run(trained, "query", "from items").err
    assert run(trained, "rebuild").code == 0
    assert trained.tables() == before
    assert [one.read_bytes() for one in trained.root.glob("damaged-*")] == ([] if content is None else [content])


def test_the_warehouse_stands_alone_in_a_format_that_older_clients_read(trained, tmp_path):
    copy = (trained.root / "warehouse.duckdb").rename(tmp_path / "copy.duckdb")
    trained.root.rename(tmp_path / "gone")
    with duckdb.connect() as connection:
        connection.execute(f"attach '{copy}' as labels (read_only)")
        assert connection.sql("select count(*) from labels.item_standards").fetchall()[0][0] >= 390
        [(tags,)] = connection.sql("select tags from duckdb_databases() where database_name = 'labels'").fetchall()
    assert tags["storage_version"].startswith("v1.2")


@pytest.mark.parametrize("stamped", ["manifest", "model", "warehouse"])
def test_a_newer_format_is_refused(trained, cli, stamped):
    if stamped == "warehouse":
        with duckdb.connect(trained.root / "warehouse.duckdb") as connection:
            connection.execute("update warehouse_info set format_version = 99")
    else:
        name = "lake/manifest.json" if stamped == "manifest" else next(trained.root.glob("models/*/card.json"))
        trained.edit(f'"format_version": {FORMAT_VERSION}', '"format_version": 99', name)
    before = trained.published()
    for command in ("run", "train", "status"):
        outcome = cli(command, "--project", trained.root)
        assert (outcome.code, "format version 99" in outcome.err, "Upgrade mathtag" in outcome.err) == (2, True, True)
    assert trained.published() == before


def test_a_second_writer_is_refused(trained, cli):
    with Lake(trained.project).writing():
        outcome = cli("run", "--project", trained.root)
    assert (outcome.code, "Another run is writing" in outcome.err) == (1, True)
    assert cli("status", "--project", trained.root, "--json").json["last_run"]["outcome"] == "refused"


@pytest.mark.parametrize(("holder", "setting"), [("run", "wait_minutes = 5"), ("backfill", "")])
def test_a_second_writer_waits_if_it_may_or_for_a_merge(trained, cli, holder, setting):
    trained.append(f"[run]\n{setting}")
    taken = threading.Event()

    def hold():
        with Lake(trained.project).writing(holder):
            taken.set()
            while not list(trained.root.glob("lake/runs/*.lock")):
                time.sleep(0.01)
            time.sleep(1)

    threading.Thread(target=hold, daemon=True).start()
    taken.wait()
    outcome = cli("rebuild", "--project", trained.root)
    assert (outcome.code, f"{holder} (process {os.getpid()}). Waiting" in outcome.err) == (0, True)


def test_a_lower_rank_that_stands_twice_is_caught(trained):
    with duckdb.connect(trained.root / "warehouse.duckdb") as connection:
        connection.execute("update predictions set rank = 3 where rank = 2 and item_id = 'v001'")
        with pytest.raises(AuditError, match="The audit unique_keys found 1 bad"):
            audit(connection)
