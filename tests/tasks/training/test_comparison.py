import pytest

from mathtag.core.settings import RetrainSettings
from mathtag.tasks.training.comparison import verdict
from mathtag.warehouse.manifest import Comparison


def judged(gained, lost, learned=0, rows=56, **policy):
    kind = Comparison(
        kind="problem", rows=rows, current=0.6, new=0.6 + (gained - lost) / rows, gained=gained, lost=lost
    )
    absent = Comparison(kind="title", rows=0, current=None, new=None)
    cards = [{"settings": {}, "labeled_rows": 100 + more} for more in (0, learned)]
    return verdict([kind, absent], RetrainSettings(**policy), *cards)


@pytest.mark.parametrize(
    ("facts", "outcome", "words"),
    [
        ({"gained": 2, "lost": 3, "learned": 25}, "promoted", "no measurable difference"),
        ({"gained": 3, "lost": 2, "learned": -25}, "undecided", "current model has learned from more"),
        ({"gained": 1, "lost": 9, "learned": 25}, "rejected", "measurably worse"),
        ({"gained": 1, "lost": 9, "tolerance": 0.2}, "promoted", "within retrain.tolerance"),
        ({"gained": 9, "lost": 1, "learned": -25}, "promoted", "measurably better"),
        ({"gained": 0, "lost": 0, "rows": 5, "learned": 1}, "promoted", "1 more labeled item,"),
        ({"gained": 0, "lost": 0, "rows": 5}, "undecided", "Too few"),
    ],
)
def test_only_a_measurable_difference_outweighs_having_learned_more(facts, outcome, words):
    found, message = judged(**facts)
    assert found == outcome
    assert words in message
