"""When a model is trained, and where it is kept: in a project, or in the user's cache."""

import os
from dataclasses import asdict
from pathlib import Path
from typing import Any

from filelock import FileLock
from platformdirs import user_cache_path

from mathtag import sql
from mathtag.core import progress, starter
from mathtag.core.files import digest
from mathtag.core.project import Project
from mathtag.core.version import VERSION
from mathtag.tasks.taxonomy.load import builtin_taxonomy
from mathtag.tasks.taxonomy.store import stored_taxonomy
from mathtag.tasks.training.data import Corpora
from mathtag.tasks.training.presets import PRESETS, recipe_for
from mathtag.warehouse.cards import read_card
from mathtag.warehouse.database import fetch
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.manifest import Manifest
from mathtag.warehouse.runs import new_id
from mathtag.warehouse.tables import preview

# `train_model` is imported where it is called: it brings torch, which a run with nothing to do never needs.


def _chosen_settings(project: Project) -> dict[str, Any]:
    return project.settings.train.model_dump(exclude_defaults=True, exclude={"device"})


def reason_to_train(project: Project, manifest: Manifest) -> str | None:
    if not manifest.model_id:
        return "there is no model yet"
    card = read_card(project.models / manifest.model_id)
    if card["settings"] != _chosen_settings(project):
        return "the [train] settings have changed"
    for source in project.settings.sources:
        if not source.train and source.name in card["sources"]:
            return f'the model learned from "{source.name}", which now has train = false'
    return None


def train_for_project(project: Project, draft: Manifest) -> Manifest:
    assert draft.taxonomy and draft.corpora, "ingest and build the corpora first"
    lake, settings = Lake(project), project.settings.train
    if settings.encoder and project.resolve(settings.encoder).is_dir():
        settings = settings.model_copy(update={"encoder": str(project.resolve(settings.encoder))})
    recipe, chosen = recipe_for(settings), _chosen_settings(project)
    fingerprint = digest(VERSION, starter.fingerprint(), asdict(recipe), chosen, draft.taxonomy, draft.corpora)
    for folder in sorted(project.models.glob("[0-9]*/")):
        if folder.name not in draft.models and read_card(folder).get("fingerprint") == fingerprint:
            progress.note(f"Taking up model {folder.name}, which a run trained but did not publish.")
            return draft.with_model(folder.name)

    from mathtag.tasks.training.train import train_model

    folder, taxonomy = project.models / new_id(), stored_taxonomy(lake, draft.taxonomy)
    with preview(lake, draft) as connection:
        labeled_rows = fetch(connection, sql.read("lake/labeled_rows"))[0]["labeled_rows"]
    provenance = {
        "settings": chosen,
        "sources": [source.name for source in draft.sources if source.train],
        "labeled_rows": labeled_rows,
        "fingerprint": fingerprint,
        "corpora_folder": draft.corpora,
        "run_id": draft.run_id,
    }
    train_model(folder, recipe, taxonomy, Corpora(lake, draft.corpora), settings.device, **provenance)
    return draft.with_model(folder.name)


def starter_model() -> Path:
    """The folder of a model that knows only the built-in data. It is trained on first use."""
    recipe, cache = PRESETS["quick"], Path(os.environ.get("MATHTAG_CACHE_DIR") or user_cache_path("mathtag"))
    folder = cache / f"starter-{digest(VERSION, asdict(recipe), starter.fingerprint())[:12]}"
    if not folder.exists():
        cache.mkdir(parents=True, exist_ok=True)
        with FileLock(cache / "starter.lock"):
            if not folder.exists():
                progress.note(f"Training the starter model. It takes about two minutes, once, and is kept in {cache}.")
                from mathtag.tasks.training.train import train_model

                train_model(folder, recipe, builtin_taxonomy(), None, "auto")
    return folder


def model_to_label_with(project: Project | None) -> Path:
    if project:
        if model_id := Lake(project).manifest().model_id:
            return project.models / model_id
        progress.note("This project has no model yet, so the starter model is used. `mathtag run` trains one.")
    return starter_model()
