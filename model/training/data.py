"""What a classifier learns from: the user's corpora and the built-in data."""

import random
from collections.abc import Sequence
from dataclasses import dataclass

from mathtag.core.framework import Framework
from mathtag.core.records import CORPORA
from mathtag.model.examples import Example, OwnRows, starter_examples, texts_of, wording_examples
from mathtag.model.presets import Recipe

# The built-in text pads a TAPT corpus that is smaller than this.
FEWEST_TAPT_TEXTS = 5000


@dataclass(frozen=True)
class TrainingData:
    framework: Framework
    kinds: Sequence[str]
    wording: list[Example]
    starter: list[Example]
    train: list[Example]
    """The user's."""
    validation: list[Example]
    tapt_corpus: str
    tapt_texts: list[str]
    weak: Sequence[Example] = ()
    """Videos under the standards whose searches found them."""
    wording_repeats: int = 1
    """With 0, the wording only starts the head."""

    @property
    def examples(self) -> list[Example]:
        return [*self.wording, *self.starter, *self.train, *self.weak]

    def repeats(self, own_repeats: int) -> list[int]:
        """How often an epoch shows each of `examples`."""
        parts = (self.wording, self.wording_repeats), (self.starter, 1), (self.train, own_repeats), (self.weak, 1)
        return [times for examples, times in parts for _ in examples]


def classifier_names(recipe: Recipe) -> list[str]:
    """A classifier is named after the corpus that it learns from."""
    return ["d", "t", "p"] if recipe.classifier_per_kind else ["all"]


def training_data(name: str, framework: Framework, own: OwnRows, recipe: Recipe) -> TrainingData:
    kinds, tapt_corpus = CORPORA[name], recipe.tapt_corpus or name
    train, weak, validation = (
        [row for row in rows if row.kind in kinds] for rows in (own.train, own.weak, own.validation)
    )
    texts = [row.text for row in own.texts if row.kind in CORPORA[tapt_corpus]]
    built_in = own.without_held_out([one for one in starter_examples() if one.codes[0] in framework.positions])
    padding = texts_of([example for example in built_in if example.kind in CORPORA[tapt_corpus]])
    if not texts or (recipe.starter_examples and len(texts) < FEWEST_TAPT_TEXTS):
        texts += random.Random(recipe.seed).sample(padding, min(len(padding), FEWEST_TAPT_TEXTS - len(texts)))
    starter = [example for example in built_in if example.kind in kinds] if recipe.starter_examples or not train else []
    return TrainingData(
        framework, kinds, wording_examples(framework), starter, train, validation, tapt_corpus, texts, weak
    )
