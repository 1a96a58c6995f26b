"""`models export`: a folder that labels as the project does, anywhere. It holds none of the project's texts."""

import shutil
from pathlib import Path
from typing import Any

from mathtag.core.errors import InputError
from mathtag.core.files import atomic
from mathtag.core.framework import Framework
from mathtag.core.project import Project
from mathtag.core.records import Profile
from mathtag.core.version import FORMAT_VERSION
from mathtag.model.card import FULL_MODEL, finish_folder
from mathtag.model.handover import bounds_of
from mathtag.model.model import Model
from mathtag.tasks.taxonomy.store import project_framework
from mathtag.tasks.training.choice import project_model
from mathtag.tasks.training.promotion import usable_model
from mathtag.warehouse.cards import read_card
from mathtag.warehouse.lake import Lake

# What a card says of the project, and a model does not need.
_PROVENANCE = ("sources", "settings", "corpora_folder", "fingerprint", "run_id")


def export_model(project: Project, out: Path, model_id: str | None, profile: Profile | None) -> dict[str, Any]:
    lake = Lake(project)
    manifest = lake.manifest()
    if not (model_id or manifest.model_id):
        raise InputError(f"{project.root} has no model to export. Train one with `mathtag run`.")
    if out.exists() and (out.is_file() or any(out.iterdir())):
        raise InputError(f"{out} exists, and is no empty folder. Name a new one with --out.")
    if any(out.resolve().is_relative_to(folder) for folder in (project.lake, project.models)):
        raise InputError(f"--out is {out}, among the files that the project keeps. Name a folder elsewhere.")
    full_id = usable_model(lake, manifest, model_id or str(manifest.model_id))
    chosen = project_model(
        project, manifest.but(model_id=full_id), profile or project.settings.label.profile, bool(profile)
    )
    framework = project_framework(lake, manifest)
    with atomic(out) as temporary:
        card = _copy(project, chosen, framework, temporary)
        if bounds_of(card):
            _copy(project, full_id, framework, temporary / FULL_MODEL)
    size = sum(path.stat().st_size for path in out.rglob("*") if path.is_file())
    return {"out": str(out), "model_id": chosen, "framework": framework.name, "bytes": size}


def _copy(project: Project, model_id: str, framework: Framework, target: Path) -> dict[str, Any]:
    """The copy has the project's rules of today for cleaning and for review, and its wording and crosswalk."""
    folder = project.models / model_id
    Model.load(folder, "cpu")  # refuses a damaged one, and exports an encoder that lacks its graph
    card = {name: value for name, value in read_card(folder).items() if name not in _PROVENANCE}
    label = project.settings.label.model_dump(exclude_unset=True, exclude={"profile"})
    card |= {"format_version": FORMAT_VERSION, "cleaning": project.settings.cleaning.model_dump(), "label": label}
    for name in card["classifiers"]:
        shutil.copytree(folder / name, target / name)
    finish_folder(target, card, framework)
    return card
