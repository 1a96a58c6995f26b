"""The ratings behind Table 6: exporting a sheet of missed predictions for raters, and importing their scores."""

import random
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pyarrow as pa

from mathtag import sql
from mathtag.core import records
from mathtag.core.errors import InputError, UnusableText
from mathtag.core.files import atomic, digest
from mathtag.core.project import Project
from mathtag.core.settings import Source
from mathtag.formats.readers.cells import cell
from mathtag.formats.readers.names import present
from mathtag.formats.readers.registry import rows_of
from mathtag.formats.readers.stream import InputFile
from mathtag.formats.readers.table import ColumnError, HelpSheet, Layout, Row, listed
from mathtag.tasks.experiment.statistics import Prediction, Similarities
from mathtag.tasks.experiment.study import Job
from mathtag.tasks.experiment.tables import choose_experiment, choose_method, ratings_table
from mathtag.tasks.ingest.inputs import named_inputs
from mathtag.tasks.outputs import check_output
from mathtag.tasks.review.keys import hashed
from mathtag.tasks.review.sheets import HELP_SHEET_HEADERS, Form, sheet_writer
from mathtag.warehouse.database import fetch
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.manifest import Manifest
from mathtag.warehouse.publish import publish
from mathtag.warehouse.published import open_current
from mathtag.warehouse.runs import open_run

# The paper's teachers saw only labels with at least this TEXSTR, at this alpha.
MIN_TEXSTR, ALPHA = 0.5, 0.5
_INSTRUCTIONS = (
    'In the sheet "ratings", say in the yellow column how well the standard fits the text:',
    "    from 1, not at all, to 5, fully",
    "Leave it empty to skip a row. Rate on your own, in your own copy, and save that under your name.",
    "You may sort, filter and delete rows. Leave the column key as it is.",
    "Then: mathtag experiment import-ratings FILE...",
)
# One of several raters' columns in a sheet, such as `rating_2` or `Rater Ann`, but not `rater_id` or `rating notes`.
_RATERS_COLUMN = re.compile(r"(?i)rat(?:ing|er)(?![\W_]*(?:s|id|name|notes?|comments?|reasons?|date)$).+")


def pairs_to_rate(
    experiment_id: str, job: Job, misses: Sequence[Prediction], similarities: Similarities
) -> list[dict[str, Any]]:
    """The distinct pairs of a text and a missed label. A text is kept as its hash, since its source may be dropped."""
    pairs: dict[str, dict[str, Any]] = {}
    for miss in misses:
        scores = similarities.texstr(miss.references, ALPHA)
        for rank, code in enumerate(miss.candidates, 1):
            texstr = scores[similarities.index[code]]
            if texstr >= MIN_TEXSTR:
                key = f"r-{digest(experiment_id, job.method, job.kind, miss.text, code)[:20]}"
                pair = {"pair_key": key, "text_hash": hashed(miss.text, None), "rank": rank, "code": code}
                pairs.setdefault(key, asdict(job) | pair | {"texstr": texstr})
    return list(pairs.values())


def export_ratings(
    project: Project, out: Path, experiment_id: str | None, method: str | None, limit: int, force: bool
) -> dict[str, Any]:
    """Write a sheet for raters. It is shuffled, and shows neither the reference label, the rank nor TEXSTR."""
    write = sheet_writer(out)
    if out.exists() and not force:
        raise InputError(f"{out} exists, and may hold a rater's work. Name another file, or add --force.")
    check_output(out, project, force=force)
    lake = Lake(project)
    manifest = lake.manifest()
    with open_current(project, manifest) as connection:
        experiment_id = choose_experiment(connection, experiment_id)
        method = choose_method(connection, experiment_id, method)
        connection.register("pairs", _stored(lake, manifest, "pairs"))
        query = sql.read("review/rating_sheet")
        rows = fetch(connection, query, experiment_id=experiment_id, method=method, max_texts=limit)
    random.Random(0).shuffle(rows)
    if rows:
        with atomic(out) as temporary:
            numbered = [{"row": number} | row for number, row in enumerate(rows, 1)]
            write(temporary, numbered, Form("ratings", "rating", _INSTRUCTIONS))
    return {"out": str(out), "rows": len(rows), "experiment_id": experiment_id, "method": method}


