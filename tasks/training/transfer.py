"""The texts that a student learns its teacher's scores on. They need no labels."""

import random
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

from mathtag import sql
from mathtag.core import starter
from mathtag.core.project import Project
from mathtag.core.records import KINDS
from mathtag.tasks.cleaning.families import family_of
from mathtag.tasks.training.consent import with_training_settings
from mathtag.tasks.training.examples import Example, starter_examples
from mathtag.warehouse.database import fetch
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.manifest import Manifest
from mathtag.warehouse.tables import preview

# Of the user's texts. With the other counts, this bounds the time on any catalog.
MOST_OF_A_KIND, MOST_HELD_OUT, FAMILY_CAP = 15_000, 400, 10
MOST_WORDS_OF_A_KIND, WORDS_READ = 150_000, 100
# The teacher knows its own examples by heart, so how it generalizes shows only on other texts. These are made from the
# examples, so many for each of the built-in ones.
EXCERPTS, MIXTURES, HELD_OUT = 1.5, 0.4, 0.02
OWN_REPEATS = 3


class Material(NamedTuple):
    built_in: list[Example]
    own: Sequence[Example] = ()
    validation: Sequence[Example] = ()
    sources: Sequence[str] = ()
    """Those that its texts may come from."""


def built_in_material() -> Material:
    summaries = [Example(text, "description", (code,)) for code, text in starter.summaries().items()]
    return Material(summaries + starter_examples())


def project_material(project: Project, manifest: Manifest) -> Material:
    """From the sources as they are now. Test rows, archives and sources with `train = false` have no part in it."""
    built_in, manifest = built_in_material().built_in, with_training_settings(project, manifest)
    families = [family_of(example.text) for example in built_in]
    with preview(Lake(project), manifest) as connection:
        connection.execute(f"create temp table corpus as {sql.read('lake/corpus')}", {"kinds": list(KINDS)})
        limits = {"most": MOST_OF_A_KIND, "most_held_out": MOST_HELD_OUT, "cap": FAMILY_CAP}
        rows = fetch(connection, sql.read("lake/distillation_sample"), **limits)
        held_out = {row["family"] for row in fetch(connection, sql.read("lake/held_out_families"), families=families)}
    sides: dict[str, list[Example]] = {"train": [], "validation": []}
    words = dict.fromkeys(KINDS, 0)
    for row in rows:
        if row["split"] == "train":
            words[row["kind"]] += min(WORDS_READ, row["text"].count(" ") + 1)
        if row["split"] != "train" or words[row["kind"]] <= MOST_WORDS_OF_A_KIND:
            sides[row["split"]].append(Example(row["text"], row["kind"], (), row["grade"]))
    kept = [example for example, family in zip(built_in, families, strict=True) if family not in held_out]
    sources = [source.name for source in manifest.sources if source.train and not source.answers]
    return Material(kept, sides["train"], sides["validation"], sources)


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
