"""Verdicts on math answers. `cases/math-answers.tsv` is model-written."""

import ast
import csv
import random

import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

from mathtag.formats.markup.text import clean_text
from mathtag.tasks.answers.equivalence.judging import judge

EXPECTED = {"equal": True, "not equal": False, "no verdict": None}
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


def verdict_on(answer, reference, question=""):
    return judge(clean_text(answer), [clean_text(reference)], question)


def read_rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        layout = {"delimiter": "\t", "quoting": csv.QUOTE_NONE} if path.suffix == ".tsv" else {}
        return list(csv.DictReader(file, **layout))


@pytest.mark.parametrize(("name", "least_right"), [("answers.csv", 1), ("math-answers.tsv", 0.985)])
def test_no_case_gets_a_wrong_verdict_and_few_get_none(repository, name, least_right):
    rows = read_rows(repository / "tests/cases" / name)
    missed = []
    for row in rows:
        verdict, expected = verdict_on(row["answer"], row["reference"]), EXPECTED[row["expected"]]
        assert verdict.equivalent in (expected, None), row
        assert expected is None or verdict.numbers_equal in (expected, None), row
        assert verdict.reason, row
        if verdict.equivalent is not expected:
            missed.append(row)
    assert len(missed) <= (1 - least_right) * len(rows), missed


def test_verdicts_agree_with_real_teachers(shared_data):
    rows = read_rows(shared_data / "labeled/math-answers.csv")
    verdicts = [(verdict_on(row["answer"], row["reference"], row["question"]).equivalent, row) for row in rows]
    agreements = [verdict == (row["grade"] == "1") for verdict, row in verdicts if verdict is not None]
    assert len(agreements) >= 0.9 * len(rows)
    assert sum(agreements) >= 0.95 * len(agreements)


@pytest.mark.parametrize("group", EQUAL, ids=lambda group: group[0])
def test_spellings_of_one_number_are_equal_and_differ_from_the_others(group):
    others = [other[0] for other in EQUAL if other is not group]
    for spelling in map(clean_text, group):
        assert judge(spelling, [group[0]]).numbers_equal is True, spelling
        assert judge(group[0], [*others, spelling]).equivalent is True, spelling
        assert judge(spelling, others).equivalent is not True, spelling
    assert judge(group[0], ["77", "seventy-eight"]).numbers_equal is False


@pytest.mark.parametrize(
    "answer",
    [
        *("", "no idea", "not 4", "4 or 5", "less than 4", "x > 4", "4 and 5", "(4, 5)", "x = 3, y = 4", "4,5"),
        *("4x", "4 x", "x - 4", "x-4", "4 - x", "4 - 4", "4 + 4", "2^4", "√4", "4π", "4!", "4e3", "x/4", "4/x", "f(4)"),
        *("4/0", "4:30", "1/4/2026", "2026-01-04", "the 4th", "the fourth", "twenty third", "4 tens", "0.444..."),
        *("the one on the left", "take one element at a time", "4 m", "400%", "half of 4", "half the radius"),
        *("4 squared", "2x = 4", "x = 2 y = 4", "x + y = 4", "4 · 4", "(4, 4)", "-(4)", "opposite of 4", "x ⩽ 4"),
        *("4 cm²", "4 square cm", "4 litres", "4 dimes", "£4", "half an inch", "∛4"),
    ],
)
def test_a_text_with_the_right_digit_is_not_thereby_right(answer):
    verdict = verdict_on(answer, "4 cm")
    assert True not in (verdict.equivalent, verdict.numbers_equal)


