"""Rebuilding the lake's damaged or missing files, where they can be derived from others."""

from mathtag.core import progress
from mathtag.core.words import counted
from mathtag.tasks.ingest.cleaning import CleanAll, clean_source, into_items_and_rejects
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.manifest import Manifest, SourceState


def repaired(lake: Lake, draft: Manifest, clean_all: CleanAll) -> Manifest:
    """Rebuild the sources' items, and drop other damaged files from the draft so that their stages make them again."""
    names = draft.but(archives=[]).names()
    damaged = {name for name in names if not lake.has([name])}
    if not damaged:
        return draft
    progress.note(
        f"The lake has {counted(len(damaged), 'damaged or missing file')}, such as {lake.path(min(damaged))}."
    )

    predictions = {}
    for model_id, files in draft.predictions.items():
        predictions[model_id] = [name for name in files if name not in damaged]
    return draft.but(
        sources=[_with_items(lake, source, clean_all) for source in draft.sources],
        predictions=predictions,
        evaluations={model_id: name for model_id, name in draft.evaluations.items() if name not in damaged},
        corpora=None if draft.corpora in damaged else draft.corpora,
        evaluated={},
    )


def _with_items(lake: Lake, source: SourceState, clean_all: CleanAll) -> SourceState:
    """Restore a source's last good rows: the guards compare with them, and they stay if tonight's read fails."""
    if source.answers or lake.has([*source.cleaned, *source.items, *source.rejects]):
        return source
    if lake.has(source.cleaned):
        return into_items_and_rejects(lake, source, source.cleaned)
    return clean_source(lake, source, None, clean_all) if lake.has(source.raw) else source
