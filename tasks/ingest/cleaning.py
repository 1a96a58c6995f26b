"""Cleaning a source's raw shards, and sorting their rows into items and rejects."""

from collections.abc import Callable
from typing import TypeVar

import pyarrow as pa
import pyarrow.parquet as pq

from mathtag import sql
from mathtag.core import progress, records
from mathtag.core.errors import InputError
from mathtag.core.files import digest
from mathtag.formats.markup.boilerplate import rules_for
from mathtag.formats.markup.text import CLEANER_VERSION
from mathtag.tasks.frameworks.reading import framework_of
from mathtag.tasks.ingest.clean_rows import clean_table
from mathtag.tasks.ingest.records import SHARD_ROWS
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.manifest import SourceState, expiry_prefix

# Raise it when the same cell would give other reference labels.
LABELS_VERSION = 2
# Runs `clean_shard` on each raw shard, here or on a cluster.
CleanAll = Callable[[Lake, list[str]], list[str]]
State = TypeVar("State", bound=SourceState)


def cleaner_key(lake: Lake) -> str:
    """A digest of all that decides what cleaning makes of a raw row."""
    edition = framework_of(lake.project).edition
    return digest(CLEANER_VERSION, LABELS_VERSION, rules_for(lake.project.settings.cleaning).key, edition)


def clean_shard(lake: Lake, shard: str, advance: progress.Advance | None = None) -> str:
    """Clean a raw shard, unless these rules have cleaned it before."""
    lake.check_release()
    rules = rules_for(lake.project.settings.cleaning)
    name = lake.new(f"cleaned/{expiry_prefix(shard)}{digest(shard, cleaner_key(lake))}.parquet")
    if not lake.has([name]):
        # An archive may have been read before there were some of the columns.
        raw = pa.concat_tables([records.RAW.empty_table(), lake.read(shard)], promote_options="default")
        rows = clean_table(raw, rules, framework_of(lake.project))
        with lake.creating(name) as temporary:
            pq.write_table(rows, temporary, compression="zstd")
    if advance:
        advance(lake.count([name]))
    return name


def clean_source(lake: Lake, source: SourceState, last: SourceState | None, clean_all: CleanAll) -> SourceState:
    """Clean the rows that differ from the source's last ones, wherever in the files they stand."""
    source = source.but(cleaner=cleaner_key(lake), edition=framework_of(lake.project).edition)
    if not (source.raw and last and last.raw and last.cleaner == source.cleaner and lake.has(last.names())):
        cleaned = clean_all(lake, source.raw)
    elif source.raw == last.raw:
        return source.but(cleaned=last.cleaned, items=last.items, rejects=last.rejects)
    else:
        carried, changed = _carry_over(lake, source, last)
        cleaned = [carried, *clean_all(lake, changed)]
    return into_items_and_rejects(lake, source, cleaned).but(cleaned=cleaned)


def in_edition(lake: Lake, source: SourceState, edition: str | None, clean_all: CleanAll) -> SourceState:
    """A source that keeps its last good rows must still have its labels read by today's framework."""
    is_current = source.edition == edition or source.answers or not source.raw
    return source if is_current else clean_source(lake, source, None, clean_all)


def _carry_over(lake: Lake, source: SourceState, last: SourceState) -> tuple[str, list[str]]:
    """Copy the rows that were cleaned before into one file. Return its name, and raw shards of the other rows."""
    prefix = expiry_prefix(*source.raw, *last.raw)
    with lake.session(preserve_insertion_order="false") as connection:
        lake.expose(connection, "new_raw", source.raw, records.RAW)
        lake.expose(connection, "old_raw", last.raw, records.RAW)
        lake.expose(connection, "old_cleaned", last.cleaned, records.CLEANED)
        connection.execute(f"create temp table same_rows as {sql.read('lake/same_rows')}")
        name = f"cleaned/{prefix}{digest(*source.raw, *last.cleaned)}.parquet"
        carried = lake.store_query(connection, name, sql.read("lake/carried_rows"))
        others = connection.sql("from new_raw anti join same_rows using (position) order by position")
        batches = filter(len, others.to_arrow_reader(SHARD_ROWS))
        return carried, [lake.store("raw", pa.Table.from_batches([batch]), prefix) for batch in batches]


def into_items_and_rejects(lake: Lake, source: State, cleaned: list[str]) -> State:
    """Merge repeats, and separate items from rejects. Both look across shards, which DuckDB does in flat memory."""
    if not cleaned:
        return source
    key = expiry_prefix(*cleaned) + digest(source.name, *cleaned)
    with lake.session(preserve_insertion_order="false") as connection:
        lake.expose(connection, "cleaned", cleaned, records.CLEANED)
        connection.execute(f"create temp table shared_ids as {sql.read('lake/shared_ids')}")
        items = lake.store_query(connection, f"items/{key}.parquet", sql.read("lake/items"), source=source.name)
        rejects = lake.store_query(connection, f"rejects/{key}.parquet", sql.read("lake/rejects"), source=source.name)
    if not (lake.count([items]) or source.expires_at):
        first = next(pq.ParquetFile(lake.path(rejects)).iter_batches(1)).to_pylist()[0]
        raise InputError(
            f'Source "{source.name}" has no usable row among {source.rows_read:,}; '
            f"the first, {first['location']}: {first['reason']}.\n"
            "Mend the file, or name the right columns (columns.text and columns.kind in mathtag.toml, or their flags)."
        )
    return source.but(items=[items], rejects=[rejects])
