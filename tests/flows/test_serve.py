import json
import os
import shutil
import socket
import subprocess
import sys
import time
from datetime import timedelta
from pathlib import Path

import httpx
import psutil
import pytest
from filelock import FileLock

from mathtag.core.project import Project
from mathtag.flows.schedule import read_schedule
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
    with socket.create_server(("127.0.0.1", 0)) as taken:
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


def test_times_are_in_the_chosen_zone():
    times = read_schedule("0 2 * * *", "asia/kolkata").next_times(3)
    assert [(time.hour, time.minute, time.utcoffset()) for time in times] == [(2, 0, timedelta(hours=5.5))] * 3


def test_a_deployments_name_lasts_and_is_the_projects_own(root, tmp_path):
    name = deployment_name(Project.open(root))
    assert name.startswith("it-s-100-b-")
    assert deployment_name(Project.open(root)) == name
    assert deployment_name(Project.open(shutil.copytree(root, tmp_path / "copy" / root.name))) != name
    (root / "lake/serve.id").unlink()
    assert deployment_name(Project.open(root)) != name


@pytest.mark.long
def test_a_scheduled_run_finishes_on_a_real_server(unpack, tmp_path, site):
    project, out, err = unpack(5).root, tmp_path / "out", tmp_path / "err"
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    environment = os.environ | {
        "PREFECT_HOME": str(tmp_path / "prefect"),
        "http_proxy": site.url,
        "no_proxy": "",
        "PREFECT_RUNNER_POLL_FREQUENCY": "1",
        "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_ENABLED": "true",
        "PREFECT_SERVER_SERVICES_SCHEDULER_MAX_RUNS": "5",
        "PREFECT_SERVER_SERVICES_SCHEDULER_LOOP_SECONDS": "2",
    }
    command = [sys.executable, "-m", "mathtag", "serve", "--json", "--project", project, "--port", str(port)]
    command += ["--cron", "* * * * * */2", "--timezone", "Asia/Kolkata"]  # the sixth field is seconds
    with out.open("w") as stdout, err.open("w") as stderr:
        serve = subprocess.Popen(command, cwd=tmp_path, env=environment, stdout=stdout, stderr=stderr)
    try:
        deadline = time.monotonic() + 300
        while " ended: " not in err.read_text():
            assert serve.poll() is None and time.monotonic() < deadline, err.read_text()
            time.sleep(0.1)
        facts, started = json.loads(out.read_text()), psutil.Process(serve.pid).children()
        assert any(child.cmdline()[3:6] == ["prefect", "server", "start"] for child in started)
        password = Path(facts["password_file"]).read_text().strip()
        with httpx.Client(base_url=facts["ui_url"], trust_env=False, follow_redirects=True, timeout=60) as client:
            page, stranger = client.get("/"), client.post("/api/deployments/filter")
            asking = {"Origin": "https://elsewhere.example", "Access-Control-Request-Method": "POST"}
            other_origin = client.options("/api/deployments/filter", headers=asking)
            client.auth = tuple(password.split(":"))
            [deployment] = client.post("/api/deployments/filter").json()
            runs = client.post("/api/flow_runs/filter").json()
            tasks = {task["name"] for task in client.post("/api/task_runs/filter").json()}
        serve.terminate()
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
    assert deployment["schedules"][0]["schedule"]["timezone"] == "Asia/Kolkata"
    finished = [run["name"] for run in runs if run["auto_scheduled"] and run["state_type"] == "COMPLETED"]
    assert finished, err.read_text()
    for line in (f"Run {finished[0]} started.", "Labeled 391 new", f"Run {finished[0]} ended: Completed.", "Paused"):
        assert line in err.read_text()
    assert "read videos" in tasks
    assert (site.requests, site.tunnels) == ([], [])
    assert "Traceback" not in err.read_text()
    assert not any(child.is_running() for child in started)
