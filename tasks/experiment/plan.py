"""Which jobs a study's cells need, and which settings the validation rows choose for them."""

from dataclasses import dataclass
from itertools import product
from typing import Self

from mathtag.core import progress
from mathtag.core.errors import InputError
from mathtag.core.records import CORPORA, KINDS, SPLITS
from mathtag.tasks.experiment.request import METHODS, Request
from mathtag.tasks.experiment.study import OWN_CORPUS, Job, Study


@dataclass(frozen=True)
class Plan:
    study: Study
    cells: list[Job]
    longest_text: dict[str, int]  # in characters, for each kind that has rows to train and to test on

    @classmethod
    def of(cls, study: Study, request: Request) -> Self:
        longest_text: dict[str, int] = {}
        for kind in KINDS:
            train, validation, test = (study.rows(kind, split) for split in SPLITS)
            if train and test:
                longest_text[kind] = max(len(row.text) for row in train + validation + test)
        kinds = request.kinds or list(longest_text)
        missing = [kind for kind in kinds if kind not in longest_text] if kinds else ["item"]
        if missing:
            raise InputError(
                f"{study.lake.project.root} has no labeled {missing[0]}s in both its train and its test split.\n"
                "Give a source a column of standards, or review some items. Archives, sources with train = false "
                "and videos from YouTube's API take no part."
            )
        methods = request.methods or list(METHODS)
        cells = [
            Job(method, kind, OWN_CORPUS[kind] if method == "tapt" else None, seed)
            for seed, method, kind in product(range(request.seeds or study.budget.seeds), methods, kinds)
        ]
        if "tapt" in methods:
            cells += [Job("tapt", kind, corpus, 0) for corpus in _corpora(study, request) for kind in kinds]
        return cls(study, list(dict.fromkeys(cells)), longest_text)

    def trials(self, cell: Job) -> list[Job]:
        """The jobs that tune a cell's settings. TAPT takes the settings of BASE, so that they differ in TAPT alone."""
        budget = self.study.budget
        method = "base" if cell.method == "tapt" else cell.method
        grid = dict(budget.grids.get(method, {}))
        if method == "base" and budget.search:
            grid = dict(budget.search_grid)
            # Of the lengths that cut no text, one is enough. A text has at most a token a character, and two more.
            uncut = sorted(length for length in grid["max_length"] if length >= self.longest_text[str(cell.kind)] + 2)
            grid["max_length"] = [length for length in grid["max_length"] if length not in uncut[1:]]
        points = product(*grid.values()) if grid else []
        return [Job(method, cell.kind, None, 0, dict(zip(grid, point, strict=True))) for point in points]

    def job(self, cell: Job) -> Job:
        """The job that fills a cell. Until all trials are done, it has the settings of the best so far."""

        def validation_score(trial: Job) -> float:
            outcome = self.study.outcome(trial)
            return (outcome["kinds"][cell.kind]["validation_mrr"] or 0) if outcome else -1

        best = max(self.trials(cell), key=validation_score, default=cell)
        kind = None if cell.method == "default" else cell.kind
        return Job(cell.method, kind, cell.corpus, cell.seed, best.settings)

    def tuning_jobs(self) -> list[Job]:
        """The pre-trainings and trials that are left. None of them depends on another."""
        cells = [cell for cell in self.cells if not self._is_done(cell)]
        pretrainings = dict.fromkeys(Job("mlm", None, cell.corpus, cell.seed) for cell in cells if cell.corpus)
        # A pre-training counts as done only while its weights are there, and a finished study discards them.
        left = [job for job in pretrainings if not any(self.study.checkpoints(job).glob("*/adapted.*"))]
        return left + self._undone([trial for cell in cells for trial in self.trials(cell)])

    def final_jobs(self) -> list[Job]:
        """The cells' own jobs that are left, to run after `tuning_jobs`."""
        return self._undone([self.job(cell) for cell in self.cells])

    def jobs(self) -> list[Job]:
        return list(dict.fromkeys(self.tuning_jobs() + self.final_jobs()))

    def cells_done(self) -> int:
        return sum(map(self._is_done, self.cells))

    def _is_done(self, cell: Job) -> bool:
        return not self._undone([*self.trials(cell), self.job(cell)])

    def _undone(self, jobs: list[Job]) -> list[Job]:
        return [job for job in dict.fromkeys(jobs) if not self.study.outcome(job)]


def _corpora(study: Study, request: Request) -> list[str]:
    """Table 4's corpora, less the kinds that the project lacks: without problems, `d+p` becomes `d`."""
    asked = [name for name in request.corpora or study.budget.corpora if name != "own"]
    lacking = [kind for kind, name in OWN_CORPUS.items() if not study.corpora.texts(name, study.budget.encoding)]
    remaining = [set(CORPORA[name]) - set(lacking) for name in asked]
    corpora = [name for name, kinds in CORPORA.items() if set(kinds) in remaining]
    if corpora != asked:
        progress.note(f"With no {' or '.join(lacking)} to read, Table 4's corpora are: {', '.join(corpora) or 'own'}.")
    return corpora
