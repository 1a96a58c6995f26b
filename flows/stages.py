"""The flows of the stages. Each takes a draft manifest and returns it advanced; none publishes."""

from prefect import flow, unmapped
from prefect.task_runners import ThreadPoolTaskRunner

from mathtag.core import progress
from mathtag.core.project import Project
from mathtag.flows import steps
from mathtag.tasks.labeling.shards import without_outdated_predictions
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.manifest import Manifest

# Each holds a shard in memory.
CLEANING_THREADS = 2


@flow(name="mathtag-ingest", task_runner=ThreadPoolTaskRunner(CLEANING_THREADS), persist_result=False)
def ingest(project: Project, draft: Manifest) -> Manifest:
    """Read the taxonomy and every source, clean the rows, and give each item its split."""
    taxonomy, sources = steps.taxonomy(project), []
    for source in project.settings.sources:
        state = steps.read_source(project, source)
        with progress.bar(f"Cleaning {source.name}", len(state.raw)) as advance:
            cleaned = []
            for shard in steps.clean_shard.map(unmapped(project), state.raw):
                cleaned.append(shard.result())
                advance(1)
        sources.append(steps.sort_out(project, state, cleaned))
    rows = sum(source.rows_read for source in sources)
    progress.note(f"Read {rows:,} rows from {len(sources)} source{'' if len(sources) == 1 else 's'}.")
    draft = draft.model_copy(update={"taxonomy": taxonomy, "sources": sources})
    steps.check_labels(project, draft)
    return steps.assign_splits(project, draft)


@flow(name="mathtag-train", persist_result=False)
def train(project: Project, draft: Manifest) -> Manifest:
    """Build the corpora, and train a new model on them."""
    return steps.train_model(project, steps.build_corpora(project, draft))


@flow(name="mathtag-label", persist_result=False)
def label(project: Project, draft: Manifest) -> Manifest:
    """Label the texts that the draft's model has not seen, and score it against the reference labels."""
    draft = without_outdated_predictions(draft)
    assert draft.model_id and draft.run_id
    shards, labeled = steps.plan_labeling(project, draft), []
    # One shard after another: the model already uses every core.
    for number, shard in enumerate(shards, 1):
        description = f"Labeling shard {number} of {len(shards)}"
        labeled.append(steps.label_shard(project, shard, draft.model_id, draft.run_id, description))
    progress.note(f"Labeled {Lake(project).count(labeled):,} new texts.")
    return steps.evaluate(project, draft.model_copy(update={"predictions": draft.predictions + labeled}))
