"""A study's folder in the lake, which lets a killed study resume on the rows that it began with.

experiments/ID/study.json    a digest of its budget, and the cells that it has finished
experiments/ID/jobs/         the outcome of each finished job, without any text
experiments/ID/work/         a copy of the corpora, and checkpoints; removed when the study finishes
"""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from mathtag.core import progress, starter
from mathtag.core.errors import InputError
from mathtag.core.files import atomic, digest, locked, model_digest, remove, write_json
from mathtag.core.framework import Framework
from mathtag.core.project import Project
from mathtag.core.records import CORPORA
from mathtag.core.version import FORMAT_VERSION, check_format
from mathtag.model.examples import Example
from mathtag.model.presets import Recipe
from mathtag.tasks.corpora.build import build_corpora, corpora_name
from mathtag.tasks.experiment.budgets import Budget
from mathtag.tasks.training.rows import Corpora
from mathtag.warehouse.frameworks import stored_framework
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.manifest import Manifest, is_expiring

# Raise it when a job would have another outcome.
STUDY_VERSION = 1
OWN_CORPUS = {kinds[0]: name for name, kinds in CORPORA.items() if len(kinds) == 1}


@dataclass(frozen=True)
class Job:
    """One training. Without `settings`, it is a cell: a row of `experiment_results` whose settings tuning will choose.

    The default method trains one model for all kinds, so its job has no `kind`. Nor has the method `mlm`, which is
    TAPT's pre-training on a corpus, done once for all the cells that start from it.
    """

    method: str
    kind: str | None
    corpus: str | None
    seed: int
    settings: dict[str, Any] = field(default_factory=dict, hash=False)

    @property
    def key(self) -> str:
        return digest(json.dumps(asdict(self), sort_keys=True))

    @property
    def kinds(self) -> list[str]:
        return [self.kind] if self.kind else CORPORA[self.corpus or "all"]

    def __str__(self) -> str:
        parts = [self.method, self.corpus and f"corpus {self.corpus}", self.kind and f"{self.kind}s"]
        settings = [f"{name} {value}" for name, value in self.settings.items()]
        return ", ".join(filter(None, [*parts, f"seed {self.seed}", *settings]))


class Study:
    """One budget on one state of a project's rows. A dry run passes `work`, to keep its files out of the project."""

    def __init__(self, project: Project, experiment_id: str, budget: Budget, work: str | None = None) -> None:
        self.experiment_id = experiment_id
        self.budget = budget
        self.lake = Lake(project, work or f"experiments/{experiment_id}/work")
        self.folder = self.lake.path(f"experiments/{experiment_id}")
        self.work = self.lake.path(self.lake.area)
        self.corpora = Corpora(self.lake, self.lake.new("rows/corpora"))
        self.taxonomy = self.lake.new("rows/taxonomy")

    def rows(self, kind: str, split: str) -> list[Example]:
        """A kind's labeled rows in a split. They are the same for every method and seed."""
        cap = self.budget.encoding.family_cap if split == "train" else None
        return self.corpora.labeled(OWN_CORPUS[kind], split, getattr(self.budget, f"most_{split}"), 0, cap)

    def framework(self) -> Framework:
        return stored_framework(self.lake, self.taxonomy)

    def recipe(self, job: Job) -> Recipe:
        """How a job with a transformer is trained."""
        recipe = replace(self.budget.default if job.method == "default" else self.budget.encoding, seed=job.seed)
        if job.settings:
            rate = job.settings["learning_rate"]
            head_rate = recipe.head_learning_rate if recipe.cosine_head else rate
            return replace(recipe, **job.settings, whole_learning_rate=rate, head_learning_rate=head_rate)
        if job.method == "mlm" and self.budget.tapt_length:
            return replace(recipe, max_length=self.budget.tapt_length)
        return recipe if "problem" in job.kinds else replace(recipe, max_length=recipe.short_length)

    def checkpoints(self, job: Job) -> Path:
        return self.work / "checkpoints" / job.key

    def outcome(self, job: Job) -> dict[str, Any]:
        """What a job stored. It is empty if the job has yet to run, or must run again because its file is damaged."""
        return _read_json(self.folder / "jobs" / f"{job.key}.json")

    def save_outcome(self, job: Job, outcome: dict[str, Any]) -> None:
        write_json(self.folder / "jobs" / f"{job.key}.json", {"job": asdict(job)} | outcome)

    def facts(self) -> dict[str, Any]:
        facts = _read_json(self.folder / "study.json")
        if facts:
            check_format(facts.get("format_version"), self.folder / "study.json")
        return facts

    def save_facts(self, **facts: Any) -> None:
        write_json(self.folder / "study.json", self.facts() | facts)

    def begin(self) -> None:
        """Make the same command resume on these rows from now on. A damaged pre-training is dropped, to run again."""
        for weights in self.work.glob("checkpoints/*/mlm/adapted.*"):
            from mathtag.model.training.checkpoints import is_whole  # noqa: PLC0415 - it imports torch

            if not is_whole(weights):
                remove(weights)
        (self.work / "begun").touch()

    def discard_work(self) -> None:
        """The folder is renamed first, so that a kill cannot leave half of it in place."""
        remove(self.folder / "discarded")
        remove(self.work.rename(self.folder / "discarded"))


