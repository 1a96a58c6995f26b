"""Labeled examples, and how well scores rank their labels."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from mathtag.core import starter
from mathtag.core.families import family_of
from mathtag.core.framework import Framework
from mathtag.formats.markup.text import clean_text


class Example(NamedTuple):
    text: str
    kind: str
    codes: tuple[str, ...]
    grade: str | None = None
    title: str | None = None
    parts: tuple[str, ...] = ()


class OwnRows(NamedTuple):
    """A user's cleaned texts, for a model to learn from. With none, it learns from the built-in examples alone."""

    train: Sequence[Example] = ()
    validation: Sequence[Example] = ()
    weak: Sequence[Example] = ()  # labeled by the searches that found them, or by an LLM that was sure
    texts: Sequence[Example] = ()  # for TAPT and distillation, which need no labels
    # A common title may be both a built-in example and one of the user's test rows. It must then teach nothing.
    held_out_families: frozenset[str] = frozenset()

    def without_held_out(self, examples: Sequence[Example]) -> list[Example]:
        held_out = self.held_out_families
        return [example for example in examples if not (held_out and family_of(example.text) in held_out)]


NO_OWN_ROWS = OwnRows()


def wording_examples(framework: Framework) -> list[Example]:
    return [Example(text, "description", (code,)) for code, text in framework.wordings()]


@cache
def starter_examples() -> list[Example]:
    """The built-in examples, cleaned. All callers share the list."""
    return [Example(clean_text(text), kind, (code,)) for code, kind, text in starter.examples()]


@cache
def spanish_examples() -> list[Example]:
    return [Example(clean_text(text), kind, (code,)) for code, kind, text in starter.spanish_examples()]


def texts_of(examples: Sequence[Example]) -> list[str]:
    """What a model reads of each example, as `records.with_titles` has it for a table."""
    return [f"{example.title} {example.text}" if example.title else example.text for example in examples]


def label_matrix(examples: Sequence[Example], framework: Framework) -> np.ndarray:
    """A row for each example and a column for each standard, true where that is one of the example's labels."""
    matrix = np.zeros((len(examples), len(framework.standards)), dtype=bool)
    for row, example in enumerate(examples):
        matrix[row, [framework.positions[code] for code in example.codes]] = True
    return matrix


def label_shares(examples: Sequence[Example], framework: Framework) -> np.ndarray:
    """The label matrix with each row scaled to a sum of 1."""
    labels = label_matrix(examples, framework).astype(np.float32)
    return labels / labels.sum(1, keepdims=True)


def best_ranks(scores: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """For each row, the rank (from 1) of its best-scored label."""
    return np.take_along_axis(labels, np.argsort(-scores, axis=1, kind="stable"), axis=1).argmax(axis=1) + 1
