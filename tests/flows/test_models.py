"""Retraining, promotion, rollback and retention."""

from datetime import UTC, datetime, timedelta

import pandas as pd
import pytest

from mathtag.tasks.training import policy, promotion
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.manifest import Training

WEAK = "max_steps = 1\nlinear_blend = false\nstarter_examples = false\npreset = 'quick'\n[retrain]\nmin_rows = 5"

pytestmark = pytest.mark.usefixtures("few_examples")


def standings(workspace):
    return [standing for (standing,) in workspace.rows("select standing from models order by created_at")]


@pytest.mark.long
def test_a_worse_model_waits_for_the_user_and_a_rollback_holds(trained, run):
    before, first = trained.tables(), run(trained, "status").json["model_id"]
    trained.append(WEAK)
    summary = run(trained).json
    second = summary["training"]["model_id"]
    assert (summary["model_id"], summary["training"]["outcome"]) == (first, "rejected")
    assert (trained.tables(), standings(trained)) == (before, ["current", "rejected"])
    assert run(trained, "models", "list").json["backing_off_until"]

    assert run(trained, "models", "promote", second).json["last_run"]["labels_changed"] > 0
    assert trained.rows("select distinct model_id, cause from predictions, label_history") == [(second, "model")]
    back = run(trained, "models", "rollback").json
    assert (back["model_id"], back["last_run"]["texts_labeled"], trained.tables()) == (first, 0, before)

    # The held model stays, though the settings change and a new one scores well enough.
    trained.edit("max_steps = 1", "max_steps = 2")
    trained.append("tolerance = 1")
    assert run(trained, "run", "--dry-run").json["reason_to_train"] is None
    assert "rollback holds" in run(trained, "train").json["training"]["message"]
    assert standings(trained) == ["held", "rejected", "undecided"]
    assert run(trained, "models", "release").json["held"] is False
    trained.edit("max_steps = 2", "max_steps = 3")
    trained.append("[retention]\nshard_days = 0\nmodel_days = 0\nhistory_days = 0")
    assert run(trained).json["training"]["outcome"] == "promoted"

    # Retention has left the current model, the one before it, and only files that are in use.
    lake = Lake(trained.project)
    assert (standings(trained), len(list(trained.project.models.iterdir()))) == (["replaced", "current"], 2)
    assert trained.rows("select count(*) from label_history") == [(0,)]
    assert trained.rows("select bool_and(history_from is not null) from sources") == [(True,)]
    kept = {
        f"{path.parent.name}/{path.name}"
        for path in lake.root.glob("*/*")
        if path.parent.name not in ("runs", "splits", "spare") and not path.name.startswith(".")
    }
    assert kept | set(lake.manifest().splits) == lake.manifest().names()
    assert run(trained, "models", "rollback").json["last_run"]["texts_labeled"] == 0
    assert trained.tables() == before


def test_a_failed_retrain_backs_off_while_the_current_model_labels(trained, run, tiny_encoder):
    trained.edit(str(tiny_encoder), "content")
    trained.add_source("new", [["text"], ["Add 2"]])
    summary = run(trained).json
    assert (summary["training"]["outcome"], summary["last_run"]["texts_labeled"]) == ("failed", 1)
    assert [alert["event"] for alert in summary["alerts"]] == ["training_failed"]
    assert trained.rows("select outcome, 'could not be loaded' in message from trainings")[-1] == ("failed", True)
    assert run(trained, "run", "--dry-run").json["reason_to_train"] is None
    trained.append("[retrain]\nbackoff_days = 0")
    assert run(trained, "run", "--dry-run").json["reason_to_train"] == "the [train] settings have changed"


@pytest.mark.parametrize(
    ("setting", "rows", "reason"),
    [
        ("new_labels = 3", 2, None),
        ("new_labels = 3", 3, "there are 3 new labeled items"),
        ("new_labels = 0", 3, None),
        ("max_age_days = 0", 1, "the model is 0 days old"),
        ("max_age_days = 0", 0, None),
    ],
)
def test_the_retrain_policy(trained, run, setting, rows, reason):
    if rows:
        trained.add_source(
            "new", [["text", "standards", "split"], *([f"Add {n}", "K.OA.A.2", "train"] for n in range(rows))]
        )
    trained.append(f"[retrain]\n{setting}")
    assert run(trained, "run", "--dry-run").json["reason_to_train"] == reason


@pytest.mark.parametrize(("setbacks", "days"), [(1, 2), (2, 4), (9, 32)])
def test_the_wait_doubles(empty, setbacks, days):
    now = datetime.now(UTC)
    failure = Training(run_id="r", at=now, reason="", settings={}, content="", outcome="failed", message="")
    manifest = Lake(empty.project).manifest().but(trainings=[failure] * setbacks)
    assert policy.backing_off_until(empty.project, manifest) == now + timedelta(days=days)


def test_models_are_compared_on_rows_that_neither_trained_on(trained):
    lake = Lake(trained.project)
    manifest = lake.manifest()
    seen = trained.project.models / manifest.model_id / "trained-on.parquet"
    unseen = "select count(distinct content_key) from items where split != 'train' and len(reference_codes) > 0"
    comparison = promotion.compare(lake, manifest, manifest.model_id)
    assert [(sum(one.rows for one in comparison),)] == trained.rows(unseen)

    pd.DataFrame(trained.rows("select family from items where kind = 'title'"), columns=["family"]).to_parquet(
        copy := trained.root.parent / "families.parquet"
    )
    copy.replace(seen)
    assert [one.kind for one in promotion.compare(lake, manifest, manifest.model_id) if not one.rows] == ["title"]


@pytest.mark.parametrize(
    ("words", "message"),
    [(["rollback"], "no earlier model"), (["promote", "../x"], 'no model "../x"'), (["release"], "nothing to release")],
)
def test_bad_model_commands(trained, run, words, message):
    outcome = run(trained, "models", *words)
    assert (outcome.code, message in outcome.err) == (2, True)


def test_a_rollback_replaces_a_damaged_model(unpack, run):
    old = unpack(5)
    first, second = sorted(old.project.models.iterdir())
    (second / "card.json").write_text("{")
    assert run(old, "models", "rollback").json["model_id"] == first.name
