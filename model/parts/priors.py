"""Log odds for each standard that follow from the framework itself, from a grade, or from a code in the text."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from mathtag.core.columns import distinct, matching
from mathtag.core.framework import Framework, Standard
from mathtag.core.grades import GRADES, mentioned_grade
from mathtag.model.texts import Texts

# The odds of a standard that is 0, 1, 2 or more grades from the hint. Content is often used a grade off.
ODDS_BY_DISTANCE = (1.0, 0.2, 0.04, 0.02)
NAMED_CODE_ODDS = 200.0
# High school has more standards to a year, so each gets less content, and those marked (+) less again.
HIGH_SCHOOL_ODDS, ADVANCED_ODDS = 0.7, 0.6
PARTS_EXPONENT = 0.6

_CODE = re.compile(r"(?<![A-Za-z\d])(?:[K1-8]\.|(?:HS)?[NAFGS][.-])[A-Z]{1,3}(?:\.[A-D])?\.\d{1,2}(?!\d)")
# Only the texts that have these are read in Python.
_MAY_HAVE_CODE, _MAY_HAVE_GRADE = r"[A-Z]\.\pN", "(?i)grade|kindergarten|algebra [12i]"
_HINTS = (None, *GRADES)


class Priors:
    def __init__(self, framework: Framework) -> None:
        self.framework = framework
        # How much content is written for each standard.
        self.content = np.log([_content_odds(standard) for standard in framework.standards])
        by_grade = [[_grade_odds(standard.grade, hint) for standard in framework.standards] for hint in _HINTS]
        self._by_hint = np.log(by_grade).astype(np.float32)

    def hint_scores(self, texts: Texts, grades: Sequence[str | None] | pa.Array, kind: str) -> np.ndarray:
        """Score by each text's grade, or else by the grade that it names, and by any code that it has."""
        distinct_grades, indexes = distinct(pa.array(grades, pa.string()) if isinstance(grades, Sequence) else grades)
        hints = np.array([_HINTS.index(grade) for grade in distinct_grades], int)[indexes]
        if kind != "problem":  # a grade in a problem may belong to its story
            rows = np.flatnonzero((hints == 0) & matching(texts.column, _MAY_HAVE_GRADE))
            hints[rows] = [_HINTS.index(mentioned_grade(text)) for text in texts.column.take(rows).to_pylist()]
        scores = self._by_hint[hints]
        rows = np.flatnonzero(matching(texts.column, _MAY_HAVE_CODE))
        for row, text in zip(rows, texts.column.take(rows).to_pylist(), strict=True):
            for code in self.framework.parse_labels(";".join(_CODE.findall(text))).codes:
                scores[row, self.framework.positions[code]] += np.float32(np.log(NAMED_CODE_ODDS))
        return scores


def _content_odds(standard: Standard) -> float:
    level = (HIGH_SCHOOL_ODDS if standard.grade == "HS" else 1) * (ADVANCED_ODDS if standard.advanced else 1)
    return standard.parts**PARTS_EXPONENT * level


def _grade_odds(grade: str | None, hint: str | None) -> float:
    if not (grade and hint):
        return 1.0
    distance = abs(GRADES.index(grade) - GRADES.index(hint))
    return ODDS_BY_DISTANCE[min(distance, len(ODDS_BY_DISTANCE) - 1)]
