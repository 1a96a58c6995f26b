"""Labeled examples, and how well scores rank their labels."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from mathtag.core import starter
from mathtag.core.codes import all_codes
from mathtag.tasks.cleaning.text import clean_text
from mathtag.tasks.taxonomy.load import Taxonomy


class Example(NamedTuple):
    text: str
    kind: str
    codes: tuple[str, ...]
    grade: str | None = None


def wording_examples(taxonomy: Taxonomy) -> list[Example]:
    return [Example(text, "description", (code,)) for code, text in taxonomy.wordings()]


def starter_examples() -> list[Example]:
    return list(_cleaned_starter_examples())


@cache
def _cleaned_starter_examples() -> tuple[Example, ...]:
    return tuple(Example(clean_text(text), kind, (code,)) for code, kind, text in starter.examples())


def texts_of(examples: Sequence[Example]) -> list[str]:
    return [example.text for example in examples]


def label_matrix(examples: Sequence[Example]) -> np.ndarray:
    """Examples by standards: true where the standard is one of the example's labels."""
    column = {code: index for index, code in enumerate(all_codes())}
    matrix = np.zeros((len(examples), len(column)), dtype=bool)
    for row, example in enumerate(examples):
        matrix[row, [column[code] for code in example.codes]] = True
    return matrix


def label_shares(examples: Sequence[Example]) -> np.ndarray:
    """An example with several labels shares its weight among them."""
    labels = label_matrix(examples).astype(np.float32)
    return labels / labels.sum(1, keepdims=True)


def best_ranks(scores: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """For each row, the rank (from 1) of its best-scored label."""
    return np.take_along_axis(labels, np.argsort(-scores, axis=1, kind="stable"), axis=1).argmax(axis=1) + 1
