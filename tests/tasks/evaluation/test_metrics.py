import pandas as pd
import pytest
from sklearn.metrics import f1_score

from mathtag.core.starter import common_core
from mathtag.tasks.evaluation.diagnosis import diagnosis
from mathtag.tasks.evaluation.metrics import metrics

# references, first label, its probability, hit at 3
ROWS = [
    (["4.NF.A.1"], "4.NF.A.1", 1.0, True),
    (["4.NF.A.1"], "4.NF.A.2", 0.9, True),
    (["4.NF.A.1"], "4.NF.A.2", 0.35, True),
    (["5.NF.A.1", "4.NF.B.3"], "4.NF.B.3", 0.75, True),
    (["4.NF.B.3"], "4.NF.C.5", 0.35, False),
    (["4.OA.A.1"], "4.NF.B.3", 0.75, False),
    (["HSS.MD.A.1"], "4.MD.A.1", 0.95, False),
    (["5.NF.A.1"], "4.NF.A.1", 0.35, False),
]


@pytest.fixture
def outcomes():
    table = pd.DataFrame(ROWS, columns=["reference_codes", "code", "probability", "hit_at_3"])
    names = list("abcdefgh")
    hits = [code in references for references, code, *_ in ROWS]
    constant = {"source": "s", "overlap": False, "recovered": False, "chance": 0.1, "flagged": False}
    # Each row has a second standard, which is right only where there are two references.
    right = [hit + (len(references) > 1) for hit, (references, *_) in zip(hits, ROWS, strict=True)]
    constant |= {"grade": "4", "standards": 2, "right_standards": right, "part_is_right": [None] * 7 + [True]}
    return table.assign(
        item_id=names, text=names, family=names, hit_at_1=hits, accepted=table.probability > 0.7, **constant
    )


def test_figures_equal_a_count_by_hand(outcomes):
    found = {name: figures["value"] for name, figures in metrics(outcomes, common_core())}
    assert [8 * found[f"acc_{level}"] for level in ("at_1", "cluster", "domain", "grade")] == [2, 4, 5, 6]
    assert (found["accepted"], found["accepted_precision"]) == (5 / 8, 2 / 5)
    assert found["ece"] == pytest.approx((abs(2.85 - 1) + abs(1.5 - 1) + abs(1.05 - 0)) / 8)
    assert [8 * found[f"set_{name}"] for name in ("precision", "recall", "f1")] == pytest.approx([1.5, 2, 2 / 3 + 1])
    assert (8 * found["first_label_f1"], found["acc_part"]) == pytest.approx((1 + 2 / 3, 1))
    truth = [code if code in references else references[0] for references, code, *_ in ROWS]
    assert found["macro_f1"] == pytest.approx(f1_score(truth, outcomes.code, labels=list(set(truth)), average="macro"))


def test_the_lists_put_the_worst_first(outcomes):
    found = diagnosis(outcomes)
    assert found["confused_pairs"][0] == {"reference_code": "4.NF.A.1", "code": "4.NF.A.2", "rows": 2, "example": "b"}
    assert [row["item_id"] for row in found["suspect_labels"]] == ["g", "f"]
    assert found["standards"][0] == pytest.approx(
        {"code": "4.NF.A.1", "rows": 3, "predicted": 2, "hits": 1}
        | {"precision": 1 / 2, "recall": 1 / 3, "recall_at_3": 1, "f1": 0.4}
    )
    assert [row["code"] for row in found["standards"]] == ["4.NF.A.1", "4.NF.B.3"]  # the others have one row each
    assert found["precision_by_coverage"][8] == {"review_below": 0.8, "rows": 3, "coverage": 3 / 8, "precision": 1 / 3}


def test_no_rows_or_no_misses_give_empty_lists(outcomes):
    assert not any(diagnosis(outcomes[:0]).values())
    assert (diagnosis(outcomes[:1])["confused_pairs"], diagnosis(outcomes[:1])["suspect_labels"]) == ([], [])
