"""What follows when a new release reads a source's unchanged files differently, and so corrects ids or texts."""

from mathtag import sql
from mathtag.core import records
from mathtag.core.files import digest
from mathtag.warehouse.decisions import DIGITS
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.manifest import Manifest, SourceState


def is_reread(last: SourceState | None, source: SourceState) -> bool:
    """Whether only the reader has changed. Any difference in the rows is then a correction, and not a bad export."""
    if not (last and last.fingerprint):
        return False
    return last.fingerprint == source.fingerprint and last.reader_version != source.reader_version


def with_reviews_carried_over(lake: Lake, last: Manifest, draft: Manifest) -> Manifest:
    """A review names its item by id and raw text. Give it the corrected ones, from the same place in the file."""
    reviews = dict(draft.reviews)
    for source in draft.sources:
        old = last.source(source.name)
        if not (
            old and source.name in reviews and is_reread(old, source) and old.raw != source.raw and lake.has(old.raw)
        ):
            continue
        with lake.session() as connection:
            lake.expose(connection, "ledger", reviews[source.name], records.REVIEW_LEDGER)
            lake.expose(connection, "old_raw", old.raw, records.RAW)
            lake.expose(connection, "new_raw", source.raw, records.RAW)
            connection.execute(sql.read("review/without_spacing"))
            name = f"reviews/{digest(*reviews[source.name], *old.raw, *source.raw)}.parquet"
            reviews[source.name] = [lake.store_query(connection, name, sql.read("review/carried_over"), digits=DIGITS)]
    return draft.but(reviews=reviews)
