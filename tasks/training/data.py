"""What a classifier learns from: the user's corpora and the built-in data."""

import random
from collections.abc import Sequence
from dataclasses import dataclass

from mathtag.tasks.cleaning.families import family_of
from mathtag.tasks.corpora.build import CORPORA, sample
from mathtag.tasks.taxonomy.load import Taxonomy
from mathtag.tasks.training.examples import Example, starter_examples, texts_of, wording_examples
from mathtag.tasks.training.presets import Recipe
from mathtag.warehouse.lake import Lake

# The built-in text pads a TAPT corpus that is smaller than this.
FEWEST_TAPT_TEXTS = 5000


@dataclass(frozen=True)
class Corpora:
    lake: Lake
    folder: str

    def labeled(
        self, corpus: str, split: str, most: int | None, seed: int, cap: int | None = None, weak: bool = False
    ) -> list[Example]:
        options = {"split": split, "most": most, "seed": seed, "cap": cap, "weak": weak}
        rows = sample(self.lake, self.folder, corpus, "labeled_sample", **options)
        return [Example(row["text"], row["kind"], tuple(row["codes"]), row["grade"]) for row in rows]

    def without_held_out(self, examples: list[Example]) -> list[Example]:
        families = [family_of(example.text) for example in examples]
        held_out = {
            row["family"] for row in sample(self.lake, self.folder, "all", "held_out_families", families=families)
        }
        return [example for example, family in zip(examples, families, strict=True) if family not in held_out]

    def texts(self, corpus: str, recipe: Recipe) -> list[str]:
        options = {"with_held_out": recipe.tapt_sees_held_out, "most": recipe.max_rows, "seed": recipe.seed}
        rows = sample(self.lake, self.folder, corpus, "text_sample", cap=recipe.family_cap, **options)
        return [row["text"] for row in rows]


@dataclass(frozen=True)
class TrainingData:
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


def training_data(name: str, taxonomy: Taxonomy, corpora: Corpora | None, recipe: Recipe) -> TrainingData:
    kinds, tapt_corpus = CORPORA[name], recipe.tapt_corpus or name
    train, weak, validation, texts = [], [], [], []
    if corpora:
        train = corpora.labeled(name, "train", recipe.max_rows, recipe.seed, recipe.family_cap)
        room = recipe.max_rows and recipe.max_rows - len(train)
        weak = corpora.labeled(name, "train", room, recipe.seed, recipe.family_cap, weak=True)
        validation = corpora.labeled(name, "validation", recipe.max_rows and recipe.max_rows // 10, recipe.seed)
        texts = corpora.texts(tapt_corpus, recipe) if recipe.tapt_steps else []
    # A common title may be both a built-in example and one of the user's test rows.
    built_in = corpora.without_held_out(starter_examples()) if corpora else starter_examples()
    padding = texts_of([example for example in built_in if example.kind in CORPORA[tapt_corpus]])
    if not texts or (recipe.starter_examples and len(texts) < FEWEST_TAPT_TEXTS):
        texts += random.Random(recipe.seed).sample(padding, min(len(padding), FEWEST_TAPT_TEXTS - len(texts)))
    starter = [example for example in built_in if example.kind in kinds] if recipe.starter_examples or not train else []
    return TrainingData(kinds, wording_examples(taxonomy), starter, train, validation, tapt_corpus, texts, weak)
