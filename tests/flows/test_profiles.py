import shutil
import subprocess
import sys

import pytest

from mathtag.core import starter
from mathtag.core.checksums import record_checksum
from mathtag.flows import workers
from mathtag.model.model import Model
from mathtag.model.training import transfer
from mathtag.tasks.training.rows import rows_to_distill_on
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.retention import prune, without_old_records

MODELS = "select distinct source, model_id from predictions order by all"


@pytest.fixture
def both(small, distilled):
    shutil.copytree(distilled, small.root / "models" / distilled.name)
    small.full, small.distilled = Lake(small.project).manifest().model_id, distilled.name
    return small


def test_each_source_has_its_profile_and_a_switch_relabels_only_that_one(both, run, cli):
    own = [[f"q{n}", text, code or "1.OA.A.1", "test"] for n, (_, text, code) in enumerate(both.catalog[:20])]
    both.add_source("b", [["id", "text", "standards", "split"], *own], extra='profile = "fast"')
    assert run(both, "run", "--dry-run").json["texts_to_label"] == 80
    summary = run(both).json
    assert both.rows(MODELS) == [("a", both.full), ("b", both.distilled)]
    assert both.rows("select source, profile from sources") == [("a", "accurate"), ("b", "fast")]
    assert both.rows("select standing, teacher_id from models where not is_current") == [("student", both.full)]
    assert {row["n"] for row in summary["student_evaluations"] if row["metric"] == "acc_at_1"} == {20}
    assert run(both, "evaluate", "--profile", "fast").json["model_id"] == both.distilled
    assert f'{both.distilled} labels "b"' in cli("status", "--project", both.root).out
    [(text, code, probability, doubt)] = both.rows(
        "select text, predicted_code, probability, needs_review from labeled_items where item_id = 'q3'"
    )
    found = run(both, "suggest", text, "--profile", "fast").json
    assert (code, probability, doubt) == (
        *map(found["suggestions"][0].get, ("code", "probability")),
        found["needs_review"],
    )
    refused = run(both, "models", "promote", both.distilled)
    assert (refused.code, "is a distilled model" in refused.err) == (2, True)

    both.edit('profile = "fast"', 'profile = "accurate"')
    both.append('[label]\nprofile = "fast"')
    before = set(both.rows("select item_id, code from labeled_items where source = 'a'"))
    assert run(both).json["last_run"]["texts_labeled"] == 40
    assert both.rows(MODELS) == [("a", both.distilled), ("b", both.full)]
    moved = set(both.rows("select item_id, code from labeled_items where source = 'a'")) - before
    assert set(both.rows("select item_id, code from label_history where cause = 'model'")) == moved
    tables = both.tables()
    assert (run(both, "rebuild").code, both.tables()) == (0, tables)


def test_a_backfill_takes_a_profile_in_worker_processes_and_can_change_it(both, run, monkeypatch):
    titles = [one.text for one in starter.examples() if one.kind == "title"][::120]
    both.write_csv("old.csv", [["text"], *zip(titles)])
    both.append("[run]\nshard_rows = 10\nworkers = 2")
    backfill, old = (
        ["backfill", both.root / "old.csv", "--source", "old", "--kind", "title"],
        MODELS.replace("order", "where source = 'old' order"),
    )
    with monkeypatch.context() as patch:
        patch.setattr(workers, "FEWEST_ROWS_FOR_PROCESSES", 0)
        patch.setattr("mathtag.model.model.Model.rank", None)  # only other processes can label
        assert run(both, *backfill, "--profile", "fast").json["texts_labeled"] == len(titles)
    assert both.rows(old) == [("old", both.distilled)]
    assert run(both, *backfill, "--profile", "accurate").json["other_profile"]
    relabel = ["backfill", "--relabel", "--source", "old"]
    assert run(both, *relabel, "--dry-run").json["texts_to_label"] == 0
    assert run(both, *relabel, "--profile", "accurate").json["texts_labeled"] == len(titles)
    assert both.rows(old) == [("old", both.full)]


