"""Labeling one text, without the lake's pipeline or Prefect."""

from typing import Any

import pyarrow as pa

from mathtag.core.errors import InputError, UnusableText, did_you_mean
from mathtag.core.grades import GRADE_EXAMPLES, parse_grade
from mathtag.core.project import Project
from mathtag.core.records import KINDS, PROFILES, STORED_RANKS
from mathtag.core.settings import LabelSettings
from mathtag.formats.markup.boilerplate import DEFAULT_RULES, Rules, rules_for
from mathtag.formats.markup.text import usable_text
from mathtag.model.calibration import review_rule
from mathtag.model.model import load_model
from mathtag.tasks.labeling.results import reasons_for_review
from mathtag.tasks.training.choice import model_to_label_with
from mathtag.warehouse.cards import read_card
from mathtag.warehouse.lake import Lake


def label_settings(
    project: Project | None, top_k: int | None, target: float | None = None, profile: str | None = None
) -> LabelSettings:
    """The project's `[label]` settings, or the defaults, overridden by a command's arguments."""
    settings = project.settings.label if project else LabelSettings()
    if top_k is not None and not 1 <= top_k <= STORED_RANKS:
        raise InputError(f"top_k is {top_k}. Choose from 1 to {STORED_RANKS}.")
    if target is not None:
        if not 0 < target <= 1:
            raise InputError(f"The target precision is {target:g}. Give a share over 0 and up to 1, such as 0.9.")
        settings = settings.model_copy(update={"target_precision": target, "review_below": None})
    if profile is not None and profile not in PROFILES:
        raise InputError(f'There is no profile "{profile}". {did_you_mean(profile, PROFILES)}')
    return settings.model_copy(update={"top_k": top_k or settings.top_k, "profile": profile or settings.profile})


def rules_of(project: Project | None) -> Rules:
    return rules_for(project.settings.cleaning) if project else DEFAULT_RULES


def suggest(
    text: str, kind: str, grade: str | int | None, project: Project | None, settings: LabelSettings
) -> dict[str, Any]:
    hint = None if grade is None else parse_grade(str(grade))
    if grade is not None and not hint:
        raise InputError(f'There is no grade "{grade}". Use {GRADE_EXAMPLES}.')
    if kind not in KINDS:
        raise InputError(f'There is no kind "{kind}". {did_you_mean(kind, KINDS)}')
    try:
        cleaned = usable_text(text, kind, rules_of(project))
    except UnusableText as error:
        raise InputError(f"Nothing to label: {error}. Give a title, a description or a problem.") from None

    folder = model_to_label_with(project, settings.profile)
    model = load_model(folder, "cpu")  # one text takes less time on the processor than a GPU takes to start
    row = {"text": [cleaned], "kind": [kind], "grade": pa.array([hint], pa.string())}
    ranking = model.rank(pa.table(row), settings.top_k)
    [reason] = reasons_for_review(pa.table(row | ranking.as_lists(model.codes)), folder, settings).to_pylist()

    wording = {standard.code: standard.description for standard in model.framework.standards}
    taxonomy = project and Lake(project).manifest().taxonomy
    if project and taxonomy:  # the project's wording may be newer than the model's
        wording |= {
            row["code"]: row["description"] for row in Lake(project).read(f"{taxonomy}/standards.parquet").to_pylist()
        }
    candidates = zip(model.codes.take(ranking.columns[0]).to_pylist(), ranking.probabilities[0].tolist(), strict=True)
    return {
        "text": cleaned,
        "kind": kind,
        "model_id": model.model_id,
        "profile": settings.profile,
        "grade": hint,
        "needs_review": reason is not None,
        "review_reason": reason,
        **review_rule(read_card(folder), settings, [kind]),
        "suggestions": [
            {"rank": rank, "code": code, "probability": probability, "description": wording[code]}
            for rank, (code, probability) in enumerate(candidates, 1)
        ],
    }
