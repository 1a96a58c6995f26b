"""Second opinions in a project: nightly runs, archives, batch files and training."""

import json
import os
import signal
import subprocess
import sys

import pandas as pd
import pytest

from mathtag.core import starter
from mathtag.model.presets import PRESETS
from mathtag.tasks.backfill import merging
from mathtag.tasks.training.rows import Corpora
from mathtag.warehouse.lake import Lake

pytestmark = pytest.mark.usefixtures("small_published")

KEY = "sk-not-a-real-key-4711"
STORE = "lake/second-opinions.sqlite"
ORIGINS = "select label_origin, needs_review, count(*) from labeled_items where source = '{}' group by all order by all"


@pytest.fixture
def project(small, llm):
    """Every label is in doubt, and no model is trained unasked. The LLM knows the reference labels, if offered."""
    small.append(f"[label]\nreview_below = 1.0\n[retrain]\nnew_labels = 0\n{llm.settings()}")
    references = dict(small.rows("select text, reference_codes[1] from items where len(reference_codes) > 0"))

    def choose(item, codes):
        known = references.get(item["text"])
        return {
            "standards": [known if known in codes else codes[1]],
            "sure": known in (None, *codes),
            "reason": "<b>So.",
        }

    llm.choose = choose
    return small


def counts_agree(project):
    """The tables that count labels say what `labeled_items` does."""
    of_items = project.rows(
        "select label_origin, sum(len(all_codes)), sum(needs_review::int) from labeled_items group by 1 order by 1"
    )
    counted = project.rows("select label_origin, sum(items) from standard_counts group by 1 order by 1")
    listed = project.rows("select label_origin, count(*) from item_standards group by 1 order by 1")
    [(needs_review,)] = project.rows("select sum(needs_review) from label_counts")
    return [row[:2] for row in of_items] == counted == listed and needs_review == sum(row[2] for row in of_items)


def test_a_night_asks_once_and_its_answers_are_labels_with_a_history(project, llm, run, cli, monkeypatch):
    monkeypatch.setenv("MATHTAG_LLM_API_KEY", KEY)
    project.add_source("private", [["text"], ["Keep this ratio problem to ourselves."]], extra="second_opinion = false")
    plan = run(project, "run", "--dry-run").json["second_opinion"]
    assert (plan["requests"], llm.requests) == (60, [])
    first_run = run(project, "status").json["run_id"]

    summary = run(project).json
    assert summary["second_opinion"].items() >= {"answered": 60, "unanswered": 0, "input_tokens": 54_000}.items()
    assert not any("ourselves" in item["text"] for item in llm.asked())
    assert project.rows(ORIGINS.format("a"))[-1] == ("second_opinion", False, 30)
    assert project.rows("select count(*) from labeled_items where label_origin = 'reference'") == [(30,)]
    assert project.rows(
        "select distinct second_opinion_llm, second_opinion_reason from labeled_items where source = 'a'"
    ) == [("sage", "<b>So.")]
    assert project.rows("select cause, count(*) from label_changes group by 1") == [("second_opinion", 30)]
    assert project.rows("select source from review_queue") == [("private",)]
    assert counts_agree(project)
    assert run(project, "export", "--since", first_run, "--out", project.root / "new.csv").code == 0
    assert (pd.read_csv(project.root / "new.csv")["label_origin"] == "second_opinion").sum() == 30

    [quality] = run(project, "evaluate").json["second_opinions"]
    assert (quality["checked"], quality["sure_precision"], quality["are_accepted"]) == (30, 1, True)
    assert 0 < quality["compared"] < 30
    assert quality["llm_acc_at_1"] >= quality["model_acc_at_1"]
    assert "Second opinions from sage" in cli("evaluate", "--project", project.root).out
    assert run(project, "report").code == 0
    assert "30: a second opinion" in (project.root / "report.html").read_text()

    tables = project.tables()
    (project.root / STORE).unlink()
    assert run(project).json["second_opinion"]["answered"] == 0
    assert (llm.requests, project.tables()) == ([], tables)
    assert not any(KEY.encode() in path.read_bytes() for path in project.root.rglob("*") if path.is_file())

    project.edit(llm.settings(), "")
    assert run(project).json["last_run"]["labels_changed"] == 30
    assert project.rows("select count(*) from second_opinions") == [(0,)]


