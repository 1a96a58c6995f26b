"""From a source's raw shards to its items and rejects."""

import pyarrow as pa
import pyarrow.parquet as pq

from mathtag import sql
from mathtag.core import records
from mathtag.core.errors import InputError
from mathtag.core.files import atomic, digest
from mathtag.core.project import Project
from mathtag.tasks.cleaning.rows import clean_row
from mathtag.tasks.cleaning.text import CLEANER_VERSION
from mathtag.warehouse.database import expose
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.manifest import SourceState


def clean_shard(project: Project, raw: str) -> str:
    """Clean a raw shard, unless these rules have cleaned it before."""
    lake, name = Lake(project), f"cleaned/{digest(raw, CLEANER_VERSION)}.parquet"
    if not lake.path(name).exists():
        rows = [clean_row(row) for row in pq.ParquetFile(lake.path(raw)).read().to_pylist()]
        with atomic(lake.path(name)) as temporary:
            pq.write_table(pa.Table.from_pylist(rows, records.CLEANED), temporary, compression="zstd")
    return name


def sort_out(project: Project, source: SourceState, cleaned: list[str]) -> SourceState:
    """Merge repeats, and part items from rejects. Both need a view across shards, which DuckDB has out of core."""
    lake, key = Lake(project), digest(source.name, *cleaned)
    with lake.session() as connection:
        expose(connection, "cleaned", map(lake.path, cleaned))
        connection.execute(f"create temp view shared_ids as {sql.read('lake/shared_ids')}")
        items, rejects = (
            lake.store_query(connection, f"{table}/{key}.parquet", sql.read(f"lake/{table}"), source=source.name)
            for table in ("items", "rejects")
        )
        if not lake.count([items]):
            first = next(pq.ParquetFile(lake.path(rejects)).iter_batches(1)).to_pylist()[0]
            raise InputError(
                f'Source "{source.name}" has no usable row among {source.rows_read:,}; '
                f"the first, {first['location']}: {first['reason']}.\n"
                "Mend the file, or name the right columns in mathtag.toml (columns.text, columns.kind)."
            )
    return source.model_copy(update={"items": [items], "rejects": [rejects]})
