"""A model is not used if it learned from another framework, or a source that is dropped or has `train = false`."""

from datetime import datetime
from typing import Any

from mathtag.core.project import Project
from mathtag.warehouse.manifest import Manifest

OTHER_EDITION = "another edition of the framework"


def with_training_settings(project: Project, manifest: Manifest) -> Manifest:
    """Apply each `train = false` in the settings, which counts even before a run has seen it."""
    barred = {source.name for source in project.settings.sources if not source.train}
    sources = [source.but(train=False) if source.name in barred else source for source in manifest.sources]
    return manifest.but(sources=sources)


def sources_to_learn_from(manifest: Manifest) -> list[str]:
    return [source.name for source in manifest.sources if source.train and not source.answers]


def why_barred(project: Project, manifest: Manifest, card: dict[str, Any]) -> str | None:
    """The end of a sentence that begins "It learned from", or None for a model that may be used."""
    if card.get("framework_fingerprint") != manifest.framework_fingerprint:
        return OTHER_EDITION
    sources = with_training_settings(project, manifest).sources
    present = {name: source for source in sources for name in (source.name, *source.former_names)}
    # Every source that has ever been published has a gap in its history.
    barred = {gap.source: "which was dropped" for gap in manifest.gaps if gap.source not in present}
    # A later training on the same rows reuses the model, and then counts as its time of making.
    trained_at = [training.at for training in manifest.trainings if training.model_id == card["model_id"]]
    made_at = max([datetime.fromisoformat(card["created_at"]), *trained_at])
    barred |= {name: "which was dropped" for name, dropped_at in manifest.dropped_at.items() if made_at < dropped_at}
    barred |= {name: "which now has train = false" for name, source in present.items() if not source.train}
    # A distilled model that read the project's texts, and does not say from which sources, may have read any.
    unknown = set(barred) - {archive.name for archive in manifest.archives} if card.get("own_texts") else set()
    for name in sorted(card.get("sources", unknown)):
        if name in barred:
            return f'"{name}", {barred[name]}'
    return None
