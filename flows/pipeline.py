"""The flows that hold the project's lock from start to end, and their stages.

A stage takes a draft manifest and returns it advanced, until the last one publishes it.
"""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any, Literal

from mathtag.core import progress
from mathtag.core.errors import MathtagError, Transient
from mathtag.core.project import Project
from mathtag.core.words import counted
from mathtag.flows import steps
from mathtag.flows.records import as_flow, post_summary
from mathtag.flows.workers import Workers, workers_for
from mathtag.model.model import unload_model
from mathtag.tasks.checks import check_project, checked_run
from mathtag.tasks.ingest.cleaning import in_edition
from mathtag.tasks.ingest.refresh import check_not_renamed, last_good, retired_sources
from mathtag.tasks.ingest.rereading import with_reviews_carried_over
from mathtag.tasks.ingest.youtube.expiry import expiring_after
from mathtag.tasks.labeling.shards import is_labeled, with_profiles_for_size, without_outdated_predictions
from mathtag.tasks.reporting import alerts
from mathtag.tasks.reporting.dry_run import plan_run
from mathtag.tasks.reporting.markdown import run_markdown
from mathtag.tasks.reporting.summary import ingest_summary, project_summary
from mathtag.tasks.second_opinion.asking import may_ask
from mathtag.tasks.taxonomy.editions import with_taxonomy
from mathtag.tasks.training.policy import has_usable_model, reason_to_train
from mathtag.tasks.training.promotion import Promotion, with_chosen_model, with_failure
from mathtag.warehouse import publish as publishing
from mathtag.warehouse.decisions import with_current_decisions
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.manifest import Manifest, is_expiring
from mathtag.warehouse.opinions import with_stored_answers
from mathtag.warehouse.retention import without_old_records
from mathtag.warehouse.runs import Run, open_run


@as_flow(name="mathtag-run")
def nightly(
    project: str | Path,
    *,
    accept: Sequence[str] = (),
    dask: str | None = None,
    dry_run: bool = False,
    retrain: bool = False,
    promote: bool = False,
    keep_current: bool = False,
) -> dict[str, Any]:
    """Bring the warehouse up to date with the sources, and return what `mathtag run --json` prints.

    The keywords are that command's flags. With `retrain` it is `mathtag train`, with `promote` or `keep_current`.
    """
    if dry_run:
        return plan_run(Project.open(project), accept)
    command = "train" if retrain else "run"
    with alerts.alerting(Path(project), command):
        lake = Lake(Project.open(project))
        with expiring_after(lake.project), checked_run(lake, command, accept) as (run, draft):
            with workers_for(lake, dask) as workers:
                draft = ingest(run, draft, workers, accept)
                draft = train_if_due(lake, draft, retrain, "always" if promote else "never" if keep_current else None)
                draft = draft if keep_current else learn_decisions(lake, draft)
                draft = label(run, draft, workers)
            draft = second_opinions(lake, draft)
            publish(run, draft, accept)
            return _report(lake.project)


@as_flow(name="mathtag-ingest-only")
def ingest_only(project: Path, accept: Sequence[str] = ()) -> dict[str, Any]:
    """Ingest and build the corpora. Once there is a model, items are published only together with their labels."""
    lake = Lake(Project.open(project))
    with expiring_after(lake.project), checked_run(lake, "ingest", accept) as (run, draft):
        draft = steps.build_corpora(lake, ingest(run, draft, Workers(), accept))
        if draft.model_id:
            run.record(outcome="staged")
        else:
            swap_warehouse(run, draft)
        return ingest_summary(lake.project, draft)


@as_flow(name="mathtag-switch-model")
def switch_model(project: Path, command: Literal["promote", "rollback"], model_id: str | None) -> dict[str, Any]:
    """Publish the same items with another model's labels. No source is read."""
    lake = Lake(Project.open(project))
    with open_run(lake, command) as (run, draft):
        check_project(lake)
        draft = with_chosen_model(lake, steps.repair(lake, draft, Workers().clean), command, model_id)
        publish(run, label(run, draft.but(asking=None), Workers()))
        return _report(lake.project)


def _report(project: Project) -> dict[str, Any]:
    summary = project_summary(project)
    post_summary(run_markdown(summary))
    alerts.send(project.root, summary["alerts"], run_id=summary["run_id"])
    return summary


