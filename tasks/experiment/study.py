"""A study's folder in the lake: the rows that it began with, and each finished job's outcome.

experiments/ID/study.json    its setup, and the cells that it has finished
experiments/ID/jobs/         a file for each job, which holds no text
experiments/ID/work/         a copy of the corpora, and checkpoints; there only while it is unfinished
"""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from filelock import FileLock, Timeout

from mathtag.core import progress, starter
from mathtag.core.errors import BusyError, InputError
from mathtag.core.files import atomic, digest, model_digest, remove, write_json
from mathtag.core.framework import Framework
from mathtag.core.records import CORPORA
from mathtag.core.version import FORMAT_VERSION, check_format
from mathtag.model.examples import Example
from mathtag.tasks.corpora.build import build_corpora, corpora_name
from mathtag.tasks.experiment.budgets import Budget
from mathtag.tasks.taxonomy.store import stored_framework
from mathtag.tasks.training.rows import Corpora
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.manifest import Manifest, is_expiring

# Raise it when a job would have another outcome.
STUDY_VERSION = 1
FOLDER, _BEGUN = "experiments", "begun"
OWN_CORPUS = {kinds[0]: name for name, kinds in CORPORA.items() if len(kinds) == 1}

Outcome = dict[str, Any]


class Cell(NamedTuple):
    """A row of `experiment_results`."""

    method: str
    kind: str
    corpus: str | None
    seed: int


@dataclass(frozen=True)
class Job:
    """One training. The default's has no kind, since it serves all; nor has TAPT's own stage, the method `mlm`."""

    method: str
    kind: str | None
    corpus: str | None
    seed: int
    settings: dict[str, Any] = field(default_factory=dict, hash=False)

    @property
    def key(self) -> str:
        return digest(json.dumps(asdict(self), sort_keys=True))

    def __str__(self) -> str:
        parts = [self.method, self.corpus and f"corpus {self.corpus}", self.kind and f"{self.kind}s"]
        settings = [f"{name} {value}" for name, value in self.settings.items()]
        return ", ".join(filter(None, [*parts, f"seed {self.seed}", *settings]))


@dataclass(frozen=True)
class Study:
    lake: Lake
    """Its area is the folder `work`."""
    experiment_id: str
    budget: Budget

    @property
    def folder(self) -> Path:
        return self.lake.path(f"{FOLDER}/{self.experiment_id}")

    @property
    def work(self) -> Path:
        return self.lake.path(self.lake.area)

    @property
    def corpora(self) -> Corpora:
        return Corpora(self.lake, self.lake.new("rows/corpora"))

    @property
    def taxonomy_folder(self) -> str:
        return self.lake.new("rows/taxonomy")

    def framework(self) -> Framework:
        return stored_framework(self.lake, self.taxonomy_folder)

    def rows(self, kind: str, split: str) -> list[Example]:
        """The same for every method and seed."""
        cap = self.budget.encoding.family_cap if split == "train" else None
        return self.corpora.labeled(OWN_CORPUS[kind], split, getattr(self.budget, f"most_{split}"), 0, cap)

    def checkpoints(self, job: Job) -> Path:
        return self.work / "checkpoints" / job.key

    def outcome(self, job: Job) -> Outcome | None:
        try:
            return json.loads(self._outcome_file(job).read_text(encoding="utf-8"))
        except (FileNotFoundError, ValueError):  # a damaged one is made again
            return None

    def keep(self, job: Job, outcome: Outcome) -> None:
        write_json(self._outcome_file(job), {"job": asdict(job)} | outcome)

    def _outcome_file(self, job: Job) -> Path:
        return self.folder / "jobs" / f"{job.key}.json"

    def begin(self) -> None:
        """From here on, the same command goes on with these rows. A damaged stage of TAPT is done again."""
        for shared in self.work.glob("checkpoints/*/mlm/adapted.*"):
            from mathtag.model.training.checkpoints import is_whole  # it brings torch

            if not is_whole(shared):
                remove(shared)
        (self.work / _BEGUN).touch()

    def finished_cells(self) -> list[Cell]:
        return [Cell(*cell) for cell in _facts(self.folder).get("cells", [])]

    def finish(self, cells: list[Cell]) -> None:
        write_json(self.folder / "study.json", _facts(self.folder) | {"cells": cells})
        _discard(self.work)


