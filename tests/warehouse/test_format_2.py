"""`cases/format-2.tar.xz` is the project of format 1 after `mathtag train` by the release of format 2."""

import json

from mathtag.core.project import FORMAT_VERSION


def test_it_is_read_as_it_is_and_a_run_changes_no_label(unpack, run):
    old, labels = unpack(2), "select item_id, code, probability, needs_review, model_id, run_id from labeled_items"
    before, splits = sorted(old.rows(labels)), old.rows("select item_id, split from items order by 1")
    status = run(old, "status").json
    assert [one["standing"] for one in run(old, "models", "list").json["models"]] == ["replaced", "current"]
    assert json.loads((old.root / "lake/manifest.json").read_text())["format_version"] == 2

    after = run(old).json
    assert (after["last_run"]["texts_labeled"], after["needs_review"]) == (0, status["needs_review"])
    assert (sorted(old.rows(labels)), old.rows("select item_id, split from items order by 1")) == (before, splits)
    assert old.rows("select format_version, (select count(*) from runs) from warehouse_info") == [(FORMAT_VERSION, 3)]
    first = old.rows("select model_id from models order by created_at")[0][0]
    assert run(old, "models", "rollback").json["model_id"] == first
