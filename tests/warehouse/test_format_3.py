"""`cases/format-3.tar.xz` is the project of format 2 after a run and a backfill by the release of format 3."""

import pytest

from mathtag.core.project import FORMAT_VERSION

LABELS = "select source, item_id, code, probability, needs_review, model_id, run_id from labeled_items order by all"


@pytest.mark.usefixtures("few_examples")
def test_it_is_read_as_it_is_and_gains_a_graph_and_a_student(unpack, run):
    old = unpack(3)
    before, status = old.rows(LABELS), run(old, "status").json
    assert (len(before), status["student_id"], list(old.root.rglob("*.onnx"))) == (43, None, [])
    assert "`mathtag rebuild` brings it up to date" in run(old, "report").err

    assert run(old).json["last_run"]["texts_labeled"] == 0
    assert old.rows(LABELS) == before
    assert old.rows("select format_version, profile from warehouse_info, sources") == [(FORMAT_VERSION, "accurate")] * 2
    assert old.rows("select sum(items) from standard_coverage") == old.rows("select count(*) from item_standards")
    assert "History no longer reaches" in run(old, "export", "--since", status["run_id"]).err
    assert run(old, "backfill", "--relabel", "--source", "old").json["already_done"]

    [(text, code, probability)] = old.rows("select text, code, probability from labeled_items where item_id = 'v2'")
    best = run(old, "suggest", text, "--kind", "title").json["suggestions"][0]
    assert (best["code"], best["probability"]) == (code, pytest.approx(probability, abs=2e-4))
    assert len(list(old.root.rglob("*.onnx"))) == 1
    fast = run(old, "suggest", text, "--profile", "fast").json
    assert fast["model_id"].startswith(f"{status['model_id']}-fast-")
