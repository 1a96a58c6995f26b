"""Secrets stay out of every record, and what may not be learned from leaves every model."""

import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import httpx
import pytest

from mathtag.tasks.training import choice

MODELS = "select distinct model_id from predictions"


def test_a_taxonomy_urls_secrets_reach_no_record(trained, run, site, webhook):
    url = site.url.replace("://", "://me:hunter2@") + "/wording.csv?token=sesame"
    trained.edit('"content/standards"', f'"{url}"')
    failed = run(trained, "run", "--debug")
    site.pages["/wording.csv"] = "code,description\n3.G.A.1,Sort shapes\n"
    passed = run(trained)
    assert (failed.code, passed.code, run(trained, "report").code) == (1, 0, 0)
    assert f"{site.url}/wording.csv could not be fetched" in failed.err
    with closing(sqlite3.connect(Path(os.environ["PREFECT_HOME"], "prefect.db"))) as prefect:
        states = [
            prefect.execute(f"select * from {table}").fetchall() for table in ("flow_run_state", "flow_run", "log")
        ]
    records = {
        "output": failed.out + failed.err + passed.out + passed.err,
        "webhook": webhook.bodies,
        "runs": trained.rows("from runs"),
        "report": (trained.root / "report.html").read_text(),
        "lake": [path.read_bytes() for path in trained.root.glob("lake/**/*") if path.is_file()],
        "prefect": states,
    }
    assert "wording.csv" in str(states)
    assert [name for name, record in records.items() if "hunter2" in str(record) or "sesame" in str(record)] == []


def test_the_temporary_server_asks_for_a_password(empty, run):
    from prefect.client.orchestration import get_client

    empty.add_source("a", [["text"], ["Add 2"]])
    assert run(empty, "ingest").code == 0
    reply = httpx.post(f"{get_client().api_url}deployments/filter", headers={"Origin": "https://elsewhere.example"})
    assert (reply.status_code, "access-control-allow-origin" in reply.headers) == (401, False)


@pytest.mark.usefixtures("few_examples")
def test_a_model_that_learned_from_a_dropped_source_is_not_used_again(trained, run, monkeypatch):
    [(old,)] = trained.rows(MODELS)
    settings = trained.settings.read_text().split("[[sources]]")
    trained.settings.write_text("[[sources]]".join(block for block in settings if '"objectives"' not in block))
    assert run(trained, "sources", "drop", "objectives").code == 0

    with monkeypatch.context() as patch:
        patch.setattr(choice, "starter_model", lambda *_: Path("starter"))
        assert choice.model_to_label_with(trained.project, "accurate") == Path("starter")
    archive = run(trained, "backfill", trained.root / "content/titles.csv", "--source", "old", "--kind", "title")
    assert (archive.code, '"objectives", which was dropped' in archive.err) == (2, True)

    trained.add_source("objectives", [["text"], ["Other content under the same name"]])
    night = run(trained).json
    assert (night["model_id"] != old, trained.rows(MODELS)) == (True, [(night["model_id"],)])
    for words in (["promote", old], ["rollback"]):
        assert "may not be used" in run(trained, "models", *words).err


@pytest.mark.usefixtures("few_examples")
def test_a_distilled_model_is_made_again_without_a_source_that_only_it_has_read(small, run):
    small.append('profile = "fast"')
    first = run(small).json["student_id"]
    small.append("train = false")
    second = run(small).json["student_id"]
    assert (first != second, small.rows(MODELS)) == (True, [(second,)])
    read = dict(small.rows("select model_id, (card ->> 'own_texts')::int from models where standing = 'student'"))
    assert (read[first] > 30, read[second]) == (True, 4)  # the four standards whose wording the demo ingests


def test_transformers_is_told_to_leave_the_hub_alone():
    script = (
        "import mathtag; from transformers.utils.import_utils import is_env_variable_true as is_set;"
        "print(is_set('USE_HUB_KERNELS', default='YES'), is_set('DISABLE_SAFETENSORS_CONVERSION'))"
    )
    environment = {
        name: value for name, value in os.environ.items() if "KERNELS" not in name and "SAFETENSORS" not in name
    }
    assert subprocess.check_output([sys.executable, "-c", script], env=environment, text=True).split() == [
        "False",
        "True",
    ]
