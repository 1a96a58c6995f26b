"""What `label` and `suggest` label with: a project's model, an exported one, or the starter model of any framework."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from mathtag.core.errors import InputError, did_you_mean
from mathtag.core.framework import Framework
from mathtag.core.project import Project
from mathtag.core.records import PROFILES, STORED_RANKS, Profile
from mathtag.core.settings import CleaningSettings, LabelSettings, Settings
from mathtag.formats.markup.boilerplate import Rules, rules_for
from mathtag.model.card import CARD, read_framework
from mathtag.tasks.frameworks.reading import framework_of, named_framework
from mathtag.tasks.training.choice import model_to_label_with, starter_model
from mathtag.tasks.training.distilling import profile_of
from mathtag.warehouse.cards import read_card


@dataclass
class Labeler:
    project: Project | None
    framework: Framework
    settings: LabelSettings
    cleaning: CleaningSettings
    named_model: Path | None = None
    is_large: bool = False
    """Whether the job would repay a distillation. It must be known before `folder` is read."""

    @classmethod
    def chosen(
        cls,
        project_folder: Path | str | None,
        model: Path | str | None = None,
        framework: Path | str | None = None,
        **overrides: Any,
    ) -> Self:
        """By a command's arguments. `overrides` are `top_k`, `target_precision` and `profile`, or None."""
        if framework and (model or project_folder):
            raise InputError("A project or a model has its own framework. Name either that, or a framework's file.")
        if model:
            project = Project.open(project_folder) if project_folder else None
            return cls._with_model(Path(model).expanduser().absolute(), project, overrides)
        project = None if framework else Project.find(project_folder)
        settings = project.settings if project else Settings()
        standards = named_framework(framework) if framework else framework_of(project)
        return cls(project, standards, _overridden(settings.label, **overrides), settings.cleaning)

    @classmethod
    def _with_model(cls, folder: Path, project: Project | None, overrides: dict[str, Any]) -> Self:
        if not (folder / CARD).is_file():
            raise InputError(
                f"{folder} is no model: it has no {CARD}. Name a folder that `mathtag models export` made."
            )
        card = read_card(folder)
        profile = profile_of(card["model_id"])
        if overrides.get("profile") not in (None, profile):
            raise InputError(f"{folder} has the {profile} profile. For the other, export the model with that profile.")
        settings = _overridden(LabelSettings(**card.get("label", {}), profile=profile), **overrides)
        framework = read_framework(folder)
        if project and framework_of(project).edition != framework.edition:
            raise InputError(f"{folder} has other standards than the project {project.root}. Leave the project out.")
        return cls(project, framework, settings, CleaningSettings(**card.get("cleaning", {})), folder)

    @cached_property
    def folder(self) -> Path:
        """The model's. It is made first if need be."""
        if self.project and not self.named_model:
            return model_to_label_with(self.project, self.settings.profile, self.is_large)
        return self.named_model or starter_model(self.settings.profile, Settings(), self.framework, self.is_large)

    @property
    def profile(self) -> Profile:
        """The one that labels. For a small job, `accurate` may stand in for `cascade`."""
        return profile_of(read_card(self.folder)["model_id"])

    @property
    def rules(self) -> Rules:
        return rules_for(self.cleaning)


def _overridden(
    settings: LabelSettings, top_k: int | None = None, target_precision: float | None = None, profile: str | None = None
) -> LabelSettings:
    if top_k is not None and not 1 <= top_k <= STORED_RANKS:
        raise InputError(f"top_k is {top_k}. Choose from 1 to {STORED_RANKS}.")
    if target_precision is not None:
        if not 0 < target_precision <= 1:
            raise InputError(
                f"The target precision is {target_precision:g}. Give a share over 0 and up to 1, such as 0.9."
            )
        settings = settings.model_copy(update={"target_precision": target_precision, "review_below": None})
    if profile is not None and profile not in PROFILES:
        raise InputError(f'There is no profile "{profile}". {did_you_mean(profile, PROFILES)}')
    return settings.model_copy(update={"top_k": top_k or settings.top_k, "profile": profile or settings.profile})
