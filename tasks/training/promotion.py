"""Which model is the current one: judging a new one, and the user's own choices."""

from collections import Counter
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from mathtag import sql
from mathtag.core.errors import InputError, MathtagError, cause_of, did_you_mean
from mathtag.core.records import KINDS
from mathtag.model.card import TRAINED_ON, teacher_of
from mathtag.model.model import Model, load_model
from mathtag.tasks.training.consent import why_barred
from mathtag.tasks.training.policy import chosen_settings, content_digest
from mathtag.warehouse.cards import read_card
from mathtag.warehouse.database import expose, fetch
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.manifest import Comparison, Manifest, Training
from mathtag.warehouse.tables import draft_tables

MOST_ROWS_A_KIND = 2000


def judge(lake: Lake, draft: Manifest, model_id: str, reason: str, force: bool = False) -> Manifest:
    """Record a training, and promote its model if that is no worse than the current one, or if the user insists."""
    comparison: list[Comparison] = []
    outcome = "promoted"
    message = "As asked, it was not compared." if force and draft.model_id else _reason_to_skip_comparison(lake, draft)
    if not message:
        comparison = compare(lake, draft, model_id)
        outcome, message = verdict(lake, comparison)
        gained = _opinions_gained(lake, str(draft.model_id), model_id)
        if outcome == "undecided" and gained > 0:
            outcome, message = "promoted", f"{message} It has learned from {gained:,} more second opinions."
        if outcome == "promoted" and draft.held:
            outcome, message = "undecided", f"{message} But a rollback holds the current model."
    draft = _with_training(
        lake, draft, reason=reason, outcome=outcome, message=message, model_id=model_id, comparison=comparison
    )
    return draft.with_model(model_id).but(held=False) if outcome == "promoted" else draft.with_models_listed(model_id)


def _opinions_gained(lake: Lake, current_id: str, new_id: str) -> int:
    """How many more second opinions the new model has learned, if it was trained with the same settings.

    They cannot measure a model, and a catalog without other labels would otherwise never gain from them.
    """
    current, new = (read_card(lake.project.models / model_id) for model_id in (current_id, new_id))
    if new["settings"] != current.get("settings"):
        return 0
    return new.get("second_opinions", 0) - current.get("second_opinions", 0)


def with_failure(lake: Lake, draft: Manifest, reason: str, error: Exception) -> Manifest:
    return _with_training(lake, draft, reason=reason, outcome="failed", message=cause_of(error))


def _with_training(lake: Lake, draft: Manifest, **facts: Any) -> Manifest:
    inputs = {"settings": chosen_settings(lake.project), "content": content_digest(draft)}
    training = Training.model_validate(facts | inputs | {"run_id": draft.run_id, "at": datetime.now(UTC)})
    return draft.but(trainings=[*draft.trainings, training])


def _reason_to_skip_comparison(lake: Lake, draft: Manifest) -> str | None:
    """Why a new model takes the current one's place without a comparison, if it does."""
    if not draft.model_id:
        return "It is the first."
    folder = lake.project.models / draft.model_id
    try:
        card = Model.load(folder, lake.project.settings.train.device).card
    except InputError:
        raise  # a newer format
    except MathtagError:
        return "The model before it is missing or damaged."
    barred = why_barred(lake.project, draft, card)
    return barred and f"The model before it learned from {barred}."


def compare(lake: Lake, draft: Manifest, model_id: str) -> list[Comparison]:
    """Score both models on the labeled rows that neither has trained on, for each kind that the sources have."""
    folders = [lake.project.models / str(draft.model_id), lake.project.models / model_id]
    with draft_tables(lake, draft) as connection:
        expose(connection, "trained_on", [folder / TRAINED_ON for folder in folders])
        rows = connection.sql(sql.read("lake/unseen_rows"), params={"most": MOST_ROWS_A_KIND}).to_arrow_table()
        in_use = {row["kind"] for row in fetch(connection, "select distinct kind from lake_items")}

    def hits_by_kind(folder: Path) -> Counter[str]:
        model = load_model(folder, lake.project.settings.train.device)
        first_labels = model.codes.take(model.rank(rows, 1).columns[:, 0]).to_pylist()
        return Counter(
            row["kind"] for row, code in zip(rows.to_pylist(), first_labels, strict=True) if code in row["codes"]
        )

    current, new = map(hits_by_kind, folders)
    counts = Counter(rows["kind"].to_pylist())
    return [
        Comparison(kind=kind, rows=counts[kind], current=current[kind] / counts[kind], new=new[kind] / counts[kind])
        if counts[kind]
        else Comparison(kind=kind, rows=0, current=None, new=None)
        for kind in KINDS
        if kind in in_use
    ]


def verdict(lake: Lake, comparison: list[Comparison]) -> tuple[str, str]:
    """The training's outcome, and a sentence that explains it."""
    policy = lake.project.settings.retrain
    measured = [score for score in comparison if score.rows >= policy.min_rows]

    def figures(kinds: list[Comparison]) -> str:
        return "; ".join(
            f"{score.kind}s {score.new:.1%} against {score.current:.1%} on {score.rows:,} rows" for score in kinds
        )

    worse = [score for score in measured if (score.current or 0) - (score.new or 0) > policy.tolerance + 1e-9]
    if worse:
        return "rejected", f"Its Acc@1 is worse: {figures(worse)}."
    if measured and measured == comparison:
        return "promoted", f"Its Acc@1 is no worse: {figures(measured)}."
    few = ", ".join(f"{score.rows} {score.kind}(s)" for score in comparison if score not in measured) or "none"
    return (
        "undecided",
        f"Too few labeled rows are new to both models to compare them ({few}; {policy.min_rows} needed).",
    )


def with_chosen_model(lake: Lake, draft: Manifest, command: str, model_id: str | None) -> Manifest:
    """Switch to the user's choice. A promotion lifts a hold. A rollback, by default to the model before, sets one."""
    if command == "promote":
        return draft.with_model(usable_model(lake, draft, model_id or "")).but(held=False)
    earlier = [name for name in draft.replaced if (lake.project.models / name).exists()]
    if not (model_id or earlier):
        raise InputError("There is no earlier model to roll back to. `mathtag models list` shows them all.")
    model_id = usable_model(lake, draft, model_id or earlier[-1])
    before = earlier[: earlier.index(model_id)] if model_id in earlier else earlier
    return draft.with_model(model_id).but(replaced=before, held=True)


def usable_model(lake: Lake, draft: Manifest, model_id: str) -> str:
    kept = [name for name in draft.models if (lake.project.models / name).exists() and not teacher_of(name)]
    if teacher_of(model_id):
        raise InputError(
            f'"{model_id}" is a distilled model, which follows its full model. '
            'To label with it, set profile = "fast" in mathtag.toml.'
        )
    if model_id not in kept:
        remedy = did_you_mean(model_id, kept) if kept else "`mathtag run` trains one."
        raise InputError(f'This project has no model "{model_id}". {remedy}')
    barred = why_barred(lake.project, draft, read_card(lake.project.models / model_id))
    if barred:
        raise InputError(f"Model {model_id} learned from {barred}, so it may not be used. Choose another.")
    return model_id
