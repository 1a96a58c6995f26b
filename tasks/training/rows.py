"""The rows of a project that a model learns from."""

from dataclasses import dataclass
from typing import Any

from mathtag import sql
from mathtag.core.families import family_of
from mathtag.core.project import Project
from mathtag.core.records import KINDS
from mathtag.core.starter import common_core
from mathtag.model.examples import Example, OwnRows, spanish_examples, starter_examples
from mathtag.model.presets import Recipe
from mathtag.tasks.training.consent import with_training_settings
from mathtag.warehouse.database import Connection, fetch
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.manifest import Manifest
from mathtag.warehouse.tables import draft_tables

# Of the texts that a distillation reads. These bound its time on any catalog.
MOST_OF_A_KIND, MOST_HELD_OUT, FAMILY_CAP = 25_000, 600, 10
MOST_WORDS_OF_A_KIND, WORDS_READ = 250_000, 100


@dataclass(frozen=True)
class Corpora:
    """A folder of corpora in the lake."""

    lake: Lake
    folder: str

    def own_rows(self, recipe: Recipe) -> OwnRows:
        """As many of its rows as the recipe takes."""
        most, seed, cap = recipe.max_rows, recipe.seed, recipe.family_cap
        train = self.labeled("all", "train", most, seed, cap)
        with self.lake.session() as connection:
            self.lake.expose(connection, "corpus", [f"{self.folder}/all.parquet"])
            held_out = _held_out_families(connection)
        return OwnRows(
            train=train,
            weak=self.labeled("all", "train", most and most - len(train), seed, cap, weak=True),
            validation=self.labeled("all", "validation", most and most // 10, seed),
            texts=self.texts(recipe.tapt_corpus or "all", recipe) if recipe.tapt_steps else [],
            held_out_families=held_out,
        )

    def labeled(
        self, corpus: str, split: str, most: int | None, seed: int, cap: int | None = None, weak: bool = False
    ) -> list[Example]:
        """At most `most` labeled rows of a split, with at most `cap` variants of one template."""
        rows = self._sample(corpus, "labeled_sample", split=split, most=most, seed=seed, cap=cap, weak=weak)
        return [
            Example(row["text"], row["kind"], tuple(row["codes"]), row["grade"], row["title"], tuple(row["parts"]))
            for row in rows
        ]

    def texts(self, corpus: str, recipe: Recipe) -> list[Example]:
        """The texts that TAPT reads, without their labels."""
        limits = {"most": recipe.max_rows, "seed": recipe.seed, "cap": recipe.family_cap}
        rows = self._sample(corpus, "text_sample", with_held_out=recipe.tapt_sees_held_out, **limits)
        return [Example(row["text"], row["kind"], ()) for row in rows]

    def _sample(self, corpus: str, query: str, **parameters: Any) -> list[dict[str, Any]]:
        with self.lake.session() as connection:
            self.lake.expose(connection, "corpus", [f"{self.folder}/{corpus}.parquet"])
            return fetch(connection, sql.read(f"lake/{query}"), **parameters)


def rows_to_distill_on(project: Project, manifest: Manifest) -> OwnRows:
    """From the sources as they are now. Test rows, archives and sources with `train = false` are left out."""
    with draft_tables(Lake(project), with_training_settings(project, manifest)) as connection:
        connection.execute(f"create temp table corpus as {sql.read('lake/corpus')}", {"kinds": list(KINDS)})
        limits = {"most": MOST_OF_A_KIND, "most_held_out": MOST_HELD_OUT, "cap": FAMILY_CAP}
        rows = fetch(connection, sql.read("lake/distillation_sample"), **limits)
        held_out = _held_out_families(connection)
    texts, validation, words = [], [], dict.fromkeys(KINDS, 0)
    for row in rows:
        example = Example(row["text"], row["kind"], (), row["grade"])
        if row["split"] == "validation":
            validation.append(example)
            continue
        words[row["kind"]] += min(WORDS_READ, row["text"].count(" ") + 1)
        if words[row["kind"]] <= MOST_WORDS_OF_A_KIND:
            texts.append(example)
    return OwnRows(texts=texts, validation=validation, held_out_families=held_out)


def _held_out_families(connection: Connection) -> frozenset[str]:
    """The families of built-in texts that are also among the validation or test rows of the view `corpus`."""
    texts = [example.text for example in (*starter_examples(), *spanish_examples())]
    texts += [text for _, text in common_core().wordings()]
    rows = fetch(connection, sql.read("lake/held_out_families"), families=list(map(family_of, texts)))
    return frozenset(row["family"] for row in rows)
