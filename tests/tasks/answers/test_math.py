import pytest
from hypothesis import given
from hypothesis import strategies as st

from mathtag.formats.markup.text import clean_text
from mathtag.tasks.answers.numbers import numbers_equal
from mathtag.tasks.answers.overlap import exact_match, precision_recall_f1, tokens
from mathtag.tasks.ingest.answer_rows import parse_mark

EQUAL = [
    [
        "4",
        "four",
        "The answer is four.",
        "x = 4",
        "4 = x",
        "2 + 2 = 4",
        "4.0",
        "8/2",
        "4 apples",
        "$4",
    ],
    [
        "1/2",
        "0.5",
        ".5",
        "50%",
        "fifty percent",
        "one half",
        "a half",
        "half",
        "½",
        r"$\frac{1}{2}$",
        "1 out of 2",
        "point five",
    ],
    ["1 1/2", "3/2", "1.5", "1½", r"$1\frac{1}{2}$", "one and a half", "1 and 1/2", "three halves", "one point five"],
    ["-3", "−3", "negative three", "–3", "neg 3", "minus 3", "x = -3", "-6/2", "(-3)"],
    ["-1 1/2", "-3/2", "-1.5"],
    ["1,200", "1200", "one thousand two hundred", "1.2 thousand"],
    ["21", "twenty-one", "twenty one", "twenty one of them", "twenty one students in the class"],
    ["2/3", "two thirds", "two-thirds", "4/6"],
    ["0.25", "a quarter", "one fourth", "twenty-five hundredths", "25 %"],
    ["1", "one", "the answer is one"],
    ["0", "zero"],
    ["0.6"],
    ["101", "one hundred one apples are left"],
    ["9 cm^2", "9 cm²", "9 square centimetres", "9 sq cm"],
    ["3"],
    ["12 cm", "12cm", "twelve centimeters", "12"],
]


@pytest.mark.parametrize("group", EQUAL, ids=lambda group: group[0])
def test_spellings_of_one_number_are_equal_and_differ_from_the_others(group):
    others = [other[0] for other in EQUAL if other is not group]
    for spelling in map(clean_text, group):
        assert numbers_equal(spelling, [group[0]]) is True, spelling
        assert numbers_equal(group[0], [*others, spelling]) is True, spelling
        assert True not in [numbers_equal(spelling, [other]) for other in others], spelling
    assert numbers_equal(group[0], ["77", "seventy-eight"]) is False


@pytest.mark.parametrize(
    "answer",
    [
        *("", "no idea", "not 4", "4 or 5", "less than 4", "x > 4", "4 and 5", "(4, 5)", "x = 3, y = 4", "4,5"),
        *("4x", "4 x", "x - 4", "x-4", "4 - x", "4 - 4", "4 + 4", "2^4", "√4", "4π", "4!", "4e3", "x/4", "4/x", "f(4)"),
        *("4/0", "4:30", "1/4/2026", "2026-01-04", "the 4th", "the fourth", "twenty third", "4 tens", "0.444..."),
        *(
            "the one on the left",
            "take one element at a time",
            "4 m",
            "400%",
            "half of 4",
            "half the radius",
            "4 squared",
            "9" * 5000,
        ),
        *("x = 4 because 2x = 8", "2x = 4", "x = 2 y = 4", "x + y = 4", "4 · 4", "(4, 4)", "-(4)", "opposite of 4"),
        *("x ⩽ 4", "4 cm²", "4 square cm", "4 litres", "4 dimes", "£4", "half an inch", "∛4"),
        "__import__('os').system('exit 4')+1",
    ],
    ids=lambda answer: answer[:30],
)
def test_no_verdict_where_it_cannot_tell(answer):
    assert numbers_equal(clean_text(answer), ["4 cm"]) is None


def test_a_percentage_may_be_what_was_asked_and_another_variable_is_not():
    assert [numbers_equal(answer, ["x = 3"]) for answer in ("y = 3", "so x = 3", "x = 2")] == [None, True, False]
    assert [numbers_equal(answer, ["50%"]) for answer in ("50", "0.5", "40")] == [None, True, False]


@given(st.lists(st.sampled_from([*"01 ./,-%=()$x\x01٣²", "one", "half", "thirds", " and ", "million"])).map("".join))
def test_no_text_differs_from_itself(text):
    assert numbers_equal(text, [text]) is not False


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
