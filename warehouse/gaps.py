"""Noting the changes to a source that its history does not list item by item."""

from collections.abc import Iterator

from mathtag.warehouse.manifest import Archive, Gap, Manifest, is_expiring

# Earlier formats noted none.
FIRST_FORMAT = 4


def with_gaps(last: Manifest, draft: Manifest) -> Manifest:
    gaps = {(gap.source, gap.items_left): gap for gap in draft.gaps}
    for source, items_left in _unlisted(last, draft):
        gaps[source, items_left] = Gap(source=source, run_id=str(draft.run_id), items_left=items_left)
    return draft.but(gaps=list(gaps.values()))


def _unlisted(last: Manifest, draft: Manifest) -> Iterator[tuple[str, bool]]:
    before, now = ({one.name: one for one in (*state.sources, *state.archives)} for state in (last, draft))
    for name, old in before.items():
        new = now.get(name)
        if new is None or last.format_version < FIRST_FORMAT:
            yield name, True
        elif isinstance(old, Archive) and isinstance(new, Archive):
            if old.parts != new.parts:
                kept = {shard for part in new.parts for shard in part.cleaned}
                yield name, not all(kept.issuperset(part.cleaned) for part in old.parts)
        elif old.items != new.items and is_expiring(*old.items, *new.items):
            yield name, True
        elif draft.model_id and not last.model_id:
            yield name, False
    yield from ((name, False) for name in now if name not in before)
