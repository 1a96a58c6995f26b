import numpy as np
import pytest

from mathtag.core.calibration import threshold_for

EVEN = list(np.arange(0.005, 1, 0.01))


@pytest.mark.parametrize(("target", "below"), [(0.9, 0.8), (0.8, 0.6), (0.7, 0.4)])
def test_what_is_accepted_averages_the_target(target, below):
    assert threshold_for(target, EVEN) == pytest.approx(below, abs=0.016)


def test_a_target_that_no_row_reached_accepts_only_items_that_reach_it():
    assert threshold_for(0.95, [0.2, 0.5, 0.9]) == 0.95


def test_sure_rows_do_not_carry_a_hopeless_one():
    assert threshold_for(0.8, [0.05, *[0.99] * 49]) == 0.4
