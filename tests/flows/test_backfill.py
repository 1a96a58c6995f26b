import shutil
import socket
import subprocess
import sys
import threading
import time
from contextlib import ExitStack

import pytest

from mathtag.core import starter
from mathtag.core.errors import InputError
from mathtag.tasks.backfill import planning
from mathtag.tasks.ingest.cleaning import clean_shard
from mathtag.tasks.labeling.shards import plan_labeling, unpublished
from mathtag.warehouse.backfill_jobs import holding_archive
from mathtag.warehouse.lake import Lake

OLD = (
    "select item_id, text, predicted_code, probability, needs_review from labeled_items where source = 'old' order by 1"
)


def archive(workspace, rows, name="old.csv"):
    workspace.write_csv(name, [["id", "text"], *rows])
    return ["backfill", workspace.root / name, "--source", "old", "--kind", "title"]


def titles(count):
    return list(enumerate(dict.fromkeys(one.text for one in starter.examples() if one.kind == "title")))[:count]


def test_backfills_add_up_report_clashes_and_can_be_undone(trained, run, cli):
    nightly, rows = trained.tables(), titles(30)
    first = archive(trained, [*rows[:20], [99, ""]])
    assert run(trained, *first, "--limit", 5, "--dry-run").json["rows_read"] == 5
    plan = run(trained, *first, "--dry-run").json
    assert (plan["rows_read"], plan["unusable"], plan["texts_to_label"]) == (21, 1, 20)
    assert not (trained.root / "lake/backfills").exists()
    done = run(trained, *first).json
    assert (done["backfill_id"], done["items"], done["rejects"]) == (plan["backfill_id"], 20, 1)
    assert run(trained, *first).json["already_done"]

    second = archive(trained, [rows[0], [1, "Another text"], *rows[20:]], "more.csv")
    printed = cli(*second, "--limit", 11, "--project", trained.root).out
    assert "11 rows: 9 new items, 1 repeat and 1 reject" in printed and "Labeled 10 texts" in printed
    assert "1 row with an id that another text has" in printed and "old.csv:3" in printed
    assert run(trained).json["last_run"]["items"] == 391
    assert trained.rows(
        "select count(*), count(code), count(split) from labeled_items join items using (source, item_id) "
        "where source = 'old'"
    ) == [(29, 29, 0)]

    assert run(trained, "backfill", "--undo", done["backfill_id"]).code == 0
    assert trained.rows(
        "select item_id, text from labeled_items where source = 'old' and code is not null and item_id < '2' order by 1"
    ) == [
        ("0", rows[0][1]),
        ("1", "Another text"),
    ]
    assert run(trained, "sources", "rename", "old", "older").json["items"] == 11
    assert run(trained, "backfill", "--undo", "last").json["source"] == "older"
    assert trained.tables() == nightly


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--source", "videos"], "the name of a nightly source"),
        (["--text-column", "stem"], 'no column "stem"'),
        (["--relabel"], "Give one of"),
    ],
)
def test_bad_backfills_are_refused(trained, run, flags, message):
    before, outcome = trained.published(), run(trained, *archive(trained, titles(2)), *flags)
    assert (outcome.code, message in outcome.err, trained.published()) == (2, True, before)


def test_one_command_at_a_time_works_on_an_archive(trained, run):
    with holding_archive(Lake(trained.project), "old"):
        assert "Another command is working" in run(trained, *archive(trained, titles(2))).err


def test_a_project_without_a_model_backfills_a_url_with_the_starter_model(
    empty, run, trained_root, loopback, monkeypatch
):
    [model] = (trained_root / "models").iterdir()
    monkeypatch.setattr(planning, "starter_model", lambda *_, **__: model)
    _, _, *flags = archive(empty, titles(3))
    assert run(empty, "backfill", f"{loopback}/project/old.csv?key=hush", *flags).json["items"] == 3
    assert empty.rows("select distinct model_id, is_current from predictions join models using (model_id)") == [
        (model.name, False)
    ]
    assert "hush" not in (empty.root / "lake/manifest.json").read_text()
    empty.add_source("old", [["text"], ["Add 2"]])
    assert "also an archive" in run(empty).err


