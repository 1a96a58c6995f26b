"""Starting a backfill, or taking it up where it stopped."""

import shutil
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import cache, partial
from itertools import chain

import pyarrow as pa
import pyarrow.compute as pc

from mathtag import sql
from mathtag.core import progress, records
from mathtag.core.checksums import is_intact
from mathtag.core.errors import InputError, did_you_mean
from mathtag.core.files import digest, remove, sync_and_rename
from mathtag.core.records import Profile
from mathtag.core.settings import FILE_NAME
from mathtag.formats.readers.table import CUT_OFF, cut_off_error
from mathtag.model.card import teacher_of
from mathtag.tasks.frameworks.reading import framework_of
from mathtag.tasks.ingest.cleaning import cleaner_key
from mathtag.tasks.ingest.inputs import Inputs
from mathtag.tasks.ingest.storing import store_tables
from mathtag.tasks.labeling.shards import LABELER_VERSION
from mathtag.tasks.training.choice import project_model, starter_model
from mathtag.tasks.training.consent import why_barred
from mathtag.tasks.training.distilling import read_until_large, usable_distilled
from mathtag.warehouse.backfill_jobs import Job, unfinished_jobs
from mathtag.warehouse.cards import read_card, readable_card
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.manifest import PART_SPAN, Archive, Manifest, Part

_PLACES_NAMED = 3


def check_name(lake: Lake, manifest: Manifest, name: str) -> None:
    if not name.strip():
        raise InputError("--source is empty. Name the archive, as it is to stand in the tables.")
    if manifest.source(name) or any(source.name == name for source in lake.project.settings.sources):
        raise InputError(
            f'"{name}" is the name of a nightly source, which is or was in {FILE_NAME}.\n'
            "Give the archive another name with --source."
        )


def find_archive(manifest: Manifest, name: str) -> Archive:
    archive = manifest.archive(name)
    if archive:
        return archive
    names = [archive.name for archive in manifest.archives]
    raise InputError(f'There is no archive "{name}". {did_you_mean(name, names) if names else "A backfill makes one."}')


def backfill_id_of(name: str, inputs: Inputs, limit: int | None) -> str:
    """The same command on the same files has the same id, which is how it resumes."""
    return digest(name, inputs.fingerprint(), limit)[:12]


def job_for(lake: Lake, name: str, inputs: Inputs, backfill_id: str, profile: Profile | None, limit: int | None) -> Job:
    """Start or resume a job. A resumed one keeps its model, unless the profile differs or the model is unusable."""
    manifest = lake.manifest()
    job = _resumed(lake, backfill_id)
    if job:
        card = readable_card(lake.project.models / job.part.model_id)
        if profile not in (None, job.part.profile) or not card or why_barred(lake.project, manifest, card):
            profile = profile or job.part.profile
            progress.note(f"Its rows stay read, and are labeled anew with the {profile} profile's model.")
            model_id = model_for_archives(lake, manifest, profile)
            return job.saved(lake, model_id=model_id, profile=profile, labeler_version=None)
        return job
    profile = profile_for(lake, manifest, profile, inputs, limit)
    offsets = [part.offset for part in (*manifest.parts, *(job.part for job in unfinished_jobs(lake)))]
    places = inputs.places
    more = f" and {len(places) - _PLACES_NAMED:,} more" if len(places) > _PLACES_NAMED else ""
    part = Part(
        backfill_id=backfill_id,
        path=", ".join(places[:_PLACES_NAMED]) + more,
        started_at=datetime.now(UTC),
        offset=max(offsets, default=0) + PART_SPAN,
        model_id=model_for_archives(lake, manifest, profile),
        profile=profile,
    )
    return Job(job_id=backfill_id, source=name, type=inputs.source.type, part=part).saved(lake)


def profile_for(lake: Lake, manifest: Manifest, named: Profile | None, inputs: Inputs, limit: int | None) -> Profile:
    """By default the project's. Then `accurate` stands in for a `cascade` that a small archive would wait for."""
    profile = named or lake.project.settings.label.profile
    if named or profile != "cascade" or existing_model(lake, manifest, profile):
        return profile
    _, is_large = read_until_large(inputs.tables(limit=limit))
    return profile if is_large else "accurate"


def with_permission(lake: Lake, job: Job, second_opinion: bool | None) -> Job:
    return job if second_opinion is None else job.but(second_opinion=second_opinion).saved(lake)


def is_outdated(lake: Lake, archive: Archive, part: Part, model_id: str | None) -> bool:
    is_current = (part.model_id, part.labeler_version, part.cleaner) == (model_id, LABELER_VERSION, cleaner_key(lake))
    return not (is_current and lake.has([*part.cleaned, *part.predictions, *archive.items, *archive.rejects]))


