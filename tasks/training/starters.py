"""The models that have seen none of a user's content. They are made once, and kept in the cache."""

from dataclasses import asdict
from pathlib import Path

from mathtag.core import progress, starter
from mathtag.core.files import cache_folder, digest, made_once, model_digest, remove
from mathtag.core.framework import Framework
from mathtag.core.version import VERSION
from mathtag.model.model import Model
from mathtag.model.presets import Recipe
from mathtag.model.starter import write_starter_model
from mathtag.model.training.data import begins_as_starter


def untaught_model(recipe: Recipe, framework: Framework, device: str) -> Path:
    """The folder of a model for any framework, with the recipe's encoder and languages."""
    lender = common_core_model(recipe, device)
    if framework.is_common_core:
        return lender

    def borrow(folder: Path) -> None:
        from mathtag.model.training.borrow import borrow_model  # noqa: PLC0415 - it imports SciPy's solvers and pandas

        progress.note(f"Preparing a model for {framework.name}, once. It is kept in {folder.parent}.")
        borrow_model(folder, Model.load(lender, device), framework)

    return made_once(_folder(lender.name, framework.name, framework.fingerprint), borrow)


def common_core_model(recipe: Recipe, device: str) -> Path:
    """The starter model is shipped. One with another encoder, or for Spanish, is trained on the built-in examples."""

    def unpack(folder: Path) -> None:
        progress.note(f"Preparing the starter model, once. It is kept in {folder.parent}.")
        write_starter_model(folder)

    def train(folder: Path) -> None:
        from mathtag.model.training.train import train_model  # noqa: PLC0415 - only training needs torch

        progress.note(f"Training {recipe.encoder} on the built-in examples, once. It is kept in {folder.parent}.")
        checkpoints = folder.with_name(f".{folder.name}-checkpoints")
        train_model(folder, recipe, starter.common_core(), device_name=device, checkpoints=checkpoints)
        remove(checkpoints)

    if begins_as_starter(recipe, starter.common_core()):
        return made_once(_folder(), unpack)
    return made_once(_folder(asdict(recipe), model_digest(recipe.encoder)), train)


def _folder(*inputs: object) -> Path:
    return cache_folder() / f"starter-{digest(VERSION, starter.fingerprint(), *inputs)[:12]}"
