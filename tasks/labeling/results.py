"""The rows that `label` writes, from raw records."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from mathtag import sql
from mathtag.core.columns import per_distinct
from mathtag.core.families import family_of
from mathtag.core.progress import Advance
from mathtag.core.records import STORED_RANKS
from mathtag.core.settings import LabelSettings
from mathtag.formats.markup.boilerplate import Rules
from mathtag.model.calibration import calibrations_of, thresholds
from mathtag.model.card import read_framework
from mathtag.model.model import load_model
from mathtag.tasks.ingest.clean_rows import clean_content
from mathtag.tasks.labeling.taught import all_standards, first_parts
from mathtag.warehouse.cards import read_card
from mathtag.warehouse.database import Connection, connect

_REASONS = """select reason_for_review(flag, probability, grade, review_below, review_below_with_grade) as reason
    from labels inner join thresholds using (kind) order by position"""


class Labeled(NamedTuple):
    rows: pa.Table
    """A row of output for each raw record, with its kept columns still as `metadata`."""
    usable: pa.Table
    """For each record that has labels: its place, its cleaned content, and its `codes`, `probabilities` and `flag`."""

    @property
    def has_units(self) -> bool:
        return bool(self.usable["unit"].null_count < len(self.usable))

    def set_aside(self, folder: str, number: int) -> tuple[Path, Path]:
        """Write both tables, to wait for a step that needs all shards. Returns their files."""
        files = Path(folder, f"{number}-rows"), Path(folder, f"{number}-usable")
        for table, file in zip(self, files, strict=True):
            pq.write_table(table, file)
        return files


def label_records(
    raw: pa.Table,
    folder: Path,
    device: str,
    rules: Rules,
    settings: LabelSettings,
    ranks: int,
    advance: Advance | None = None,
) -> Labeled:
    """Clean and label raw records, each by itself. One that cannot be labeled gets a `reject_reason` and no codes."""
    model = load_model(folder, device)
    # Splits mean nothing outside a project, so an odd one must not reject its row.
    cleaned = clean_content(
        raw.drop_columns("split").append_column("split", pa.repeat("", len(raw))), rules, model.framework
    )
    is_usable = cleaned["reason"].is_null()
    content = cleaned.filter(is_usable)
    in_unit = content["unit"].is_valid()
    # A unit may lift any of the candidates that a project would store.
    ranking = model.rank(content, STORED_RANKS if in_unit.to_numpy().any() else ranks, advance)
    if advance:
        advance(len(raw) - len(content))

    usable = {name: raw[name].filter(is_usable) for name in ("item_id", "position", "location")}
    usable |= {name: content[name] for name in ("title", "text", "kind", "grade", "unit")}
    usable["family"] = per_distinct(pc.if_else(in_unit, content["text"], None), family_of, pa.string())
    rows = {"id": raw["item_id"], "text": raw["text"], "depends_on_image": cleaned["depends_on_image"]}
    rows["metadata"] = raw["metadata"]
    rows["reject_reason"] = pc.binary_join_element_wise(raw["location"], cleaned["reason"], ": ")
    return with_labels(pa.table(rows), pa.table(usable | ranking.as_lists(model.framework)), folder, settings)


def with_labels(rows: pa.Table, usable: pa.Table, folder: Path, settings: LabelSettings) -> Labeled:
    """Lay the usable records' candidates out as the columns of the output."""
    is_usable = rows["reject_reason"].is_null().to_numpy()
    # For each raw record, its index among the usable ones, or null.
    usable_index = pa.array(np.cumsum(is_usable) - 1, mask=~is_usable)
    columns = {"id": rows["id"], "text": rows["text"]}
    for rank in range(min(settings.top_k, len(read_framework(folder).codes))):
        columns[f"code_{rank + 1}"] = pc.list_element(usable["codes"], rank).take(usable_index)
        columns[f"probability_{rank + 1}"] = pc.list_element(usable["probabilities"], rank).take(usable_index)
    judged = usable if "label_origin" in usable.column_names else _by_the_model(usable, folder, settings)
    reasons = pc.if_else(is_usable, judged["doubt"].take(usable_index), "rejected")
    columns["needs_review"] = reasons.is_valid()
    columns |= {name: rows[name] for name in ("depends_on_image", "reject_reason")}
    columns["review_reason"] = reasons
    columns |= {"standards": all_standards(usable).take(usable_index), "part_1": first_parts(usable).take(usable_index)}
    columns |= {name: judged[name].take(usable_index) for name in ("label_origin", "reason")}
    return Labeled(pa.table(columns | {"metadata": rows["metadata"]}), usable)


def _by_the_model(usable: pa.Table, folder: Path, settings: LabelSettings) -> pa.Table:
    """The columns that a second opinion would otherwise give."""
    origins = {"label_origin": pa.repeat("prediction", len(usable)), "reason": pa.nulls(len(usable), pa.string())}
    return pa.table({"doubt": reasons_for_review(usable, folder, settings)} | origins)


def reasons_for_review(rows: pa.Table, folder: Path, settings: LabelSettings) -> pa.ChunkedArray:
    """Why each row's first label needs review, or null, by the same SQL rule as in the warehouse."""
    labels = {name: rows[name] for name in ("kind", "grade", "flag")}
    labels |= {"probability": pc.list_element(rows["probabilities"], 0), "position": np.arange(len(rows))}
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