def relabeling_jobs(lake: Lake, name: str, profile: Profile | None) -> list[Job]:
    """A job for each part that today's model, rules or release would label otherwise. Profiles stay, if not given."""
    manifest = lake.manifest()
    archive = find_archive(manifest, name)
    model_for = cache(partial(model_for_archives, lake, manifest))
    jobs = {}
    for part in archive.parts:
        model_id = model_for(profile or part.profile)
        if is_outdated(lake, archive, part, model_id):
            job_id = digest(name, part.backfill_id, model_id)[:12]
            anew = part.but(model_id=model_id, profile=profile or part.profile, labeler_version=None)
            jobs[job_id] = Job(job_id=job_id, source=name, type=archive.type, part=anew)
    for job in unfinished_jobs(lake):
        if job.source == name and job.job_id != job.part.backfill_id and job.job_id not in jobs:
            job.finish(lake)  # it was for a model that has been replaced since
    return [_resumed(lake, job_id) or job.saved(lake) for job_id, job in jobs.items()]


def _resumed(lake: Lake, job_id: str) -> Job | None:
    job = next((job for job in unfinished_jobs(lake) if job.job_id == job_id), None)
    if job:
        progress.note(f"Resuming backfill {job.part.backfill_id}, with its model {job.part.model_id}.")
        job.tidy(lake)
    return job


def model_for_archives(lake: Lake, manifest: Manifest, profile: Profile) -> str:
    """The id of the project's model. A project without one gets a copy of the starter model, for archives only."""
    if manifest.model_id:
        barred = why_barred(lake.project, manifest, read_card(lake.project.models / manifest.model_id))
        if barred:
            raise InputError(f"This project's model learned from {barred}.\nTrain another first: `mathtag run`.")
        return project_model(lake.project, manifest, profile, is_large=True)
    progress.note("This project has no model yet, so the starter model is used.")
    starter = starter_model(profile, lake.project.settings, framework_of(lake.project), is_large=True)
    for name in filter(None, [teacher_of(starter.name), starter.name]):
        folder = lake.project.models / name
        if not is_intact(folder):
            remove(folder)
            # Not under a temporary name, which a nightly run would clear away.
            copy = folder.with_name(f".{name}")
            remove(copy)
            sync_and_rename(shutil.copytree(starter.with_name(name), copy), folder)
    return starter.name


def existing_model(lake: Lake, manifest: Manifest, profile: Profile) -> str | None:
    """The id of the profile's model if it exists already. A dry run uses this, since it makes none."""
    if manifest.model_id and profile != "accurate":
        distilled = usable_distilled(
            lake.project.models / manifest.model_id, profile, lake.project.settings, (lake.project, manifest)
        )
        return distilled.name if distilled else None
    return manifest.model_id


def uncut_tables(inputs: Inputs, limit: int | None) -> Iterator[pa.Table]:
    """The inputs' rows, or an error if a file is cut off. An archive is read once, so no later run would mend it."""
    for table in inputs.tables(limit=limit):
        for location in table["location"].filter(pc.equal(table["problem"], CUT_OFF)).to_pylist():
            raise cut_off_error(location)
        yield table
    for file in inputs.files:
        file.check_unchanged()  # under a limit, the readers stop before their own check


def read_archive(lake: Lake, job: Job, inputs: Inputs, limit: int | None) -> Job:
    if job.part.raw and lake.has(job.part.raw):
        return job
    shards = list(store_tables(job.lake(lake), uncut_tables(inputs, limit), job.source, job.part.offset))
    return job.saved(lake, raw=shards, rows_read=lake.count(shards))


def known_predictions(lake: Lake, manifest: Manifest, model_id: str) -> list[str]:
    """Every file of predictions that the model has made in this project."""
    files = manifest.predictions.get(model_id, []) if manifest.labeler_version == LABELER_VERSION else []
    parts = [part for part in manifest.parts if (part.model_id, part.labeler_version) == (model_id, LABELER_VERSION)]
    return [name for name in chain(files, *(part.predictions for part in parts)) if lake.has([name])]


def with_known_predictions(lake: Lake, job: Job) -> Job:
    """Copy the predictions that the project has for the part's texts, so that the part depends on no other files."""
    if job.part.labeler_version == LABELER_VERSION and lake.has(job.part.predictions):
        return job
    own, copies = job.lake(lake), []
    known = known_predictions(lake, lake.manifest(), job.part.model_id)
    if known:
        with own.session(preserve_insertion_order="false") as connection:
            own.expose(connection, "lake_items", job.part.cleaned)
            own.expose(connection, "lake_predictions", known, records.PREDICTIONS)
            name = f"predictions/{digest(*known, *job.part.cleaned)}.parquet"
            copies = [own.store_query(connection, name, sql.read("lake/known_predictions"))]
    return job.saved(lake, predictions=copies, labeler_version=LABELER_VERSION)
