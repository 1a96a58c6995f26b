"""`cases/format-4.tar.xz` is the project of format 3 with a fast source and a review, by the release of format 4."""

from mathtag.tasks.sources.inputs import source_inputs
from mathtag.warehouse.lake import Lake

KEPT = ("labeled_items", "predictions", "reviews", "models", "backfills", "label_history")


def test_it_is_read_as_it_is_and_gains_the_new_tables(unpack, run):
    def rows():
        return [old.rows(f"select columns(*)::text from {table} order by all") for table in KEPT]

    old = unpack(4)
    before, status = repr(rows()), run(old, "status").json
    assert old.rows("select code, status, note from reviews join labeled_items using (source, item_id)") == [
        ("7.G.B.4", "current", "checked")
    ]
    # A backfill's id is made of the same digest.
    source = old.project.settings.sources[0]
    assert source_inputs(old.project, source).fingerprint() == Lake(old.project).manifest().sources[0].fingerprint

    night = run(old).json
    assert (night["last_run"]["texts_labeled"], night["student_id"]) == (0, status["student_id"])
    assert repr(rows()) == before
    assert old.rows("from answer_scores") == old.rows("from experiment_results") == []
    assert run(old, "export", "--since", status["run_id"], "--out", old.root / "changes.csv").json["changed"] == 0
