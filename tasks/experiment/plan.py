"""Which jobs a study's cells need, and the settings that validation chooses for them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any, Self

from mathtag.core import progress
from mathtag.core.errors import InputError
from mathtag.core.records import CORPORA, KINDS
from mathtag.tasks.experiment.request import ENCODED, METHODS, OWN, Request
from mathtag.tasks.experiment.study import OWN_CORPUS, Cell, Job, Study

# Around a text's own.
SPECIAL_TOKENS = 2


@dataclass(frozen=True)
class Plan:
    study: Study
    cells: list[Cell]
    """Those that are asked for."""
    longest: dict[str, int]
    """In characters, for each kind that has rows to learn from and to test on."""

    @classmethod
    def of(cls, study: Study, request: Request) -> Self:
        longest: dict[str, int] = {}
        for kind in KINDS:
            if (train := study.rows(kind, "train")) and (test := study.rows(kind, "test")):
                longest[kind] = max(len(row.text) for row in (*train, *test, *study.rows(kind, "validation")))
        if missing := [kind for kind in request.kinds if kind not in longest] or (not longest and ["item"]):
            raise InputError(
                f"{study.lake.project.root} has no labeled {missing[0]}s in both its train and its test split.\n"
                "Give a source a column of standards, or review some items. Archives, sources with train = false "
                "and videos from YouTube's API take no part."
            )
        kinds, methods = request.kinds or list(longest), request.methods or list(METHODS)
        cells = [
            Cell(method, kind, OWN_CORPUS[kind] if method == "tapt" else None, seed)
            for seed, method, kind in product(range(request.seeds or study.budget.seeds), methods, kinds)
        ]
        if "tapt" in methods:
            cells += [Cell("tapt", kind, corpus, 0) for corpus in _corpora(study, request) for kind in kinds]
        return cls(study, list(dict.fromkeys(cells)), longest)

    def trials(self, cell: Cell) -> list[Job]:
        """TAPT takes BASE's settings, so that the two differ in TAPT alone."""
        budget = self.study.budget
        if cell.method in ENCODED and budget.search:
            # A text has no more tokens than characters, and lengths that cut nothing are all alike.
            lengths = sorted(budget.search_grid["max_length"])
            enough = next((one for one in lengths if one >= self.longest[cell.kind] + SPECIAL_TOKENS), lengths[-1])
            points = [point for point in _points(budget.search_grid) if point["max_length"] <= enough]
            return [Job("base", cell.kind, None, 0, point) for point in points]
        grid = budget.grids.get(cell.method)
        return [Job(cell.method, cell.kind, None, 0, point) for point in _points(grid)] if grid else []

    def job(self, cell: Cell) -> Job:
        """Until all of its trials are done, it has the settings of the best so far."""

        def score(trial: Job) -> float:
            outcome = self.study.outcome(trial)
            return outcome["kinds"][cell.kind]["validation_mrr"] or 0 if outcome else -1

        best = max(self.trials(cell), key=score, default=None)
        kind = None if cell.method == "default" else cell.kind
        return Job(cell.method, kind, cell.corpus, cell.seed, best.settings if best else {})

    def first_jobs(self) -> list[Job]:
        """The trials, and the stage of TAPT that several cells share. None needs another."""
        waiting = [cell for cell in self.cells if not self._is_done(cell)]
        adapted = dict.fromkeys(adaptation(cell.corpus, cell.seed) for cell in waiting if cell.corpus)
        # Its weights are in its checkpoints, which go when a study is finished.
        unadapted = [job for job in adapted if not any(self.study.checkpoints(job).glob("*/adapted.*"))]
        return unadapted + self._undone([trial for cell in waiting for trial in self.trials(cell)])

    def last_jobs(self) -> list[Job]:
        return self._undone([self.job(cell) for cell in self.cells])

    def jobs(self) -> list[Job]:
        """All that are left, as far as can be told."""
        return list(dict.fromkeys([*self.first_jobs(), *self.last_jobs()]))

    def cells_done(self) -> int:
        return sum(map(self._is_done, self.cells))

    def _is_done(self, cell: Cell) -> bool:
        return not self._undone([*self.trials(cell), self.job(cell)])

    def _undone(self, jobs: Sequence[Job]) -> list[Job]:
        return [job for job in dict.fromkeys(jobs) if not self.study.outcome(job)]


def adaptation(corpus: str, seed: int) -> Job:
    return Job("mlm", None, corpus, seed)


def _points(grid: Any) -> list[dict[str, Any]]:
    return [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]


def _corpora(study: Study, request: Request) -> list[str]:
    """A corpus that lacks one of its kinds is the smaller one of the others."""
    asked = [name for name in request.corpora or study.budget.corpora if name != OWN]
    lacking = [kind for kind, name in OWN_CORPUS.items() if not study.corpora.texts(name, study.budget.encoding)]
    left = [[kind for kind in CORPORA[name] if kind not in lacking] for name in asked]
    found = [name for name, kinds in CORPORA.items() if kinds in left]
    if found != asked:
        progress.note(f"With no {' or '.join(lacking)} to read, Table 4's corpora are: {', '.join(found) or OWN}.")
    return found
