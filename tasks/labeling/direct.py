"""Labeling without the lake or Prefect: one text, or a file in and a file out."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from mathtag.core import progress, starter
from mathtag.core.errors import InputError, UnusableText, did_you_mean
from mathtag.core.files import atomic
from mathtag.core.project import Project
from mathtag.core.records import KINDS, STORED_RANKS
from mathtag.core.settings import LabelSettings, Source
from mathtag.tasks.cleaning.boilerplate import DEFAULT_RULES, Rules, rules_for
from mathtag.tasks.cleaning.rows import clean_row
from mathtag.tasks.cleaning.text import usable_text
from mathtag.tasks.labeling.clashes import watching_ids
from mathtag.tasks.labeling.writers import writer_for
from mathtag.tasks.sources.files import find_files, why_no_files
from mathtag.tasks.sources.formats.stream import InputFile
from mathtag.tasks.sources.raw import read_files
from mathtag.tasks.sources.records import Record, in_shards
from mathtag.tasks.sources.youtube.listings import is_address
from mathtag.tasks.taxonomy.store import stored_taxonomy
from mathtag.tasks.training.models import model_to_label_with
from mathtag.warehouse.lake import Lake

if TYPE_CHECKING:
    from mathtag.tasks.labeling.model import Model


def _settings(project: Project | None, top_k: int | None) -> LabelSettings:
    settings = project.settings.label if project else LabelSettings()
    if top_k is not None and not 1 <= top_k <= STORED_RANKS:
        raise InputError(f"top_k is {top_k}. Choose from 1 to {STORED_RANKS}.")
    return settings.model_copy(update={"top_k": top_k or settings.top_k})


def _rules(project: Project | None) -> Rules:
    return rules_for(project.settings.cleaning) if project else DEFAULT_RULES


def _load(project: Project | None) -> "Model":
    folder = model_to_label_with(project)
    from mathtag.tasks.labeling.model import load_model  # torch takes seconds, so input is checked first

    return load_model(folder, project.settings.train.device if project else "auto")


def suggest(text: str, kind: str, project: Project | None, top_k: int | None) -> dict[str, Any]:
    settings = _settings(project, top_k)
    if kind not in KINDS:
        raise InputError(f'There is no kind "{kind}". {did_you_mean(kind, KINDS)}')
    try:
        cleaned = usable_text(text, kind, _rules(project))
    except UnusableText as error:
        raise InputError(f"Nothing to label: {error}. Give a title, a description or a problem.") from None
    model, wording = _load(project), starter.summaries()
    if project and (taxonomy := Lake(project).manifest().taxonomy):
        wording = {one.code: one.description for one in stored_taxonomy(Lake(project), taxonomy).standards}
    [(codes, probabilities)] = model.predict([cleaned], [kind], settings.top_k)
    return {
        "text": cleaned,
        "kind": kind,
        "model_id": model.model_id,
        "needs_review": probabilities[0] < settings.review_below,
        "suggestions": [
            {"rank": rank, "code": code, "probability": probability, "description": wording[code]}
            for rank, (code, probability) in enumerate(zip(codes, probabilities, strict=True), 1)
        ],
    }


def label_files(
    paths: list[str], source: Source, out: Path, project: Project | None, top_k: int | None
) -> dict[str, Any]:
    """Write a row for each input row, in order. One that cannot be labeled has a `reject_reason` instead of codes."""
    settings, write, rules = _settings(project, top_k), writer_for(out), _rules(project)
    shards = in_shards(read_files(source, _input_files(paths, source, out), skills=[], as_flags=True))
    first = next(shards)
    model, counts = _load(project), Counter(rows=0, labeled=0, needs_review=0, rejected=0)

    def labeled_shards() -> Iterator[list[dict[str, Any]]]:
        for shard in chain([first], shards):
            cleaned = [clean_row(record | {"split": "", "standards": ""}, rules) for record in shard]
            clashes.add([row for row in cleaned if "reason" not in row])
            rows = _label_records(shard, cleaned, model, settings)
            rejected = sum("reject_reason" in row for row in rows)
            doubtful = sum(row["needs_review"] for row in rows) - rejected
            counts.update(rows=len(rows), labeled=len(rows) - rejected, needs_review=doubtful, rejected=rejected)
            yield rows

    with watching_ids() as clashes, atomic(out) as temporary:
        write(temporary, _output_schema(settings.top_k), labeled_shards())
        return {"out": str(out), "model_id": model.model_id, **counts, **clashes.report()}


def _input_files(paths: list[str], source: Source, out: Path) -> list[InputFile]:
    files = []
    for written in paths:
        if not (found := find_files(Path(), written, source)):
            remedy = "Name a file, a folder or a pattern."
            if is_address(written):
                remedy = 'To fetch titles from YouTube, make it the path of a source of type = "youtube" in a project.'
            raise InputError(f"There is {why_no_files(Path(), written)}.\n{remedy}")
        files += found
    if out.exists() and any(out.samefile(file.path) for file in files):
        raise InputError(f"--out is {out}, which is an input file. Name another, so that the input is kept.")
    return files


def _label_records(
    shard: list[Record], cleaned: list[dict[str, Any]], model: "Model", settings: LabelSettings
) -> list[dict[str, Any]]:
    usable = [row for row in cleaned if "reason" not in row]
    with progress.bar(f"Labeling rows {shard[0]['position']:,} to {shard[-1]['position']:,}", len(usable)) as advance:
        texts, kinds = [row["text"] for row in usable], [row["kind"] for row in usable]
        found = iter(model.predict(texts, kinds, settings.top_k, advance))
    rows = []
    for record, clean in zip(shard, cleaned, strict=True):
        row = {"id": record["item_id"], "text": record["text"]}
        if "reason" in clean:
            row |= {"needs_review": True, "reject_reason": f"{record['location']}: {clean['reason']}"}
        else:
            codes, probabilities = next(found)
            for rank, (code, probability) in enumerate(zip(codes, probabilities, strict=True), 1):
                row |= {f"code_{rank}": code, f"probability_{rank}": probability}
            row |= {
                "needs_review": probabilities[0] < settings.review_below,
                "depends_on_image": clean["depends_on_image"],
            }
        rows.append(row)
    return rows


def _output_schema(top_k: int) -> pa.Schema:
    columns = {"id": pa.string(), "text": pa.string()}
    for rank in range(1, top_k + 1):
        columns |= {f"code_{rank}": pa.string(), f"probability_{rank}": pa.float64()}
    return pa.schema(
        columns | {"needs_review": pa.bool_(), "depends_on_image": pa.bool_(), "reject_reason": pa.string()}
    )
