"""A bad night never replaces good labels, and the owner hears of it."""

import json

import pytest

from mathtag.core import retries
from mathtag.tasks.reporting import alerts

HEADER = ["id", "text", "standards"]
LABELS = "select item_id, text, code, probability from labeled_items where source = 'a' order by 1"


@pytest.mark.usefixtures("small_published")
def test_a_source_that_goes_bad_keeps_its_rows(small, run, webhook):
    good, rows = small.rows(LABELS), small.catalog
    for content, message in [
        (None, "No file at"),
        ([HEADER, *([id, "", ""] for id, *_ in rows)], "no usable row"),
        ([HEADER, *rows[:30]], "shrunk from 60 items to 30"),
        ([["id", "question", "standards"], *rows], 'Its text column was "text", and is now "question"'),
        ([HEADER, *([f"{id}.0", *rest] for id, *rest in rows)], "Only 0 of its 60 ids"),
        ([HEADER, *([id, text, ""] for id, text, _ in rows)], "labels have fallen from 30 to 0"),
    ]:
        small.write_csv("a.csv", content) if content else (small.root / "a.csv").unlink()
        outcome = run(small)
        [source], [alert] = json.loads(outcome.out)["sources"], webhook.bodies.pop()["alerts"]
        assert (outcome.code, source["status"], alert["event"]) == (4, "failed", "source_failed"), message
        assert message in source["message"] and message in alert["message"]
        assert small.rows(LABELS) == good

    small.add_source("b", [["text"], ["Add 2"]])
    assert run(small).code == 4
    assert small.rows("select source, status, items, labeled from sources") == [
        ("a", "failed", 60, 30),
        ("b", "complete", 1, 0),
    ]
    assert small.rows("select count(*) from runs where failed_sources = ['a']") == [(7,)]
    assert 'Did you mean "a"' in run(small, "run", "--accept", "aa").err
    webhook.bodies.clear()
    assert run(small, "run", "--accept", "a").code == 0
    assert (small.rows("select status, labeled from sources where source = 'a'"), webhook.bodies) == (
        [("complete", 0)],
        [],
    )


@pytest.mark.usefixtures("small_published")
def test_a_jump_in_changed_labels_stops_the_publish_until_it_is_accepted(small, run, webhook):
    before, rows = small.published(), small.catalog
    small.write_csv(
        "a.csv", [HEADER, *([id, *rest] for (id, *_), (_, *rest) in zip(rows, rows[2:] + rows[:2], strict=True))]
    )
    outcome = run(small)
    assert (outcome.code, "The audit changed_labels" in outcome.err, "--accept" in outcome.err) == (3, True, True)
    assert small.published() == before
    assert [(body["alerts"][0]["event"], body["exit_code"]) for body in webhook.bodies] == [("run_failed", 3)]
    changed = run(small, "run", "--accept", "a").json["last_run"]["labels_changed"]
    assert small.rows("select outcome, items, labels_changed from runs")[-2:] == [
        ("blocked", 60, changed),
        ("published", 60, changed),
    ]


def test_a_removed_source_stays_until_it_is_renamed_or_dropped(small, run):
    small.write_csv("a.csv", [[*HEADER, "split"], *([*row, "test"] for row in small.catalog)])
    assert run(small).code == 0
    small.write_csv("a.csv", [[*HEADER, "split"], *([*row, ""] for row in small.catalog[1:])])
    assert run(small).code == 0
    assert "still a source" in run(small, "sources", "drop", "a").err

    small.edit('name = "a"', 'name = "b"')
    assert run(small, "sources", "rename", "a", "b").json["items"] == 59
    assert small.rows("select source, item_id, cause from label_history") == [("b", "p0", "removed")]

    # Both are published before the rename, this time.
    small.edit('name = "b"', 'name = "c"')
    assert [(one["source"], one["status"]) for one in run(small, "run", "--accept", "c").json["sources"]] == [
        ("b", "retired"),
        ("c", "complete"),
    ]
    assert run(small, "sources", "rename", "b", "c").code == 0
    assert run(small).json["last_run"]["texts_labeled"] == 0
    assert small.rows("select source, split, count(*) from items group by all") == [("c", "test", 59)]
    assert small.rows("select source, item_id from label_history") == [("c", "p0")]

    small.settings.write_text(small.settings.read_text().split("[[sources]]")[0])
    assert run(small, "sources", "drop", "c").json["items"] == 59
    assert small.rows("select count(*) from (select source from predictions union all select source from sources)") == [
        (0,)
    ]


def test_a_stale_source_is_reported_and_summarized_in_prefect(small, run, webhook):
    from prefect.client.orchestration import get_client

    small.edit('name = "a"', 'name = "<b>|a"')
    small.append("[guards]\nstale_days = 0")
    run_id = run(small).json["run_id"]
    [body] = webhook.bodies
    assert (body["alerts"][0]["event"], body["run_id"], "&lt;b&gt;" in body["text"]) == ("source_stale", run_id, True)
    with get_client(sync_client=True) as client:
        [summary] = [one.data for one in client.read_artifacts() if run_id in str(one.data)]
    assert r"| \<b\>\|a | complete | 60 | 60 |" in summary


def test_unreadable_settings_reach_the_webhook(empty, run, webhook):
    empty.append("[labels]")
    assert run(empty).code == 2
    assert ["no setting labels" in body["text"] for body in webhook.bodies] == [True]


@pytest.mark.parametrize(("statuses", "posts", "warned"), [([503], 2, False), ([404], 1, True), ([500] * 4, 4, True)])
def test_a_failing_webhook_is_tried_again_and_only_warned_of(
    tmp_path, webhook, monkeypatch, capsys, statuses, posts, warned
):
    monkeypatch.setattr(retries, "FIRST_WAIT_SECONDS", 0)
    webhook.statuses += statuses
    alerts.send(tmp_path, [{"message": "x"}])
    printed = capsys.readouterr().err
    assert (len(webhook.bodies), "Warning" in printed, "secret-path" in printed) == (posts, warned, False)
