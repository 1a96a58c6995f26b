"""Databases as sources and destinations, against SQLite and a real PostgreSQL."""

import os
import signal
import subprocess
import sys
import uuid
from pathlib import Path

import pytest
import sqlalchemy as sa
from postgres import PASSWORD, programs, running_postgres

import mathtag
from mathtag.core import starter
from mathtag.core.errors import InputError
from mathtag.core.settings import Source
from mathtag.core.urls import is_url, public_name
from mathtag.tasks.ingest.inputs import named_inputs
from mathtag.warehouse.destinations.delivery import deliver, last_deliveries
from mathtag.warehouse.lake import Lake

SETTINGS = """
[[sources]]
name = "lessons"
type = "database"
url_env = "CATALOG_URL"
query = "select * from lessons where body not like '%:draft%';"
kind = "problem"
columns = { text = "body", keep = ["Author", "code"] }

[[destinations]]
type = "database"
url_env = "LABELS_URL"
table = "lesson standards"
"""
COLUMNS = "source, item_id, code, label_origin, probability, needs_review, run_id"


@pytest.fixture(scope="module")
def postgres():
    if not programs():
        pytest.skip("PostgreSQL is not installed")
    with running_postgres() as url:
        yield url


class Catalog:
    def __init__(self, url):
        self.url = url
        self.engine = sa.create_engine(url.replace("postgresql:", "postgresql+psycopg:"), poolclass=sa.NullPool)

    def run(self, statement, parameters=None):
        with self.engine.begin() as connection:
            result = connection.execute(sa.text(statement), parameters)
            return sorted(map(tuple, result)) if result.returns_rows else None

    def labels(self):
        return self.run(f'select {COLUMNS} from "lesson standards"')


@pytest.fixture(params=["sqlite", "postgresql"])
def catalog(request, small, tmp_path, monkeypatch):
    url = f"sqlite:///{tmp_path}/catalog.db"
    if request.param == "postgresql":
        server, name = request.getfixturevalue("postgres"), f"db_{uuid.uuid4().hex}"
        with Catalog(server).engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
            connection.exec_driver_sql(f"create database {name}")
        url = server.removesuffix("postgres") + name
    catalog = Catalog(url)
    catalog.run("create table lessons (id integer, body text, author text, code text, salary text)")
    texts = [one.text for one in starter.examples() if one.kind == "problem"][2::300][:40]
    rows = [{"id": number, "body": text, "author": f"O'Hara {number}"} for number, text in enumerate(texts)]
    catalog.run("insert into lessons values (:id, :body, :author, null, 'confidential')", rows)
    settings = small.settings.read_text()
    small.settings.write_text(settings[: settings.index("[[sources]]")] + SETTINGS)
    monkeypatch.setenv("CATALOG_URL", url)
    monkeypatch.setenv("LABELS_URL", url)
    return catalog


def published(workspace):
    return sorted(workspace.rows(f"select {COLUMNS} from labeled_items"))


def counts(summary):
    return [summary["destinations"][0][name] for name in ("inserted", "updated", "deleted")]


def test_nights_read_the_table_and_write_back_only_what_changed(small, catalog, run, monkeypatch):
    assert counts(mathtag.run(small.root)) == [40, 0, 0]
    assert catalog.labels() == published(small)
    kept = 'select "Author", source_code from "lesson standards" where item_id = \'7\''
    assert catalog.run(kept) == [("O'Hara 7", None)]
    assert not small.rows("from items where metadata like '%confidential%'")

    catalog.run("update lessons set body = 'Solve 3x + 4 = 19 for x.' where id = 1")
    catalog.run("delete from lessons where id in (2, 3)")
    catalog.run("insert into lessons values (99, 'Find the area of a circle of radius 3.', null, null, null)")
    # The destination is down for one night. The publish stands, and the next night catches up.
    before = catalog.labels()
    monkeypatch.setenv("LABELS_URL", f"postgresql://catalog:{PASSWORD}@127.0.0.1:1/labels")
    down = run(small)
    assert down.code == 4
    assert "destination_failed" in down.out
    assert catalog.labels() == before != published(small)
    monkeypatch.setenv("LABELS_URL", catalog.url)
    assert counts(run(small).json) == [1, 1, 2]
    assert catalog.labels() == published(small)

    catalog.run("delete from lessons where id > 9")
    shrunken = run(small)
    assert (shrunken.code, len(catalog.labels())) == (4, 39)
    assert "shrunk from 39 items to 8" in shrunken.out

    assert PASSWORD not in down.out + down.err + shrunken.out + shrunken.err
    files = [path for root in (small.root, Path(os.environ["PREFECT_HOME"])) for path in root.rglob("*")]
    assert not [path for path in files if path.is_file() and PASSWORD.encode() in path.read_bytes()]


KILLED_IN_MID_WRITE = """
import os, signal, sys
from mathtag.core.project import Project
from mathtag.warehouse.destinations import delivery, ownership
from mathtag.warehouse.lake import Lake
ownership.OwnTable.store = lambda *_: os.kill(os.getpid(), signal.SIGKILL)
delivery.deliver(Lake(Project.open(sys.argv[1])))
"""


