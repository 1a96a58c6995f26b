"""What a classifier learns from: the user's rows, the standards' wording and the built-in examples."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, replace

from mathtag.core.framework import Framework
from mathtag.core.records import CORPORA
from mathtag.core.settings import MINILM
from mathtag.model.examples import Example, OwnRows, spanish_examples, starter_examples, texts_of, wording_examples
from mathtag.model.presets import Recipe

# Built-in examples pad a TAPT corpus that is smaller than this.
MIN_TAPT_TEXTS = 5000
# A classifier that begins as the starter model goes over built-in examples only so as not to forget them.
MIN_REHEARSED, REHEARSED_PER_ROW = 1500, 2


@dataclass(frozen=True)
class TrainingData:
    framework: Framework
    kinds: Sequence[str]
    wording: list[Example]
    starter: list[Example]
    train: list[Example]
    validation: list[Example]
    tapt_corpus: str
    tapt_texts: list[str]
    weak: Sequence[Example] = ()
    wording_repeats: int = 1  # with 0, the wording only starts the head
    other_starter: Sequence[Example] = ()  # the built-in examples that only the linear model reads
    from_starter: bool = False  # whether the classifier begins as the starter model

    @property
    def examples(self) -> list[Example]:
        """What the encoder learns from."""
        return [*self.wording, *self.starter, *self.train, *self.weak]

    @property
    def all_examples(self) -> list[Example]:
        return [*self.examples, *self.other_starter]

    def repeats(self, own_repeats: int) -> list[int]:
        """How often an epoch shows each of `examples`."""
        parts = (self.wording, self.wording_repeats), (self.starter, 1), (self.train, own_repeats), (self.weak, 1)
        return [times for examples, times in parts for _ in examples]


def training_data(name: str, framework: Framework, own: OwnRows, recipe: Recipe) -> TrainingData:
    """Gather the data for one classifier, which is named after the corpus that it learns from."""

    def in_corpus(rows: Sequence[Example], corpus: str = name) -> list[Example]:
        return [row for row in rows if row.kind in CORPORA[corpus]]

    def usable(examples: Sequence[Example]) -> list[Example]:
        return own.without_held_out(examples) if framework.is_common_core else []

    english, spanish = usable(starter_examples()), usable(spanish_examples() if "es" in recipe.languages else [])
    tapt_corpus = recipe.tapt_corpus or name
    texts = texts_of(in_corpus(own.texts, tapt_corpus))
    if not texts or (recipe.starter_examples and len(texts) < MIN_TAPT_TEXTS):
        padding = texts_of(in_corpus(english + spanish, tapt_corpus))
        texts += random.Random(recipe.seed).sample(padding, min(len(padding), MIN_TAPT_TEXTS - len(texts)))
    train, validation, weak = map(in_corpus, (own.train, own.validation, own.weak))
    starter = []
    if recipe.starter_examples or not train:
        # The encoder may read only the first of them, and the Spanish ones are few.
        for examples in map(in_corpus, (spanish, english)):
            random.Random(recipe.seed).shuffle(examples)
            starter += examples
    from_starter = begins_as_starter(recipe, framework)
    count = recipe.max_starter_examples or len(starter)
    if from_starter:
        count = min(count, max(MIN_REHEARSED, REHEARSED_PER_ROW * (len(train) + len(weak))))
    wording = wording_examples(framework)
    data = TrainingData(framework, CORPORA[name], wording, starter[:count], train, validation, tapt_corpus, texts, weak)
    return replace(data, other_starter=starter[count:], from_starter=from_starter)


def borrows(recipe: Recipe, framework: Framework) -> bool:
    """Whether the model is to be made from a Common Core model, which the built-in examples have trained."""
    return (
        recipe.starter_examples
        and recipe.linear_blend
        and not recipe.classifier_per_kind
        and not framework.is_common_core
    )


def begins_as_starter(recipe: Recipe, framework: Framework) -> bool:
    is_wanted = recipe.starter_weights and recipe.starter_examples
    return is_wanted and (recipe.encoder, recipe.languages) == (MINILM, ("en",)) and framework.is_common_core
