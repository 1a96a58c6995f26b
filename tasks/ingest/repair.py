"""Making again the lake's files that are damaged or gone, where they follow from others."""

from mathtag.core import progress
from mathtag.tasks.ingest.cleaning import CleanAll, clean_source, sort_out
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.manifest import Manifest, SourceState


def repaired(lake: Lake, draft: Manifest, clean_all: CleanAll) -> Manifest:
    """Before a run reads its sources. A damaged file that leaves the draft here is made again by its own stage."""
    names = draft.but(archives=[]).names()
    damaged = {name for name in names if not lake.has([name])}
    if not damaged:
        return draft
    progress.note(f"{len(damaged):,} file(s) of the lake are damaged or missing, such as {lake.path(min(damaged))}.")

    def intact(files: list[str]) -> list[str]:
        return [name for name in files if name not in damaged]

    return draft.but(
        sources=[_with_items(lake, source, clean_all) for source in draft.sources],
        predictions={model_id: intact(files) for model_id, files in draft.predictions.items()},
        evaluations={model_id: name for model_id, name in draft.evaluations.items() if name not in damaged},
        corpora=None if draft.corpora in damaged else draft.corpora,
        evaluated={},
    )


def _with_items(lake: Lake, source: SourceState, clean_all: CleanAll) -> SourceState:
    """Its last good rows, which the guards compare with, and which must stand if it cannot be read tonight."""
    if source.answers or lake.has([*source.cleaned, *source.items, *source.rejects]):
        return source
    if lake.has(source.cleaned):
        return sort_out(lake, source, source.cleaned)
    return clean_source(lake, source, None, clean_all) if lake.has(source.raw) else source
