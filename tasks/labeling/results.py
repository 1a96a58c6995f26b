"""The rows that `label` writes, from raw records."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mathtag import sql
from mathtag.core.progress import Advance
from mathtag.core.settings import LabelSettings
from mathtag.formats.markup.boilerplate import Rules
from mathtag.model.calibration import calibrations_of, thresholds
from mathtag.model.model import Ranking, load_model
from mathtag.tasks.ingest.clean_rows import clean_content
from mathtag.warehouse.cards import read_card
from mathtag.warehouse.database import Connection, connect

_REASONS = """select reason_for_review(flag, probability, grade, review_below, review_below_with_grade) as reason
    from labels inner join thresholds using (kind) order by position"""


class Labeled(NamedTuple):
    rows: pa.Table
    """A row of output for each raw record."""
    usable: pa.Table
    """The `item_id`, `position`, `location`, cleaned `text` and `kind` of the records that have labels."""


def label_records(
    raw: pa.Table, folder: Path, device: str, rules: Rules, settings: LabelSettings, advance: Advance | None = None
) -> Labeled:
    """Clean and label raw records. One that cannot be labeled gets a `reject_reason` in place of codes."""
    model = load_model(folder, device)
    # Splits mean nothing outside a project, so an odd one must not reject its row.
    cleaned = clean_content(raw.drop_columns("split").append_column("split", pa.repeat("", len(raw))), rules)
    is_usable = cleaned["reason"].is_null().to_numpy()
    usable = cleaned.filter(is_usable)
    ranking = model.rank(usable, settings.top_k, advance)
    if advance:
        advance(len(raw) - len(usable))

    # For each raw record, its index among the usable ones, or null.
    usable_index = pa.array(np.cumsum(is_usable) - 1, mask=~is_usable)
    columns = {"id": raw["item_id"], "text": raw["text"]}
    for rank in range(ranking.columns.shape[1]):
        columns[f"code_{rank + 1}"] = model.codes.take(ranking.columns[:, rank]).take(usable_index)
        columns[f"probability_{rank + 1}"] = pa.array(ranking.probabilities[:, rank]).take(usable_index)
    reasons = pc.if_else(
        is_usable, reasons_for_review(usable, ranking, folder, settings).take(usable_index), "rejected"
    )
    columns |= {
        "needs_review": reasons.is_valid(),
        "depends_on_image": cleaned["depends_on_image"],
        "reject_reason": pc.binary_join_element_wise(raw["location"], cleaned["reason"], ": "),
        "review_reason": reasons,
    }
    places = {name: raw[name].filter(is_usable) for name in ("item_id", "position", "location")}
    return Labeled(pa.table(columns), pa.table(places | {"text": usable["text"], "kind": usable["kind"]}))


def reasons_for_review(rows: pa.Table, ranking: Ranking, folder: Path, settings: LabelSettings) -> pa.ChunkedArray:
    """Why each row's first label needs review, or null, by the same SQL rule as in the warehouse."""
    labels = {"kind": rows["kind"], "grade": rows["grade"], "position": np.arange(len(rows))}
    labels |= {"flag": ranking.flags, "probability": ranking.probabilities[:, 0]}
    by_kind = thresholds(calibrations_of(read_card(folder)), settings)
    with _database().cursor() as connection:
        connection.execute(sql.read("lake/doubt"))
        connection.register("labels", pa.table(labels))
        connection.register("thresholds", pa.Table.from_pylist([row._asdict() for row in by_kind.values()]))
        return connection.sql(_REASONS).to_arrow_table()["reason"]


@cache
def _database() -> Connection:
    """Opening one takes longer than judging a shard."""
    return connect(threads="1")
