"""Streaming a source into the lake."""

import pyarrow as pa

from mathtag.core import progress, records
from mathtag.core.project import Project
from mathtag.core.settings import Source
from mathtag.tasks.sources.files import in_shards, read_source
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.manifest import SourceState


def store_raw(project: Project, source: Source) -> SourceState:
    lake, shards, rows_read = Lake(project), [], 0
    with progress.bar(f"Reading {source.name}", None) as advance:
        for shard in in_shards(read_source(project, source)):
            shards.append(lake.store("raw", pa.Table.from_pylist(shard, records.RAW)))
            rows_read += len(shard)
            advance(len(shard))
    return SourceState(name=source.name, path=source.path, train=source.train, rows_read=rows_read, raw=shards)
