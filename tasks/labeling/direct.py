"""Labeling one text, without the lake's pipeline or Prefect."""

from typing import Any

import pyarrow as pa

from mathtag.core.errors import InputError, UnusableText, did_you_mean
from mathtag.core.records import KINDS, STORED_RANKS
from mathtag.formats.markup.text import usable_text
from mathtag.model.calibration import review_rule
from mathtag.model.model import load_model
from mathtag.tasks.labeling.labeler import Labeler
from mathtag.tasks.labeling.results import reasons_for_review
from mathtag.tasks.labeling.second_opinions import SecondOpinion
from mathtag.tasks.labeling.taught import all_standards, crosswalk_codes, first_parts
from mathtag.warehouse.cards import read_card
from mathtag.warehouse.lake import Lake


def suggest(
    text: str, kind: str, grade: str | int | None, labeler: Labeler, second_opinion: bool = False
) -> dict[str, Any]:
    hint = None if grade is None else labeler.framework.checked_grade(grade, "--grade")
    if kind not in KINDS:
        raise InputError(f'There is no kind "{kind}". {did_you_mean(kind, KINDS)}')
    try:
        cleaned = usable_text(text, kind, labeler.rules)
    except UnusableText as error:
        raise InputError(f"Nothing to label: {error}. Give a title, a description or a problem.") from None

    asking = SecondOpinion.if_wanted(second_opinion, labeler.project)
    folder, settings = labeler.folder, labeler.settings
    model = load_model(folder, "cpu")  # one text takes less time on the processor than a GPU takes to start
    texts = {"text": cleaned, "kind": kind, "grade": hint, "title": None, "unit": None}
    row = {name: pa.array([value], pa.string()) for name, value in texts.items()} | {"position": [0]}
    row |= model.rank(pa.table(row), STORED_RANKS).as_lists(model.framework)
    row["doubt"] = reasons_for_review(pa.table(row), folder, settings)
    labeled = asking.on_row(pa.table(row), folder) if asking else pa.table(row)
    [label], [part], standards = labeled.to_pylist(), first_parts(labeled).to_pylist(), all_standards(labeled)

    wording = {standard.code: standard.description for standard in model.framework.standards} | _newer_wording(labeler)
    candidates = list(zip(label["codes"], label["probabilities"], strict=True))[: settings.top_k]
    return {
        "text": cleaned,
        "kind": kind,
        "model_id": model.model_id,
        "profile": labeler.profile,
        "grade": hint,
        "needs_review": label["doubt"] is not None,
        "review_reason": label["doubt"],
        "standards": standards[0].as_py().split(";"),
        "part_1": part,
        "part_description": next((one.summary for one in model.framework.parts if one.code == part), None),
        "crosswalk_codes": [*filter(None, crosswalk_codes(standards, labeler.framework)[0].as_py().split(";"))],
        "label_origin": label.get("label_origin", "prediction"),
        "reason": label.get("reason"),
        "second_opinion": asking and asking.summary,
        **review_rule(read_card(folder), settings, [kind]),
        "suggestions": [
            {"rank": rank, "code": code, "probability": probability, "description": wording[code]}
            for rank, (code, probability) in enumerate(candidates, 1)
        ],
    }


def _newer_wording(labeler: Labeler) -> dict[str, str]:
    """A project may have ingested Common Core's wording since its model was trained."""
    lake = labeler.project and Lake(labeler.project)
    manifest = lake and lake.manifest()
    if not (lake and manifest and manifest.taxonomy and labeler.framework.is_common_core and not manifest.edition):
        return {}
    return {row["code"]: row["description"] for row in lake.read(f"{manifest.taxonomy}/standards.parquet").to_pylist()}
