"""Training a model into its place in a project."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from mathtag.core import progress, starter
from mathtag.core.checksums import is_intact
from mathtag.core.errors import MathtagError
from mathtag.core.files import digest, remove, write_json
from mathtag.core.version import VERSION
from mathtag.model.model import Model
from mathtag.model.presets import recipe_for
from mathtag.model.training.data import borrows
from mathtag.tasks.training.consent import sources_to_learn_from
from mathtag.tasks.training.policy import chosen_settings, labeled_rows, second_opinions
from mathtag.tasks.training.rows import Corpora
from mathtag.tasks.training.starters import common_core_model
from mathtag.warehouse.cards import readable_card
from mathtag.warehouse.frameworks import stored_framework
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.manifest import Manifest
from mathtag.warehouse.retention import CHECKPOINTS
from mathtag.warehouse.runs import new_id

# A training that is killed this often, say for lack of memory, counts as failed, so that later nights still publish.
MOST_KILLS = 3
_JOB = "job.json"


def train_for_project(lake: Lake, draft: Manifest, may_give_up: bool = False) -> str:
    """Train a model, or go on with one that a run did not finish, and return its id."""
    assert draft.taxonomy and draft.corpora, "ingest and build the corpora first"
    project = lake.project
    settings = project.settings.train
    if settings.encoder and project.resolve(settings.encoder).is_dir():
        settings = settings.model_copy(update={"encoder": str(project.resolve(settings.encoder))})
    recipe, chosen = recipe_for(settings), chosen_settings(project)
    method = (VERSION, starter.fingerprint(), asdict(recipe), chosen, draft.taxonomy)
    provenance: dict[str, Any] = {
        "settings": chosen,
        "sources": sources_to_learn_from(draft),
        "labeled_rows": labeled_rows(lake, draft),
        "second_opinions": second_opinions(lake, draft),
        "fingerprint": digest(*method, draft.corpora),
        "corpora_folder": draft.corpora,
        "run_id": draft.run_id,
    }
    for folder in sorted(project.models.glob("[0-9]*/")):
        card = None if folder.name in draft.models else readable_card(folder)
        if card and card.get("fingerprint") == provenance["fingerprint"] and is_intact(folder):
            progress.note(f"Taking up model {folder.name}, which a run trained but did not publish.")
            return folder.name

    folder = project.models / new_id()
    framework = stored_framework(lake, draft.taxonomy)
    if borrows(recipe, framework):
        from mathtag.model.training.borrow import borrow_model  # noqa: PLC0415 - it imports SciPy's solvers

        lender = Model.load(common_core_model(recipe, settings.device), settings.device)
        own = Corpora(lake, draft.corpora).own_rows(replace(recipe, tapt_steps=0))
        facts = {"recipe": asdict(recipe), "cleaning": project.settings.cleaning.model_dump()}
        borrow_model(folder, lender, framework, own, **facts, **provenance)
        return folder.name

    from mathtag.model.training.train import train_model  # noqa: PLC0415 - only training needs torch

    checkpoints = lake.path(f"{CHECKPOINTS}/{digest(*method, provenance['sources'])}")
    with _resuming(lake, checkpoints, provenance, may_give_up) as provenance:
        own = Corpora(lake, provenance["corpora_folder"]).own_rows(recipe)
        train_model(
            folder,
            recipe,
            framework,
            own,
            settings.device,
            cleaning=project.settings.cleaning,
            checkpoints=checkpoints,
            **provenance,
        )
    remove(checkpoints.parent)
    return folder.name


@contextmanager
def _resuming(lake: Lake, folder: Path, provenance: dict[str, Any], may_give_up: bool) -> Iterator[dict[str, Any]]:
    """Yield the provenance to train with. A resumed training keeps its own corpora, though the sources may change."""
    job: dict[str, Any] = {"provenance": provenance, "kills": 0}
    with suppress(OSError, ValueError, KeyError):
        stored = json.loads((folder / _JOB).read_text(encoding="utf-8"))
        job = stored if lake.has([stored["provenance"]["corpora_folder"]]) else job
    if job["provenance"] is provenance:
        remove(folder.parent)
    try:
        if may_give_up and job["kills"] >= MOST_KILLS:
            raise MathtagError(f"Training was killed {MOST_KILLS} times. Give it more memory, or a lighter preset.")
        write_json(folder / _JOB, job | {"kills": job["kills"] + 1})
        yield job["provenance"]
    finally:
        with suppress(OSError):
            write_json(folder / _JOB, job | {"kills": 0})
