"""What follows when a project's framework gains or loses standards."""

from collections.abc import Collection

from mathtag.core import progress
from mathtag.core.errors import InputError
from mathtag.core.settings import FRAMEWORK_CHANGE
from mathtag.tasks.ingest.guards import has_lost_too_many
from mathtag.warehouse.frameworks import stored_framework
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.manifest import Manifest

CODES_NAMED = 20


def with_taxonomy(lake: Lake, draft: Manifest, taxonomy: str, accepted: Collection[str] = ()) -> Manifest:
    """Make a stored taxonomy the draft's. An edition that lacks many of the last one's standards must be accepted."""
    new = stored_framework(lake, taxonomy)
    if draft.taxonomy and draft.edition != new.edition and lake.has([draft.taxonomy]):
        old = stored_framework(lake, draft.taxonomy)
        retired = [code for code in old.codes if code not in new.positions]
        named = ", ".join(retired[:CODES_NAMED]) + (" and others" if retired[CODES_NAMED:] else "")
        lacks = f"The framework lacks {len(retired):,} of the {len(old.codes):,} standards that it had: {named}."
        if FRAMEWORK_CHANGE not in accepted and has_lost_too_many(lake, len(old.codes), len(old.codes) - len(retired)):
            raise InputError(
                f"{lacks}\nMend its file; or, if the change is meant: mathtag run --accept {FRAMEWORK_CHANGE}"
            )
        if retired:
            progress.note(f"{lacks} The tables unusable_labels and reviews show the labels that named them.")
        for archive in draft.archives:
            progress.note(f'The archive "{archive.name}" keeps its old labels until `mathtag backfill --relabel`.')
    return draft.but(taxonomy=taxonomy, edition=new.edition, framework_fingerprint=new.fingerprint)
