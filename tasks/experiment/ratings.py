"""Table 6: a sheet of missed predictions for raters, and their scores back."""

import random
import re
from collections import Counter
from collections.abc import Iterator, Sequence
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
from mathtag.formats.readers.table import ColumnError, KnownAside, Layout, Row, listed
from mathtag.tasks.experiment.recovery import Miss, Similarities
from mathtag.tasks.experiment.study import Cell
from mathtag.tasks.experiment.tables import chosen_experiment, method_shown, ratings_table
from mathtag.tasks.ingest.inputs import named_inputs
from mathtag.tasks.outputs import check_output
from mathtag.tasks.review.keys import hashed
from mathtag.tasks.review.reading import Unusable
from mathtag.tasks.review.sheets import ASIDES, Form, sheet_writer
from mathtag.warehouse.database import fetch
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.manifest import Manifest
from mathtag.warehouse.publish import publish
from mathtag.warehouse.published import open_current
from mathtag.warehouse.runs import open_run

# The paper's: its teachers saw only labels with at least this TEXSTR, at this alpha.
ALPHA, LEAST_TEXSTR = 0.5, 0.5
FORM = Form(
    "ratings",
    "rating",
    (
        'In the sheet "ratings", say in the yellow column how well the standard fits the text:',
        "    from 1, not at all, to 5, fully",
        "Leave it empty to skip a row. Rate on your own, in your own copy, and save that under your name.",
        "You may sort, filter and delete rows. Leave the column key as it is.",
        "Then: mathtag experiment import-ratings FILE...",
    ),
)
_SCORE = re.compile(r"([1-5])(?:[.,]0+)?")
_OF_A_RATER = re.compile(r"(?i)rat(?:ing|er)(?![\W_]*(?:s|id|name|notes?|comments?|reasons?|date)$).+")


def pairs_to_rate(
    experiment_id: str, cell: Cell, misses: Sequence[Miss], similarities: Similarities
) -> list[dict[str, Any]]:
    """Copies of a text are rated once. The text itself is not kept, since its source may be dropped."""
    pairs: dict[str, dict[str, Any]] = {}
    for miss in misses:
        scores = similarities.texstr(miss.references, ALPHA)
        for rank, code in enumerate(miss.candidates, 1):
            if (texstr := scores[similarities.index[code]]) >= LEAST_TEXSTR:
                key = f"r-{digest(experiment_id, cell.method, cell.kind, miss.text, code)[:20]}"
                pair = {"pair_key": key, "text_hash": hashed(miss.text, None), "rank": rank, "code": code}
                pairs.setdefault(key, cell._asdict() | pair | {"texstr": texstr})
    return list(pairs.values())


def export_ratings(
    project: Project, out: Path, experiment_id: str | None, method: str | None, limit: int, force: bool
) -> dict[str, Any]:
    """Raters see neither the reference label, the rank nor TEXSTR, and the rows are shuffled."""
    write, lake = sheet_writer(out), Lake(project)
    if out.exists() and not force:
        raise InputError(f"{out} exists, and may hold a rater's work. Name another file, or add --force.")
    check_output(out, project, force=force)
    with open_current(project, manifest := lake.manifest()) as connection:
        experiment_id = chosen_experiment(connection, experiment_id)
        method = method_shown(connection, experiment_id, method)
        connection.register("pairs", _read(lake, manifest, experiment_id, "pairs"))
        rows = fetch(connection, sql.read("review/rating_sheet"), method=method, most=limit)
    random.Random(0).shuffle(rows)
    if rows:
        with atomic(out) as temporary:
            write(temporary, [{"row": number} | row for number, row in enumerate(rows, 1)], FORM)
    return {"out": str(out), "rows": len(rows), "experiment_id": experiment_id, "method": method}


