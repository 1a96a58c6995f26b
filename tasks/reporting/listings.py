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
        card = read_card(project.models / model["model_id"])
        model |= {"labeled_rows": card.get("labeled_rows", 0), "corrections": card.get("corrections", 0)}
        model |= _accuracy(Lake(project), manifest, model["model_id"])
    return {
        "model_id": manifest.model_id,
        "held": manifest.held,
        "backing_off_until": backing_off_until(project, manifest),
        "models": models,
        "trainings": training_listing(manifest),
    }


def _accuracy(lake: Lake, manifest: Manifest, model_id: str) -> dict[str, Any]:
    """On the test split when the model last labeled, or for one that never has, on the rows that it was compared on."""
    stored = manifest.evaluations.get(model_id)
    for row in lake.read(stored).to_pylist() if stored and lake.has([stored]) else []:
        if (row["split"], row["kind"], row["metric"]) == ("test", "all", "acc_at_1_without_overlap"):
            return {"acc_at_1": row["value"], "measured_rows": row["n"]}
    kinds = next((training.comparison for training in manifest.trainings if training.model_id == model_id), [])
    rows = sum(kind.rows for kind in kinds)
    hits = sum((kind.new or 0) * kind.rows for kind in kinds)
    return {"acc_at_1": hits / rows if rows else None, "measured_rows": rows or None}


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
