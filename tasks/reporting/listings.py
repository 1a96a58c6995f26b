"""A project's models and sources as plain data. They come from the lake, so a damaged warehouse hides nothing."""

from typing import Any

from mathtag.core.project import Project
from mathtag.tasks.training.policy import backing_off_until
from mathtag.warehouse.backfill_jobs import unfinished_jobs
from mathtag.warehouse.cards import models_table, read_card
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.manifest import Archive, Manifest, Part, Training


def training_facts(training: Training) -> dict[str, Any]:
    return training.model_dump(exclude={"settings", "content"})


def model_listing(project: Project) -> dict[str, Any]:
    manifest = Lake(project).manifest()
    return {
        "model_id": manifest.model_id,
        "held": manifest.held,
        "backing_off_until": backing_off_until(project, manifest),
        "models": [
            row | {"labeled_rows": read_card(project.models / row["model_id"]).get("labeled_rows", 0)}
            for row in models_table(project, manifest).drop_columns("card").to_pylist()
        ],
        "trainings": list(map(training_facts, manifest.trainings)),
    }


def backfill_listing(lake: Lake, manifest: Manifest) -> list[dict[str, Any]]:
    def facts(source: str, part: Part, status: str) -> dict[str, Any]:
        shown = {"backfill_id", "path", "started_at", "rows_read", "model_id"}
        return {"source": source, "status": status, **part.model_dump(include=shown)}

    published = [facts(archive.name, part, "published") for archive in manifest.archives for part in archive.parts]
    return published + [facts(job.source, job.part, "unfinished") for job in unfinished_jobs(lake)]


def source_listing(project: Project) -> dict[str, Any]:
    lake = Lake(project)
    manifest = lake.manifest()
    sources = [
        {"source": one.name, "status": "archive" if isinstance(one, Archive) else one.status}
        | {
            "items": lake.count(one.items) + one.answer_count,
            **one.model_dump(include={"message", "read_at", "changed_at"}),
        }
        for one in (*manifest.sources, *manifest.archives)
    ]
    return {"sources": sources, "backfills": backfill_listing(lake, manifest)}
