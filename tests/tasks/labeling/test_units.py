"""The rule by which a unit's items inform each other's labels."""

import pyarrow as pa
import pytest

from mathtag import sql
from mathtag.warehouse.database import connect

TORN = {"codes": ["a", "b", "c"], "probabilities": [0.4, 0.35, 0.05]}
SURE_OF_B = {"codes": ["b", "d", "a"], "probabilities": [0.9, 0.02, 0.01]}
PLACE = {"source": "s", "position": 1, "grade": "4", "unit": "Unit 1", "family": "f", "flag": None}
SCHEMA = pa.schema(
    dict.fromkeys(["source", "grade", "unit", "family", "flag"], pa.string())
    | {"position": pa.int64(), "probabilities": pa.list_(pa.float64())}
    | dict.fromkeys(["codes", "decided"], pa.list_(pa.string()))
)


def beside(*others, item=None):
    """What becomes of an item that is torn between a and b."""
    rows = [PLACE | TORN | (item or {})]
    rows += [PLACE | {"position": 2 + at, "family": f"f{at}"} | other for at, other in enumerate(others)]
    with connect() as connection:
        connection.execute(sql.read("lake/units"))
        connection.register("labels", pa.Table.from_pylist(rows, SCHEMA))
        connection.execute("create table totals as from unit_totals('labels')")
        query = "select codes, probabilities from in_units('labels', 'totals') where position = 1"
        return connection.sql(query).to_arrow_table().to_pylist()[0]


def test_the_rest_of_a_unit_decides_between_near_candidates():
    result = beside(SURE_OF_B, SURE_OF_B | {"unit": "UNIT 1"})
    assert result["codes"] == ["b", "a", "c"]
    assert result["probabilities"] == sorted(result["probabilities"], reverse=True)
    assert 0.35 < result["probabilities"][0] < 0.9
    assert sum(result["probabilities"]) <= 1


def test_an_item_that_is_sure_of_its_label_keeps_it():
    assert beside(SURE_OF_B, item={"probabilities": [0.95, 0.01, 0.01]})["codes"][0] == "a"


@pytest.mark.parametrize(
    "difference",
    [
        {"unit": "Unit 2"},
        {"unit": None},
        {"grade": "5"},
        {"source": "t"},
        {"position": 2**40},
        {"family": "f"},
        {"flag": "not_math"},
        {"codes": None, "probabilities": None},
    ],
    ids=lambda difference: next(iter(difference)),
)
def test_only_other_math_texts_of_the_same_unit_count(difference):
    assert beside(SURE_OF_B | difference) == TORN


def test_items_without_a_unit_are_no_unit():
    assert beside(SURE_OF_B | {"unit": None}, item={"unit": None}) == TORN


def test_a_unit_of_unrelated_items_changes_nothing():
    unrelated = [{"codes": [f"x{number}"], "probabilities": [0.9]} for number in range(60)]
    assert beside(*unrelated, SURE_OF_B) == TORN


def test_the_variants_of_a_template_count_as_one_item():
    sure_of_a = {"codes": ["a"], "probabilities": [0.9]}
    variant = SURE_OF_B | {"family": "template"}
    assert beside(sure_of_a, *[variant] * 30) == beside(sure_of_a, variant)


def test_a_decision_outweighs_what_the_model_said_of_its_item():
    assert beside(SURE_OF_B)["codes"][0] == "b"
    assert beside(SURE_OF_B | {"decided": ["a"]}, SURE_OF_B, SURE_OF_B)["codes"][0] == "a"
