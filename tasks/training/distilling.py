"""Finding a full model's distilled model, or making it in the cheapest way."""

import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import pyarrow as pa

from mathtag.core import progress
from mathtag.core.checksums import is_intact
from mathtag.core.files import locked
from mathtag.core.parallel import processes, threads
from mathtag.core.project import Project
from mathtag.core.records import Profile
from mathtag.core.settings import Settings
from mathtag.model.card import base_id, distilled_from
from mathtag.model.examples import NO_OWN_ROWS, OwnRows
from mathtag.model.handover import BOUNDS, Handover
from mathtag.model.model import Model
from mathtag.model.starter import is_starter, write_distilled_starter
from mathtag.tasks.training.consent import sources_to_learn_from, why_barred, with_training_settings
from mathtag.tasks.training.rows import rows_to_distill_on
from mathtag.warehouse.cards import read_card, readable_card
from mathtag.warehouse.manifest import Manifest

# A job is large from so many rows, or bytes of text. The full model labels a smaller one in about half a minute.
LARGE_ROWS, LARGE_BYTES = 30_000, 3_000_000

# The project whose rows a distilled model learns from. None for a starter model.
Content = tuple[Project, Manifest] | None


def read_until_large(tables: Iterator[pa.Table]) -> tuple[list[pa.Table], bool]:
    """Take tables of raw records until they make a large job. Returns them, and whether they do."""
    taken, rows, size = [], 0, 0
    for table in tables:
        taken.append(table)
        rows, size = rows + len(table), size + table["text"].nbytes
        if rows >= LARGE_ROWS or size >= LARGE_BYTES:
            return taken, True
    return taken, False


def profile_of(model_id: str) -> Profile:
    return "cascade" if "-fast-cascade-" in model_id else "fast" if "-fast-" in model_id else "accurate"


def for_profile(full_model: Path, profile: Profile, is_large: bool, settings: Settings, content: Content) -> Path:
    """The model's folder. Under `cascade`, it is the full model's if the job is small and would have to wait."""
    if profile == "accurate":
        return full_model
    existing = usable_distilled(full_model, profile, settings, content)
    if existing:
        return existing
    card = read_card(full_model)
    if profile == "cascade" and not (is_large or is_starter(card) or _reusable(full_model, content)):
        return full_model
    # It is kept beside the full model. Making it needs no lock on the project, so `label` can do so during a run.
    with locked(full_model.with_name(".distilling.lock")):
        return usable_distilled(full_model, profile, settings, content) or _make(
            full_model, settings.train.device, _handover(profile, settings), content
        )


def usable_distilled(full_model: Path, profile: Profile, settings: Settings, content: Content) -> Path | None:
    return _usable(full_model, _handover(profile, settings), content)


def _handover(profile: Profile, settings: Settings) -> Handover:
    return "fast-cascade" if profile == "cascade" else "fast" if settings.label.ask_teacher else "fast-alone"


def _usable(full_model: Path, handover: Handover, content: Content) -> Path | None:
    """A model distilled from the full one that is intact, and has read no source that it may no longer learn from."""
    for folder in distilled_from(full_model, handover):
        card = readable_card(folder)
        if card and is_intact(folder) and not (content and why_barred(*content, card)):
            return folder
    return None


def _reusable(full_model: Path, content: Content) -> Path | None:
    """One that differs only in when it hands over, or in its full model's corrections."""
    base = base_id(read_card(full_model))
    others = [full_model.with_name(model_id) for model_id in reversed(content[1].models)] if content else []
    for folder in [full_model, *others]:
        card = readable_card(folder)
        for handover in BOUNDS if card and base_id(card) == base else ():
            found = _usable(folder, handover, content)
            if found and "handover" in read_card(found):  # one of format 5 has read too little to serve the cascade
                return found
    return None


def _make(folder: Path, device: str, handover: Handover, content: Content) -> Path:
    if is_starter(read_card(folder)):
        return write_distilled_starter(Model.load(folder, device), handover)
    reusable = _reusable(folder, content)
    if reusable:
        from mathtag.model.training.correct import reuse_distilled  # noqa: PLC0415 - it imports SciPy's solvers

        return reuse_distilled(Model.load(reusable), Model.load(folder, device), handover)
    progress.note(f"Distilling model {folder.name}, to label faster. It takes a minute or more, once.")
    own = rows_to_distill_on(*content) if content else NO_OWN_ROWS
    sources = sources_to_learn_from(with_training_settings(*content)) if content else []
    work = partial(_distill, folder, device, handover, own, sources)
    if "torch" in sys.modules:
        return work()
    # Here, torch would keep half a gigabyte for as long as the labeling goes on.
    with processes(1, threads()) as pool:
        return pool.submit(work).result()


def _distill(folder: Path, device: str, handover: Handover, own: OwnRows, sources: list[str]) -> Path:
    from mathtag.model.training.distill import distill_model  # noqa: PLC0415 - only training needs torch

    return distill_model(Model.load(folder, device), handover, own, sources)
