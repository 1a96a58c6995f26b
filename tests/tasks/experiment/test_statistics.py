from itertools import combinations

import numpy as np
import pyarrow.parquet as pq
import pytest
from scipy import stats

from mathtag.core.starter import common_core
from mathtag.tasks.experiment.statistics import Prediction, Similarities, fleiss_kappa, paired_p_value, recoveries

# The worked example in Wikipedia's "Fleiss' kappa": 14 raters, 10 subjects, 5 categories.
WORKED = [
    [0, 0, 0, 0, 14],
    [0, 2, 6, 4, 2],
    [0, 0, 3, 5, 6],
    [0, 3, 9, 2, 0],
    [2, 2, 8, 1, 1],
    [7, 7, 0, 0, 0],
    [3, 2, 6, 3, 0],
    [2, 5, 3, 2, 2],
    [6, 5, 2, 1, 0],
    [0, 2, 2, 3, 7],
]


@pytest.mark.parametrize(
    ("counts", "kappa"),
    [
        (WORKED, pytest.approx(0.210, abs=5e-4)),
        ([*WORKED, [1, 0, 0, 0, 0]], pytest.approx(0.210, abs=5e-4)),
        ([[2, 0], [0, 3]], 1),
        ([[1, 1], [1, 1]], -1),
        ([[3, 0], [3, 0]], None),
        ([[1, 0], [0, 1]], None),
    ],
)
def test_kappa(counts, kappa):
    assert fleiss_kappa(np.array(counts)) == kappa


def test_the_paired_test_is_scipys_and_copies_add_no_evidence():
    rng, names = np.random.default_rng(0), list(map(str, range(200)))
    one, other = rng.binomial(3, 0.56, 200) / 3, rng.binomial(3, 0.5, 200) / 3
    expected = pytest.approx(stats.ttest_rel(one, other).pvalue)
    assert paired_p_value(one - other, names) == expected
    assert paired_p_value(np.tile(one - other, 5), names * 5) == expected
    assert (paired_p_value(np.zeros(200), names), paired_p_value(one - other, ["a"] * 200)) == (1, None)


def test_recovery_and_its_chance_against_counting(builtin_lake):
    [path], reference = builtin_lake.glob("taxonomy/*/similarity.parquet"), "5.NF.A.1"
    table = pq.read_table(path)
    similarities = Similarities(table)
    pairs = table.to_pandas().query("reference_code == @reference != code").set_index("code")
    near = (pairs["semantic"] + pairs["structural"]) / 2 > 0.5
    counts, far = near & ~pairs["is_subsequent"], list(pairs.index[~near][:3])
    [good, later] = pairs.index[counts][0], pairs.index[near & pairs["is_subsequent"]][0]
    misses = [Prediction("", [reference], codes) for codes in (far, [*far[:2], good], [later, *far[:2]], far)]
    rows = {(row["alpha"], row["threshold"]): row for row in recoveries(misses, similarities)}
    assert (len(rows), rows[0.5, 0.5]["misses"], rows[0.5, 0.5]["recovered"]) == (9, 4, 0.25)

    two = next(row for row in recoveries([Prediction("", [reference], far[:2])], similarities) if row["alpha"] == 0.5)
    assert len(counts) == len(common_core().codes) - 1
    assert two["recovered_by_chance"] == pytest.approx(np.mean([any(drawn) for drawn in combinations(counts, 2)]))
