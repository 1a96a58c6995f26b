import pandas as pd
import pytest
from scipy.stats import binomtest

from mathtag.core.intervals import share_with_interval


@pytest.mark.parametrize("hits", [0, 31, 80])
def test_independent_rows_get_wilsons_interval(hits):
    share = share_with_interval(pd.Series([True] * hits + [False] * (80 - hits)), pd.Series(map(str, range(80))))
    assert (share.low, share.high) == pytest.approx(tuple(binomtest(hits, 80).proportion_ci(method="wilson")), abs=1e-6)


def test_copies_of_a_row_do_not_narrow_the_interval():
    hits, families = [True] * 6 + [False] * 4, list("abcdefghij")
    once = share_with_interval(pd.Series(hits), pd.Series(families))
    assert share_with_interval(pd.Series(hits * 9), pd.Series(families * 9))[:3] == pytest.approx(once[:3])


def metrics(outcome, kind="all"):
    return {row["metric"]: row for row in outcome.json["evaluations"] if row["kind"] == kind}


def test_metrics_equal_a_count_from_the_published_tables(trained, cli):
    found = metrics(cli("evaluate", "--split", "all", "--project", trained.root, "--json"))
    rows = trained.rows(
        """select any_value(reference_codes), list(code order by rank)
        from items join predictions using (source, item_id)
        where len(reference_codes) > 0 group by source, item_id"""
    )
    assert found["acc_at_1"]["n"] == len(rows) == 320
    for k in (1, 3):
        hits = sum(bool(set(references) & set(codes[:k])) for references, codes in rows)
        assert found[f"acc_at_{k}"]["value"] == pytest.approx(hits / len(rows))
    [(misses, recovered)] = trained.rows(
        "select count(*), avg(is_recovered::int) from texstr_scores where rank = 1 and code != reference_code"
    )
    assert (found["misses_recovered"]["n"], found["misses_recovered"]["value"]) == (misses, pytest.approx(recovered))
    assert 0 < found["misses_recovered_by_chance"]["value"] < 0.2 < recovered


def test_a_wrong_reference_label_is_pointed_out(trained, cli):
    text = "Find the volume of a cone, a cylinder and a sphere with the volume formulas"
    trained.add_source("mine", [["id", "text", "standards", "split"], ["x", text, "K.CC.A.1", "test"]])
    trained.append("[label]\nreview_below = 0.01")
    assert cli("run", "--project", trained.root).code == 0
    found = cli("evaluate", "--project", trained.root, "--json").json
    assert ["K.CC.A.1"] in [row["reference_codes"] for row in found["suspect_labels"] if row["item_id"] == "x"]
    [(accepted,)] = trained.rows(
        """select avg((not needs_review)::int) from labeled_items join items using (source, item_id)
        where split = 'test' and label_origin = 'reference'"""
    )
    [row] = [row for row in found["evaluations"] if (row["kind"], row["metric"]) == ("all", "accepted")]
    assert row["value"] == pytest.approx(accepted)
    printed = cli("evaluate", "--top", 50, "--project", trained.root).out
    for part in (
        "macro F1",
        "Precision against coverage",
        "By grade",
        "MLM accuracy",
        "All standards of an item",
        "mine x",
        "calibration error",
    ):
        assert part in printed


def test_a_users_split_wins_and_its_overlap_is_reported(trained, cli):
    [(seen,)] = trained.rows(
        "select min(text) from items where source = 'videos' and split = 'train' and len(reference_codes) > 0"
    )
    before = metrics(cli("evaluate", "--project", trained.root, "--json"), "title")
    trained.add_source("mine", [["text", "standards", "split"], [seen.upper(), "K.CC.A.1", "test"]], kind="title")
    assert cli("run", "--project", trained.root).code == 0
    after = metrics(cli("evaluate", "--project", trained.root, "--json"), "title")
    assert after["acc_at_1"]["n"] == before["acc_at_1"]["n"] + 1
    assert after["acc_at_1_without_overlap"] | {"run_id": 0} == before["acc_at_1_without_overlap"] | {"run_id": 0}
    assert "repeat a text that the model trained on" in cli("evaluate", "--project", trained.root).out


def test_a_later_standard_is_flagged_and_never_recovered(trained):
    [(near_and_later, recovered)] = trained.rows(
        "select count(*), count(*) filter (is_recovered) from texstr_scores where is_subsequent and texstr > 0.5"
    )
    assert near_and_later > 0 == recovered


def test_a_prediction_is_scored_against_the_nearest_reference(trained):
    worse = """select count(*) from texstr_scores t join items using (source, item_id)
        join standard_similarity s on s.code = t.code and list_contains(reference_codes, s.reference_code)
        where s.texstr {} t.texstr"""
    assert trained.rows(worse.format(">")) == [(0,)]
    assert trained.rows(worse.format("<")) != [(0,)]
