import pytest

from mathtag.core.grades import mentioned_grade, parse_grade


@pytest.mark.parametrize(
    ("grade", "spellings"),
    [
        ("K", ["K", "0", "Kindergarten"]),
        ("4", ["4", "Grade 4", "4th", "04", "4.0", "Fourth Grade", "4th-grade"]),
        ("HS", ["11", "High School", "Algebra", "Algebra II", "Geometry", "Pre-Calculus"]),
        (None, ["13", "6-8", "Pre-Algebra", "A+", ""]),
    ],
)
def test_spellings(grade, spellings):
    assert set(map(parse_grade, spellings)) == {grade}


@pytest.mark.parametrize(
    ("text", "grade"),
    [
        ("Area | 3rd Grade Math", "3"),
        ("Counting song for kindergarten", "K"),
        ("Factoring (Algebra 1)", "HS"),
        ("Fractions for grade 4 and grade 5", None),
        ("Fractions, Grade 3-5", None),
        ("Fractions for 3rd and 4th grade", None),
        ("Upgrade 5 and the geometry of grade 85", None),
    ],
)
def test_a_text_names_a_grade_only_if_it_names_one(text, grade):
    assert mentioned_grade(text) == grade