def test_a_destination_survives_a_kill_and_is_never_someone_elses_table(small, catalog, run):
    catalog.run('create table "lesson standards" (mine text)')
    catalog.run("insert into \"lesson standards\" values ('my work')")
    refused = run(small)
    assert (refused.code, catalog.run('select * from "lesson standards"')) == (4, [("my work",)])
    assert "was not created by mathtag" in refused.out
    catalog.run('drop table "lesson standards"')
    deliver(Lake(small.project))
    assert catalog.labels() == published(small)

    # With a row missing and a column to drop, the next write alters the table and replaces every row.
    catalog.run("delete from \"lesson standards\" where item_id = '5'")
    small.edit('["Author", "code"]', '["code"]')
    before = catalog.run('select * from "lesson standards"')
    killed = subprocess.run([sys.executable, "-c", KILLED_IN_MID_WRITE, small.root], check=False)
    assert (killed.returncode, catalog.run('select * from "lesson standards"')) == (-signal.SIGKILL, before)
    deliver(Lake(small.project))
    assert catalog.labels() == published(small)
    assert len(catalog.run('select * from "lesson standards"')[0]) == len(before[0]) - 1

    catalog.run('update mathtag_tables set state = replace(state, \'"project":"\', \'"project":"other\')')
    deliver(Lake(small.project))
    assert "another project's" in last_deliveries(Lake(small.project))[0].error


@pytest.mark.parametrize("catalog", ["sqlite"], indirect=True)
def test_a_backfill_takes_a_query_and_notices_new_rows(small, catalog, run):
    flags = ["--query", "select id, body from lessons", "--source", "old", "--kind", "problem"]
    assert run(small, "backfill", catalog.url, *flags).json["items"] == 40
    assert run(small, "backfill", catalog.url, *flags).json["already_done"]
    catalog.run("insert into lessons values (99, 'Find the area of a circle of radius 3.', null, null, null)")
    assert run(small, "backfill", "--url-env", "CATALOG_URL", *flags).json["items"] == 1
    assert catalog.labels() == published(small)


@pytest.mark.parametrize("catalog", ["sqlite"], indirect=True)
def test_an_import_of_decisions_says_whether_they_reached_the_destination(small, catalog, run, cli, monkeypatch):
    def decide(code):
        small.write_csv("sheet.csv", [["source", "item_id", "decision"], ["lessons", "7", code]])
        return cli("review", "import", small.root / "sheet.csv", "--project", small.root)

    decided = "select code from \"lesson standards\" where item_id = '7'"
    assert run(small).code == 0
    assert "0 rows added, 1 changed, 0 removed" in " ".join(decide("K.CC.A.1").out.split())
    assert catalog.run(decided) == [("K.CC.A.1",)]
    monkeypatch.setenv("LABELS_URL", "postgresql://catalog@127.0.0.1:1/labels")
    down = decide("K.CC.A.2")
    assert (down.code, "keeps its old rows" in down.err, catalog.run(decided)) == (4, True, [("K.CC.A.1",)])


def read(url, query):
    source = Source(name="s", type="database", url=url, query=query, kind="problem")
    return [row for table in named_inputs([], source).tables() for row in table.to_pylist()]


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("select id, body from lessons where id < 0", "gives no rows"),
        ("select id, body from lesons", "lesons"),
        ("select id, body, author as body from lessons", 'two columns named "body"'),
        ("delete from lessons returning id, body", "failed"),
    ],
)
def test_a_bad_query_is_explained_and_changes_nothing(catalog, query, message):
    with pytest.raises(InputError, match=message):
        read(catalog.url, query)
    assert catalog.run("select count(*) from lessons") == [(40,)]


@pytest.mark.parametrize(
    ("url", "message"),
    [
        (f"mysql://me:{PASSWORD}@127.0.0.1/catalog", "pip install mysqlclient"),
        (f"snowflake://me:{PASSWORD}@127.0.0.1/catalog", "pip install snowflake-sqlalchemy"),
        (f"postgresql://me:a@{PASSWORD}@127.0.0.1/catalog", "%40"),
        (f"host=127.0.0.1 password={PASSWORD}", "no database URL"),
        (f"mysql://me:2024#{PASSWORD}@127.0.0.1/catalog", "mysql://127.0.0.1/catalog needs"),
        (f"oracle+cx_oracle://me:7/{PASSWORD}@127.0.0.1/catalog", "needs a driver"),
        ("sqlite:///missing.db", "no such SQLite file"),
    ],
)
def test_a_bad_url_is_explained_without_its_password(url, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=message) as caught:
        read(url, "select 1")
    assert PASSWORD not in str(caught.value) + public_name(url) * is_url(url)
    assert not list(tmp_path.iterdir())


def test_a_wrong_password_is_not_shown(postgres):
    with pytest.raises(mathtag.MathtagError, match="password authentication failed") as caught:
        read(postgres.replace(PASSWORD, "mistyped"), "select 1")
    assert "mistyped" not in str(caught.value)
