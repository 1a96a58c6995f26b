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
from mathtag.tasks.labeling.second_opinions import SecondOpinion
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
    text: str,
    kind: str,
    grade: str | int | None,
    project: Project | None,
    settings: LabelSettings,
    second_opinion: bool = False,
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

    asking = SecondOpinion.if_wanted(second_opinion, project)
    folder = model_to_label_with(project, settings.profile)
    model = load_model(folder, "cpu")  # one text takes less time on the processor than a GPU takes to start
    texts = {"text": cleaned, "kind": kind, "grade": hint, "title": None, "unit": None}
    row = {name: pa.array([value], pa.string()) for name, value in texts.items()} | {"position": [0]}
    row |= model.rank(pa.table(row), STORED_RANKS).as_lists(model.codes)
    row["doubt"] = reasons_for_review(pa.table(row), folder, settings)
    [label] = (asking.on_row(pa.table(row), folder) if asking else pa.table(row)).to_pylist()

    wording = {standard.code: standard.description for standard in model.framework.standards}
    taxonomy = project and Lake(project).manifest().taxonomy
    if project and taxonomy:  # the project's wording may be newer than the model's
        wording |= {
            row["code"]: row["description"] for row in Lake(project).read(f"{taxonomy}/standards.parquet").to_pylist()
        }
    candidates = list(zip(label["codes"], label["probabilities"], strict=True))[: settings.top_k]
    return {
        "text": cleaned,
        "kind": kind,
        "model_id": model.model_id,
        "profile": settings.profile,
        "grade": hint,
        "needs_review": label["doubt"] is not None,
        "review_reason": label["doubt"],
        "label_origin": label.get("label_origin", "prediction"),
        "reason": label.get("reason"),
        "second_opinion": asking and asking.summary,
        **review_rule(read_card(folder), settings, [kind]),
        "suggestions": [
            {"rank": rank, "code": code, "probability": probability, "description": wording[code]}
            for rank, (code, probability) in enumerate(candidates, 1)
        ],
    }
