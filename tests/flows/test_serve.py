import json
import os
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import psutil
import pytest
from filelock import FileLock
from prefect.client.base import PrefectHttpxSyncClient
from prefect.settings import temporary_settings
from prefect.workers.process import ProcessWorker

from mathtag.core.project import Project
from mathtag.flows.serve import deployment_name


@pytest.fixture
def root(tmp_path):
    folder = tmp_path / "it's 100% [b]"
    (folder / "lake").mkdir(parents=True)
    (folder / "mathtag.toml").write_text('[[sources]]\nname = "a"\ntype = "file"\npath = "a.csv"\nkind = "title"\n')
    return folder


@pytest.fixture
def refused(cli, root):
    """Run `serve` on a port that is taken, so that a check that fails to refuse cannot start a server."""
    # An earlier test may have pointed this process at its temporary server, which `serve` would then use.
    with socket.create_server(("127.0.0.1", 0)) as taken, temporary_settings(restore_defaults=["api.url"]):
        yield lambda *flags: cli("serve", "--project", root, "--port", taken.getsockname()[1], *flags)
    assert not (root / "lake/serve-prefect.log").exists()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--cron", "nightly"], "every night at 2:00"),
        (["--cron", "0 25 * * *"], "not a cron expression"),
        (["--cron", "0 2 30 2 *"], "never comes"),
        (["--timezone", "Europe/Berln"], "such as Europe/Berlin"),
        (["--timezone", ""], "is unknown"),
        ([], "Choose another --port"),
    ],
)
def test_bad_flags_are_refused(refused, flags, message):
    outcome = refused(*flags)
    assert (outcome.code, message in outcome.err) == (2, True), outcome.err


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("mathtag.toml", None, "not a mathtag project"),
        ("mathtag.toml", "", "names no source"),
        ("lake/manifest.json", '{"format_version": 999}', "Upgrade mathtag"),
    ],
)
def test_an_unfit_project_is_refused_untouched(refused, root, name, content, message):
    if content is None:
        (root / name).unlink()
    else:
        (root / name).write_text(content)
    before = set(root.rglob("*"))
    outcome = refused()
    assert (outcome.code, message in outcome.err) == (2, True), outcome.err
    assert set(root.rglob("*")) == before


def test_a_second_serve_is_refused(refused, root):
    with FileLock(root / "lake/serve.lock"):
        outcome = refused()
    assert (outcome.code, "Another `mathtag serve`" in outcome.err) == (1, True)


def test_a_deployments_name_lasts_and_is_the_projects_own(root, tmp_path):
    name = deployment_name(Project.open(root))
    assert name.startswith("it-s-100-b-")
    assert deployment_name(Project.open(root)) == name
    assert deployment_name(Project.open(shutil.copytree(root, tmp_path / "copy" / root.name))) != name
    (root / "lake/serve.id").unlink()
    assert deployment_name(Project.open(root)) != name


