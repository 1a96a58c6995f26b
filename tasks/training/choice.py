"""The model to label with. One that does not exist yet is made here, and only that imports torch."""

from dataclasses import asdict
from pathlib import Path

from mathtag.core import progress, starter
from mathtag.core.checksums import is_intact
from mathtag.core.files import cache_folder, digest, locked, remove
from mathtag.core.project import Project
from mathtag.core.records import Profile
from mathtag.core.settings import Settings
from mathtag.core.version import VERSION
from mathtag.model.card import distilled_from
from mathtag.model.presets import PRESETS
from mathtag.tasks.training.consent import why_barred, with_training_settings
from mathtag.warehouse.cards import read_card, readable_card
from mathtag.warehouse.manifest import Manifest
from mathtag.warehouse.manifest_file import read_manifest


def model_to_label_with(project: Project | None, profile: Profile) -> Path:
    if project:
        manifest = read_manifest(project)
        if not manifest.model_id:
            cause = "This project has no model yet"
        elif barred := why_barred(project, manifest, read_card(project.models / manifest.model_id)):
            cause = f"This project's model learned from {barred}"
        else:
            return project.models / project_model(project, manifest, profile)
        progress.note(f"{cause}, so the starter model is used. `mathtag run` trains one.")
    return starter_model(profile, project.settings if project else Settings())


def project_model(project: Project, manifest: Manifest, profile: Profile) -> str:
    """The id of the manifest's current model, or of that model's student."""
    assert manifest.model_id
    if profile == "accurate":
        return manifest.model_id
    return _student(project.models / manifest.model_id, project.settings, (project, manifest)).name


def starter_model(profile: Profile, settings: Settings) -> Path:
    """The folder of a model that knows only the built-in data."""
    recipe, cache = PRESETS["quick"], cache_folder()
    folder = cache / f"starter-{digest(VERSION, asdict(recipe), starter.fingerprint())[:12]}"
    if not is_intact(folder):
        with locked(cache / "starter.lock"):
            if not is_intact(folder):
                remove(folder)
                progress.note(f"Training the starter model. It takes about two minutes, once, and is kept in {cache}.")
                from mathtag.model.training.train import train_model

                train_model(folder, recipe, starter.common_core())
    return folder if profile == "accurate" else _student(folder, settings)


def usable_distilled(teacher: Path, settings: Settings, content: tuple[Project, Manifest] | None) -> Path | None:
    """One that is whole, and has read no source that it may no longer learn from."""
    for folder in distilled_from(teacher, settings.label.ask_teacher):
        card = readable_card(folder)
        if card and is_intact(folder) and not (content and why_barred(*content, card)):
            return folder
    return None


def _student(teacher: Path, settings: Settings, content: tuple[Project, Manifest] | None = None) -> Path:
    """It is kept beside its teacher. Making it needs no lock on the project, so `label` can do so during a run."""
    if found := usable_distilled(teacher, settings, content):
        return found
    read_card(teacher)
    with locked(teacher.with_name(".student.lock")):
        if found := usable_distilled(teacher, settings, content):
            return found
        progress.note(f"Making the fast profile's student of model {teacher.name}. It takes some minutes, once.")
        from mathtag.model.model import Model
        from mathtag.model.training.distill import distill_model
        from mathtag.tasks.training.rows import rows_to_distill_on

        model = Model(teacher, read_card(teacher), settings.train.device)
        if not content:
            return distill_model(model, settings.label.ask_teacher)
        sources = with_training_settings(*content).sources
        names = [source.name for source in sources if source.train and not source.answers]
        return distill_model(model, settings.label.ask_teacher, rows_to_distill_on(*content), names)
