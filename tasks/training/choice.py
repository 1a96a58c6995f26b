"""The model to label with. One that does not exist yet is made here, and only that imports torch."""

from dataclasses import asdict
from pathlib import Path

from mathtag.core import progress, starter
from mathtag.core.files import cache_folder, digest, locked
from mathtag.core.project import Project
from mathtag.core.records import Profile
from mathtag.core.settings import Settings
from mathtag.core.version import VERSION
from mathtag.tasks.training.presets import PRESETS
from mathtag.warehouse.cards import read_card, student_of
from mathtag.warehouse.manifest import Manifest, read_manifest


def model_to_label_with(project: Project | None, profile: Profile) -> Path:
    if project:
        if (manifest := read_manifest(project)).model_id:
            return project.models / project_model(project, manifest, profile)
        progress.note("This project has no model yet, so the starter model is used. `mathtag run` trains one.")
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
    if not folder.exists():
        with locked(cache / "starter.lock"):
            if not folder.exists():
                progress.note(f"Training the starter model. It takes about two minutes, once, and is kept in {cache}.")
                from mathtag.tasks.taxonomy.load import builtin_taxonomy
                from mathtag.tasks.training.train import train_model

                train_model(folder, recipe, builtin_taxonomy(), None, "auto")
    return folder if profile == "accurate" else _student(folder, settings)


def _student(teacher: Path, settings: Settings, content: tuple[Project, Manifest] | None = None) -> Path:
    """It is kept beside its teacher. Making it needs no lock on the project, so `label` can do so during a run."""
    if found := student_of(teacher, asks_teacher := settings.label.ask_teacher):
        return found
    read_card(teacher)
    with locked(teacher.with_name(".student.lock")):
        if found := student_of(teacher, asks_teacher):
            return found
        progress.note(f"Making the fast profile's student of model {teacher.name}. It takes some minutes, once.")
        from mathtag.tasks.training.student import make_student
        from mathtag.tasks.training.transfer import built_in_material, project_material

        material = project_material(*content) if content else built_in_material()
        return make_student(teacher, material, settings.train.device, asks_teacher)
