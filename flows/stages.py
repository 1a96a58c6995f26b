"""The stages of a run. Each takes a draft manifest and returns it advanced, until the last publishes it."""

from collections.abc import Collection

from pydantic import Secret

from mathtag.core import progress
from mathtag.core.errors import MathtagError
from mathtag.flows import steps
from mathtag.flows.workers import Workers
from mathtag.tasks.ingest.refresh import check_not_renamed, last_good, retired_sources
from mathtag.tasks.labeling.shards import is_labeled, without_outdated_predictions
from mathtag.tasks.training.policy import has_usable_model
from mathtag.tasks.training.promotion import with_failure
from mathtag.warehouse.decisions import resolved
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.manifest import Manifest
from mathtag.warehouse.retention import without_old_records
from mathtag.warehouse.runs import Run


def ingest(run: Run, last: Manifest, workers: Workers, accepted: Collection[str]) -> Manifest:
    """Read the taxonomy and every source, clean the rows, score the answers, and give each item its split."""
    lake = run.lake
    last = steps.repair(lake, last, workers.clean)
    taxonomy, sources = steps.taxonomy(lake), []
    for source in lake.project.settings.sources:
        sources.append(
            steps.refresh_source(lake, source, last.source(source.name), source.name in accepted, workers.clean)
        )
    draft = resolved(lake, last.but(taxonomy=taxonomy, sources=sources + retired_sources(lake.project, last)))
    check_not_renamed(lake, last, draft, accepted)
    draft = _with_answers_scored(lake, last, draft)
    rows, items, rejects = (
        sum(one.rows_read for one in draft.sources),
        lake.count(draft.items) + sum(one.answer_count for one in draft.sources),
        lake.count(draft.rejects),
    )
    failed = [source.name for source in draft.sources if source.status == "failed"]
    run.enter(rows_read=rows, items=items, repeats=rows - items - rejects, rejects=rejects, failed_sources=failed)
    progress.note(f"The {len(draft.sources)} source(s) have {rows:,} rows.")
    if draft.items == last.items:
        return draft
    return steps.assign_splits(lake, draft)


def _with_answers_scored(lake: Lake, last: Manifest, draft: Manifest) -> Manifest:
    """Without their encoder, sources that have worked keep their last scores, and the night goes on."""
    if not (waiting := [source for source in draft.sources if source.answers]):
        return draft.but(answer_head=None)
    from mathtag.flows.answers import score_answers  # most nights need none of what it imports

    try:
        scored, head = score_answers(Secret(lake), waiting, draft.answer_head)
    except MathtagError as error:
        sources = [source for source in lake.project.settings.sources if source.type == "answers"]
        scored, head = [last_good(lake, one, last.source(one.name), error) for one in sources], draft.answer_head
    for source in scored:
        draft = draft.replacing(source.name, source)
    return draft.but(answer_head=head)


def train(lake: Lake, draft: Manifest, reason: str, asked: bool, insist: bool) -> Manifest:
    """Train a model, and promote it if it deserves that. Unless it was asked for, a failure does not end the run."""
    progress.note(f"Training with the {lake.project.settings.train.preset} preset ({reason}).")
    draft, optional = steps.build_corpora(lake, draft), has_usable_model(lake.project, draft) and not asked
    try:
        return steps.judge_model(lake, draft, steps.train_model(lake, draft, optional), reason, insist)
    except Exception as error:
        if not optional:
            raise
        return with_failure(lake, draft, reason, error)


def label(run: Run, draft: Manifest, workers: Workers) -> Manifest:
    """Label the texts that each source's model has not seen, and score it against the reference labels."""
    lake, draft = run.lake, without_outdated_predictions(draft)
    run.enter(model_id=draft.model_id, texts_labeled=0)
    draft = draft.with_distilled(steps.find_model(lake.project, draft, "fast") if "fast" in draft.profiles else None)
    for profile in draft.profiles or ["accurate"]:
        if not is_labeled(lake, draft, profile):
            model_id, known = str(draft.model_of(profile)), draft.predictions_of(profile)
            labeled, count = workers.label(lake, draft.items_of(profile), model_id, known, run.run_id)
            run.enter(texts_labeled=run.facts["texts_labeled"] + count)
            draft = steps.add_predictions(lake, draft, profile, labeled)
        draft = steps.evaluate(lake, draft, profile)
    progress.note(f"Labeled {run.facts['texts_labeled']:,} new texts.")
    return draft


def publish(run: Run, draft: Manifest, accepted: Collection[str] = ()) -> None:
    """Record what has changed, audit it, swap the warehouse, and clear away what is past its time."""
    steps.publish(without_old_records(run.lake, steps.record_changes(draft, run, accepted)), run)
    steps.prune(run.lake)
