import pytest

from mathtag.model.calibration import threshold_for

BOUNDS = {"0.2": 0.6, "0.6": 0.75, "0.7": 0.82, "0.85": 0.9}


@pytest.mark.parametrize(("target", "below"), [(0.9, 0.85), (0.8, 0.7), (0.75, 0.6)])
def test_the_threshold_is_the_lowest_whose_bound_reaches_the_target(target, below):
    assert threshold_for(target, BOUNDS) == below


def test_a_target_that_no_bound_reaches_accepts_nothing():
    assert threshold_for(0.95, BOUNDS) == 1


def test_sure_rows_do_not_carry_a_hopeless_one():
    assert threshold_for(0.6, BOUNDS) == 0.3
