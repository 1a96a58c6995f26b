import numpy as np
import pytest
from scipy.special import softmax

from mathtag.core.calibration import starter_calibration, threshold_for
from mathtag.core.codes import all_codes
from mathtag.tasks.labeling.blend import Blend
from mathtag.tasks.labeling.neighbors import Neighbors
from mathtag.tasks.taxonomy.load import builtin_taxonomy
from mathtag.tasks.training.calibrate import FEWEST_ROWS, calibrate
from mathtag.tasks.training.data import TrainingData
from mathtag.tasks.training.difficulty import Strata, strata_by_kind
from mathtag.tasks.training.examples import Example, label_matrix, starter_examples, wording_examples
from mathtag.tasks.training.parts import fit_prior


def overconfident(count, seed):
    """Rows whose labels are drawn from known odds, and a head that doubles them."""
    rng = np.random.default_rng(seed)
    truth = rng.normal(scale=5, size=(count, 385))
    drawn = [rng.choice(all_codes(), p=chances) for chances in softmax(truth, axis=1)]
    rows = [Example(str(index), "title", (code,)) for index, code in enumerate(drawn)]
    return {"neural": 2 * truth, "linear": rng.normal(size=truth.shape), "hint": np.zeros_like(truth)}, rows


def test_calibration_holds_its_target_on_new_rows():
    blend, report = calibrate(*overconfident(600, 0), "title", tuned=True)
    assert (report["calibrated_on"], blend.neighbors) == ("validation", 0)
    assert (blend.neural, blend.linear) == pytest.approx((0.5, 0), abs=0.1)
    scores, rows = overconfident(3000, 1)
    probabilities = blend.probabilities(scores)
    first, hits = probabilities.max(1), label_matrix(rows)[np.arange(3000), probabilities.argmax(1)]
    assert probabilities.sum(1) == pytest.approx(1)
    assert first.mean() == pytest.approx(hits.mean(), abs=0.04)
    assert hits[first >= threshold_for(0.8, report["confidences"])].mean() == pytest.approx(0.8, abs=0.05)


def test_a_validation_split_that_is_easy_by_luck_is_allowed_for():
    scores, rows = overconfident(1500, 0)
    hits = label_matrix(rows)[np.arange(1500), scores["neural"].argmax(1)]
    lucky = np.flatnonzero(hits | (np.arange(1500) % 2 == 0))[:400]

    def expected(strata):
        seen = {part: one[lucky] for part, one in scores.items()}
        return calibrate(seen, [rows[at] for at in lucky], "title", True, strata)[0].probabilities(scores).max(1).mean()

    assert expected(None) > hits.mean() + 0.07
    assert expected(Strata(2 * hits, 2 * hits[lucky])) == pytest.approx(hits.mean(), abs=0.04)


def test_a_training_row_is_judged_without_its_own_label():
    wording, rng = wording_examples(builtin_taxonomy()), np.random.default_rng(0)
    easy = wording[:60]
    words = [f"zq{a}{b}" for a in "abcdefgh" for b in "abcde"]
    hopeless = [Example(word, "description", (code,)) for word, code in zip(words, all_codes()[200:], strict=False)]
    known = rng.normal(size=(385, 32))
    vectors = np.vstack([known, rng.normal(size=(40, 32)), known[:60]]).astype("f")
    data = TrainingData(["description"], wording, [], hopeless, easy, "all", [])
    strata = strata_by_kind(data, vectors, 0)["description"]
    assert ((strata.labeled >= 2).sum(), (strata.validation >= 2).sum(), len(strata.labeled)) == (60, 60, 100)


def test_a_misleading_grade_column_loses_its_weight():
    scores, rows = overconfident(300, 0)
    scores["hint"] = np.random.default_rng(2).normal(scale=2, size=scores["hint"].shape)
    assert calibrate(scores, rows, "title", tuned=True)[0].hint < 0.2


@pytest.mark.parametrize("tuned", [False, True])
def test_too_few_distinct_rows_take_the_starter_calibration(tuned):
    scores, rows = overconfident(200, 0)
    rows = [row._replace(text=str(index % (FEWEST_ROWS - 1))) for index, row in enumerate(rows)]
    blend, report = calibrate(scores | {"neighbors": scores["hint"], "prior": scores["hint"]}, rows, "title", tuned)
    starter = starter_calibration(tuned)["title"]
    assert blend == Blend(**starter["blend"])
    assert report == {"calibrated_on": "starter", "validation_rows": 200, "confidences": starter["confidences"]}


def test_the_prior_takes_back_what_a_catalogs_mix_taught():
    examples, column = starter_examples(), all_codes().index("5.NF.A.1")
    own = [example for example in examples if example.codes == ("5.NF.A.1",)]
    shift = np.array(fit_prior(examples + 3 * own)) - fit_prior(examples)
    assert shift[column] - shift[0] == pytest.approx(-np.log(4), abs=1e-3)


def test_without_built_in_examples_the_prior_stays_mild():
    wording = wording_examples(builtin_taxonomy())
    shift = np.array(fit_prior(wording + 25 * wording[:1])) - fit_prior(wording)
    assert shift[0] - shift[1] == pytest.approx(-np.log(2), abs=1e-3)


def test_neighbors_discount_what_varies_within_a_standard(tmp_path):
    rng, labels = np.random.default_rng(0), np.arange(60) % 3

    def draw():
        return np.hstack([0.3 * np.eye(3)[labels], rng.normal(size=(60, 1)), np.full((60, 60), 0.5)]).astype("f")

    Neighbors.fit(draw(), np.eye(3, dtype="f")[labels]).save(tmp_path)
    assert (Neighbors.load(tmp_path).scores(draw()).argmax(1) == labels).mean() > 0.95
