"""The options of `mathtag experiment`."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Self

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


class Request(BaseModel):
    """What a user asks of a study. An option that is left empty comes from the budget, or from the project's rows."""

    budget: str = "smoke"
    methods: list[str] = []
    kinds: list[str] = []
    corpora: list[str] = []  # "own" stands for each kind's own corpus, which Table 3 needs anyway
    seeds: int | None = None
    search: bool | None = None
    encoder: str | None = None
    tapt_steps: int | None = None
    fresh: bool = False

    def checked(self) -> Self:
        """A copy whose lists are split at commas and put in the tables' order. An unknown name is an error."""
        choices: dict[str, Sequence[str]] = {"methods": list(METHODS), "kinds": KINDS, "corpora": [*CORPORA, "own"]}
        picked = {flag: _parse_names(flag, getattr(self, flag), known) for flag, known in choices.items()}
        if picked["corpora"] and picked["methods"] and "tapt" not in picked["methods"]:
            raise InputError("--corpora says what TAPT reads, and --methods leaves TAPT out. Add tapt to --methods.")
        return self.model_copy(update=picked)

    def budget_for(self, project: Project) -> Budget:
        """The budget with these options applied. The project's `train.encoder` takes the place of MiniLM."""
        budget = BUDGETS[self.budget]
        own_encoder = project.settings.train.encoder
        if own_encoder and project.resolve(own_encoder).is_dir():
            own_encoder = str(project.resolve(own_encoder))
        encoder = self.encoder or (None if budget.name == "paper" else own_encoder)
        encoding = replace(budget.encoding, tapt_steps=self.tapt_steps or budget.encoding.tapt_steps)
        return replace(
            budget,
            encoding=replace(encoding, encoder=encoder or encoding.encoder),
            default=replace(budget.default, encoder=own_encoder or budget.default.encoder),
            search=budget.search if self.search is None else self.search,
        )


def _parse_names(flag: str, values: Iterable[str], known: Sequence[str]) -> list[str]:
    names = {name.strip().lower().replace("-", "_") for name in ",".join(values).split(",")}
    unknown = sorted(names - {"", *known})
    if unknown:
        raise InputError(f'--{flag}: there is no "{unknown[0]}". {did_you_mean(unknown[0], known)}')
    return [name for name in known if name in names]
