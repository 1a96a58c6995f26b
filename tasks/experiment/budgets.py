"""The three budgets of a study: how many rows, seeds, settings and training steps each one takes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from mathtag.core.records import CORPORA
from mathtag.model.presets import PRESETS, Recipe

# The values to try for each setting. Where several do equally well, the first is chosen.
Grid = Mapping[str, Sequence[Any]]


@dataclass(frozen=True)
class Budget:
    """The fields' names and order are part of a study's id, so stored studies depend on them."""

    name: str
    seeds: int
    corpora: tuple[str, ...]  # that Table 4 compares
    most_train: int | None  # rows of each kind, as are the next two
    most_validation: int | None
    most_test: int | None
    grids: Mapping[str, Grid]  # for the baselines, which are always tuned
    encoding: Recipe  # for BASE and TAPT
    search: bool  # whether BASE is tuned on `search_grid`
    search_grid: Grid
    default: Recipe  # for mathtag's default method
    tapt_length: int | None = None  # tokens that TAPT keeps of a text, if fewer than fine-tuning does


# The standard preset's encoder and head, without what mathtag adds to the paper's method.
_PLAIN = replace(
    PRESETS["standard"],
    max_length=128,
    tapt_corpus=None,
    tapt_guard=False,
    max_tokens=None,
    max_encoded_tokens=None,
    own_repeats=1,
)

BUDGETS = {
    "smoke": Budget(
        "smoke",
        seeds=1,
        corpora=("all",),
        most_train=400,
        most_validation=100,
        most_test=200,
        grids={
            "svm": {"c": [1, 0.3], "characters": [1000]},
            "xgboost": {"rounds": [4], "depth": [2], "characters": [300]},
            "random_forest": {"trees": [20], "features": ["sqrt"], "characters": [1000]},
            "skip_gram": {"dimensions": [100], "epochs": [20], "characters": [300]},
            "mlp": {"hidden": [100], "epochs": [10], "characters": [1000]},
        },
        encoding=replace(_PLAIN, max_length=32, short_length=32, tapt_steps=10, max_steps=20),
        search=False,
        search_grid={"learning_rate": [5e-4, 1e-4], "batch_size": [32, 16], "max_length": [32], "epochs": [1]},
        default=replace(PRESETS["standard"], max_length=32, tapt_steps=10, max_steps=40, max_rows=1200),
    ),
    "small": Budget(
        "small",
        seeds=3,
        corpora=tuple(CORPORA),
        most_train=10_000,
        most_validation=2000,
        most_test=5000,
        grids={
            "svm": {"c": [1, 0.3, 3], "characters": [6000]},
            "xgboost": {"rounds": [20], "depth": [2, 4], "characters": [1000]},
            "random_forest": {"trees": [100], "features": ["sqrt", "log2"], "characters": [6000]},
            "skip_gram": {"dimensions": [100, 300], "epochs": [40], "characters": [1000]},
            "mlp": {"hidden": [100, 300], "epochs": [10, 25], "characters": [6000]},
        },
        encoding=replace(_PLAIN, tapt_steps=40, max_steps=160),
        tapt_length=64,
        search=False,
        search_grid={"learning_rate": [5e-4, 1e-4], "batch_size": [32, 16], "max_length": [128, 64], "epochs": [3, 1]},
        default=replace(PRESETS["standard"], tapt_steps=30, max_steps=600),
    ),
    "paper": Budget(
        "paper",
        seeds=5,
        corpora=tuple(CORPORA),
        most_train=None,
        most_validation=None,
        most_test=None,
        grids={
            "svm": {"c": [1, 0.1, 0.3, 3, 10], "characters": [6000, 1000]},
            "xgboost": {"rounds": [30, 100], "depth": [2, 4, 6], "characters": [6000, 1000]},
            "random_forest": {"trees": [500], "features": ["sqrt", "log2", 0.05], "characters": [6000, 1000]},
            "skip_gram": {"dimensions": [100, 300], "epochs": [40, 120], "characters": [6000, 1000]},
            "mlp": {"hidden": [100, 300], "epochs": [10, 25, 60], "characters": [6000, 1000]},
        },
        encoding=PRESETS["paper"],
        search=True,
        search_grid={
            "learning_rate": [2e-5, 1e-5, 4e-5, 5e-5, 2e-4],
            "batch_size": [32, 16, 8],
            "max_length": [128, 256, 512],
            "epochs": [25, 10, 5],
        },
        default=PRESETS["standard"],
    ),
}
