"""Labeling without the lake or Prefect: files in, and a file out."""

import math
from collections import Counter
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from functools import partial
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from mathtag import sql
from mathtag.core import progress
from mathtag.core.files import atomic
from mathtag.core.parallel import in_order, processes, worker_count
from mathtag.core.records import FLAGS, STORED_RANKS
from mathtag.core.settings import Source
from mathtag.formats.writers.files import writer_for
from mathtag.formats.writers.kept_columns import with_kept_columns
from mathtag.model.calibration import review_rule
from mathtag.model.encoders.devices import choose_device
from mathtag.tasks.ingest.inputs import named_inputs
from mathtag.tasks.labeling.labeler import Labeler
from mathtag.tasks.labeling.results import Labeled, label_records
from mathtag.tasks.labeling.second_opinions import SecondOpinion
from mathtag.tasks.labeling.taught import crosswalk_codes
from mathtag.tasks.labeling.units import in_their_units
from mathtag.tasks.outputs import check_output
from mathtag.tasks.training.distilling import read_until_large
from mathtag.warehouse.cards import read_card
from mathtag.warehouse.database import connect, fetch

# A shard ends at so many rows, or so many bytes of text, so that workers get like amounts of work.
SHARD_ROWS, SHARD_BYTES = 10_000, 1_000_000


def label_files(
    paths: list[str], source: Source, out: Path, labeler: Labeler, second_opinion: SecondOpinion | None = None
) -> dict[str, Any]:
    """Write a row for each input row, in order."""
    write = writer_for(out)
    inputs = named_inputs(paths, source, labeler.framework)
    check_output(out, labeler.project, inputs.files)
    inputs.skills = []  # reference labels are of no use here
    shards = label_tables(inputs.tables(SHARD_ROWS), labeler, second_opinion)
    counts: Counter[str] = Counter()
    kinds: set[str] = set()
    # DuckDB remembers the ids, since a file may have more of them than fit in memory.
    with TemporaryDirectory() as spill, connect(memory_limit="300MB", temp_directory=spill, threads="1") as database:
        database.execute("create table seen (item_id text, text_hash ubigint, position bigint, location text)")

        def counted(shard: Labeled) -> pa.Table:
            database.register("shard", shard.usable)
            database.execute("insert into seen select item_id, hash(text), position, location from shard")
            kinds.update(shard.usable["kind"].unique().to_pylist())
            counts.update(_counts(*shard))
            return finished(shard.rows, labeler, source.columns.keep or [])

        with atomic(out) as temporary, closing(shards):
            write(temporary, map(counted, shards))
        [clashes] = fetch(database, sql.read("lake/clashing_ids"))
    card, settings = read_card(labeler.folder), labeler.settings
    facts: dict[str, Any] = {"out": str(out), "model_id": card["model_id"], "profile": labeler.profile}
    facts["second_opinion"] = second_opinion and second_opinion.summary
    return facts | review_rule(card, settings, kinds) | counts | clashes


def finished(rows: pa.Table, labeler: Labeler, kept: Sequence[str]) -> pa.Table:
    """Add the codes of any crosswalk, and the user's own columns."""
    if labeler.framework.crosswalk:
        rows = rows.append_column("crosswalk_codes", crosswalk_codes(rows["standards"], labeler.framework))
    return with_kept_columns(rows, kept).drop_columns("metadata")


def plan_asking(paths: list[str], source: Source, labeler: Labeler, second_opinion: SecondOpinion) -> dict[str, Any]:
    """Label the files only to count what a second opinion on them would take."""
    inputs = named_inputs(paths, source, labeler.framework)
    inputs.skills = []
    shards = label_tables(inputs.tables(SHARD_ROWS), labeler, second_opinion)
    rows = sum(len(shard.rows) for shard in shards)
    return {"dry_run": True, "rows": rows, "second_opinion": second_opinion.summary}


def label_tables(
    tables: Iterator[pa.Table], labeler: Labeler, second_opinion: SecondOpinion | None = None
) -> Generator[Labeled]:
    """Label tables of raw records, shard by shard."""
    shards = chain.from_iterable(map(_in_shards, tables))
    first, labeler.is_large = read_until_large(shards)  # bad input shows before a model is loaded, or made
    project, folder, settings = labeler.project, labeler.folder, labeler.settings
    device = project.settings.train.device if project else "auto"
    # The full model fills every core by itself, and a GPU serves one process best.
    in_parallel = labeler.is_large and labeler.profile != "accurate"
    in_parallel = in_parallel and (labeler.profile == "fast" or choose_device(device) == "cpu")
    workers = worker_count(project.settings.run.workers if project else None) if in_parallel else 1
    ranks = STORED_RANKS if second_opinion else settings.top_k
    work = partial(label_records, folder=folder, device=device, rules=labeler.rules, settings=settings, ranks=ranks)
    labeled = in_their_units(_labeled(chain(first, shards), work, workers), folder, settings)
    return second_opinion.on_shards(labeled, folder, settings) if second_opinion else labeled


def _in_shards(table: pa.Table) -> Iterator[pa.Table]:
    """The shards are copies, since a slice would take its whole table along to the worker."""
    count = math.ceil(len(table) / (table["text"].nbytes // SHARD_BYTES + 1))
    table = table.drop_columns(["standards", "weak_standards"])
    return (table.take(pa.arange(start, min(start + count, len(table)))) for start in range(0, len(table), count))


def _labeled(shards: Iterator[pa.Table], work: Callable[..., Labeled], workers: int) -> Generator[Labeled]:
    with progress.bar("Labeling", None, "rows") as advance:
        if workers == 1:
            yield from (work(shard, advance=advance) for shard in shards)
            return
        with processes(workers) as pool:
            for labeled in in_order(pool, work, shards, ahead=2 * workers):
                advance(len(labeled.rows))
                yield labeled


def _counts(rows: pa.Table, usable: pa.Table) -> dict[str, int]:
    rejected = len(rows) - len(usable)
    return {
        "rows": len(rows),
        "labeled": len(usable),
        "needs_review": pc.sum(rows["needs_review"]).as_py() - rejected,
        "flagged": pc.sum(pc.is_in(rows["review_reason"], pa.array(FLAGS))).as_py(),
        "rejected": rejected,
    }
