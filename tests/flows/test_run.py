import os
import shutil
import subprocess
import sys

import pytest
from prefect import get_client
from prefect.settings import temporary_settings

from mathtag.tasks.ingest import storing
from mathtag.warehouse.lake import Lake


def run(cli, workspace, command="run", *flags):
    return cli(command, *flags, "--project", workspace.root, "--json")


def test_a_run_fills_every_table(trained):
    assert trained.rows("select source, rows_read, items, repeats, rejects from sources") == [
        ("objectives", 120, 120, 0, 0),
        ("problems", 123, 121, 1, 1),
        ("videos", 152, 150, 1, 1),
    ]
    assert trained.rows("select rank, count(*) from predictions group by 1 order by 1") == [
        (1, 391),
        (2, 391),
        (3, 391),
    ]
    origins = trained.rows("select label_origin, count(*), count(runner_up_texstr) from labeled_items group by 1")
    assert sorted(origins) == [("prediction", 71, 71), ("reference", 320, 320)]
    [(labels,)] = trained.rows("select sum(greatest(len(reference_codes), 1)) from items")
    unlabeled = "items where len(reference_codes) = 0"
    [(further,)] = trained.rows(f"select count(*) from further_standards natural join {unlabeled}")
    assert trained.rows("select count(*) from item_standards") == [(labels + further,)]
    traced = "select count(*) from predictions join models using (model_id) join runs using (run_id)"
    assert trained.rows(traced) == [(1173,)]
    assert trained.rows("select label, reason from unusable_labels") == [("MP4", "a practice, not a content standard")]
    [(accuracy,)] = trained.rows(
        "select value from evaluations where (split, kind, metric) = ('test', 'all', 'acc_at_3')"
    )
    assert accuracy > 0.5


def test_every_row_is_an_item_a_repeat_or_a_reject(empty, cli, monkeypatch):
    monkeypatch.setattr(storing, "SHARD_ROWS", 2)
    rows = [
        ["1", "Add 2", "K.OA.A.2", "", "x'); drop table items; --"],
        ["2", "Add 2", "6.RP.A", "", ""],
        ["3", "", "", "", ""],
        ["1", "<p>Add 2</p>", "K.OA.A.1;K.OA.A.2", "", ""],
        ["1", "Subtract 2", "", "", ""],
        ["4", "Count", "", "holdout", ""],
        ["3", "Measure", "", "", ""],
    ]
    empty.add_source("a", [["id", "text", "standards", "split", "note"], *rows])
    summary = run(cli, empty, "ingest").json
    assert [summary["sources"][0][name] for name in ("rows_read", "items", "repeats", "rejects")] == [7, 3, 1, 3]
    assert empty.rows(
        "select item_id, text, array_to_string(reference_codes, ' '), metadata ->> 'note' from items"
    ) == [
        ("1", "Add 2", "K.OA.A.2 K.OA.A.1", "x'); drop table items; --"),
        ("2", "Add 2", "", ""),
        ("3", "Measure", "", ""),
    ]
    assert empty.rows("select item_id, location, reason, text from rejects") == [
        ("3", "a.csv:4", "empty text", ""),
        ("1", "a.csv:6", "duplicate id with a different text or kind: first seen at a.csv:2", "Subtract 2"),
        ("4", "a.csv:7", 'the split "holdout" is none of train, validation, test', "Count"),
    ]
    assert summary["unusable_labels"] == [
        {"label": "6.RP.A", "reason": "a cluster, not a standard", "rows": 1, "example": "a.csv:3"}
    ]


def test_only_new_text_is_labeled_and_removed_items_leave(trained, cli):
    trained.append("[run]\nshard_rows = 2")
    before = trained.rows("from predictions order by all")
    assert run(cli, trained).json["last_run"]["texts_labeled"] == 0
    assert trained.rows("from predictions order by all") == before

    trained.add_source("new", [["id", "text"], *enumerate(["Add 2", "Add 2", "Add 3", "Halve 8"])])
    assert run(cli, trained, "ingest").json["published"] is False
    assert trained.rows("select count(*) from items") == [(391,)]
    assert run(cli, trained).json["last_run"]["texts_labeled"] == 3
    trained.write_csv("new.csv", [["id", "text"], [9, "Halve 8"]])
    assert run(cli, trained, "run", "--accept", "new").json["last_run"]["texts_labeled"] == 0
    assert trained.rows("select item_id from labeled_items where source = 'new'") == [("9",)]
    assert trained.rows("select count(*) from models") == [(1,)]


def test_label_and_texstr_settings_take_effect_without_labeling_again(trained, cli):
    trained.append("[label]\ntop_k = 5\nreview_below = 0.9\n[texstr]\nalpha = 1")
    assert run(cli, trained).json["last_run"]["texts_labeled"] == 0
    assert trained.rows("select max(rank), bool_and(texstr = semantic) from texstr_scores") == [(5, True)]
    agree = "select bool_and(needs_review = (probability < 0.9)) from labeled_items where review_reason != 'not_math'"
    assert trained.rows(f"{agree} or review_reason is null") == [(True,)]


