"""Which model is the current one: judging a new one, and the user's own choices."""

from datetime import UTC, datetime
from typing import Any, Literal

from mathtag.core.errors import InputError, MathtagError, cause_of, did_you_mean
from mathtag.model.card import teacher_of
from mathtag.model.model import Model
from mathtag.tasks.training.comparison import compare, verdict
from mathtag.tasks.training.consent import why_barred
from mathtag.tasks.training.policy import chosen_settings, content_digest
from mathtag.warehouse.cards import read_card
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.manifest import Comparison, Manifest, Training

# What the user has said to do with a new model, if anything.
Promotion = Literal["always", "never"] | None


def judge(lake: Lake, draft: Manifest, model_id: str, reason: str, promote: Promotion = None) -> Manifest:
    """Record a training, and promote its model if that deserves it, or if the user insists."""
    comparison: list[Comparison] = []
    outcome = "promoted"
    is_forced = promote == "always" and draft.model_id
    message = "As asked, it was not compared." if is_forced else _reason_to_skip_comparison(lake, draft)
    if not message:
        comparison = compare(lake, draft, model_id)
        current, new = (read_card(lake.project.models / str(name)) for name in (draft.model_id, model_id))
        outcome, message = verdict(comparison, lake.project.settings.retrain, current, new)
        if outcome == "promoted" and (draft.held or promote == "never"):
            why = "a rollback holds the current model" if draft.held else "the current model was to be kept"
            outcome, message = "undecided", f"{message} But {why}."
    draft = _with_training(
        lake, draft, reason=reason, outcome=outcome, message=message, model_id=model_id, comparison=comparison
    )
    return draft.with_model(model_id).but(held=False) if outcome == "promoted" else draft.with_models_listed(model_id)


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
            "Name that one, and choose between them with the setting label.profile."
        )
    if model_id not in kept:
        remedy = did_you_mean(model_id, kept) if kept else "`mathtag run` trains one."
        raise InputError(f'This project has no model "{model_id}". {remedy}')
    barred = why_barred(lake.project, draft, read_card(lake.project.models / model_id))
    if barred:
        raise InputError(f"Model {model_id} learned from {barred}, so it may not be used. Choose another.")
    return model_id
