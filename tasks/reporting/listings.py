"""A project's models and sources as plain data. They are read from the lake, so they work without the warehouse."""

from typing import Any

from mathtag.core.project import Project
from mathtag.tasks.training.policy import backing_off_until
from mathtag.warehouse.backfill_jobs import unfinished_jobs
from mathtag.warehouse.cards import models_table, read_card
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.manifest import Archive, Manifest


def training_listing(manifest: Manifest) -> list[dict[str, Any]]:
    return [training.model_dump(exclude={"settings", "content"}) for training in manifest.trainings]


def model_listing(project: Project) -> dict[str, Any]:
    manifest = Lake(project).manifest()
    models = models_table(project, manifest).drop_columns("card").to_pylist()
    for model in models:
        model["labeled_rows"] = read_card(project.models / model["model_id"]).get("labeled_rows", 0)
    return {
        "model_id": manifest.model_id,
        "held": manifest.held,
        "backing_off_until": backing_off_until(project, manifest),
        "models": models,
        "trainings": training_listing(manifest),
    }


def backfill_listing(lake: Lake, manifest: Manifest) -> list[dict[str, Any]]:
    parts = [(archive.name, "published", part) for archive in manifest.archives for part in archive.parts]
    parts += [(job.source, "unfinished", job.part) for job in unfinished_jobs(lake)]
    fields = {"backfill_id", "path", "started_at", "rows_read", "model_id"}
    return [{"source": name, "status": status, **part.model_dump(include=fields)} for name, status, part in parts]


def source_listing(project: Project) -> dict[str, Any]:
    lake = Lake(project)
    manifest = lake.manifest()
    sources = []
    for source in (*manifest.sources, *manifest.archives):
        status = "archive" if isinstance(source, Archive) else source.status
        row = {"source": source.name, "status": status, "items": lake.count(source.items) + source.answer_count}
        sources.append(row | source.model_dump(include={"message", "read_at", "changed_at"}))
    return {"sources": sources, "backfills": backfill_listing(lake, manifest)}
