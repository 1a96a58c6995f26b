import pytest

from mathtag.tasks.answers.overlap import exact_match, precision_recall_f1, tokens
from mathtag.tasks.ingest.answer_rows import parse_mark


@pytest.mark.parametrize(
    ("answer", "reference", "same"),
    [
        ("The right-angle.", "a right angle", True),
        ("x=1,000", "x = 1000", True),
        ("A", "a.", True),
        ("?", "?", True),
        *((*pair, False) for pair in [("-3", "3"), ("1/2", "12"), ("0.5", "5"), (".5", "5"), ("2a", "2"), ("A", "B")]),
        *((*pair, False) for pair in [("x < 2", "x > 2"), ("2(x+1)", "2x+1"), ("[1, 2]", "(1, 2)"), ("?", "!")]),
        *((*pair, False) for pair in [("3", "±3"), ("A∪B", "A∩B"), ("5!", "5"), ("f'(x)", "f(x)"), ("$5", "5¢")]),
        *((*pair, False) for pair in [("3'", '3"'), ("0.333...", "0.333"), ("(a,b)", "[a,b]"), ("–3", "3")]),
    ],
)
def test_exact_match_keeps_the_math(answer, reference, same):
    assert exact_match(answer, reference) is same


def test_f1():
    assert precision_recall_f1(tokens("4"), tokens("The answer is four")) == (0, 0, 0)
    assert precision_recall_f1(tokens("Add, add the tens"), tokens("add ones, then tens first")) == (2 / 3, 2 / 5, 0.5)


def test_marks():
    marks = {
        "4": 4,
        "3,5": 3.5,
        "2E+00": 2,
        "4/5": 0.8,
        "80%": 0.8,
        "Correct": 1,
        "false": 0,
        "B+": None,
        "1/0": None,
        "nan": None,
    }
    assert {written: parse_mark(written) for written in marks} == marks
