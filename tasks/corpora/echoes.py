"""Noticing reference labels that are the model's own predictions, fed back."""

from collections import Counter

from mathtag import sql
from mathtag.core import progress, records
from mathtag.warehouse.database import fetch
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.manifest import Manifest
from mathtag.warehouse.tables import content

# No model agrees with independent labels this often.
FEWEST_LABELS, SUSPECT_SHARE = 20, 0.95


def warn_of_echoes(lake: Lake, draft: Manifest) -> None:
    published = [name for name in lake.manifest().items if lake.has([name])]
    counts = Counter[str]()
    for profile in draft.profiles:
        with content(lake, draft.of_profile(profile)) as connection:
            lake.expose(connection, "published_items", published, records.ITEMS)
            counts.update(fetch(connection, sql.read("lake/echoes"))[0])
    if counts["gained"] >= FEWEST_LABELS and counts["echoed"] >= SUSPECT_SHARE * counts["gained"]:
        progress.note(
            f"Warning: {counts['echoed']:,} of {counts['gained']:,} new reference labels repeat mathtag's own "
            "predictions. If nobody checked them, remove that column: they would inflate accuracy and teach nothing."
        )
