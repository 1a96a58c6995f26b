"""The paper's seven corpora, as Parquet."""

import pyarrow as pa
import pyarrow.parquet as pq

from mathtag import sql
from mathtag.core import records
from mathtag.core.files import digest
from mathtag.core.records import CORPORA
from mathtag.warehouse.database import fetch
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.manifest import Manifest, expiry_prefix
from mathtag.warehouse.tables import draft_tables

# Raise it when `sql/lake/corpus.sql` gives other rows or columns.
CORPUS_VERSION = 4


def corpora_name(draft: Manifest) -> str:
    """The folder for the corpora of a manifest's rows, named by all that they depend on."""
    learned_from = [name for source in draft.sources if source.train for name in source.items]
    labels = [*draft.source_decisions, *draft.teaching_opinions]
    key = digest(CORPUS_VERSION, draft.taxonomy, *draft.items, *draft.splits, *learned_from, *labels)
    return f"corpora/{expiry_prefix(*learned_from)}{key}"


def build_corpora(lake: Lake, draft: Manifest) -> Manifest:
    folder = corpora_name(draft)
    statistics = lake.new(f"{folder}/statistics.parquet")  # written last
    if not lake.has([statistics, lake.new(folder)]):
        rows = []
        with draft_tables(lake, draft) as connection:
            for name, kinds in CORPORA.items():
                corpus = lake.store_query(connection, f"{folder}/{name}.parquet", sql.read("lake/corpus"), kinds=kinds)
                lake.expose(connection, "corpus", [corpus])
                rows += fetch(connection, sql.read("lake/corpus_statistics"), name=name)
        with lake.creating(statistics) as temporary:
            pq.write_table(pa.Table.from_pylist(rows, records.CORPUS_STATISTICS), temporary)
    return draft.but(corpora=lake.new(folder))
