"""Streaming a source of any type into the lake."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

import pyarrow as pa

from mathtag.core import progress
from mathtag.core.files import digest
from mathtag.core.project import Project
from mathtag.core.settings import Source
from mathtag.core.urls import is_url, public_name
from mathtag.tasks.frameworks.reading import framework_of
from mathtag.tasks.ingest.answers import check_answers, store_answers
from mathtag.tasks.ingest.files import as_path
from mathtag.tasks.ingest.inputs import READER_VERSION, source_inputs
from mathtag.tasks.ingest.records import SHARD_ROWS, as_batches, in_tables
from mathtag.tasks.ingest.youtube import source as youtube
from mathtag.tasks.ingest.youtube.key import api_key
from mathtag.tasks.ingest.youtube.listings import Listing, is_address, listings_of
from mathtag.tasks.ingest.youtube.store import open_store
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.manifest import EXPIRING, SourceState


def api_listings(project: Project, source: Source) -> list[Listing]:
    return listings_of(source, framework_of(project)) if source.type == "youtube" else []


def check_source(project: Project, source: Source) -> None:
    """Raise the errors that show without reading all of a source, and without a request to an API."""
    if source.type == "answers":
        check_answers(project, source)
        return
    if not is_url(as_path(source.path or "")):  # checking a URL would download it twice
        source_inputs(project, source).check()
    if api_listings(project, source) and not youtube.has_worked(project, source):
        api_key()


def settings_of(project: Project, source: Source) -> dict[str, Any]:
    """Return the fields of a source's state that follow from its settings alone."""
    path = public_name(source.path) if source.path and not is_address(source.path) else source.path
    path = source.shown_address if source.type == "database" else path
    profile = source.profile or project.settings.label.profile
    allowed = {"train": source.train, "second_opinion": source.second_opinion}
    return {"name": source.name, "type": source.type, "path": path, "profile": profile} | allowed


def store_raw(lake: Lake, source: Source, last: SourceState | None = None) -> SourceState:
    """Read a source into raw shards. Files that have not changed are not parsed again."""
    reading = source.model_dump_json(include={"type", "kind", "grade", "columns", "encoding", "sheet", "skills"})
    state = SourceState(
        **settings_of(lake.project, source), column_settings=digest(reading), reader_version=READER_VERSION
    )
    if source.type == "answers":
        return store_answers(lake, source, state, last)
    inputs = source_inputs(lake.project, source)
    listings = api_listings(lake.project, source)
    if listings:
        with open_store(lake.project) as store:
            state = state.but(**youtube.update(lake.project, source, listings, store), expires_at=store.expires_at())
            videos = as_batches(youtube.video_records(store, source.kind or "title"))
            tables = chain(
                inputs.tables(SHARD_ROWS), in_tables(videos, inputs.source.grade, SHARD_ROWS, inputs.framework)
            )
            shards = list(store_tables(lake, tables, source.name, prefix=EXPIRING))
    elif inputs.query:  # only reading it shows whether it has changed
        shards = list(store_tables(lake, inputs.tables(SHARD_ROWS), source.name))
    else:
        state = state.but(fingerprint=inputs.fingerprint())
        if (
            last
            and (last.fingerprint, last.reader_version) == (state.fingerprint, READER_VERSION)
            and lake.has(last.raw)
        ):
            return state.but(raw=last.raw, rows_read=last.rows_read, columns=last.columns)
        shards = list(store_tables(lake, inputs.tables(SHARD_ROWS), source.name))
    open_ended = [file.place for file in inputs.files if file.is_open_ended()]
    state = state.but(file_count=len(inputs.files), open_ended=open_ended)
    return state.but(raw=shards, rows_read=lake.count(shards), columns=inputs.columns)


def store_tables(lake: Lake, tables: Iterable[pa.Table], name: str, offset: int = 0, prefix: str = "") -> Iterator[str]:
    """Store tables as raw shards, number their rows on from `offset`, and yield the shards' names."""
    with progress.bar(f"Reading {name}", None, "rows") as advance:
        for table in tables:
            positions = pa.arange(offset + 1, offset + 1 + len(table))
            yield lake.store("raw", table.set_column(0, "position", positions), prefix)
            offset += len(table)
            advance(len(table))