def test_sure_answers_that_miss_the_target_are_not_accepted_and_a_reviewer_outranks_them(project, llm, run):
    llm.choose = lambda item, codes: {"standards": [codes[-1]], "sure": True, "reason": "=1+1"}
    summary = run(project).json
    assert [alert["event"] for alert in summary["alerts"]] == ["second_opinion_distrusted"]
    assert project.rows(ORIGINS.format("a")) == [("reference", True, 30), ("second_opinion", True, 30)]
    assert not Corpora(*corpora_of(project, run)).own_rows(PRESETS["quick"]).weak
    run(
        project,
        "label",
        project.root / "a.csv",
        "--kind",
        "problem",
        "--second-opinion",
        "--out",
        project.root / "l.csv",
    )
    labels = pd.read_csv(project.root / "l.csv")
    assert (set(labels["label_origin"]), labels["needs_review"].all()) == ({"second_opinion"}, True)

    path = project.root / "review.csv"
    run(project, "review", "export", "--limit", 1, "--out", path)
    sheet = pd.read_csv(path)
    assert sheet["second_opinion"][0].endswith(") =1+1")
    sheet.assign(decision="K.CC.A.1").to_csv(path, index=False)
    assert run(project, "review", "import", path).json["imported"] == 1
    assert project.rows("select code, needs_review from labeled_items where label_origin = 'review'") == [
        ("K.CC.A.1", False)
    ]
    assert counts_agree(project)


def corpora_of(project, run):
    assert run(project, "ingest").code == 0
    folders = sorted((project.root / "lake/corpora").glob("[!.]*"), key=os.path.getmtime)
    return Lake(project.project), f"corpora/{folders[-1].name}"


def test_a_failing_server_and_a_failed_audit_lose_nothing(project, llm, run, monkeypatch):
    project.append("concurrency = 1")
    llm.script[llm.PATH] = [None] * 10 + [(401, "", {})]
    outcome = run(project)
    assert outcome.json["second_opinion"].items() >= {"answered": 10, "unanswered": 50}.items()
    assert "needs a key in MATHTAG_LLM_API_KEY" in outcome.json["alerts"][0]["message"]
    assert project.rows("select count(*) from second_opinions") == [(10,)]

    llm.take_requests()
    backup = (project.root / STORE).read_bytes()
    project.write_csv("a.csv", [["id", "text", "standards"], *shifted(project.catalog)])
    assert run(project).code == 3
    assert len(llm.take_requests()) == 50
    project.write_csv("a.csv", [["id", "text", "standards"], *project.catalog])
    assert run(project).json["alerts"] == []
    (project.root / STORE).write_bytes(backup)
    assert run(project).code == 0
    assert (llm.requests, project.rows("select count(*) from second_opinions")) == ([], [(60,)])


def test_a_source_that_has_left_the_settings_is_not_sent(project, llm, run):
    project.edit('name = "a"\ntype = "file"\npath = "a.csv"', 'name = "b"\ntype = "file"\npath = "b.csv"')
    project.write_csv("b.csv", [["text"], ["Halve the recipe."]])
    assert run(project).code == 0
    assert llm.asked() == [{"text": "Halve the recipe."}]


def shifted(catalog):
    return [[row[0], *other[1:]] for row, other in zip(catalog, catalog[2:] + catalog[:2], strict=True)]


def test_answers_outlast_a_kill(project, llm, run):
    project.append("concurrency = 1")
    words = ["label", project.root / "a.csv", "--kind", "problem", "--second-opinion", "--out", project.root / "l.csv"]
    llm.script[llm.PATH] = [None] * 7 + [lambda: process.kill()]
    process = subprocess.Popen([sys.executable, "-m", "mathtag", *words, "--project", project.root])
    assert process.wait() == -signal.SIGKILL
    assert run(project, *words).json["second_opinion"]["answered"] == 53


