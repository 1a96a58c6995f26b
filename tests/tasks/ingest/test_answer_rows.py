import tracemalloc

import pytest

from mathtag.core.settings import Columns
from mathtag.formats.readers.table import ColumnError, Row
from mathtag.tasks.ingest.answer_rows import AnswerFinder, ReferenceFinder, indexed_references


def roles(header):
    return AnswerFinder(Columns(), False, "--{flag}-column").find(f"{header},answer,reference".split(","), "a.csv")


@pytest.mark.parametrize(
    ("header", "role", "expected"),
    [
        ("Grade,Score", "mark", "Score"),
        ("grade,points_earned", "mark", "points_earned"),
        ("grade,max_points,remarks", "mark", "grade"),
        ("Question #,Question", "question", "Question"),
        ("Question #", "question_id", "Question #"),
        ("Answer #", "answer", "answer"),
    ],
)
def test_a_school_year_is_no_mark_and_a_number_no_text(header, role, expected):
    assert roles(header)[role] == [expected]


def test_a_grade_beside_another_possible_mark_is_asked_about():
    with pytest.raises(ColumnError, match=r'"grade", "Teacher score" could be the mark.\n.*--mark-column'):
        roles("grade,Teacher score")


def test_references_are_not_held_in_memory():
    layout = ReferenceFinder().find(["question_id", "reference"], "key.csv")
    rows = (
        (Row(f"key.csv:{n}", {"question_id": str(n), "reference": f"{n} {'a' * 300}"}), layout) for n in range(10_000)
    )
    tracemalloc.start()
    try:
        with indexed_references(rows) as references:
            assert tracemalloc.get_traced_memory()[0] < 1_500_000  # half of the texts' size
            assert (references.find("7", ""), references.find("x", "")) == ([f"7 {'a' * 300}"], [])
    finally:
        tracemalloc.stop()