@contextmanager
def open_study(lake: Lake, budget: Budget, fresh: bool, dry_run: bool = False) -> Iterator[Study]:
    """Lock and yield the unfinished study with this budget, or else the study of today's rows.

    `fresh` gives up an unfinished study. A dry run takes no lock, and writes only to a temporary folder.
    """
    manifest = lake.manifest()
    if not manifest.taxonomy:
        raise InputError(f"{lake.project.root} has no rows yet. Read its sources with `mathtag ingest`.")
    # A study may last longer than YouTube's terms let its data be kept.
    manifest = manifest.but(sources=[source for source in manifest.sources if not is_expiring(*source.items)])
    setup = _budget_digest(budget)
    todays_id = f"{budget.name}-{digest(setup, corpora_name(manifest))[:10]}"
    lock = lake.path(f"experiments/{setup}.lock")
    busy = "Another experiment with this budget is running on the project. Wait for it to end."
    with TemporaryDirectory(prefix="mathtag-") if dry_run else locked(lock, if_busy=busy) as temporary:
        study = Study(lake.project, todays_id, budget, temporary)
        for work in sorted(lake.root.glob("experiments/*/work")):
            unfinished = Study(lake.project, work.parent.name, budget)
            if unfinished.facts().get("setup") != setup:
                continue
            if (work / "begun").exists() and not fresh:
                study = unfinished
            elif not dry_run:
                unfinished.discard_work()
        if study.experiment_id != todays_id:
            date = study.facts()["started_at"][:10]
            progress.note(f"The unfinished study of {date} keeps the rows of that day. --fresh takes today's.")
        if not (study.work / "rows").exists():
            if not dry_run:
                study.save_facts(format_version=FORMAT_VERSION, setup=setup, started_at=datetime.now(UTC).isoformat())
            _copy_rows(study, manifest)
        yield study


def _budget_digest(budget: Budget) -> str:
    """Seeds and corpora are left out, since they only pick cells. An encoder counts by its files, wherever they are."""
    encoding = replace(budget.encoding, encoder=model_digest(budget.encoding.encoder))
    default = replace(budget.default, encoder=model_digest(budget.default.encoder))
    budget = replace(budget, seeds=0, corpora=(), encoding=encoding, default=default)
    return digest(STUDY_VERSION, starter.fingerprint(), asdict(budget))


def _copy_rows(study: Study, manifest: Manifest) -> None:
    """The study works on a copy, so that nightly runs can go on, and prune old files, while it lasts."""
    corpora = build_corpora(study.lake, manifest).corpora
    assert corpora and manifest.taxonomy
    with atomic(study.work / "rows") as rows:
        shutil.copytree(study.lake.checked(manifest.taxonomy), rows / "taxonomy")
        study.lake.path(corpora).rename(rows / "corpora")


def _read_json(path: Path) -> dict[str, Any]:
    try:
        return json.loads(path.read_text(encoding="utf-8"))
    except (FileNotFoundError, ValueError):
        return {}
