import pytest

from mathtag.core.settings import Columns
from mathtag.formats.readers.table import ColumnError
from mathtag.tasks.ingest.answer_rows import AnswerFinder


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
