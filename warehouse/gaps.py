"""Noting the changes to a source that its history does not list item by item."""

from mathtag.warehouse.manifest import Archive, Manifest, is_expiring


def with_gaps(last: Manifest, draft: Manifest) -> Manifest:
    """Add a gap for each such change since the last publish. `export --since` needs them to be complete."""
    for new in draft.all_sources:
        if not last.any_source(new.name):
            draft = draft.with_gap(new.name, items_left=False)
    for old in last.all_sources:
        source = draft.any_source(old.name)
        if source is None:
            draft = draft.with_gap(old.name, items_left=True)
        elif isinstance(old, Archive) and isinstance(source, Archive):
            if old.parts != source.parts:
                kept = {shard for part in source.parts for shard in part.cleaned}
                draft = draft.with_gap(
                    old.name, items_left=not all(kept.issuperset(part.cleaned) for part in old.parts)
                )
        elif old.items != source.items and (is_expiring(*old.items, *source.items) or not last.model_id):
            draft = draft.with_gap(old.name, items_left=True)
        elif draft.model_id and not last.model_id:
            draft = draft.with_gap(old.name, items_left=False)
    return draft
