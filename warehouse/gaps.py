"""Noting the changes to a source that its history does not list item by item."""

from collections.abc import Iterator

from mathtag.warehouse.manifest import Archive, Manifest, is_expiring


def with_gaps(last: Manifest, draft: Manifest) -> Manifest:
    for source, items_left in list(_unlisted(last, draft)):
        draft = draft.with_gap(source, items_left)
    return draft


def _unlisted(last: Manifest, draft: Manifest) -> Iterator[tuple[str, bool]]:
    before, now = ({one.name: one for one in (*state.sources, *state.archives)} for state in (last, draft))
    for name, old in before.items():
        new = now.get(name)
        if new is None:
            yield name, True
        elif isinstance(old, Archive) and isinstance(new, Archive):
            if old.parts != new.parts:
                kept = {shard for part in new.parts for shard in part.cleaned}
                yield name, not all(kept.issuperset(part.cleaned) for part in old.parts)
        elif old.items != new.items and (is_expiring(*old.items, *new.items) or not last.model_id):
            yield name, True
        elif draft.model_id and not last.model_id:
            yield name, False
    yield from ((name, False) for name in now if name not in before)
