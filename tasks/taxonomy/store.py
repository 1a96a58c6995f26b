"""A taxonomy in the lake, with its TEXSTR similarities, which are computed once."""

from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from mathtag.core import codes, progress, starter
from mathtag.core.files import digest
from mathtag.tasks.cleaning.families import family_of
from mathtag.tasks.taxonomy.load import Link, Standard, Taxonomy
from mathtag.warehouse.lake import Lake

# Part of the folder's name. Raise it when the same taxonomy would be stored differently, similarities included.
STORE_VERSION = 1


def store_taxonomy(lake: Lake, taxonomy: Taxonomy) -> str:
    name = f"taxonomy/{digest(STORE_VERSION, *taxonomy.standards, *taxonomy.wordings(), *taxonomy.links)}"
    if not lake.has([name]):
        from mathtag.tasks.scoring.similarity import similarity_table  # most runs need no gensim

        with lake.creating(name) as folder, progress.bar("Computing TEXSTR similarities", None):
            folder.mkdir()
            pq.write_table(_standards_table(taxonomy), folder / "standards.parquet")
            pq.write_table(
                pa.Table.from_pylist([link._asdict() for link in taxonomy.links]), folder / "prerequisites.parquet"
            )
            pq.write_table(similarity_table(taxonomy), folder / "similarity.parquet", compression="zstd")
    return name


def stored_taxonomy(lake: Lake, name: str) -> Taxonomy:
    def rows(table: str, columns: tuple[str, ...]) -> list[dict[str, Any]]:
        return lake.read(f"{name}/{table}.parquet").select(columns).to_pylist()

    return Taxonomy(
        [Standard(**row) for row in rows("standards", Standard._fields)],
        [Link(**row) for row in rows("prerequisites", Link._fields)],
    )


def _standards_table(taxonomy: Taxonomy) -> pa.Table:
    domain_names = starter.domain_names()
    rows = [
        standard._asdict()
        | {
            "grade": codes.grade_of(standard.code),
            "domain": codes.domain_of(standard.code),
            "domain_name": domain_names[codes.domain_of(standard.code)],
            "cluster": codes.cluster_of(standard.code),
            "position": position,
            "family": family_of(standard.description),
        }
        for position, standard in enumerate(taxonomy.standards, 1)
    ]
    types = {"position": pa.int64(), **dict.fromkeys(["examples", "notes"], pa.list_(pa.string()))}
    return pa.Table.from_pylist(rows, pa.schema({name: types.get(name, pa.string()) for name in rows[0]}))
