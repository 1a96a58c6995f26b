"""Labeling one text, without the lake or Prefect. This is to answer at once, so it imports little."""

from typing import Any

import numpy as np
import pyarrow.parquet as pq

from mathtag.core import starter
from mathtag.core.checksums import is_intact
from mathtag.core.errors import InputError, MathtagError, UnusableText, did_you_mean
from mathtag.core.grades import GRADE_EXAMPLES, parse_grade
from mathtag.core.project import Project
from mathtag.core.records import KINDS, PROFILES, STORED_RANKS
from mathtag.core.settings import LabelSettings
from mathtag.formats.markup.boilerplate import DEFAULT_RULES, Rules, rules_for
from mathtag.formats.markup.text import usable_text
from mathtag.model.calibration import calibrations_of, review_rule, thresholds
from mathtag.model.model import load_model
from mathtag.tasks.training.choice import model_to_label_with
from mathtag.warehouse.cards import read_card
from mathtag.warehouse.manifest_file import read_manifest


def label_settings(
    project: Project | None, top_k: int | None, target: float | None = None, profile: str | None = None
) -> LabelSettings:
    """The project's, or the defaults, with what a command was told instead."""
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
    # One text takes less time on the processor than a GPU takes to start.
    model, wording = (
        load_model(model_to_label_with(project, settings.profile), "cpu"),
        {one.code: one.description for one in starter.common_core().standards},
    )
    if project and (taxonomy := read_manifest(project).taxonomy):
        path = project.lake / taxonomy / "standards.parquet"
        if not is_intact(path):
            raise MathtagError(f"{path} is missing or damaged.\n`mathtag run` makes it again.")
        stored = pq.ParquetFile(path).read().to_pydict()
        wording = dict(zip(stored["code"], stored["description"], strict=True))
    [(codes, probabilities, flag)] = model.predict([cleaned], [kind], settings.top_k, [hint])
    threshold = thresholds(calibrations_of(read_card(model.folder)), settings)[kind]
    reason = flag or ("unsure" if threshold.is_unsure(np.array(probabilities[0]), np.array(bool(hint))) else None)
    return {
        "text": cleaned,
        "kind": kind,
        "model_id": model.model_id,
        "profile": settings.profile,
        "grade": hint,
        "needs_review": reason is not None,
        "review_reason": reason,
        **review_rule(read_card(model.folder), settings, [kind]),
        "suggestions": [
            {"rank": rank, "code": code, "probability": probability, "description": wording[code]}
            for rank, (code, probability) in enumerate(zip(codes, probabilities, strict=True), 1)
        ],
    }