@pytest.mark.parametrize(
    ("answer", "reference", "equivalent", "reason"),
    [
        ("250 cm", "2.5 m", True, "equal after converting cm to m"),
        ("2.5", "2.5 m", True, "equal, but lacks its unit"),
        ("250", "2.5 m", None, "equal only if the number without a unit is in cm"),
        ("2.5 cm", "2.5 m", False, "the same number in another unit"),
        ("0.67", "2/3", None, "the reference rounded to 2 decimal places"),
        ("0.7", "2/3", False, "the reference rounded to 1 decimal place"),
        ("4,700", "4,683", False, "the reference rounded to the nearest 100"),
        ("0.66", "2/3", False, "the reference cut off, not rounded"),
        ("2/3", "0.67", None, "the reference is this answer rounded"),
        ("0.76", "2/3", False, "another number"),
    ],
)
def test_the_reason_tells_a_rounding_or_a_missing_unit_from_a_mistake(answer, reference, equivalent, reason):
    assert verdict_on(answer, reference)[:2] == (equivalent, reason)


def test_the_question_says_whether_a_percent_was_asked_for_and_what_was_given():
    assert [verdict_on("50", "50%", asked).equivalent for asked in ("What percent?", "How likely?")] == [True, None]
    asked = "Expand 3(x + 2)."
    assert [verdict_on(said, "3x + 6", asked).equivalent for said in ("3(x+2)", "6 + 3x")] == [None, True]
    assert verdict_on("6/8", "3/4", "Simplify 6/8.").equivalent is None
    assert verdict_on("6/8", "3/4", "What is 16/8 - 5/4?").equivalent is True


def test_an_answer_is_wrong_only_if_it_differs_from_every_reference():
    assert [judge("5", ["4", other]).equivalent for other in ("6", "5.0", "any prime")] == [False, True, None]


@pytest.mark.parametrize("seed", range(40))
def test_an_expression_is_equivalent_to_its_expansion_and_not_to_itself_plus_one(seed):
    rng = random.Random(seed)
    variables = sympy.symbols(rng.choice(["x y", "a b", "m n", "s t"]))

    def factor():
        coefficients = [sympy.Rational(rng.choice([-7, -3, -1, 1, 2, 5]), rng.choice([1, 1, 2, 3])) for _ in "ab"]
        return (coefficients[0] * rng.choice(variables) + coefficients[1]) ** rng.randint(1, 2)

    expression = factor() * factor() + rng.randint(-3, 3) * factor()
    for write in (str, lambda value: f"${sympy.latex(value)}$"):
        assert verdict_on(write(expression.expand()), write(expression)).equivalent is True
        assert verdict_on(write(expression.expand() + 1), write(expression)).equivalent is False


@pytest.mark.parametrize(
    "answer",
    [
        *("9^9^9^9", "9**9**9", "x^x^x^x", "2^(x+10^99)", "(x+y+z)^99999", "1e999999999", "((9^99)^99)^99"),
        *("(" * 1000 + "4" + ")" * 1000, "(" * 100 + "4" + ")" * 100, "9" * 5000, "9" * 200, "2^" * 100 + "2"),
        *("12^0.123456789", f"sqrt({'7' * 100})", "sqrt(" * 40 + "2" + ")" * 40, "9^9^9^9 cm", "x < 9^9^9^9"),
    ],
    ids=lambda answer: answer[:20],
)
def test_what_is_too_large_gets_no_verdict(answer):
    verdict = judge(answer, ["4"])
    assert verdict.equivalent is None
    assert verdict.reason in ("the answer is too large to work out", "the answer has more than 300 characters")


def test_text_is_never_run(repository, tmp_path):
    code = f"open({str(tmp_path / 'ran')!r}, 'w')"
    for text in (code, f"4 {code}", f"x = {code}"):
        assert judge(text, [text, "4 cm"]).equivalent is None
    assert not list(tmp_path.iterdir())
    evaluating = {"eval", "exec", "sympify", "parse_expr", "parse_latex", "lambdify", "parse_expression", "parse_units"}
    for path in (repository / "tasks/answers/equivalence").glob("*.py"):
        nodes = ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        assert not evaluating & {getattr(node, "id", None) or getattr(node, "attr", None) for node in nodes}, path


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*"012 ./,-%=()$x\x01٣²^<:|'", "one", "half", " and ", "million", "cm"])).map("".join))
def test_no_text_differs_from_itself(text):
    assert judge(text, [text]).equivalent is not False