def backfill_from_a_deployment(client, project, environment, repository):
    """Deploy infra/prefect.yaml as its comment says, and have a worker run the backfill. Returns its flow run."""

    def prefect(*words):
        command = [sys.executable, "-m", "prefect", "--no-prompt", *words]
        done = subprocess.run(command, cwd=project.parent, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr

    (project / "old.csv").write_text("key,stem\n1,Adding fractions\n2,Area of a circle\n")
    template = ProcessWorker.get_default_base_job_template()
    client.post("/api/work_pools/", json={"name": "mathtag", "type": "process", "base_job_template": template})
    prefect("deploy", "--prefect-file", shutil.copy(repository / "infra/prefect.yaml", project.parent), "--all")
    assert client.get("/api/deployments/name/mathtag-run/nightly").json()["parameters"] == {"project": str(project)}
    deployment = client.get("/api/deployments/name/mathtag-backfill/backfill").json()
    flags = {"paths": [str(project / "old.csv")], "source": "past", "kind": "title", "text_column": "stem"}
    run = client.post(
        f"/api/deployments/{deployment['id']}/create_flow_run",
        json={"parameters": flags, "state": {"type": "SCHEDULED"}},
    )
    assert run.is_success, run.text
    prefect("worker", "start", "--pool", "mathtag", "--run-once")
    return client.get(f"/api/flow_runs/{run.json()['id']}").json()


@pytest.mark.long
def test_a_scheduled_run_and_a_deployed_backfill_finish_on_a_real_server(unpack, tmp_path, site, repository):
    workspace = unpack(5)
    out, err = tmp_path / "out", tmp_path / "err"
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    environment = os.environ | {
        "PREFECT_HOME": str(tmp_path / "prefect"),
        "PREFECT_RUNNER_POLL_FREQUENCY": "1",
        "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_ENABLED": "true",
        "PREFECT_SERVER_SERVICES_SCHEDULER_MAX_RUNS": "5",
        "PREFECT_SERVER_SERVICES_SCHEDULER_LOOP_SECONDS": "2",
    }
    command = [sys.executable, "-m", "mathtag", "serve", "--json", "--project", workspace.root, "--port", str(port)]
    command += ["--cron", "* * * * * */2", "--timezone", "asia/kolkata"]  # the sixth field is seconds
    proxy = {"http_proxy": site.url, "no_proxy": ""}
    with out.open("w") as stdout, err.open("w") as stderr:
        # A shell's background job ignores Ctrl-C, and so would its children.
        options = {
            "stdout": stdout,
            "stderr": stderr,
            "preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        }
        serve = subprocess.Popen(command, cwd=tmp_path, env=environment | proxy, **options)

    def wait_for(words):
        deadline = time.monotonic() + 400
        while words not in err.read_text():
            assert serve.poll() is None and time.monotonic() < deadline, err.read_text()
            time.sleep(0.1)

    try:
        wait_for(" started.")
        facts = json.loads(out.read_text())
        children = psutil.Process(serve.pid).children()
        password = Path(facts["password_file"]).read_text().strip()
        # Prefect's client, because the server asks for a retry while its SQLite database is locked.
        options = {"trust_env": False, "follow_redirects": True, "timeout": 60, "raise_on_all_errors": False}
        with PrefectHttpxSyncClient(base_url=facts["ui_url"], **options) as client:
            page, stranger = client.get("/"), client.post("/api/deployments/filter")
            asking = {"Origin": "https://elsewhere.example", "Access-Control-Request-Method": "POST"}
            other_origin = client.options("/api/deployments/filter", headers=asking)
            client.auth = tuple(password.split(":"))
            [deployment] = client.post("/api/deployments/filter").json()
            [schedule] = deployment["schedules"]
            client.patch(f"/api/deployments/{deployment['id']}/schedules/{schedule['id']}", json={"active": False})
            wait_for(" ended: ")
            environment |= {"PREFECT_API_URL": facts["api_url"], "PREFECT_API_AUTH_STRING": password}
            environment["MATHTAG_PROJECT"] = str(workspace.root)
            backfill = backfill_from_a_deployment(client, workspace.root, environment, repository)
            runs = client.post("/api/flow_runs/filter").json()
            tasks = {task["name"] for task in client.post("/api/task_runs/filter").json()}
        serve.send_signal(signal.SIGINT)
        assert serve.wait(60) == 0, err.read_text()
    finally:
        serve.terminate()
        serve.wait(60)

    assert (page.status_code, "<html" in page.text) == (200, True)
    assert (stranger.status_code, "access-control-allow-origin" in other_origin.headers) == (401, False)
    assert Path(facts["password_file"]).stat().st_mode & 0o077 == 0
    assert password not in out.read_text() + err.read_text()
    assert facts["deployment"] == f"mathtag-run/{deployment['name']}"
    assert facts["next_runs"][0].endswith("+05:30")
    assert schedule["schedule"]["timezone"] == "Asia/Kolkata"
    finished = [run["name"] for run in runs if run["auto_scheduled"] and run["state_type"] == "COMPLETED"]
    assert finished, err.read_text()
    for line in (f"Run {finished[0]} started.", "Labeled 391 texts", f"Run {finished[0]} ended: Completed.", "Paused"):
        assert err.read_text().count(line) == 1, err.read_text()
    with closing(sqlite3.connect(tmp_path / "prefect/prefect.db")) as database:
        assert database.execute("select name from deployment where paused").fetchall() == [(deployment["name"],)]
    assert "read videos" in tasks
    assert (site.requests, site.tunnels) == ([], [])
    assert "Traceback" not in err.read_text()
    assert psutil.wait_procs(children, timeout=30)[1] == []

    assert (backfill["name"], backfill["state_name"]) == ("backfill past", "Completed")
    assert workspace.rows("select count(code) from labeled_items where source = 'past'") == [(2,)]
