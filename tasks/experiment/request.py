"""What a user asks of a study, checked."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from pydantic import BaseModel

from mathtag.core.errors import InputError, did_you_mean
from mathtag.core.project import Project
from mathtag.core.records import CORPORA, KINDS
from mathtag.tasks.experiment.budgets import BUDGETS, Budget

METHODS = {
    "svm": "SVM",
    "xgboost": "XGBoost",
    "random_forest": "random forest",
    "skip_gram": "skip-gram network",
    "mlp": "MLP",
    "base": "BASE",
    "tapt": "TAPT",
    "default": "mathtag's default",
}
ENCODED = ("base", "tapt")
# In the place of corpora: each kind's own alone, which Table 3 needs anyway.
OWN = "own"


class Request(BaseModel):
    """What is empty or None comes from the budget, or from the rows that there are."""

    budget: str = "smoke"
    methods: list[str] = []
    kinds: list[str] = []
    corpora: list[str] = []
    seeds: int | None = None
    search: bool | None = None
    encoder: str | None = None
    tapt_steps: int | None = None
    fresh: bool = False

    def checked(self) -> "Request":
        choices = {"methods": METHODS, "kinds": KINDS, "corpora": [*CORPORA, OWN]}
        picked = {name: _picked(name, getattr(self, name), list(known)) for name, known in choices.items()}
        if picked["corpora"] and picked["methods"] and "tapt" not in picked["methods"]:
            raise InputError("--corpora says what TAPT reads, and --methods leaves TAPT out. Add tapt to --methods.")
        return self.model_copy(update=picked)

    def budget_for(self, project: Project) -> Budget:
        """A project's own encoder stands for MiniLM."""
        budget = BUDGETS[self.budget]
        if own := project.settings.train.encoder:
            own = str(project.resolve(own)) if project.resolve(own).is_dir() else own
            budget = replace(budget, default=replace(budget.default, encoder=own))
            budget = budget if budget.name == "paper" else budget.with_encoder(own)
        if self.encoder:
            budget = budget.with_encoder(self.encoder)
        if self.tapt_steps:
            budget = replace(budget, encoding=replace(budget.encoding, tapt_steps=self.tapt_steps))
        return budget if self.search is None else replace(budget, search=self.search)


def _picked(flag: str, written: Iterable[str], known: Sequence[str]) -> list[str]:
    """In the order of the tables."""
    names = {name.strip().lower().replace("-", "_") for one in written for name in one.split(",")} - {""}
    if odd := sorted(names - set(known)):
        raise InputError(f'--{flag}: there is no "{odd[0]}". {did_you_mean(odd[0], known)}')
    return [name for name in known if name in names]
