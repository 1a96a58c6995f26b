"""Choosing the model to label with, and making it first if it does not exist yet."""

from functools import cache
from pathlib import Path

from mathtag.core import progress
from mathtag.core.checksums import is_intact
from mathtag.core.files import locked
from mathtag.core.framework import Framework
from mathtag.core.project import Project
from mathtag.core.records import Profile
from mathtag.core.settings import Settings, TrainSettings
from mathtag.model.card import base_id, distilled_from
from mathtag.model.model import Model
from mathtag.model.presets import recipe_for
from mathtag.tasks.frameworks.reading import framework_of
from mathtag.tasks.training.consent import sources_to_learn_from, why_barred, with_training_settings
from mathtag.tasks.training.rows import rows_to_distill_on
from mathtag.tasks.training.starters import untaught_model
from mathtag.warehouse.cards import read_card, readable_card
from mathtag.warehouse.manifest import Manifest
from mathtag.warehouse.manifest_file import read_manifest

# The project whose rows a distilled model learns from. None for the starter model.
Content = tuple[Project, Manifest] | None
# A program may call `label` many times.
_note_once = cache(progress.note)


def model_to_label_with(project: Project, profile: Profile) -> Path:
    """The folder of the project's model, or of the starter model if there is none that may be used."""
    framework = framework_of(project)
    manifest = read_manifest(project).but(framework_fingerprint=framework.fingerprint)
    cause = "This project has no model yet"
    if manifest.model_id:
        barred = why_barred(project, manifest, read_card(project.models / manifest.model_id))
        if not barred:
            return project.models / project_model(project, manifest, profile)
        cause = f"This project's model learned from {barred}"
    _note_once(f"{cause}, so the starter model is used. `mathtag run` trains one.")
    return starter_model(profile, project.settings, framework)


def project_model(project: Project, manifest: Manifest, profile: Profile) -> str:
    """The id of the manifest's current model, or for the fast profile, of the model distilled from it."""
    assert manifest.model_id
    if profile == "accurate":
        return manifest.model_id
    return _distilled(project.models / manifest.model_id, project.settings, (project, manifest)).name


def starter_model(profile: Profile, settings: Settings, framework: Framework) -> Path:
    """The folder of a model that has learned from the built-in data and the framework alone."""
    recipe = recipe_for(TrainSettings(preset="quick", languages=settings.train.languages))
    folder = untaught_model(recipe, framework, settings.train.device)
    return folder if profile == "accurate" else _distilled(folder, settings, None)


def usable_distilled(full_model: Path, settings: Settings, content: Content) -> Path | None:
    """A model distilled from the full one that is intact, and has read no source that it may no longer learn from."""
    for folder in distilled_from(full_model, settings.label.ask_teacher):
        card = readable_card(folder)
        if card and is_intact(folder) and not (content and why_barred(*content, card)):
            return folder
    return None


def _distilled(full_model: Path, settings: Settings, content: Content) -> Path:
    """It is kept beside the full model. Making it needs no lock on the project, so `label` can do so during a run."""
    existing = usable_distilled(full_model, settings, content)
    if existing:
        return existing
    card = read_card(full_model)
    with locked(full_model.with_name(".distilling.lock")):
        return usable_distilled(full_model, settings, content) or _distill(
            Model(full_model, card, settings.train.device), settings, content
        )


def _distilled_with_same_base(model: Model, settings: Settings, content: Content) -> Path | None:
    """A corrected model need not be distilled again, if one that differs only in its corrections has been."""
    for model_id in reversed(content[1].models) if content and "base_id" in model.card else []:
        card = readable_card(model.folder.with_name(model_id))
        if card and base_id(card) == base_id(model.card) and "teacher_id" not in card:
            found = usable_distilled(model.folder.with_name(model_id), settings, content)
            if found and "sources" in read_card(found):
                return found
    return None


def _distill(model: Model, settings: Settings, content: Content) -> Path:
    earlier = _distilled_with_same_base(model, settings, content)
    if earlier:
        from mathtag.model.training.correct import correct_distilled  # noqa: PLC0415 - most runs have no new decisions

        return correct_distilled(Model.load(earlier), model)
    from mathtag.model.training.distill import distill_model  # noqa: PLC0415 - only training needs torch

    progress.note(f"Distilling model {model.model_id} for the fast profile. It takes some minutes, once.")
    if not content:
        return distill_model(model, settings.label.ask_teacher)
    sources = sources_to_learn_from(with_training_settings(*content))
    return distill_model(model, settings.label.ask_teacher, rows_to_distill_on(*content), sources)
