"""A project's taxonomy in the lake: its wording, its links and their TEXSTR similarities, which are computed once."""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import BaseModel, TypeAdapter

from mathtag.core import progress, records
from mathtag.core.errors import MathtagError, first_line
from mathtag.core.families import family_of
from mathtag.core.files import digest, write_json
from mathtag.core.framework import Framework
from mathtag.core.settings import BUILTIN
from mathtag.core.urls import is_web, public_name
from mathtag.model.card import FRAMEWORK
from mathtag.tasks.frameworks.reading import framework_of
from mathtag.tasks.taxonomy import pages
from mathtag.tasks.taxonomy.places import read_graph, read_standards
from mathtag.warehouse.frameworks import WORDING, stored_framework
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.manifest import Manifest

# Part of the folder's name. Raise it when the same taxonomy would be stored differently, similarities included.
STORE_VERSION = 1
FETCHED_FILE = "fetched.json"

_STANDS_IN = "The copy from an earlier run is used."


class Fetched(BaseModel):
    """Which stored taxonomy holds what was last fetched from the settings' URLs."""

    taxonomy: str
    times: dict[str, float]
    """When each URL was last fetched whole, as a Unix time. The key is a digest, since a URL may hold secrets."""


def update_taxonomy(lake: Lake) -> str:
    """Store the framework as the settings name it now, unless it is stored already. Returns its folder in the lake."""
    settings = lake.project.settings.taxonomy
    framework = framework_of(lake.project)
    times: dict[str, float] = {}
    if settings.standards != BUILTIN:
        framework = replace(framework, standards=_read(lake, "standards", times).standards)
        count = _count_reworded(framework)
        if count < len(framework.standards):
            lacking = f"{len(framework.standards) - count} keep their built-in summary"
            progress.note(f"{public_name(settings.standards)} has {count} standards. {lacking}.")
    if settings.graph != BUILTIN:
        framework = replace(framework, links=_read(lake, "graph", times).links)
    content = (*framework.standards, *framework.links, *framework.parts, *framework.crosswalk)
    name = f"taxonomy/{digest(STORE_VERSION, *content)}"
    if not lake.has([name]):
        _write(lake, name, framework)
    if times:
        write_json(lake.path(FETCHED_FILE), Fetched(taxonomy=name, times=times).model_dump())
    return name


def project_framework(lake: Lake, manifest: Manifest) -> Framework:
    """The framework of the manifest's labels, or before there are any, the one that the settings name."""
    return stored_framework(lake, manifest.taxonomy) if manifest.taxonomy else framework_of(lake.project)


def _read(lake: Lake, setting: str, times: dict[str, float]) -> Framework:
    """Read what a setting names, and enter a URL in `times`. If a URL fails or has lost pages, its copy stands in."""
    place = getattr(lake.project.settings.taxonomy, setting)
    read = read_standards if setting == "standards" else read_graph
    if not is_web(place):
        return read(lake.project).framework
    key = digest(setting, place)
    earlier, times[key] = _fetched_before(lake, key)
    if earlier and time.time() - times[key] < lake.project.settings.taxonomy.recheck_days * 24 * 60 * 60:
        return earlier
    try:
        framework, is_complete = read(lake.project)
    except MathtagError as error:
        if not earlier:
            raise
        progress.note(f"{first_line(error)} {_STANDS_IN}")
        return earlier
    is_crawled = any(standard.origin == pages.ORIGIN for standard in framework.standards)
    if earlier and is_crawled and _count_reworded(framework) < _count_reworded(earlier):
        shown = f"{_count_reworded(framework)} of its {_count_reworded(earlier)} standards"
        progress.note(f"{public_name(place)} shows {shown}. {_STANDS_IN}")
        return earlier
    if is_complete:
        times[key] = time.time()
    return framework


def _fetched_before(lake: Lake, key: str) -> tuple[Framework | None, float]:
    with suppress(OSError, ValueError):  # a record that is missing or damaged only costs a download
        fetched = Fetched.model_validate_json(lake.path(FETCHED_FILE).read_bytes())
        if key in fetched.times and lake.has([fetched.taxonomy]):
            return stored_framework(lake, fetched.taxonomy), fetched.times[key]
    return None, 0


def _count_reworded(framework: Framework) -> int:
    return sum(standard.origin != BUILTIN for standard in framework.standards)


def _write(lake: Lake, name: str, framework: Framework) -> None:
    from mathtag.tasks.taxonomy.similarity import similarity_table  # noqa: PLC0415 - most runs need no gensim

    columns = ("code", *WORDING, "grade", "domain", "domain_name", "cluster")
    standards = {column: [getattr(standard, column) for standard in framework.standards] for column in columns}
    standards["position"] = list(range(1, len(framework.standards) + 1))
    standards["family"] = [family_of(description) for description in standards["description"]]
    types = {"position": pa.int64(), "examples": pa.list_(pa.string()), "notes": pa.list_(pa.string())}
    schema = pa.schema({column: types.get(column, pa.string()) for column in standards})
    links = _texts(["from_code", "to_code", "origin"], framework.links)
    with lake.creating(name) as folder, progress.bar("Computing TEXSTR similarities", None):
        folder.mkdir()
        pq.write_table(pa.table(standards, schema), folder / "standards.parquet")
        pq.write_table(links, folder / "prerequisites.parquet")
        pq.write_table(similarity_table(framework), folder / "similarity.parquet", compression="zstd")
        pq.write_table(_texts(records.STANDARD_PARTS.names, framework.parts), folder / "parts.parquet")
        pq.write_table(_texts(records.CROSSWALK.names, framework.crosswalk), folder / "crosswalk.parquet")
        if not framework.is_common_core:
            (folder / FRAMEWORK).write_bytes(TypeAdapter(Framework).dump_json(framework))


def _texts(names: list[str], rows: Sequence[tuple[str, ...]]) -> pa.Table:
    return pa.table({name: pa.array([row[index] for row in rows], pa.string()) for index, name in enumerate(names)})
