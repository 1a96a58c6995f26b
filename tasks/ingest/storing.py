"""Streaming a source of any type into the lake."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import chain
from typing import Any

import pyarrow as pa

from mathtag.core import progress, records
from mathtag.core.files import digest
from mathtag.core.project import Project
from mathtag.core.settings import Source
from mathtag.core.urls import public_name
from mathtag.tasks.ingest.answers import check_answers, store_answers
from mathtag.tasks.ingest.inputs import source_inputs
from mathtag.tasks.ingest.raw import with_grade
from mathtag.tasks.ingest.records import SHARD_ROWS, in_shards
from mathtag.tasks.ingest.youtube import source as youtube
from mathtag.tasks.ingest.youtube.key import api_key
from mathtag.tasks.ingest.youtube.listings import Listing, is_address, listings_of
from mathtag.tasks.ingest.youtube.store import open_store
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.manifest import EXPIRING, SourceState


def api_listings(project: Project, source: Source) -> list[Listing]:
    return listings_of(source, project.framework) if source.type == "youtube" else []


def check_source(project: Project, source: Source) -> None:
    """Raise the errors that show without reading all of a source, and without a request to an API."""
    if source.type == "answers":
        return check_answers(project, source)
    source_inputs(project, source).check()
    if api_listings(project, source) and not youtube.has_worked(project, source):
        api_key()
    return None


def settings_of(project: Project, source: Source) -> dict[str, Any]:
    """The fields of a source's state that follow from its settings alone."""
    path = source.path and (source.path if is_address(source.path) else public_name(source.path))
    profile = source.profile or project.settings.label.profile
    return {"name": source.name, "type": source.type, "path": path, "train": source.train, "profile": profile}


def store_raw(lake: Lake, source: Source, last: SourceState | None = None) -> SourceState:
    """Files that are as they were are not parsed again."""
    column_settings = digest(
        source.model_dump_json(include={"type", "kind", "grade", "columns", "encoding", "sheet", "skills"})
    )
    if source.type == "answers":
        return store_answers(
            lake, source, SourceState(**settings_of(lake.project, source), column_settings=column_settings), last
        )
    inputs, listings = source_inputs(lake.project, source), api_listings(lake.project, source)
    fingerprint = None if listings else inputs.fingerprint()
    state = SourceState(**settings_of(lake.project, source), column_settings=column_settings, fingerprint=fingerprint)
    if last and state.fingerprint and state.fingerprint == last.fingerprint and lake.has(last.raw):
        return state.but(raw=last.raw, rows_read=last.rows_read, columns=last.columns)
    tables: Iterable[pa.Table] = inputs.tables(SHARD_ROWS)
    with ExitStack() as stack:
        if listings:
            kept = stack.enter_context(open_store(lake.project))
            state = state.but(**youtube.update(lake.project, source, listings, kept), expires_at=kept.expires_at())
            videos = with_grade(youtube.video_records(kept, source.kind or "title"), source)
            tables = chain(tables, (pa.Table.from_pylist(shard, records.RAW) for shard in in_shards(videos)))
        shards = list(store_tables(lake, tables, source.name, prefix=EXPIRING if listings else ""))
    open_ended = [file.place for file in inputs.files if file.is_open_ended()]
    state = state.but(file_count=len(inputs.files), open_ended=open_ended)
    return state.but(raw=shards, rows_read=lake.count(shards), columns=inputs.columns)


def store_tables(lake: Lake, tables: Iterable[pa.Table], name: str, offset: int = 0, prefix: str = "") -> Iterator[str]:
    """Raw shards, with their rows numbered on from `offset`."""
    with progress.bar(f"Reading {name}", None, "rows") as advance:
        for table in tables:
            positions = pa.arange(offset + 1, offset + 1 + len(table))
            yield lake.store("raw", table.set_column(0, "position", positions), prefix)
            offset += len(table)
            advance(len(table))
