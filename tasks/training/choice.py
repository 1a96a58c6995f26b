"""Choosing the model to label with, and making it first if it does not exist yet."""

from functools import cache
from pathlib import Path

from mathtag.core import progress
from mathtag.core.framework import Framework
from mathtag.core.project import Project
from mathtag.core.records import Profile
from mathtag.core.settings import Settings, TrainSettings
from mathtag.model.presets import recipe_for
from mathtag.tasks.frameworks.reading import framework_of
from mathtag.tasks.training.consent import why_barred
from mathtag.tasks.training.distilling import for_profile
from mathtag.tasks.training.starters import untaught_model
from mathtag.warehouse.cards import read_card
from mathtag.warehouse.manifest import Manifest
from mathtag.warehouse.manifest_file import read_manifest

# A program may call `label` many times.
_note_once = cache(progress.note)


def model_to_label_with(project: Project, profile: Profile, is_large: bool = False) -> Path:
    """The folder of the project's model, or of the starter model if there is none that may be used."""
    framework = framework_of(project)
    manifest = read_manifest(project).but(framework_fingerprint=framework.fingerprint)
    cause = "This project has no model yet"
    if manifest.model_id:
        barred = why_barred(project, manifest, read_card(project.models / manifest.model_id))
        if not barred:
            return project.models / project_model(project, manifest, profile, is_large)
        cause = f"This project's model learned from {barred}"
    _note_once(f"{cause}, so the starter model is used. `mathtag run` trains one.")
    return starter_model(profile, project.settings, framework, is_large)


def project_model(project: Project, manifest: Manifest, profile: Profile, is_large: bool = False) -> str:
    """The id of the manifest's current model, or of the model that is distilled from it for the profile."""
    assert manifest.model_id
    return for_profile(
        project.models / manifest.model_id, profile, is_large, project.settings, (project, manifest)
    ).name


def starter_model(profile: Profile, settings: Settings, framework: Framework, is_large: bool = False) -> Path:
    """The folder of a model that has learned from the built-in data and the framework alone."""
    recipe = recipe_for(TrainSettings(preset="quick", languages=settings.train.languages))
    return for_profile(untaught_model(recipe, framework, settings.train.device), profile, is_large, settings, None)
