"""Measuring an answer against its references. No measure depends on another answer."""

import math
import re
from typing import Any

import numpy as np
import pyarrow as pa

from mathtag.core import records
from mathtag.tasks.answers.overlap import exact_match, precision_recall_f1, tokens
from mathtag.tasks.answers.vectors import SentenceEncoder

FEATURES = 15
# Words that say nothing about an answer's content. Negations do, so they are not here.
_STOP_WORDS = re.compile(
    "and|are|as|at|be|by|can|for|from|has|have|in|is|its?|of|on|or|that|their|then|they|this|to|was|which|will|with|you"
)


def measure_table(answers: pa.Table, encoder: SentenceEncoder) -> pa.Table:
    """A row of `records.ANSWER_MEASURES` for each row of `records.ANSWERS`. A reject's row is empty."""
    rows = answers.select(["content_key", "reason", "answer", "references", "question"]).to_pylist()
    distinct = {row["content_key"]: row for row in rows if not row["reason"]}
    recurring = [text for row in distinct.values() for text in (*row["references"], row["question"])]
    vectors = encoder.cached_vectors(recurring)
    vectors |= encoder.vectors([row["answer"] for row in distinct.values() if row["answer"] not in vectors])
    for row in distinct.values():
        row.update(_measure(row["answer"], row["references"], row["question"], vectors))
    return pa.Table.from_pylist([distinct.get(row["content_key"], {}) for row in rows], records.ANSWER_MEASURES)


def _measure(answer: str, references: list[str], question: str, vectors: dict[str, np.ndarray]) -> dict[str, Any]:
    from mathtag.tasks.answers.equivalence.judging import judge  # noqa: PLC0415 - other commands need no SymPy

    if not answer:
        return {"exact_match": 0, "f1": 0.0, "semantic_score": 0.0, "equivalence_reason": "the answer is blank"}
    cosines = np.array([vectors[answer] @ vectors[reference] for reference in references]).clip(0, 1)
    closest = references[int(cosines.argmax())]
    is_exact = any(exact_match(answer, reference) for reference in references)
    f1 = max(precision_recall_f1(tokens(answer), tokens(reference))[2] for reference in references)
    verdict = judge(answer, references, question)
    verdict_features = [float(verdict.equivalent is True), float(verdict.equivalent is False)]
    return {
        "exact_match": int(is_exact),
        "f1": 1.0 if is_exact else round(f1, 4),
        "semantic_score": round(100 * float(cosines.mean()), 2),
        "equivalent": verdict.equivalent,
        "equivalence_reason": verdict.reason,
        "numbers_equal": verdict.numbers_equal,
        "closest_reference": closest,
        "features": [*_features(answer, closest, question, vectors), *verdict_features],
    }


def _features(answer: str, reference: str, question: str, vectors: dict[str, np.ndarray]) -> list[float]:
    """The learned score's inputs, in the order of stored heads' weights. None is tied to a topic.

    What the question gave away should earn nothing, so most features come both with it and without it (`new_`).
    """
    said, wanted, asked = (vectors[text] for text in (answer, reference, question))
    new_said, new_wanted = (vector - (vector @ asked) * asked for vector in (said, wanted))
    lengths = max(float(np.linalg.norm(new_said) * np.linalg.norm(new_wanted)), 1e-6)
    said_words, wanted_words, asked_words = map(_stems, (answer, reference, question))
    new_said_words = [word for word in said_words if word not in asked_words] or said_words
    new_wanted_words = [word for word in wanted_words if word not in asked_words] or wanted_words
    precision, recall, _ = precision_recall_f1(new_said_words, new_wanted_words)
    return [
        float(said @ wanted),
        float(said @ wanted) ** 2,
        float(new_said @ new_wanted) / lengths,
        float(said @ asked),
        float(wanted @ asked),
        *precision_recall_f1(said_words, wanted_words)[:2],
        math.sqrt(precision),
        math.sqrt(recall),
        precision_recall_f1(_trigrams(new_said_words), _trigrams(new_wanted_words))[1],
        math.log1p(len(said_words)),
        math.log1p(len(wanted_words)),
        float(recall == 1),
    ]


def _stems(text: str) -> list[str]:
    """The first five letters of each distinct word."""
    return list(dict.fromkeys(word.removesuffix("s")[:5] for word in tokens(text) if not _STOP_WORDS.fullmatch(word)))


def _trigrams(words: list[str]) -> list[str]:
    return [f" {word} "[start : start + 3] for word in words for start in range(len(word))]
