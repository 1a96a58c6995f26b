"""Turning the outcomes of a study's jobs into rows of the warehouse, and publishing them."""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict
from datetime import UTC, datetime
from functools import cache
from itertools import combinations
from typing import Any

import numpy as np
import pyarrow as pa

from mathtag.core import records
from mathtag.core.families import family_of
from mathtag.tasks.experiment.plan import Plan
from mathtag.tasks.experiment.ratings import pairs_to_rate
from mathtag.tasks.experiment.request import METHODS
from mathtag.tasks.experiment.statistics import Prediction, Similarities, paired_p_value, recoveries
from mathtag.tasks.experiment.study import OWN_CORPUS, Job
from mathtag.warehouse.manifest import Experiment
from mathtag.warehouse.publish import publish
from mathtag.warehouse.runs import Run, drafting

DEPTHS = {"acc_at_1": 1, "acc_at_3": 3}


def publish_findings(run: Run, plan: Plan) -> None:
    """Publish the plan's cells along with those that the same study finished earlier, and end the study."""
    study = plan.study
    earlier_cells = [Job(*cell) for cell in study.facts().get("cells", [])]
    cells = list(dict.fromkeys(earlier_cells + plan.cells))
    tables = _tables(plan, cells)
    with drafting(run) as draft:
        earlier = draft.experiments.get(study.experiment_id)
        files = dict(earlier.files) if earlier else {}  # so that its ratings stay
        for name, rows in tables.items():
            rows = [row | {"experiment_id": study.experiment_id} for row in rows]
            files[name] = run.lake.store("findings", pa.Table.from_pylist(rows, records.EXPERIMENT_FILES[name]))
        entry = Experiment(budget=study.budget.name, run_id=run.run_id, finished_at=datetime.now(UTC), files=files)
        publish(draft.but(experiments=draft.experiments | {study.experiment_id: entry}), run)
    study.save_facts(cells=[[cell.method, cell.kind, cell.corpus, cell.seed] for cell in cells])
    study.discard_work()


def _tables(plan: Plan, cells: list[Job]) -> dict[str, list[dict[str, Any]]]:
    """Rows for `records.EXPERIMENT_FILES`. They may have more keys than those schemas, which pick the columns."""
    study = plan.study
    rows_of = cache(study.rows)
    similarities = Similarities(study.lake.read(f"{study.taxonomy}/similarity.parquet"))
    tables: dict[str, list[dict[str, Any]]] = {"results": [], "comparisons": [], "recoveries": [], "pairs": []}
    hits: dict[tuple[str, str], dict[str, list[list[bool]]]] = defaultdict(lambda: defaultdict(list))
    for cell in sorted(cells, key=lambda cell: list(METHODS).index(cell.method)):
        job = plan.job(cell)
        outcome = study.outcome(job)
        if not (outcome and cell.kind):
            continue
        predicted = outcome["kinds"][cell.kind]
        test_rows = zip(rows_of(cell.kind, "test"), predicted["codes"], strict=True)
        predictions = [Prediction(row.text, row.codes, codes.split()) for row, codes in test_rows]
        result = outcome | predicted | asdict(cell) | {"tapt_corpus": cell.corpus, "settings": json.dumps(job.settings)}
        result |= {"train_rows": len(rows_of(cell.kind, "train")), "test_rows": len(predictions)}
        in_table_3 = cell.corpus in (None, OWN_CORPUS[cell.kind])
        for metric, depth in DEPTHS.items():
            cell_hits = [prediction.is_hit(depth) for prediction in predictions]
            result[metric] = np.mean(cell_hits)
            if in_table_3:
                hits[cell.kind, metric][cell.method].append(cell_hits)
        tables["results"].append(result)
        if in_table_3 and cell.seed == 0:
            misses = [prediction for prediction in predictions if not prediction.is_hit(3)]
            tables["recoveries"] += [asdict(cell) | row for row in recoveries(misses, similarities)]
            tables["pairs"] += pairs_to_rate(study.experiment_id, cell, misses, similarities)
    for (kind, metric), by_method in hits.items():
        families = [family_of(row.text) for row in rows_of(kind, "test")]
        tables["comparisons"] += [row | {"kind": kind, "metric": metric} for row in _compare(by_method, families)]
    return tables


def _compare(hits: dict[str, list[list[bool]]], families: list[str]) -> Iterator[dict[str, Any]]:
    """TAPT and the default against each method before them. A test row's hits are averaged over the seeds."""
    for method, against in combinations(reversed(hits), 2):
        if method in ("tapt", "default"):
            differences = np.mean(hits[method], 0) - np.mean(hits[against], 0)
            p_value = paired_p_value(differences, families)
            yield {"method": method, "against": against, "difference": differences.mean(), "p_value": p_value}
