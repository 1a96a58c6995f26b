"""The texts on which a distilled model learns the full model's scores. They need no labels."""

import random
from collections import defaultdict
from collections.abc import Callable, Sequence

from mathtag.core import starter
from mathtag.core.framework import Framework
from mathtag.model.examples import Example, OwnRows, spanish_examples, starter_examples, texts_of

# The full model knows its own examples by heart, so only other texts show how it generalizes. This many of each sort
# are made up for each built-in example.
EXCERPTS, MIXTURES, HELD_OUT = 1.5, 0.4, 0.02
OWN_REPEATS = 3


class TransferTexts:
    """Makes new texts from pieces of the built-in examples and the user's texts."""

    def __init__(self, framework: Framework, own: OwnRows, seed: int, languages: Sequence[str], built_in: int) -> None:
        """`built_in` is how many of those examples to take."""
        wording = [Example(row.summary or row.description, "description", (row.code,)) for row in framework.standards]
        examples = starter_examples()
        self.random = random.Random(seed)
        drawn = self.random.sample(examples, min(built_in, len(examples)))
        self.built_in = own.without_held_out(wording + drawn + (spanish_examples() if "es" in languages else []))
        self.not_math = starter.not_math(languages)
        self.own = own
        self.by_label = defaultdict(list)
        for example in self.built_in:
            self.by_label[example.codes].append(example)

    def epoch(self) -> list[str]:
        """The texts of one epoch, each as often as it is to be shown."""
        real = texts_of(self.built_in) + OWN_REPEATS * texts_of(self.own.texts)
        return real + self._draw(self._excerpt, EXCERPTS) + self._draw(self._mixture, MIXTURES) + self.not_math

    def held_out(self, kind: str, min_rows: int) -> list[Example]:
        """The user's validation texts of a kind, or new texts if those are too few."""
        rows = [example for example in self.own.validation if example.kind == kind]
        if len(rows) >= min_rows:
            return rows
        make = self._mixture if kind == "problem" else self._excerpt
        return [Example(text, kind, ()) for text in self._draw(make, HELD_OUT)]

    def _draw(self, make: Callable[[], str], per_example: float) -> list[str]:
        count = max(1, round(per_example * len(self.built_in)))
        return list(dict.fromkeys(make() for _ in range(count)))

    def _excerpt(self) -> str:
        """A text as long as a title. One in three joins two texts."""
        if self.random.random() < 1 / 3:
            return f"{self._words(self._pick(), 2, 7)} {self._words(self._pick(), 2, 7)}"
        return self._words(self._pick(), 2, 12)

    def _mixture(self) -> str:
        """A text as long as a short problem: two passages on one topic, and a few words on another."""
        first = self._pick()
        second = self.random.choice(self.by_label.get(first.codes, [first]))
        return " ".join([self._words(first, 10, 30), self._words(second, 5, 25), self._words(self._pick(), 1, 12)])

    def _pick(self) -> Example:
        """Half of the picks are the user's texts, once those are a tenth as many as the built-in ones."""
        own_share = min(0.5, 5 * len(self.own.texts) / len(self.built_in))
        return self.random.choice(self.own.texts if self.random.random() < own_share else self.built_in)

    def _words(self, example: Example, min_words: int, max_words: int) -> str:
        words = example.text.split()
        count = self.random.randint(min_words, max_words)
        start = self.random.randint(0, max(0, len(words) - count))
        return " ".join(words[start : start + count])
