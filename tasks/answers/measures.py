"""What is measured of an answer against its references. It depends on no other answer."""

import math
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from mathtag.core import records
from mathtag.tasks.answers.numbers import numbers_equal
from mathtag.tasks.answers.overlap import exact_match, shares, tokens
from mathtag.tasks.answers.vectors import Vectors

FEATURES = 15
STEM, RUN = 5, 3
# Words that say nothing of an answer's content. Those that negate do.
_FILLERS = re.compile(
    "and|are|as|at|be|by|can|for|from|has|have|in|is|its?|of|on|or|that|their|then|they|this|to|was|which|will|with|you"
)


class Case(NamedTuple):
    answer: str
    references: Sequence[str]
    question: str


def measure_table(answers: pa.Table, vectors: Vectors) -> pa.Table:
    """A row of `records.ANSWER_MEASURES` for each of `records.ANSWERS`. Those of rejects are empty."""
    rows = answers.select(["content_key", "reason", *Case._fields]).to_pylist()
    cases = {row["content_key"]: Case(*(row[name] for name in Case._fields)) for row in rows if not row["reason"]}
    standing = vectors.kept([text for case in cases.values() for text in (*case.references, case.question)])
    known = standing | vectors.of([case.answer for case in cases.values() if case.answer not in standing])
    found = {key: {"content_key": key} | _measured(case, known) for key, case in cases.items()}
    return pa.Table.from_pylist([found.get(row["content_key"], {}) for row in rows], records.ANSWER_MEASURES)


def _measured(case: Case, vectors: dict[str, np.ndarray]) -> dict[str, Any]:
    if not case.answer:
        return {"exact_match": 0, "f1": 0.0, "semantic_score": 0.0}
    cosines = np.array([vectors[case.answer] @ vectors[reference] for reference in case.references]).clip(0, 1)
    closest, verdict = case.references[int(cosines.argmax())], numbers_equal(case.answer, case.references)
    exact, words = any(exact_match(case.answer, reference) for reference in case.references), tokens(case.answer)
    return {
        "exact_match": int(exact),
        "f1": round(max(exact, *(shares(words, tokens(reference))[2] for reference in case.references)), 4),
        "semantic_score": round(100 * float(cosines.mean()), 2),
        "numbers_equal": verdict,
        "closest_reference": closest,
        "features": [
            *_features(case.answer, closest, case.question, vectors),
            float(verdict is True),
            float(verdict is False),
        ],
    }


def _features(answer: str, reference: str, question: str, vectors: dict[str, np.ndarray]) -> list[float]:
    """For the learned head. None is tied to a topic, so that it serves new questions too.

    Words and meaning that the question gave away earn nothing, so most features come with and without them.
    """
    said, wanted, asked = (vectors[text] for text in (answer, reference, question))
    new_said, new_wanted = (one - (one @ asked) * asked for one in (said, wanted))
    lengths = max(float(np.linalg.norm(new_said) * np.linalg.norm(new_wanted)), 1e-6)
    own, right, given = (_stems(text) for text in (answer, reference, question))
    new_own, new_right = ([word for word in words if word not in given] or words for words in (own, right))
    precision, recall, _ = shares(new_own, new_right)
    return [
        float(said @ wanted),
        float(said @ wanted) ** 2,
        float(new_said @ new_wanted) / lengths,
        float(said @ asked),
        float(wanted @ asked),
        *shares(own, right)[:2],
        math.sqrt(precision),
        math.sqrt(recall),
        shares(_runs(new_own), _runs(new_right))[1],
        math.log1p(len(own)),
        math.log1p(len(right)),
        float(recall == 1),
    ]


def _stems(text: str) -> list[str]:
    return list(dict.fromkeys(word.removesuffix("s")[:STEM] for word in tokens(text) if not _FILLERS.fullmatch(word)))


def _runs(words: list[str]) -> list[str]:
    return [f" {word} "[at : at + RUN] for word in words for at in range(len(word))]
