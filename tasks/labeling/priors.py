"""What is known of an item's standard besides the model's reading of it, as log odds."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cache

import numpy as np

from mathtag.core import starter
from mathtag.core.codes import GRADES, NotAStandard, all_codes, grade_of, parse_code
from mathtag.core.grades import mentioned_grade

# Odds of a standard that is 0, 1, 2 or more grades from the hint. Content is often used a grade off.
ODDS_BY_DISTANCE = (1.0, 0.2, 0.04, 0.02)
NAMED_CODE_ODDS = 200.0
# High school has more standards to a year, so each gets less content, and those marked (+) less again.
HIGH_SCHOOL_ODDS, ADVANCED_ODDS = 0.7, 0.6
PARTS_EXPONENT = 0.6

_CODE = re.compile(r"(?<![A-Za-z\d])(?:[K1-8]\.|(?:HS)?[NAFGS][.-])[A-Z]{1,3}(?:\.[A-D])?\.\d{1,2}(?!\d)")


@cache
def content_prior() -> np.ndarray:
    """How much content each standard gets, from the taxonomy alone: more for one that has many parts."""
    breadth, odds = starter.breadth(), []
    for code in all_codes():
        parts, advanced = breadth.get(code, (1, False))
        level = (HIGH_SCHOOL_ODDS if grade_of(code) == "HS" else 1) * (ADVANCED_ODDS if advanced else 1)
        odds.append(parts**PARTS_EXPONENT * level)
    return np.log(odds)


@cache
def _grade_prior(grade: str | None) -> np.ndarray:
    if grade is None:
        return np.zeros(len(all_codes()))
    distances = [abs(GRADES.index(grade_of(code)) - GRADES.index(grade)) for code in all_codes()]
    return np.log(ODDS_BY_DISTANCE).take(distances, mode="clip")


def hint_scores(texts: Sequence[str], grades: Sequence[str | None], kind: str) -> np.ndarray:
    """The given grade, else the one that the text names, and any code in it. A problem's grade may be its story's."""
    scores = np.zeros((len(texts), len(all_codes())))
    for row, (text, grade) in enumerate(zip(texts, grades, strict=True)):
        scores[row] = _grade_prior(grade or (None if kind == "problem" else mentioned_grade(text)))
        scores[row, _named_columns(text)] += np.log(NAMED_CODE_ODDS)
    return scores


def _named_columns(text: str) -> list[int]:
    columns = set()
    for written in _CODE.findall(text):
        with suppress(NotAStandard):
            columns.add(all_codes().index(parse_code(written)))
    return sorted(columns)