def ingest(run: Run, last: Manifest, workers: Workers, accepted: Collection[str]) -> Manifest:
    """Read the taxonomy and every source, clean the rows, score the answers, and give each item its split."""
    lake = run.lake
    last = steps.repair(lake, last, workers.clean)
    draft = with_taxonomy(lake, last, steps.taxonomy(lake), accepted)
    sources = []
    for source in lake.project.settings.sources:
        before = last.source(source.name)
        try:
            sources.append(steps.refresh_source(lake, source, before, source.name in accepted, workers.clean))
        except Transient as error:  # Prefect's retries are used up
            sources.append(last_good(lake, source, before, error))
    sources += retired_sources(lake.project, last)
    draft = draft.but(sources=[in_edition(lake, source, draft.edition, workers.clean) for source in sources])
    draft = with_profiles_for_size(lake, last, draft)
    draft = with_current_decisions(lake, with_reviews_carried_over(lake, last, draft))
    check_not_renamed(lake, last, draft, accepted)
    draft = _score_answers(lake, last, with_stored_answers(lake, draft))

    rows = sum(source.rows_read for source in draft.sources)
    items = lake.count(draft.items) + sum(source.answer_count for source in draft.sources)
    rejects = lake.count(draft.rejects)
    failed = [source.name for source in draft.sources if source.status == "failed"]
    run.record(rows_read=rows, items=items, repeats=rows - items - rejects, rejects=rejects, failed_sources=failed)
    progress.note(f"Read {counted(rows, 'row')} from {counted(len(draft.sources), 'source')}.")
    return draft if draft.items == last.items else steps.assign_splits(lake, draft)


def _score_answers(lake: Lake, last: Manifest, draft: Manifest) -> Manifest:
    """If the answers' encoder fails, sources that have worked keep their last scores, and the night goes on."""
    if not any(source.answers for source in draft.sources):
        return draft.but(answer_head=None)
    try:
        measured = [steps.measure_answers(lake, source) for source in draft.sources if source.answers]
        head = steps.learn_from_marks(lake, measured, draft.answer_head)
        scored = [steps.score_answers(lake, source, head) for source in measured]
        draft = draft.but(answer_head=head)
    except MathtagError as error:
        sources = [source for source in lake.project.settings.sources if source.type == "answers"]
        scored = [last_good(lake, source, last.source(source.name), error) for source in sources]
    for source in scored:
        draft = draft.replacing(source.name, source)
    return draft


def train_if_due(lake: Lake, draft: Manifest, retrain: bool, promote: Promotion) -> Manifest:
    """Train a model, and promote it if it deserves that. A failure ends the run only if the model was needed."""
    reason = "as asked" if retrain else reason_to_train(lake, draft)
    if not reason:
        # The corpora were damaged, or must not keep titles that YouTube no longer has.
        is_stale = draft.corpora != lake.manifest().corpora or is_expiring(draft.corpora or "")
        return steps.build_corpora(lake, draft) if is_stale else draft
    progress.note(f"Training with the {lake.project.settings.train.preset} preset ({reason}).")
    optional = has_usable_model(lake.project, draft) and not retrain
    draft = steps.build_corpora(lake, draft)
    try:
        return steps.judge_model(lake, draft, steps.train_model(lake, draft, optional), reason, promote)
    except Exception as error:
        if not optional:
            raise
        return with_failure(lake, draft, reason, error)


def learn_decisions(lake: Lake, draft: Manifest) -> Manifest:
    """Have the model remember what reviewers have decided."""
    return steps.learn_decisions(lake, draft) if draft.model_id and draft.reviews else draft


def label(run: Run, draft: Manifest, workers: Workers) -> Manifest:
    """Label the texts that each source's model has not seen, and score it against the reference labels."""
    if not draft.model_id:  # a project of answers alone
        return draft
    lake = run.lake
    draft = without_outdated_predictions(draft)
    run.record(model_id=draft.model_id, texts_labeled=0)
    for profile in ("cascade", "fast"):
        distilled = steps.find_model(lake.project, draft, profile, True) if profile in draft.profiles else None
        draft = draft.with_distilled(profile, distilled)
    for profile in draft.profiles or ["accurate"]:
        if not is_labeled(lake, draft, profile):
            model_id = str(draft.model_of(profile))
            labeled = workers.label(run, lake, draft.items_of(profile), model_id, draft.predictions_of(profile))
            draft = steps.add_predictions(lake, draft, profile, labeled)
        draft = steps.evaluate(lake, draft, profile)
    progress.note(f"Labeled {counted(run.facts['texts_labeled'], 'text')}.")
    return draft


def second_opinions(lake: Lake, draft: Manifest) -> Manifest:
    """Ask an LLM about the labels in doubt, if the settings name one."""
    if not may_ask(lake):
        return draft.but(asking=None)
    draft = steps.second_opinions(lake, draft)
    unload_model()
    return draft


def publish(run: Run, draft: Manifest, accepted: Collection[str] = ()) -> None:
    """Record what has changed, audit it, swap the warehouse, and clear away what is past its time."""
    draft = steps.record_changes(draft, run, accepted)
    swap_warehouse(run, without_old_records(run.lake, draft))
    steps.prune(run.lake)


def swap_warehouse(run: Run, draft: Manifest) -> None:
    names = [source.name for source in [*draft.sources, *draft.archives]]
    steps.publishing(publishing.publish, "publish", run.lake.project, names)(draft, run)