def import_ratings(project: Project, paths: Sequence[str], reading: Source) -> dict[str, Any]:
    """A rater's later score for a pair replaces the earlier one."""
    files, lake = named_inputs(paths, reading).files, Lake(project)
    rows = [one for file in files for one in _with_rater(file)]
    with open_run(lake, "ratings") as (run, draft):
        with open_current(project, lake.manifest()):
            pass  # refuses a warehouse that lags before anything is stored
        stored = {name: _read(lake, draft, name, "ratings").to_pylist() for name in draft.experiments}
        pairs = {one["pair_key"]: one for name in stored for one in _read(lake, draft, name, "pairs").to_pylist()}
        known = {(one["pair_key"], one["rater"]): one for ratings in stored.values() for one in ratings}
        given, unusable = _given(rows, pairs)
        new = {key: one for key, one in given.items() if known.get(key, {}).get("rating") != one["rating"]}
        replaced = Counter(rater for key, rater in new if (key, rater) in known)
        for name in {one["experiment_id"] for one in new.values()}:
            ratings = [one for one in (known | new).values() if one["experiment_id"] == name]
            file = lake.store("ratings", pa.Table.from_pylist(ratings, records.EXPERIMENT_FILES["ratings"]))
            entry = draft.experiments[name]
            draft = draft.but(experiments=draft.experiments | {name: entry.but(files=entry.files | {"ratings": file})})
        if new:
            publish(draft, run)
    with open_current(project) as connection:
        rated = dict.fromkeys((one["experiment_id"], one["method"]) for one in given.values())
        tables = [ratings_table(connection, *one) for one in rated]
    counts = {"rows": len(rows), "imported": len(new), "unchanged": len(given) - len(new), "replaced": dict(replaced)}
    return counts | {"unusable": [one._asdict() for one in unusable], "tables": tables}


def _read(lake: Lake, manifest: Manifest, experiment_id: str, part: str) -> pa.Table:
    name = manifest.experiments[experiment_id].files.get(part)
    return lake.read(name) if name else records.EXPERIMENT_FILES[part].empty_table()


class _Finder:
    def find(self, names: Sequence[str], place: str) -> Layout:
        key, ratings = present(names, ["key"])[:1], present(names, ["rating", "ratings"])[:1]
        ratings += [name for name in names if _OF_A_RATER.fullmatch(name.strip()) and name not in ratings]
        if not (key and ratings):
            raise (KnownAside if tuple(names) in ASIDES else ColumnError)(
                f"{place}: a rating sheet needs the columns key and rating, and this has {listed(names)}.\n"
                "Fill in one from `mathtag experiment export-ratings`."
            )
        return Layout({"id": key, "text": ratings, "rater": present(names, ["rater", "rater_name", "rater_id"])[:1]})


Ratings = dict[tuple[str, str], dict[str, Any]]
"""By pair and rater."""


def _with_rater(file: InputFile) -> list[tuple[Row, Layout, str]]:
    """Each row, with who rated it if it does not say: the one rater whom the file names, else the file's name."""
    rows = list(rows_of([file], _Finder()))
    named = {cell(row, name).strip() for row, layout in rows for name in layout["rater"]} - {""}
    rater = named.pop() if len(named) == 1 else Path(file.place.removesuffix(".gz")).stem
    return [(row, layout, rater) for row, layout in rows]


def _given(rows: list[tuple[Row, Layout, str]], pairs: dict[str, dict[str, Any]]) -> tuple[Ratings, list[Unusable]]:
    given: Ratings = {}
    unusable = []
    for row, layout, unnamed in rows:
        try:
            for key, rater, rating in list(_scores(row, layout, unnamed)):
                if key not in pairs:
                    raise UnusableText("its key is none of this project's; copy it back from the exported sheet")
                if (key, rater) in given:
                    raise UnusableText(f'"{rater}" has rated it already; give each rater a name in the column rater')
                given[key, rater] = pairs[key] | {"rater": rater, "rating": rating}
        except UnusableText as error:
            unusable.append(Unusable(row.location, str(error)))
    return given, unusable


def _scores(row: Row, layout: Layout, unnamed: str) -> Iterator[tuple[str, str, int]]:
    if row.problem:
        raise UnusableText(row.problem)
    named = "".join(cell(row, name) for name in layout["rater"]).strip()
    for column in layout["text"]:
        if written := cell(row, column).strip():
            if not (score := _SCORE.fullmatch(written)):
                raise UnusableText(f'the rating is "{written[:40]}"; write a whole number from 1 to 5')
            is_one_of_several = not present([column], ["rating", "ratings"])
            rater = column.strip() if is_one_of_several else named or unnamed
            yield cell(row, layout["id"][0]).strip().lower(), rater, int(score[1])