@contextmanager
def open_study(lake: Lake, budget: Budget, fresh: bool, only_looking: bool = False) -> Iterator[Study]:
    """The unfinished study with this setup, though the sources have moved since; else the one of today's rows."""
    setup = _setup_of(budget)
    manifest = _lasting(lake.manifest())
    if not manifest.taxonomy:
        raise InputError(f"{lake.project.root} has no rows yet. Read its sources with `mathtag ingest`.")
    today = f"{budget.name}-{digest(setup, corpora_name(manifest))[:10]}"

    def study(name: str, area: str | None = None) -> Study:
        return Study(Lake(lake.project, area or f"{FOLDER}/{name}/work"), name, budget)

    def unfinished() -> list[Path]:
        folders = (work.parent for work in sorted(lake.path(FOLDER).glob("*/work")))
        return [folder for folder in folders if _facts(folder).get("setup") == setup]

    def goes_on(folder: Path) -> bool:
        return not fresh and (folder / "work" / _BEGUN).exists()

    if only_looking:
        with TemporaryDirectory(prefix="mathtag-") as area:
            if not (found := next((study(folder.name) for folder in unfinished() if goes_on(folder)), None)):
                _copy_rows(found := study(today, area), manifest)
            yield found
        return
    with _alone(lake.path(f"{FOLDER}/{setup}.lock")):
        for folder in unfinished():
            if not goes_on(folder):
                _discard(folder / "work")
            elif folder.name != today:
                begun = _facts(folder)["started_at"][:10]
                progress.note(f"Going on with the study of {begun}, on the rows of then. --fresh takes today's.")
                today = folder.name
        found = study(today)
        if not (found.work / "rows").exists():
            stamp = {"format_version": FORMAT_VERSION, "setup": setup, "started_at": datetime.now(UTC).isoformat()}
            write_json(found.folder / "study.json", _facts(found.folder) | stamp)
            _copy_rows(found, manifest)
        yield found


def _setup_of(budget: Budget) -> str:
    """Seeds and corpora only pick cells. An encoder's folder counts by its files, wherever it is."""
    recipes = {name: getattr(budget, name) for name in ("encoding", "default")}
    named = {name: replace(recipe, encoder=model_digest(recipe.encoder)) for name, recipe in recipes.items()}
    return digest(STUDY_VERSION, starter.fingerprint(), asdict(replace(budget, seeds=0, corpora=(), **named)))


def _discard(work: Path) -> None:
    """Renamed first, so that a kill leaves no half of it."""
    remove(aside := work.with_name("discarded"))
    remove(work.rename(aside))


@contextmanager
def _alone(lock: Path) -> Iterator[None]:
    lock.parent.mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(lock).acquire(timeout=0)
    except Timeout:
        raise BusyError("Another experiment with this budget is running on the project. Wait for it to end.") from None
    with held:
        yield


def _lasting(manifest: Manifest) -> Manifest:
    """A study may last longer than YouTube's terms let its data be kept."""
    return manifest.but(sources=[source for source in manifest.sources if not is_expiring(*source.items)])


def _copy_rows(study: Study, manifest: Manifest) -> None:
    """So that nights may go on, and prune, while the study runs."""
    lake, built = study.lake, build_corpora(study.lake, manifest).corpora
    assert built and manifest.taxonomy
    with atomic(study.work / "rows") as rows:
        shutil.copytree(lake.checked(manifest.taxonomy), rows / "taxonomy")
        lake.path(built).rename(rows / "corpora")


def _facts(folder: Path) -> dict[str, Any]:
    try:
        facts = json.loads((folder / "study.json").read_text(encoding="utf-8"))
    except (FileNotFoundError, ValueError):
        return {}
    check_format(facts.get("format_version"), folder / "study.json")
    return facts
