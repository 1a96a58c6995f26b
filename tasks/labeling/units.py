"""The step in which a unit's items inform each other's labels, for `label`. A project takes it in its own SQL."""

from collections.abc import Generator
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow.parquet as pq

from mathtag import sql
from mathtag.core.settings import LabelSettings
from mathtag.tasks.labeling.results import Labeled, with_labels
from mathtag.warehouse.database import connect, expose

_AS_ITEMS = "select '' as source, null::text[] as decided, * from"


def in_their_units(shards: Generator[Labeled], folder: Path, settings: LabelSettings) -> Generator[Labeled]:
    """Yield the shards in order. From the first with a unit on, they wait on disk until every unit is whole."""
    with closing(shards), TemporaryDirectory() as temporary:
        waiting: list[tuple[Path, Path]] = []
        for shard in shards:
            if not (waiting or shard.has_units):
                yield shard
                continue
            waiting.append(shard.set_aside(temporary, len(waiting)))
        if not waiting:
            return
        with connect(memory_limit="500MB", temp_directory=temporary, threads="2") as database:
            database.execute(sql.read("lake/units"))
            expose(database, "all_shards", [usable for _, usable in waiting])
            database.execute(f"create view everything as {_AS_ITEMS} all_shards")
            database.execute("create table totals as from unit_totals('everything')")
            for rows, usable in waiting:
                expose(database, "one_shard", [usable])
                database.execute(f"create or replace view shard as {_AS_ITEMS} one_shard")
                reordered = database.sql("from in_units('shard', 'totals') order by position").to_arrow_table()
                yield with_labels(pq.ParquetFile(rows).read(), reordered, folder, settings)