def test_an_archive_is_asked_about_a_run_at_a_time_unless_it_is_kept_from_the_llm(project, llm, run, monkeypatch):
    project.append("max_items = 4")
    texts = [one.text for one in starter.examples() if one.kind == "title"][::1000]
    for name, rows in (("one", texts[:6]), ("two", texts[6:9])):
        project.write_csv(f"{name}.csv", [["text"], *([text] for text in rows)])

    def backfill(file, *flags, source="old"):
        return run(project, "backfill", project.root / file, "--kind", "title", "--source", source, *flags).json

    assert backfill("one.csv", "--dry-run")["second_opinion"].items() >= {"requests": 4, "is_upper_bound": True}.items()
    assert backfill("one.csv")["second_opinion"].items() >= {"answered": 4, "unanswered": 2}.items()
    with monkeypatch.context() as patch:
        patch.setattr(merging, "count_rows", None)  # the backfill fails, and is resumed without the flag
        flags = ["--kind", "title", "--source", "private", "--no-second-opinion"]
        assert run(project, "backfill", project.root / "two.csv", *flags).code == 1
    assert backfill("two.csv", source="private")["second_opinion"]["answered"] == 0
    assert backfill("two.csv")["second_opinion"].items() >= {"answered": 4, "unanswered": 1}.items()
    assert run(project, "backfill", "--relabel", "--source", "old", "--dry-run").json["second_opinion"]["requests"] == 1
    assert backfill("two.csv")["second_opinion"]["answered"] == 1
    assert run(project, "sources", "rename", "old", "older").code == 0
    assert project.rows(ORIGINS.format("older")) == [("second_opinion", False, 9)]
    assert project.rows(ORIGINS.format("private")) == [("prediction", True, 3)]
    assert run(project, "backfill", "--undo", "last", "--source", "older").code == 0
    assert project.rows("select count(*) from second_opinions") == [(6,)]
    assert (project.root / STORE).read_bytes().count(b"<b>So.") == 6
    assert counts_agree(project)


def test_batch_files_need_no_server_and_report_each_bad_line(project, llm, run):
    project.edit(f'url = "{llm.url}/v1"\n', "")
    assert run(project).json["second_opinion"] is None
    requests, replies = project.root / "requests.jsonl", project.root / "replies.jsonl"
    assert run(project, "second-opinion", "export", "--out", requests, "--limit", 50).json["left"] == 10
    lines = [json.loads(line) for line in requests.read_text().splitlines()]
    assert {(line["method"], line["url"], line["body"]["model"]) for line in lines} == {("POST", llm.PATH, "sage")}

    def reply(line):
        body = llm.completion(llm.choose(*llm.question(line["body"])))
        return json.dumps(
            {"custom_id": line["custom_id"], "response": {"status_code": 200, "body": body}, "error": None}
        )

    failed = json.dumps({"custom_id": lines[0]["custom_id"], "response": None, "error": {"code": "batch_expired"}})
    bad = [failed, reply(lines[1])[:-9], reply(lines[2] | {"custom_id": "another"})]
    replies.write_text("\r\n".join([*bad, "", *map(reply, reversed(lines[3:]))]), encoding="utf-16")
    result = run(project, "second-opinion", "import", replies).json
    assert (result["imported"], result["unusable"]) == (47, 3)
    assert [fault["location"] for fault in result["faults"]] == [f"{replies}:{number}" for number in (1, 2, 3)]
    assert project.rows("select count(*) from second_opinions") == [(47,)]
    assert project.rows("select distinct cause from label_changes") == [("second_opinion",)]

    assert run(project, "second-opinion", "import", replies).json["unchanged"] == 47
    assert run(project, "second-opinion", "import", requests).code == 2
    assert "holds replies" in run(project, "second-opinion", "export", "--out", replies).err
    assert run(project, "second-opinion", "export", "--out", requests).json["requests"] == 13
    assert llm.requests == []


def test_sure_answers_teach_on_the_training_side_and_are_never_references(project, llm, run, few_examples):
    project.edit("new_labels = 0", "new_labels = 10")
    project.edit("epochs = 1", "epochs = 1\nmax_steps = 2")
    before = run(project).json  # the model of the changed settings is not promoted, for want of rows to compare on
    assert run(project, "models", "promote", before["training"]["model_id"]).code == 0
    llm.take_requests()

    after = run(project).json
    training_rows = """select text, code from labeled_items join (select item_id, split from items) using (item_id)
        where split = 'train' and label_origin = 'second_opinion'"""
    taught = sorted(project.rows(training_rows))
    assert 10 <= len(taught) < 30
    assert (after["training"]["outcome"], after["training"]["reason"]) == (
        "promoted",
        f"there are {len(taught)} new second opinions",
    )
    lake = Lake(project.project)
    own = Corpora(lake, lake.manifest().corpora).own_rows(PRESETS["quick"])
    assert sorted((row.text, *row.codes) for row in own.weak) == taught
    assert project.rows("select labeled from sources") == [(30,)]
    assert (llm.requests, project.rows(ORIGINS.format("a"))[-1]) == ([], ("second_opinion", False, 30))

    codes = dict(project.rows("select item_id, code from labeled_items"))
    project.write_csv("a.csv", [["id", "text", "standards"], *([*row[:2], codes[row[0]]] for row in project.catalog)])
    assert "repeat mathtag's own predictions" in run(project).out
