"""The texts that a student learns its teacher's scores on. They need no labels."""

import random
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

from mathtag.core import starter
from mathtag.core.framework import Framework
from mathtag.model.examples import Example, OwnRows, starter_examples

# The teacher knows its own examples by heart, so how it generalizes shows only on other texts. These are made from the
# examples, so many for each of the built-in ones.
EXCERPTS, MIXTURES, HELD_OUT = 1.5, 0.4, 0.02
OWN_REPEATS = 3


class Material(NamedTuple):
    built_in: list[Example]
    own: Sequence[Example] = ()
    validation: Sequence[Example] = ()


def material_for(framework: Framework, own: OwnRows) -> Material:
    summaries = [Example(one.summary or one.description, "description", (one.code,)) for one in framework.standards]
    examples = [one for one in starter_examples() if one.codes[0] in framework.positions]
    return Material(own.without_held_out(summaries + examples), own.texts, own.validation)


class Variations:
    """Draws new texts. Half start from the user's, if those are as many as a tenth of the built-in ones."""

    def __init__(self, material: Material, seed: int) -> None:
        self.material, self.random = material, random.Random(seed)
        self.own_share = min(0.5, 5 * len(material.own) / len(material.built_in))
        self.by_label = defaultdict(list)
        for example in material.built_in:
            self.by_label[example.codes].append(example)

    def _pick(self) -> Example:
        return self.random.choice(
            self.material.own if self.random.random() < self.own_share else self.material.built_in
        )

    def _words(self, example: Example, fewest: int, most: int) -> str:
        words, count = example.text.split(), self.random.randint(fewest, most)
        start = self.random.randint(0, max(0, len(words) - count))
        return " ".join(words[start : start + count])

    def excerpt(self) -> str:
        """As long as a title. One in three joins two texts."""
        if self.random.random() < 1 / 3:
            return f"{self._words(self._pick(), 2, 7)} {self._words(self._pick(), 2, 7)}"
        return self._words(self._pick(), 2, 12)

    def mixture(self) -> str:
        """As long as a short problem: two passages on one topic, and a few words on another."""
        first = self._pick()
        second = self.random.choice(self.by_label.get(first.codes, [first]))
        return " ".join([self._words(first, 10, 30), self._words(second, 5, 25), self._words(self._pick(), 1, 12)])

    def draw(self, make: Callable[[], str], for_each_built_in: float) -> list[str]:
        return list(dict.fromkeys(make() for _ in range(round(for_each_built_in * len(self.material.built_in)))))

    def lessons(self) -> list[str]:
        """A text stands here as often as an epoch is to show it."""
        given = [example.text for example in (*self.material.built_in, *OWN_REPEATS * [*self.material.own])]
        return given + self.draw(self.excerpt, EXCERPTS) + self.draw(self.mixture, MIXTURES) + starter.not_math()

    def held_out(self, kind: str, fewest: int) -> list[Example]:
        """The user's validation texts, or if those are too few, new ones."""
        if len(own := [example for example in self.material.validation if example.kind == kind]) >= fewest:
            return own
        return [
            Example(text, kind, ()) for text in self.draw(self.mixture if kind == "problem" else self.excerpt, HELD_OUT)
        ]
