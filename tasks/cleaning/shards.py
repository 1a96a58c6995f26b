"""From a source's raw shards to its items and rejects."""

import pyarrow as pa
import pyarrow.parquet as pq

from mathtag import sql
from mathtag.core import records
from mathtag.core.errors import InputError
from mathtag.core.files import atomic, digest
from mathtag.core.project import Project
from mathtag.tasks.cleaning.boilerplate import rules_for
from mathtag.tasks.cleaning.rows import clean_row
from mathtag.tasks.cleaning.text import CLEANER_VERSION
from mathtag.warehouse.database import expose
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.manifest import SourceState, prefix_after


def clean_shard(project: Project, raw: str) -> str:
    """Clean a raw shard, unless these rules have cleaned it before."""
    lake, rules = Lake(project), rules_for(project.settings.cleaning)
    name = f"cleaned/{prefix_after(raw)}{digest(raw, CLEANER_VERSION, rules.key)}.parquet"
    if not lake.path(name).exists():
        rows = [clean_row(row, rules) for row in pq.ParquetFile(lake.path(raw)).read().to_pylist()]
        with atomic(lake.path(name)) as temporary:
            pq.write_table(pa.Table.from_pylist(rows, records.CLEANED), temporary, compression="zstd")
    return name


def sort_out(project: Project, source: SourceState, cleaned: list[str]) -> SourceState:
    """Merge repeats, and part items from rejects. Both need a view across shards, which DuckDB has out of core."""
    if not cleaned:
        return source
    lake, key = Lake(project), prefix_after(*cleaned) + digest(source.name, *cleaned)
    with lake.session() as connection:
        expose(connection, "cleaned", map(lake.path, cleaned))
        connection.execute(f"create temp view shared_ids as {sql.read('lake/shared_ids')}")
        items, rejects = (
            lake.store_query(connection, f"{table}/{key}.parquet", sql.read(f"lake/{table}"), source=source.name)
            for table in ("items", "rejects")
        )
        if not (lake.count([items]) or source.expires_at):
            first = next(pq.ParquetFile(lake.path(rejects)).iter_batches(1)).to_pylist()[0]
            raise InputError(
                f'Source "{source.name}" has no usable row among {source.rows_read:,}; '
                f"the first, {first['location']}: {first['reason']}.\n"
                "Mend the file, or name the right columns in mathtag.toml (columns.text, columns.kind)."
            )
    return source.model_copy(update={"cleaned": cleaned, "items": [items], "rejects": [rejects]})
