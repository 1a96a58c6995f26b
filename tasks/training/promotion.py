"""Which model is the current one: judging a new one, and the user's own choices."""

from datetime import UTC, datetime
from typing import Any

from mathtag import sql
from mathtag.core.errors import InputError, MathtagError, did_you_mean, first_line
from mathtag.core.records import KINDS
from mathtag.model.card import TRAINED_ON, teacher_of
from mathtag.tasks.training.consent import why_barred
from mathtag.tasks.training.policy import chosen_settings, content_digest
from mathtag.warehouse.cards import read_card
from mathtag.warehouse.database import expose, fetch
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.manifest import Comparison, Manifest, Training
from mathtag.warehouse.tables import preview

MOST_ROWS_A_KIND = 2000


def judge(lake: Lake, draft: Manifest, model_id: str, reason: str, insist: bool = False) -> Manifest:
    """Record a training, and promote its model if that is no worse than the current one, or if the user insists."""
    comparison: list[Comparison] = []
    if not draft.model_id:
        outcome, message = "promoted", "It is the first."
    elif insist:
        outcome, message = "promoted", "As asked, it was not compared."
    elif unfit := _why_unfit(lake, draft):
        outcome, message = "promoted", unfit
    else:
        comparison = compare(lake, draft, model_id)
        outcome, message = verdict(lake, comparison)
        if outcome == "promoted" and draft.held:
            outcome, message = "undecided", f"{message} But a rollback holds the current model."
    draft = _with_training(lake, draft, reason, outcome, message, model_id=model_id, comparison=comparison)
    return draft.with_model(model_id).but(held=False) if outcome == "promoted" else draft.knowing(model_id)


def with_failure(lake: Lake, draft: Manifest, reason: str, error: Exception) -> Manifest:
    cause = first_line(error) if isinstance(error, MathtagError) else f"{type(error).__name__}: {first_line(error)}"
    return _with_training(lake, draft, reason, "failed", cause)


def _with_training(lake: Lake, draft: Manifest, reason: str, outcome: str, message: str, **facts: Any) -> Manifest:
    facts |= {"run_id": draft.run_id, "at": datetime.now(UTC), "reason": reason, "outcome": outcome, "message": message}
    training = Training(settings=chosen_settings(lake.project), content=content_digest(draft), **facts)
    return draft.but(trainings=[*draft.trainings, training])


def _why_unfit(lake: Lake, draft: Manifest) -> str | None:
    """Why the current model must go, however it scores."""
    from mathtag.model.model import check_files, load_model

    folder = lake.project.models / str(draft.model_id)
    try:
        check_files(folder)
        card = load_model(folder, lake.project.settings.train.device).card
    except InputError:
        raise  # a newer format
    except MathtagError:
        return "The model before it is missing or damaged."
    barred = why_barred(lake.project, draft, card)
    return barred and f"The model before it learned from {barred}."


def compare(lake: Lake, draft: Manifest, model_id: str) -> list[Comparison]:
    """For each kind that the sources have."""
    from mathtag.model.model import load_model

    folders = [lake.project.models / str(one) for one in (draft.model_id, model_id)]
    with preview(lake, draft) as connection:
        expose(connection, "trained_on", [folder / TRAINED_ON for folder in folders])
        rows = fetch(connection, sql.read("lake/unseen_rows"), most=MOST_ROWS_A_KIND)
        in_use = {row["kind"] for row in fetch(connection, "select distinct kind from lake_items")}
    texts, kinds, grades = ([row[name] for row in rows] for name in ("text", "kind", "grade"))
    hits = []
    for folder in folders:
        found = load_model(folder, lake.project.settings.train.device).predict(texts, kinds, 1, grades)
        hits.append([row["kind"] for row, best in zip(rows, found, strict=True) if best.codes[0] in row["codes"]])
    comparison = []
    for kind in (kind for kind in KINDS if kind in in_use):
        count = kinds.count(kind)
        current, new = (right.count(kind) / count if count else None for right in hits)
        comparison.append(Comparison(kind=kind, rows=count, current=current, new=new))
    return comparison


def verdict(lake: Lake, comparison: list[Comparison]) -> tuple[str, str]:
    policy = lake.project.settings.retrain
    measured = [one for one in comparison if one.rows >= policy.min_rows]

    def figures(kinds: list[Comparison]) -> str:
        return "; ".join(f"{one.kind}s {one.new:.1%} against {one.current:.1%} on {one.rows:,} rows" for one in kinds)

    if worse := [one for one in measured if (one.current or 0) - (one.new or 0) > policy.tolerance + 1e-9]:
        return "rejected", f"Its Acc@1 is worse: {figures(worse)}."
    if measured and measured == comparison:
        return "promoted", f"Its Acc@1 is no worse: {figures(measured)}."
    few = ", ".join(f"{one.rows} {one.kind}(s)" for one in comparison if one not in measured) or "none"
    return (
        "undecided",
        f"Too few labeled rows are new to both models to compare them ({few}; {policy.min_rows} needed).",
    )


def switched(lake: Lake, draft: Manifest, command: str, model_id: str | None) -> Manifest:
    """The user's choice. A promotion lifts a hold; a rollback, by default to the model before, sets one."""
    if command == "promote":
        return draft.with_model(_usable(lake, draft, model_id or "")).but(held=False)
    earlier = [one for one in draft.replaced if (lake.project.models / one).exists()]
    if not (model_id or earlier):
        raise InputError("There is no earlier model to roll back to. `mathtag models list` shows them all.")
    model_id = _usable(lake, draft, model_id or earlier[-1])
    before = earlier[: earlier.index(model_id)] if model_id in earlier else earlier
    return draft.with_model(model_id).but(replaced=before, held=True)


def _usable(lake: Lake, draft: Manifest, model_id: str) -> str:
    kept = [one for one in draft.models if (lake.project.models / one).exists() and not teacher_of(one)]
    if teacher_of(model_id):
        raise InputError(
            f'"{model_id}" is a student, which follows its teacher. To label with it, set profile = "fast" in '
            "mathtag.toml."
        )
    if model_id not in kept:
        remedy = did_you_mean(model_id, kept) if kept else "`mathtag run` trains one."
        raise InputError(f'This project has no model "{model_id}". {remedy}')
    if barred := why_barred(lake.project, draft, read_card(lake.project.models / model_id)):
        raise InputError(f"Model {model_id} learned from {barred}, so it may not be used. Choose another.")
    return model_id
