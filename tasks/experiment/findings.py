"""Turning a study's outcomes into rows of the warehouse, and publishing them."""

import json
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import combinations
from typing import Any

import numpy as np
import pyarrow as pa

from mathtag.core import records
from mathtag.core.families import family_of
from mathtag.tasks.experiment.plan import Plan
from mathtag.tasks.experiment.ratings import pairs_to_rate
from mathtag.tasks.experiment.recovery import Miss, Similarities, recoveries
from mathtag.tasks.experiment.request import METHODS
from mathtag.tasks.experiment.statistics import paired_p_value
from mathtag.tasks.experiment.study import OWN_CORPUS, Cell
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.manifest import Experiment
from mathtag.warehouse.publish import publish
from mathtag.warehouse.runs import Run, drafting

Rows = list[dict[str, Any]]
FOLDER = "findings"
DEPTHS = {"acc_at_1": 1, "acc_at_3": 3}
CONTENDERS = ("tapt", "default")


def publish_findings(run: Run, plan: Plan) -> None:
    """With the cells that the same study finished earlier."""
    study, lake = plan.study, run.lake
    cells = list(dict.fromkeys([*study.finished_cells(), *plan.cells]))
    found = _Findings(plan, cells)
    tables = {
        "results": list(map(found.result, found.outcomes)),
        "comparisons": list(found.comparisons()),
        **found.of_misses(Similarities(lake.checked(f"{study.taxonomy_folder}/similarity.parquet"), study.framework())),
    }
    with drafting(run) as draft:
        files = {name: _stored(lake, name, study.experiment_id, rows) for name, rows in tables.items()}
        earlier = {name: one for name, one in draft.experiments.items() if name != study.experiment_id}
        before = draft.experiments.get(study.experiment_id)
        files = (before.files if before else {}) | files  # its ratings stay
        entry = Experiment(budget=study.budget.name, run_id=run.run_id, finished_at=datetime.now(UTC), files=files)
        publish(draft.but(experiments=earlier | {study.experiment_id: entry}), run)
    study.finish(cells)


def _stored(lake: Lake, name: str, experiment_id: str, rows: Rows) -> str:
    named = [row | {"experiment_id": experiment_id} for row in rows]
    return lake.store(FOLDER, pa.Table.from_pylist(named, records.EXPERIMENT_FILES[name]))


class _Findings:
    def __init__(self, plan: Plan, cells: list[Cell]) -> None:
        self.study, kinds = plan.study, {cell.kind for cell in cells}
        self.outcomes = {cell: outcome for cell in cells if (outcome := self.study.outcome(plan.job(cell)))}
        self.test = {kind: self.study.rows(kind, "test") for kind in kinds}
        self.train_rows = {kind: len(self.study.rows(kind, "train")) for kind in kinds}
        # Table 3's cells, by kind and method.
        self.seeds: dict[str, dict[str, list[Cell]]] = defaultdict(lambda: defaultdict(list))
        for cell in sorted(self.outcomes, key=lambda cell: (list(METHODS).index(cell.method), cell.seed)):
            if cell.corpus in (None, OWN_CORPUS[cell.kind]):
                self.seeds[cell.kind][cell.method].append(cell)

    def candidates(self, cell: Cell) -> list[list[str]]:
        return [codes.split() for codes in self.outcomes[cell]["kinds"][cell.kind]["codes"]]

    def hits(self, cell: Cell, depth: int) -> np.ndarray:
        pairs = zip(self.test[cell.kind], self.candidates(cell), strict=True)
        return np.array([not set(row.codes).isdisjoint(codes[:depth]) for row, codes in pairs])

    def result(self, cell: Cell) -> dict[str, Any]:
        outcome = self.outcomes[cell]
        return outcome | {
            **cell._asdict(),
            "tapt_corpus": cell.corpus,
            **{metric: self.hits(cell, depth).mean() for metric, depth in DEPTHS.items()},
            "validation_mrr": outcome["kinds"][cell.kind]["validation_mrr"],
            "train_rows": self.train_rows[cell.kind],
            "test_rows": len(self.test[cell.kind]),
            "settings": json.dumps(outcome["job"]["settings"]),
        }

    def comparisons(self) -> Iterator[dict[str, Any]]:
        """TAPT and the default against each method before them. A row's hits are averaged over the seeds."""
        for kind, methods in self.seeds.items():
            families, names = [family_of(row.text) for row in self.test[kind]], list(methods)
            for metric, depth in DEPTHS.items():
                hits = {name: np.mean([self.hits(cell, depth) for cell in methods[name]], 0) for name in names}
                for method, against in (pair for pair in combinations(reversed(names), 2) if pair[0] in CONTENDERS):
                    differences = hits[method] - hits[against]
                    row = {"kind": kind, "metric": metric, "method": method, "against": against}
                    yield row | {"difference": differences.mean(), "p_value": paired_p_value(differences, families)}

    def of_misses(self, similarities: Similarities) -> dict[str, Rows]:
        """For each method's first seed."""
        found: dict[str, Rows] = {"recoveries": [], "pairs": []}
        for cell in (cells[0] for methods in self.seeds.values() for cells in methods.values()):
            rows = zip(self.test[cell.kind], self.candidates(cell), strict=True)
            misses = [Miss(row.text, row.codes, codes) for row, codes in rows if set(row.codes).isdisjoint(codes)]
            found["recoveries"] += [cell._asdict() | row for row in recoveries(misses, similarities)]
            found["pairs"] += pairs_to_rate(self.study.experiment_id, cell, misses, similarities)
        return found
