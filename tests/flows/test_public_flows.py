"""The flows as a user's own code calls them."""

import logging
import os
import subprocess
import sys
from pathlib import Path

import pytest
from prefect import flow, get_client
from prefect.client.schemas.filters import LogFilter
from prefect.events.worker import EventsWorker
from prefect.logging.handlers import APILogHandler

import mathtag
from mathtag.core.errors import InputError, Transient
from mathtag.tasks.backfill import planning
from mathtag.tasks.ingest import refresh

pytestmark = pytest.mark.usefixtures("prefect_server")


def latest_run(name):
    APILogHandler().flush()
    with get_client(sync_client=True) as client:
        return next(run for run in client.read_flow_runs(sort="START_TIME_DESC") if run.name.startswith(name))


def test_nightly_runs_inside_a_users_flow_with_its_log_and_assets(small, capsys, monkeypatch):
    events, send = [], EventsWorker.send
    monkeypatch.setattr(EventsWorker, "send", lambda worker, event: events.append(event) or send(worker, event))

    @flow(flow_run_name="the user's own")
    def catalog():
        logging.getLogger("mine").warning("still heard")
        return mathtag.flows.nightly.with_options(flow_run_name="the night")(str(small.root), accept=["a"])

    assert catalog()["last_run"]["texts_labeled"] == 60
    assert capsys.readouterr().err.count("Labeled 60 texts.") == 1
    assert logging.getLogger("mathtag").propagate

    night = latest_run("the night")
    assert (night.state_name, night.parent_task_run_id is not None) == ("Completed", True)
    with get_client(sync_client=True) as client:
        logs = client.read_logs(LogFilter(flow_run_id={"any_": [night.id]}))
    assert "Labeled 60 texts." in [log.message for log in logs]
    [made] = [event for event in events if event.event == "prefect.asset.materialization.succeeded"]
    assert made.resource.id.endswith("/warehouse.duckdb")
    assert [source.id.rpartition("/")[2] for source in made.related if source.role == "asset"] == ["a"]


def test_the_flows_make_their_own_checks(empty, trained):
    with pytest.raises(InputError, match="names no source"):
        mathtag.flows.nightly(empty.root)
    with pytest.raises(InputError, match="the name of a nightly source"):
        mathtag.flows.backfill(trained.root, trained.root / "content/titles.csv", source="videos", kind="title")
    with pytest.raises(InputError, match="Give one of"):
        mathtag.flows.backfill(trained.root, source="old")


def test_a_urls_secrets_reach_no_record_of_a_users_backfill(trained, site, caplog, capsys):
    caplog.set_level(logging.INFO, logger="prefect")
    site.pages["/old.csv"] = "text\nAdding fractions\n"
    url = site.url.replace("://", "://me:swordfish@") + "/{}.csv?signature=abracadabra"
    backfill = mathtag.flows.backfill.with_options(flow_run_name="secretive")

    @flow
    def archive(name, kind):
        return backfill(str(trained.root), [url.format(name)], source="old", kind=kind)

    with pytest.raises(InputError, match="not found") as missing:
        archive("missing", "title")
    with pytest.raises(ValueError, match="kind") as mistyped:
        archive("old", "titles")
    assert archive("old", "title")["items"] == 1

    assert latest_run("secretive").parameters["paths"] == [f"{site.url}/old.csv"]
    files = [*Path(os.environ["PREFECT_HOME"]).rglob("*"), *trained.root.rglob("*")]
    records = {str(path): path.read_bytes() for path in files if path.is_file()}
    records["output"] = f"{missing.value} {mistyped.value} {caplog.text} {capsys.readouterr()}".encode()
    assert [name for name, record in records.items() if b"swordfish" in record or b"abracadabra" in record] == []


@pytest.mark.parametrize(("error", "attempts"), [(Transient("cut off"), 3), (InputError("no text column"), 1)])
def test_only_a_failure_that_may_pass_is_retried(trained, monkeypatch, error, attempts):
    calls = []

    def failing(*_):
        calls.append(error)
        raise error

    monkeypatch.setattr(planning, "uncut_tables", failing)
    with pytest.raises(type(error)):
        mathtag.flows.backfill(trained.root, trained.root / "content/titles.csv", source="old", kind="title")
    assert len(calls) == attempts


@pytest.mark.parametrize(("failures", "status"), [(2, "complete"), (3, "failed")])
def test_a_source_is_tried_three_times_before_its_last_rows_stand_in(trained, monkeypatch, failures, status):
    errors, store_raw = [Transient("it answers 503")] * failures, refresh.store_raw

    def flaky(*arguments):
        if errors:
            raise errors.pop()
        return store_raw(*arguments)

    monkeypatch.setattr(refresh, "store_raw", flaky)
    summary = mathtag.flows.nightly(trained.root)
    first = trained.project.settings.sources[0].name
    assert [(row["status"], row["items"] > 0) for row in summary["sources"] if row["source"] == first] == [
        (status, True)
    ]


def test_the_flows_load_at_first_use_and_leave_prefects_settings_alone():
    script = """if True:
        import os, sys, mathtag
        before = dict(os.environ)
        assert "prefect" not in sys.modules
        assert mathtag.flows.nightly.name == "mathtag-run"
        assert [name for name in os.environ.keys() - before.keys() if "PREFECT" in name] == []
        assert not {"torch", "transformers", "distributed", "xgboost"} & set(sys.modules)"""
    subprocess.run([sys.executable, "-c", script], check=True)
