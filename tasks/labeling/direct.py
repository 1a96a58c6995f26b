"""Labeling without the lake or Prefect: one text, or a file in and a file out."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from mathtag.core import progress, starter
from mathtag.core.calibration import calibrations_of, review_reason, review_rule, thresholds
from mathtag.core.errors import InputError, UnusableText, did_you_mean
from mathtag.core.files import atomic
from mathtag.core.grades import GRADE_EXAMPLES, parse_grade
from mathtag.core.project import Project
from mathtag.core.records import FLAGS, KINDS, STORED_RANKS
from mathtag.core.settings import LabelSettings, Source
from mathtag.tasks.cleaning.boilerplate import DEFAULT_RULES, Rules, rules_for
from mathtag.tasks.cleaning.rows import clean_row
from mathtag.tasks.cleaning.text import usable_text
from mathtag.tasks.labeling.clashes import watching_ids
from mathtag.tasks.labeling.writers import writer_for
from mathtag.tasks.sources.formats.stream import InputFile
from mathtag.tasks.sources.inputs import named_inputs
from mathtag.tasks.sources.raw import read_files
from mathtag.tasks.sources.records import Record, in_shards
from mathtag.tasks.taxonomy.store import stored_taxonomy
from mathtag.tasks.training.models import model_to_label_with
from mathtag.warehouse.lake import Lake

if TYPE_CHECKING:
    from mathtag.tasks.labeling.model import Model


def label_settings(project: Project | None, top_k: int | None, target: float | None = None) -> LabelSettings:
    """The project's, or the defaults, with what a command was told instead."""
    settings = project.settings.label if project else LabelSettings()
    if top_k is not None and not 1 <= top_k <= STORED_RANKS:
        raise InputError(f"top_k is {top_k}. Choose from 1 to {STORED_RANKS}.")
    if target is not None:
        if not 0 < target <= 1:
            raise InputError(f"The target precision is {target:g}. Give a share over 0 and up to 1, such as 0.9.")
        settings = settings.model_copy(update={"target_precision": target, "review_below": None})
    return settings.model_copy(update={"top_k": top_k or settings.top_k})


def _rules(project: Project | None) -> Rules:
    return rules_for(project.settings.cleaning) if project else DEFAULT_RULES


def _load(project: Project | None) -> "Model":
    folder = model_to_label_with(project)
    from mathtag.tasks.labeling.model import load_model  # torch takes seconds, so input is checked first

    return load_model(folder, project.settings.train.device if project else "auto")


def suggest(
    text: str, kind: str, grade: str | int | None, project: Project | None, settings: LabelSettings
) -> dict[str, Any]:
    hint = None if grade is None else parse_grade(str(grade))
    if grade is not None and not hint:
        raise InputError(f'There is no grade "{grade}". Use {GRADE_EXAMPLES}.')
    if kind not in KINDS:
        raise InputError(f'There is no kind "{kind}". {did_you_mean(kind, KINDS)}')
    try:
        cleaned = usable_text(text, kind, _rules(project))
    except UnusableText as error:
        raise InputError(f"Nothing to label: {error}. Give a title, a description or a problem.") from None
    model, wording = _load(project), starter.summaries()
    if project and (taxonomy := Lake(project).manifest().taxonomy):
        wording = {one.code: one.description for one in stored_taxonomy(Lake(project), taxonomy).standards}
    [(codes, probabilities, flag)] = model.predict([cleaned], [kind], settings.top_k, [hint])
    reason = review_reason(probabilities[0], flag, thresholds(calibrations_of(model.card), settings)[kind])
    return {
        "text": cleaned,
        "kind": kind,
        "model_id": model.model_id,
        "grade": hint,
        "needs_review": reason is not None,
        "review_reason": reason,
        **review_rule(model.card, settings, [kind]),
        "suggestions": [
            {"rank": rank, "code": code, "probability": probability, "description": wording[code]}
            for rank, (code, probability) in enumerate(zip(codes, probabilities, strict=True), 1)
        ],
    }


def label_files(
    paths: list[str], source: Source, out: Path, project: Project | None, settings: LabelSettings
) -> dict[str, Any]:
    """Write a row for each input row, in order. One that cannot be labeled has a `reject_reason` instead of codes."""
    write, rules = writer_for(out), _rules(project)
    shards = in_shards(read_files(source, _input_files(paths, source, out), skills=[], as_flags=True))
    first = next(shards)
    model, counts = _load(project), Counter(rows=0, labeled=0, needs_review=0, flagged=0, rejected=0)
    kinds: set[str] = set()

    def labeled_shards() -> Iterator[list[dict[str, Any]]]:
        for shard in chain([first], shards):
            cleaned = [clean_row(record | {"split": "", "standards": ""}, rules) for record in shard]
            usable = [row for row in cleaned if "reason" not in row]
            clashes.add(usable)
            kinds.update(row["kind"] for row in usable)
            rows = _label_records(shard, cleaned, model, settings)
            rejected = sum("reject_reason" in row for row in rows)
            doubtful = sum(row["needs_review"] for row in rows) - rejected
            counts.update(rows=len(rows), labeled=len(rows) - rejected, needs_review=doubtful, rejected=rejected)
            counts.update(flagged=sum(row["review_reason"] in FLAGS for row in rows))
            yield rows

    with watching_ids() as clashes, atomic(out) as temporary:
        write(temporary, _output_schema(settings.top_k), labeled_shards())
        facts = {"out": str(out), "model_id": model.model_id, **review_rule(model.card, settings, kinds)}
        return facts | counts | clashes.report()


def _input_files(paths: list[str], source: Source, out: Path) -> list[InputFile]:
    files = named_inputs(paths, source).files
    if any(file.is_at(out) for file in files):
        raise InputError(f"--out is {out}, which is an input file. Name another, so that the input is kept.")
    return files


def _label_records(
    shard: list[Record], cleaned: list[dict[str, Any]], model: "Model", settings: LabelSettings
) -> list[dict[str, Any]]:
    usable = [row for row in cleaned if "reason" not in row]
    with progress.bar(f"Labeling rows {shard[0]['position']:,} to {shard[-1]['position']:,}", len(usable)) as advance:
        texts, kinds, grades = ([row[name] for row in usable] for name in ("text", "kind", "grade"))
        found = iter(model.predict(texts, kinds, settings.top_k, grades, advance))
    rows, by_kind = [], thresholds(calibrations_of(model.card), settings)
    for record, clean in zip(shard, cleaned, strict=True):
        row = {"id": record["item_id"], "text": record["text"]}
        if "reason" in clean:
            row |= {"review_reason": "rejected", "reject_reason": f"{record['location']}: {clean['reason']}"}
        else:
            codes, probabilities, flag = next(found)
            for rank, (code, probability) in enumerate(zip(codes, probabilities, strict=True), 1):
                row |= {f"code_{rank}": code, f"probability_{rank}": probability}
            row |= {
                "review_reason": review_reason(probabilities[0], flag, by_kind[clean["kind"]]),
                "depends_on_image": clean["depends_on_image"],
            }
        rows.append(row | {"needs_review": row["review_reason"] is not None})
    return rows


def _output_schema(top_k: int) -> pa.Schema:
    columns = {"id": pa.string(), "text": pa.string()}
    for rank in range(1, top_k + 1):
        columns |= {f"code_{rank}": pa.string(), f"probability_{rank}": pa.float64()}
    columns |= {"needs_review": pa.bool_(), "depends_on_image": pa.bool_()}
    return pa.schema(columns | {"reject_reason": pa.string(), "review_reason": pa.string()})
