"""The rows that `label` writes, from raw records."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mathtag.core.progress import Advance
from mathtag.core.settings import LabelSettings
from mathtag.formats.markup.boilerplate import Rules
from mathtag.model.calibration import calibrations_of, thresholds
from mathtag.model.model import load_model
from mathtag.tasks.ingest.clean_rows import clean_content
from mathtag.warehouse.cards import read_card


class Labeled(NamedTuple):
    rows: pa.Table
    usable: pa.Table
    """The `item_id`, cleaned `text`, `kind`, `position` and `location` of those that have labels."""


def label_records(
    raw: pa.Table, folder: Path, device: str, rules: Rules, settings: LabelSettings, advance: Advance | None = None
) -> Labeled:
    """One that cannot be labeled has a `reject_reason` instead of codes."""
    model = load_model(folder, device)
    cleaned = clean_content(raw.drop_columns("split").append_column("split", pa.repeat("", len(raw))), rules)
    is_usable = cleaned["reason"].is_null().to_numpy()
    usable = cleaned.filter(is_usable)
    found = model.rank(usable, settings.top_k, advance)
    if advance:
        advance(len(raw) - len(usable))
    have_grade, unsure = usable["grade"].is_valid().to_numpy(), np.zeros(len(usable), dtype=bool)
    for kind, threshold in thresholds(calibrations_of(read_card(folder)), settings).items():
        unsure |= pc.equal(usable["kind"], kind).to_numpy() & threshold.is_unsure(found.probabilities[:, 0], have_grade)
    doubts = pc.coalesce(found.flags, pc.if_else(unsure, "unsure", None))
    spread = pa.array(np.cumsum(is_usable) - 1, mask=~is_usable)
    columns = {"id": raw["item_id"], "text": raw["text"]}
    for rank in range(settings.top_k):
        columns[f"code_{rank + 1}"] = model.codes.take(found.columns[:, rank]).take(spread)
        columns[f"probability_{rank + 1}"] = pa.array(found.probabilities[:, rank]).take(spread)
    reasons = pc.if_else(is_usable, doubts.take(spread), "rejected")
    columns |= {
        "needs_review": reasons.is_valid(),
        "depends_on_image": cleaned["depends_on_image"],
        "reject_reason": pc.binary_join_element_wise(raw["location"], cleaned["reason"], ": "),
        "review_reason": reasons,
    }
    places = {name: raw[name].filter(is_usable) for name in ("item_id", "position", "location")}
    return Labeled(pa.table(columns), pa.table(places | {"text": usable["text"], "kind": usable["kind"]}))