@pytest.mark.long
@pytest.mark.usefixtures("few_examples")
def test_a_killed_backfill_resumes_with_its_model_after_a_night_that_replaced_it(trained, run, killed):
    trained.append(
        "max_steps = 1\nlinear_blend = false\ntapt_corpus = 't'\n[run]\nshard_rows = 10\n[retention]\nshard_days = 0"
    )
    trained.write_csv("old.csv", [["id", "text", "standards"], *([*row, "K.CC.A.1"] for row in titles(50))])
    command = ["backfill", trained.root / "old.csv", "--source", "old", "--kind", "title"]
    undisturbed = trained.copy("undisturbed")
    first = run(undisturbed, *command).json["model_id"]
    killed(trained, command, "/cleaned/")
    killed(trained, command, r"/predictions/\w+-", skip=3)
    assert [one["status"] for one in run(trained, "sources", "list").json["backfills"]] == ["unfinished"]
    second = run(trained, "train", "--promote").json["model"]

    done = run(trained, *command).json
    assert (done["texts_labeled"], done["model_id"]) == (20, first)
    assert trained.rows(OLD) == undisturbed.rows(OLD)
    assert trained.rows("select distinct source = 'old', model_id from predictions order by 1") == [
        (False, second["model_id"]),
        (True, first),
    ]
    assert (
        run(trained, "ingest").json["corpora"][-1]["texts"] == run(undisturbed, "status").json["corpora"][-1]["texts"]
    )

    (trained.root / "old.csv").unlink()
    relabel = ["backfill", "--relabel", "--source", "old"]
    assert run(trained, *relabel, "--dry-run").json["texts_to_label"] == 50
    killed(trained, relabel, r"/warehouse\.duckdb")
    assert run(trained, *relabel).json["already_done"]
    assert trained.rows("select distinct model_id from predictions") == [(second["model_id"],)]
    assert [one["status"] for one in run(trained, "sources", "list").json["backfills"]] == ["published"]


@pytest.mark.long
def test_a_dask_cluster_that_loses_a_worker_gives_the_same_labels(trained, run, tmp_path, monkeypatch):
    from distributed import Client

    from mathtag.core import cluster

    trained.append("[run]\nshard_rows = 40")
    command, alone = archive(trained, titles(800)), trained.copy("alone")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    address, dask = f"tcp://127.0.0.1:{port}", [sys.executable, "-m", "dask"]
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    with ExitStack() as stack:

        def start(*words):
            log = stack.enter_context((tmp_path / "dask.log").open("a"))
            process = stack.enter_context(
                subprocess.Popen([*dask, *words, *local], cwd=tmp_path, stdout=log, stderr=log)
            )
            stack.callback(process.kill)
            return process

        start("scheduler", "--port", str(port))
        workers = [start("worker", address, "--no-nanny", "--nthreads", "1") for _ in range(2)]
        assert run(alone, *command).code == 0
        client = stack.enter_context(Client(address, timeout=120, set_as_default=False))
        client.wait_for_workers(2, timeout=120)
        with monkeypatch.context() as patch:
            patch.setattr(cluster, "VERSION", "9.9")
            refused = run(trained, *command, "--dask", address)
        assert (refused.code, "and this is 9.9" in refused.err) == (2, True), refused.err

        def kill_midway():
            done = []
            while len(done) < 3:
                done = list(trained.root.glob("lake/backfills/*/predictions/*-*.parquet"))
                time.sleep(0.01)
            workers[0].kill()
            finished_at_the_kill.append(len(done))

        finished_at_the_kill = []
        threading.Thread(target=kill_midway, daemon=True).start()
        assert run(trained, *command, "--dask", address).json["items"] == 800
        assert (
            run(trained, "experiment", "--methods", "svm", "--kind", "title", "--dask", address).json["jobs_run"] == 2
        )
        loads = client.run(lambda: sys.modules["mathtag.model.model"]._loaded.cache_info().misses)
    assert (finished_at_the_kill[0] < 20, list(loads.values())) == (True, [1])
    assert trained.rows(OLD) == alone.rows(OLD)


def test_a_worker_of_another_release_that_joins_late_refuses_its_shard(empty):
    lake = Lake(empty.project)
    lake.release = "9.9"
    with pytest.raises(InputError, match=r"and this is 9\.9"):
        clean_shard(lake, "raw/any.parquet")


def test_labels_that_two_killed_runs_both_made_count_once(trained):
    lake = Lake(trained.project)
    manifest = lake.manifest()
    batch, _ = unpublished(lake, "model", [])
    for copy in "ab":
        shutil.copyfile(lake.path(manifest.current_predictions[0]), lake.path(f"predictions/{batch}-{copy}.parquet"))
    plan = plan_labeling(lake, manifest.items, "model", [])
    assert (plan.done, plan.shards) == ([f"predictions/{batch}-a.parquet"], [])