@pytest.mark.usefixtures("few_examples")
def test_a_new_model_is_distilled_anew_and_the_old_distilled_one_goes(both, run):
    lake = Lake(both.project)
    shutil.copytree(both.root / "models" / both.full, both.root / "models/20990101-000000-aaaaaa")
    both.edit(both.full, "20990101-000000-aaaaaa", "models/20990101-000000-aaaaaa/card.json")
    record_checksum(both.root / "models/20990101-000000-aaaaaa/card.json")
    both.append('[label]\nprofile = "fast"\nask_teacher = false')
    lake.commit(lake.manifest().with_distilled("fast", both.distilled).with_model("20990101-000000-aaaaaa"))
    made = run(both).json["student_id"]
    assert (made.startswith("20990101-000000-aaaaaa-fast-alone-"), both.rows(MODELS)) == (True, [("a", made)])
    assert (both.root / "models" / both.distilled).exists()  # a rollback would need it

    lake.commit(without_old_records(lake, lake.manifest().but(replaced=[])))
    prune(lake)
    assert sorted(path.name for path in lake.project.models.glob("*/")) == [both.full, made[:22], made]


@pytest.mark.long
def test_a_command_that_must_distill_does_so_without_loading_torch_itself(small):
    program = "import sys, mathtag; from mathtag.tasks.training import choice; from mathtag.core.project import Project"
    program += "; print(choice.model_to_label_with(Project.open(sys.argv[1]), 'fast').name, 'torch' in sys.modules)"
    name, has_torch = subprocess.check_output([sys.executable, "-c", program, small.root], text=True).split()
    assert (has_torch, Model.load(small.root / "models" / name).card["teacher_id"]) == ("False", name[:22])


def test_a_distilled_model_reads_no_test_row_and_no_source_that_is_barred(trained):
    lake = Lake(trained.project)
    manifest = lake.manifest()
    barred = manifest.sources[0].name
    manifest = manifest.but(sources=[one.but(train=one.name != barred) for one in manifest.sources])
    own = rows_to_distill_on(trained.project, manifest)
    items = trained.rows("select text, split, source from items")
    unseen = {text for text, split, _ in items if split != "train"}
    assert not unseen & set(transfer.TransferTexts(starter.common_core(), own, 0, ["en"], 20_000).epoch())
    assert {one.text for one in own.texts if one.kind == "title"} <= {text for text, *_ in items}
    assert len(own.texts) > 100
    assert not {one.text for one in own.texts} & {text for text, _, source in items if source == barred}
    assert {one.text for one in own.validation} == {
        text for text, split, source in items if split == "validation" and source != barred
    }


def test_the_default_waits_for_no_distillation_until_the_catalog_is_large(small, run, distilled, monkeypatch, tmp_path):
    def label():
        return run(small, "label", small.root / "a.csv", "--kind", "problem", "--out", tmp_path / "out.csv").json

    full = run(small).json["model_id"]
    assert (small.rows("select profile from sources"), label()["profile"]) == ([("accurate",)], "accurate")
    many_files = [shutil.copy(small.root / "a.csv", tmp_path / f"{number}.csv") for number in range(5)]
    assert run(small, "label", *many_files, "--kind", "title", "--out", tmp_path / "all.csv").json["rows"] == 300
    assert not list(small.root.glob("models/*-fast-*"))

    # The model that the fast profile has made serves the cascade too, and so does it once the full one is corrected.
    shutil.copytree(distilled, small.root / "models" / distilled.name)
    monkeypatch.setattr("mathtag.model.training.distill.distill_model", None)
    monkeypatch.setattr("mathtag.tasks.labeling.shards.LARGE_ROWS", 60)
    assert run(small).json["model_id"] == full
    [(cascade,)] = small.rows("select distinct model_id from predictions")
    assert (cascade.startswith(f"{full}-fast-cascade-"), label()["model_id"]) == (True, cascade)
    assert small.rows("select profile from sources") == [("cascade",)]
    assert run(small, "evaluate", "--split", "all").json["profile"] == "cascade"

    decisions = [["a", row[0], "HSN.VM.C.12"] for row in small.catalog[:12:2]]
    small.write_csv("decided.csv", [["source", "item_id", "decision"], *decisions])
    assert run(small, "review", "import", small.root / "decided.csv").code == 0
    corrected = run(small).json["model_id"]
    [(cascade,)] = small.rows("select distinct model_id from predictions")
    assert corrected != full and cascade.startswith(f"{corrected}-fast-cascade-")
