import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax

from mathtag.core.starter import common_core
from mathtag.model.calibration import public_calibration, threshold_for
from mathtag.model.examples import Example, starter_examples, wording_examples
from mathtag.model.parts.blend import Blend, rescaled
from mathtag.model.parts.priors import Priors
from mathtag.model.training.calibrate import MIN_ROWS, bounds_with_validation, calibrate, first_labels
from mathtag.model.training.parts import fit_prior

PRIORS = Priors(common_core())
PUBLIC = public_calibration("starter")["bounds"]["problem"]["without_grade"]


def overconfident(count, seed):
    """Rows whose labels are drawn from known odds, and a head that doubles them. Each row is a family of its own."""
    rng = np.random.default_rng(seed)
    truth = rng.normal(scale=7, size=(count, 385))
    drawn = [common_core().codes[rng.choice(385, p=chances)] for chances in softmax(truth, axis=1)]
    texts = [" ".join(map("".join, rng.choice(list("bcdfg"), (8, 6)))) for _ in drawn]
    rows = [Example(text, "title", (code,)) for text, code in zip(texts, drawn, strict=True)]
    return {"neural": 2 * truth, "linear": rng.normal(size=truth.shape), "hint": np.zeros_like(truth)}, rows


def own_rows(right, wrong, families=None):
    hits = [True] * right + [False] * wrong
    return pd.DataFrame({"chance": 0.85, "hit": hits, "family": families or range(len(hits))})


@pytest.fixture(scope="module")
def new_rows():
    return overconfident(2000, 99)


@pytest.mark.parametrize("seed", range(3))
def test_the_target_is_a_floor_on_new_rows(seed, new_rows):
    blend, confidence, report = calibrate(*overconfident(400, seed), "title", lineage="starter", priors=PRIORS)
    assert report["calibrated_on"] == "validation"
    features, hits = first_labels(*new_rows, blend, PRIORS)
    chances = confidence.chances(features)
    accepted = chances >= threshold_for(0.8, report["bounds"]["without_grade"])
    assert chances.mean() == pytest.approx(hits.mean(), abs=0.06)
    assert (accepted.mean() > 0.1, hits[accepted].mean() >= 0.8) == (True, True)


def test_a_few_lucky_rows_do_not_lower_the_threshold():
    assert threshold_for(0.8, bounds_with_validation(PUBLIC, own_rows(12, 0))) >= threshold_for(0.8, PUBLIC) - 0.03


def test_many_good_rows_do_not_vouch_for_other_content():
    assert threshold_for(0.8, bounds_with_validation(PUBLIC, own_rows(5000, 0))) == threshold_for(0.8, PUBLIC)


def test_rows_that_miss_the_target_raise_the_threshold_above_them():
    assert threshold_for(0.8, bounds_with_validation(PUBLIC, own_rows(140, 60))) > 0.85


def test_variants_of_one_template_count_as_one_row():
    def threshold(families):
        return threshold_for(0.8, bounds_with_validation({}, own_rows(90, 10, families)))

    assert (threshold(range(100)), threshold([index // 10 for index in range(100)])) == (0.8, 1)


def test_a_model_unlike_the_starter_accepts_nothing_without_rows_of_its_own():
    scores, rows = overconfident(3, 0)
    *_, report = calibrate(scores, rows, "title", lineage="starter", priors=PRIORS)
    assert (report["calibrated_on"], threshold_for(0.8, report["bounds"]["with_grade"])) == ("nothing", 1)


def test_rescaling_keeps_the_order_and_the_sum():
    probabilities = np.array([[0.5, 0.4, 0.1], [0.5, 0.4, 0.1]])
    assert rescaled(probabilities, np.array([0.1, 0.9])) == pytest.approx(
        np.array([[0.1, 0.08, 0.02], [0.9, 0.08, 0.02]])
    )


def test_a_misleading_grade_column_loses_its_weight():
    scores, rows = overconfident(300, 0)
    scores["hint"] = np.random.default_rng(2).normal(scale=2, size=scores["hint"].shape)
    blend, *_ = calibrate(scores, rows, "title", lineage="starter", priors=PRIORS)
    assert blend.hint < 0.2


@pytest.mark.parametrize("lineage", ["starter", "frozen", "tuned"])
def test_too_few_distinct_rows_take_the_public_weights(lineage):
    scores, rows = overconfident(200, 0)
    rows = [row._replace(text=str(index % (MIN_ROWS - 1))) for index, row in enumerate(rows)]
    scores |= {"prior": scores["hint"]}
    blend, _, report = calibrate(scores, rows, "title", lineage, PRIORS)
    assert blend == Blend(**public_calibration(lineage)["blends"]["title"])
    assert (report["calibrated_on"], report["validation_rows"]) == ("starter", 200)


def test_the_prior_corrects_for_class_imbalance():
    examples, column = starter_examples(), common_core().codes.index("5.NF.A.1")
    own = [example for example in examples if example.codes == ("5.NF.A.1",)]
    shift = np.array(fit_prior(examples + 3 * own, PRIORS)) - fit_prior(examples, PRIORS)
    assert shift[column] - shift[0] == pytest.approx(-np.log(4), abs=1e-3)


def test_without_built_in_examples_the_prior_stays_mild():
    wording = wording_examples(common_core())
    shift = np.array(fit_prior(wording + 25 * wording[:1], PRIORS)) - fit_prior(wording, PRIORS)
    assert shift[0] - shift[1] == pytest.approx(-np.log(2), abs=1e-3)