@pytest.mark.usefixtures("few_examples")
def test_without_labels_it_trains_on_the_built_in_data_and_train_makes_a_new_model(empty, cli, tiny_encoder):
    empty.append(f"[train]\npreset = 'quick'\nencoder = '{tiny_encoder}'\nlinear_blend = false\nepochs = 1")
    empty.add_source("a", [["text"], ["Round 47 to the nearest ten"]])
    first = run(cli, empty).json
    assert first["model"]["classifiers"]["all"]["examples"]["user"] == 0
    assert "Accuracy is not measured" in cli("evaluate", "--project", empty.root).out

    empty.add_source("b", [["text", "standards", "split"], ["Halve 8", "3.OA.A.2", "train"]])
    assert "train on the 1 new labeled item" in cli("run", "--project", empty.root).out
    second = run(cli, empty, "train", "--promote").json
    assert second["model"]["classifiers"]["all"]["examples"]["user"] == 1
    assert empty.rows("select model_id, is_current from models order by 2") == [
        (first["model_id"], False),
        (second["model_id"], True),
    ]
    assert empty.rows("select distinct model_id from predictions") == [(second["model_id"],)]


@pytest.mark.parametrize(
    ("rows", "extra", "message"),
    [
        (None, "", 'Source "new": no file at'),
        ([["Key", "Stem"], ["1", "Add"]], "", 'new.csv: no text column among "Key", "Stem"'),
        ([["id", "text"]], "", "new.csv: no rows"),
        ([["id", "text"], ["1", " "]], "", 'Source "new" has no usable row among 1; the first, new.csv:2: empty text'),
        ([["text"], ["Add"]], "trian = false", 'no setting sources[4].trian. Did you mean "train"?'),
    ],
)
def test_a_bad_new_source_is_a_clear_error_and_changes_nothing(trained, cli, rows, extra, message):
    before = trained.published()
    trained.add_source("new", rows, extra=extra)
    outcome = cli("run", "--project", trained.root)
    assert (outcome.code, outcome.out) == (2, "")
    assert message in outcome.err
    assert len(outcome.err[outcome.err.index("Error: ") :].splitlines()) <= 2
    assert trained.published() == before


def test_a_model_that_cannot_be_downloaded_changes_nothing(trained, cli, loopback, prefect_server):
    encoder = trained.project.settings.train.encoder
    before = trained.published()
    trained.edit(encoder, "nobody/no-such-encoder")
    command = [sys.executable, "-m", "mathtag", "train", "--project", trained.root]
    environment = os.environ | prefect_server | {"HF_ENDPOINT": loopback}
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 1
    assert 'Error: The encoder "nobody/no-such-encoder" could not be downloaded' in done.stderr
    assert "Traceback" not in done.stderr
    assert trained.published() == before
    assert len(list((trained.root / "models").iterdir())) == 1
    assert "ended as failed" in cli("status", "--project", trained.root).out

    trained.edit("nobody/no-such-encoder", encoder)
    assert run(cli, trained).code == 0
    assert trained.rows("select outcome from runs") == [("published",), ("failed",), ("published",)]


def test_flows_report_to_the_server_that_prefects_settings_name(empty, cli, loopback, prefect_server):
    empty.add_source("a", [["text"], ["Add 2"]])
    with get_client(sync_client=True) as client:
        done = run(cli, empty, "ingest")
        [latest] = client.read_flow_runs(sort="START_TIME_DESC", limit=1)
    assert (done.code, "temporary" in done.err) == (0, False)
    assert (latest.state_name, latest.parameters["project"]) == ("Completed", str(empty.root))
    with temporary_settings({"api.auth_string": "a:guess"}):
        assert "asks for a password" in run(cli, empty).err
    with temporary_settings({"api.url": loopback}):
        refused = run(cli, empty)
    assert (refused.code, f"server at {loopback} does not answer" in refused.err) == (1, True)


def test_a_model_that_was_trained_but_not_published_is_not_trained_again(trained, cli):
    lake = Lake(trained.project)
    manifest = lake.manifest()
    lake.commit(manifest.but(model_id=None, models=[], predictions={}, evaluations={}))
    assert run(cli, trained).json["model_id"] == manifest.model_id


def test_a_deleted_model_is_a_clear_error(trained, cli):
    shutil.rmtree(trained.root / "models")
    for command in (["run"], ["evaluate"], ["suggest", "Add 2"]):
        outcome = cli(*command, "--project", trained.root)
        assert (outcome.code, "is missing or damaged" in outcome.err) == (1, True)


@pytest.mark.usefixtures("few_examples")
def test_a_source_that_becomes_train_false_is_unlearned(empty, cli, tiny_encoder):
    empty.append(f"[train]\npreset = 'quick'\nencoder = '{tiny_encoder}'\nlinear_blend = false\nepochs = 1")
    empty.add_source("a", [["text", "standards", "split"], ["Halve 8", "3.OA.A.2", "train"]])
    assert run(cli, empty).json["model"]["classifiers"]["all"]["examples"]["user"] == 1
    empty.append("train = false")
    assert run(cli, empty).json["model"]["classifiers"]["all"]["examples"]["user"] == 0


@pytest.mark.parametrize(("label", "code"), [("predicted_code", 2), ("'K.CC.A.1'", 0)])
def test_predictions_fed_back_as_labels_are_held_until_accepted(trained, cli, label, code):
    rows = trained.rows(f"select text, {label} from labeled_items where kind = 'title' and label_origin = 'prediction'")
    trained.add_source("back", [["text", "standards"], *rows], kind="title")
    outcome = run(cli, trained, "ingest")
    assert (outcome.code, "repeat mathtag's own predictions" in outcome.err) == (code, bool(code))
    assert run(cli, trained, "ingest", "--accept", "back").code == 0