def import_ratings(project: Project, paths: Sequence[str], reading: Source) -> dict[str, Any]:
    """Store and publish raters' scores. A rater's later score for a pair replaces the earlier one."""
    lake = Lake(project)
    rows = [row for file in named_inputs(paths, reading).files for row in _read_sheet(file)]
    with open_run(lake, "ratings") as (run, draft):
        with open_current(project, lake.manifest()):
            pass  # this refuses a warehouse that lags behind the lake, before anything is stored
        pairs = {pair["pair_key"]: pair for pair in _stored(lake, draft, "pairs").to_pylist()}
        known = {(row["pair_key"], row["rater"]): row for row in _stored(lake, draft, "ratings").to_pylist()}
        ratings, unusable = _parse_ratings(rows, pairs)
        new = {key: row for key, row in ratings.items() if known.get(key, {}).get("rating") != row["rating"]}
        for name in {row["experiment_id"] for row in new.values()}:
            kept = [row for row in (known | new).values() if row["experiment_id"] == name]
            file = lake.store("ratings", pa.Table.from_pylist(kept, records.EXPERIMENT_FILES["ratings"]))
            entry = draft.experiments[name]
            draft = draft.but(experiments=draft.experiments | {name: entry.but(files=entry.files | {"ratings": file})})
        if new:
            publish(draft, run)
    with open_current(project) as connection:
        rated = dict.fromkeys((row["experiment_id"], row["method"]) for row in ratings.values())
        tables = [ratings_table(connection, experiment_id, method) for experiment_id, method in rated]
    replaced = dict(Counter(rater for key, rater in new if (key, rater) in known))
    counts = {"rows": len(rows), "imported": len(new), "unchanged": len(ratings) - len(new), "replaced": replaced}
    return counts | {"unusable": unusable, "tables": tables}


def _stored(lake: Lake, manifest: Manifest, part: str) -> pa.Table:
    """The `pairs` or the `ratings` of all experiments."""
    tables = [lake.read(entry.files[part]) for entry in manifest.experiments.values() if part in entry.files]
    return pa.concat_tables([records.EXPERIMENT_FILES[part].empty_table(), *tables])


class _RatingColumns:
    def find(self, names: Sequence[str], place: str) -> Layout:
        key = present(names, ["key"])[:1]
        rating = present(names, ["rating", "ratings"])[:1]
        columns = rating + [name for name in names if _RATERS_COLUMN.fullmatch(name.strip()) and name not in rating]
        if not (key and columns):
            raise (HelpSheet if tuple(names) in HELP_SHEET_HEADERS else ColumnError)(
                f"{place}: a rating sheet needs the columns key and rating, and this has {listed(names)}.\n"
                "Fill in one from `mathtag experiment export-ratings`."
            )
        return Layout({"id": key, "text": columns, "rater": present(names, ["rater", "rater_name", "rater_id"])[:1]})


def _read_sheet(file: InputFile) -> list[tuple[Row, Layout, str]]:
    """Each row with its rater: the one that it names, else the only one that the file names, else the file's name."""
    rows = list(rows_of([file], _RatingColumns()))
    raters = ["".join(cell(row, name) for name in layout["rater"]).strip() for row, layout in rows]
    named = set(raters) - {""}
    default = named.pop() if len(named) == 1 else Path(file.place.removesuffix(".gz")).stem
    return [(row, layout, rater or default) for (row, layout), rater in zip(rows, raters, strict=True)]


def _parse_ratings(
    rows: list[tuple[Row, Layout, str]], pairs: dict[str, dict[str, Any]]
) -> tuple[dict[tuple[str, str], dict[str, Any]], list[dict[str, str]]]:
    """The ratings by pair and rater, and the rows that cannot be used."""
    ratings: dict[tuple[str, str], dict[str, Any]] = {}
    unusable = []
    for row, layout, row_rater in rows:
        try:
            if row.problem:
                raise UnusableText(row.problem)
            key = cell(row, layout["id"][0]).strip().lower()
            cells = {column: cell(row, column).strip() for column in layout["text"]}
            scores = {column: _parse_score(written) for column, written in cells.items() if written}
            for column, score in scores.items():
                rater = row_rater if present([column], ["rating", "ratings"]) else column.strip()
                if key not in pairs:
                    raise UnusableText("its key is none of this project's; copy it back from the exported sheet")
                if (key, rater) in ratings:
                    raise UnusableText(f'"{rater}" has rated it already; give each rater a name in the column rater')
                ratings[key, rater] = pairs[key] | {"rater": rater, "rating": score}
        except UnusableText as error:
            unusable.append({"location": row.location, "reason": str(error)})
    return ratings, unusable


def _parse_score(written: str) -> int:
    if not re.fullmatch(r"[1-5]([.,]0+)?", written):
        raise UnusableText(f'the rating is "{written[:40]}"; write a whole number from 1 to 5')
    return int(written[0])
