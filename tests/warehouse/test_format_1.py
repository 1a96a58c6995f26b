"""`cases/format-1.tar.xz` is a project that the release of format 1 ran, with a tiny encoder, on 41 titles."""

import json

import pytest

import mathtag
from mathtag.core.project import FORMAT_VERSION

LABELS = """select item_id, text, grade,
    list(code order by rank) as codes, list(probability order by rank) as probabilities
    from items join predictions using (source, item_id) group by all order by all"""


@pytest.fixture
def old(unpack):
    return unpack(1).root


def test_it_is_read_as_it_is(old, cli):
    assert "40 of 41 items need review (probability below 0.5)" in cli("status", "--project", old).out
    evaluated = cli("evaluate", "--split", "all", "--project", old)
    assert (evaluated.code, "a release without calibration" in evaluated.out) == (0, True)
    [(text, code, probability)] = mathtag.query(
        "select text, predicted_code, probability from labeled_items where item_id = '1'", project=old
    ).to_numpy()
    best = mathtag.suggest(text, kind="title", project=old)
    assert (best.code[0], best.probability[0]) == (code, pytest.approx(probability, abs=2e-4))
    assert json.loads((old / "lake/manifest.json").read_text())["format_version"] == 1


def test_a_run_keeps_its_model_and_splits_and_adds_hints_and_flags(old, cli):
    def query(sql):
        return mathtag.query(sql, project=old)

    kept = ["select item_id, text, split, reference_codes::text from items order by all", "select model_id from models"]
    before, labels = [query(sql) for sql in kept], query(LABELS)
    assert cli("run", "--project", old, "--json").json["last_run"]["texts_labeled"] == 41
    assert all(query(sql).equals(rows) for sql, rows in zip(kept, before, strict=True))
    for was, now in zip(labels.itertuples(), query(LABELS).itertuples(), strict=True):
        same = list(was.codes) == list(now.codes) and was.probabilities == pytest.approx(now.probabilities, abs=2e-4)
        assert same == (was.grade != "4" and "grade" not in was.text.lower())
    assert query("select item_id from labeled_items where review_reason = 'not_english'").item_id.tolist() == ["es"]
    assert query("select format_version, review_below from warehouse_info").to_numpy().tolist() == [
        [FORMAT_VERSION, 0.5]
    ]
    assert len(query("from runs")) == 2
    assert cli("run", "--project", old, "--json").json["last_run"]["texts_labeled"] == 0
