"""A taxonomy in the lake, with its TEXSTR similarities, which are computed once."""

from dataclasses import replace

import pyarrow as pa
import pyarrow.parquet as pq

from mathtag.core import progress
from mathtag.core.families import family_of
from mathtag.core.files import digest
from mathtag.core.framework import Framework, Link
from mathtag.tasks.taxonomy.load import load_framework
from mathtag.warehouse.lake import Lake

# Part of the folder's name. Raise it when the same taxonomy would be stored differently, similarities included.
STORE_VERSION = 1


_WORDING = ("description", "origin", "statement", "examples", "notes")


def update_taxonomy(lake: Lake) -> str:
    """Store the framework as the settings name it now, unless it is stored already. Returns its folder in the lake."""
    taxonomy = load_framework(lake.project)
    name = f"taxonomy/{digest(STORE_VERSION, *taxonomy.standards, *taxonomy.links)}"
    if not lake.has([name]):
        from mathtag.tasks.taxonomy.similarity import similarity_table  # most runs need no gensim

        with lake.creating(name) as folder, progress.bar("Computing TEXSTR similarities", None):
            folder.mkdir()
            pq.write_table(_standards_table(taxonomy), folder / "standards.parquet")
            pq.write_table(
                pa.Table.from_pylist([link._asdict() for link in taxonomy.links]), folder / "prerequisites.parquet"
            )
            pq.write_table(similarity_table(taxonomy), folder / "similarity.parquet", compression="zstd")
    return name


def stored_framework(lake: Lake, name: str) -> Framework:
    """The project's framework with the wording and links in a folder of the lake."""
    rows = lake.read(f"{name}/standards.parquet").select(["code", *_WORDING]).to_pylist()
    wording = {row["code"]: row | {"examples": tuple(row["examples"]), "notes": tuple(row["notes"])} for row in rows}
    links = tuple(Link(**row) for row in lake.read(f"{name}/prerequisites.parquet").to_pylist())
    return replace(lake.project.framework.reworded(wording), links=links)


def _standards_table(taxonomy: Framework) -> pa.Table:
    columns = ("code", *_WORDING, "grade", "domain", "domain_name", "cluster")
    rows = [
        {name: getattr(standard, name) for name in columns}
        | {
            "position": position,
            "family": family_of(standard.description),
        }
        for position, standard in enumerate(taxonomy.standards, 1)
    ]
    types = {"position": pa.int64(), **dict.fromkeys(["examples", "notes"], pa.list_(pa.string()))}
    return pa.Table.from_pylist(rows, pa.schema({name: types.get(name, pa.string()) for name in rows[0]}))
