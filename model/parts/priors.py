"""Log odds for each standard that follow from the framework itself, from a grade, or from a code in the text."""

import re
from collections.abc import Sequence
from functools import cache

import numpy as np
import pyarrow as pa

from mathtag.core.columns import distinct, matching
from mathtag.core.framework import Framework, Standard
from mathtag.core.grades import mentioned_grade, years_of
from mathtag.model.texts import Texts

# The odds of a standard that is 0, 1, 2 or more grades from the hint. Content is often used a grade off.
ODDS_BY_DISTANCE = (1.0, 0.2, 0.04, 0.02)
# Two courses of high school count as this many grades apart.
COURSE_DISTANCE = 2
NAMED_CODE_ODDS = 200.0
# High school has more standards to a year, so each gets less content, and those marked (+) less again.
HIGH_SCHOOL_ODDS, ADVANCED_ODDS = 0.7, 0.6
PARTS_EXPONENT = 0.6

_CODE = re.compile(r"(?<![A-Za-z\d])(?:[K1-8]\.|(?:HS)?[NAFGS][.-])[A-Z]{1,3}(?:\.[A-D])?\.\d{1,2}(?!\d)")
# Only the texts that have these are read in Python.
_MAY_HAVE_CODE, _MAY_HAVE_GRADE = r"[A-Z]\.\pN", "(?i)grade|kindergarten|algebra [12i]"


class Priors:
    def __init__(self, framework: Framework) -> None:
        self.framework = framework
        # How much content is written for each standard.
        self.content = np.log([_content_odds(standard) for standard in framework.standards])
        self.grade_scores = cache(self._grade_scores)

    def _grade_scores(self, hint: str | None) -> np.ndarray:
        is_own = hint in self.framework.grades
        odds = {grade: _grade_odds(grade, hint, is_own) for grade in self.framework.grades}
        return np.log([odds.get(standard.grade or "", 1) for standard in self.framework.standards], dtype=np.float32)

    def hint_scores(self, texts: Texts, grades: Sequence[str | None] | pa.Array, kind: str) -> np.ndarray:
        """Score by each text's grade, or else by the grade that it names, and by any code that it has."""
        hints, indexes = distinct(pa.array(grades, pa.string()) if isinstance(grades, Sequence) else grades)
        scores = np.array([self.grade_scores(hint) for hint in hints or [None]])[indexes]
        if kind != "problem" and None in hints:  # a grade in a problem may belong to its story
            rows = np.flatnonzero((indexes == hints.index(None)) & matching(texts.column, _MAY_HAVE_GRADE))
            for row, text in zip(rows, texts.column.take(rows).to_pylist(), strict=True):
                scores[row] = self.grade_scores(mentioned_grade(text))
        rows = np.flatnonzero(matching(texts.column, _MAY_HAVE_CODE) & self.framework.is_common_core)
        for row, text in zip(rows, texts.column.take(rows).to_pylist(), strict=True):
            for code in self.framework.parse_labels(";".join(_CODE.findall(text))).codes:
                scores[row, self.framework.positions[code]] += np.float32(np.log(NAMED_CODE_ODDS))
        return scores


def _content_odds(standard: Standard) -> float:
    level = (HIGH_SCHOOL_ODDS if standard.grade == "HS" else 1) * (ADVANCED_ODDS if standard.advanced else 1)
    return standard.parts**PARTS_EXPONENT * level


def _grade_odds(grade: str, hint: str | None, is_own: bool) -> float:
    """`is_own` says whether the hint is one of the framework's grades, and so can tell its courses apart."""
    if hint in (None, grade):
        return 1.0
    distance = min(abs(year - hinted) for year in years_of(grade) for hinted in years_of(str(hint)))
    if is_own and years_of(grade) == years_of(str(hint)) == years_of("HS") and "HS" not in (grade, hint):
        distance = COURSE_DISTANCE
    return ODDS_BY_DISTANCE[min(distance, len(ODDS_BY_DISTANCE) - 1)]
