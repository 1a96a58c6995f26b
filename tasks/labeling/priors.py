"""What is known of an item's standard besides the model's reading of it, as log odds."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cache, lru_cache

import numpy as np
import pyarrow as pa

from mathtag.core import starter
from mathtag.core.codes import GRADES, NotAStandard, all_codes, grade_of, parse_code
from mathtag.core.columns import distinct, matching
from mathtag.core.grades import mentioned_grade
from mathtag.tasks.labeling.texts import Texts

# Odds of a standard that is 0, 1, 2 or more grades from the hint. Content is often used a grade off.
ODDS_BY_DISTANCE = (1.0, 0.2, 0.04, 0.02)
NAMED_CODE_ODDS = 200.0
# High school has more standards to a year, so each gets less content, and those marked (+) less again.
HIGH_SCHOOL_ODDS, ADVANCED_ODDS = 0.7, 0.6
PARTS_EXPONENT = 0.6

_CODE = re.compile(r"(?<![A-Za-z\d])(?:[K1-8]\.|(?:HS)?[NAFGS][.-])[A-Z]{1,3}(?:\.[A-D])?\.\d{1,2}(?!\d)")
# Only the texts that have these are read in Python.
_MAY_HAVE_CODE, _MAY_HAVE_GRADE = r"[A-Z]\.\pN", "(?i)grade|kindergarten|algebra [12i]"
_NAMED_CODE = np.float32(np.log(NAMED_CODE_ODDS))
_HINTS = (None, *GRADES)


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
def _grade_priors() -> np.ndarray:
    """A row for each of `_HINTS`."""
    grades = np.array([GRADES.index(grade_of(code)) for code in all_codes()])
    by_grade = np.log(ODDS_BY_DISTANCE).take(abs(grades - np.arange(len(GRADES))[:, None]), mode="clip")
    return np.vstack([np.zeros(len(grades)), by_grade]).astype(np.float32)


def hint_scores(texts: Texts, grades: Sequence[str | None] | pa.Array, kind: str) -> np.ndarray:
    """The given grade, else the one that the text names, and any code in it. A problem's grade may be its story's."""
    given, indexes = distinct(pa.array(grades, pa.string()) if isinstance(grades, Sequence) else grades)
    hints = np.array([_HINTS.index(grade) for grade in given], int)[indexes]
    if kind != "problem":
        rows = np.flatnonzero((hints == 0) & matching(texts.column, _MAY_HAVE_GRADE))
        hints[rows] = [_HINTS.index(mentioned_grade(text)) for text in texts.column.take(rows).to_pylist()]
    scores, rows = _grade_priors()[hints], np.flatnonzero(matching(texts.column, _MAY_HAVE_CODE))
    for row, text in zip(rows, texts.column.take(rows).to_pylist(), strict=True):
        for column in _named_columns(text):
            scores[row, column] += _NAMED_CODE
    return scores


def _named_columns(text: str) -> set[int]:
    return {column for written in _CODE.findall(text) if (column := _column_of(written)) is not None}


@lru_cache(maxsize=4096)
def _column_of(written: str) -> int | None:
    with suppress(NotAStandard):
        return all_codes().index(parse_code(written))
    return None
