"""Reading and writing `lake/manifest.json`, and the spare copy from which it can be restored."""

import json
from pathlib import Path
from typing import Any

from mathtag.core.errors import MathtagError, first_line
from mathtag.core.files import digest, write_json
from mathtag.core.project import Project
from mathtag.core.version import check_format
from mathtag.warehouse.manifest import Manifest
from mathtag.warehouse.upgrade import upgraded_manifest

FILE = "manifest.json"
# The lake's folder of second copies of what nothing can make again.
SPARE = "spare"
# A run writes the manifest before any of these.
_DATA_FOLDERS = ("raw", "items", "splits", "answers", "reviews", "ratings", "findings", SPARE)
_DAMAGE = (ValueError, KeyError, TypeError)


class LostManifest(MathtagError):
    def __init__(self, project: Project, fault: str) -> None:
        remedy = 'Restore it from a backup, and delete nothing. Without a backup, see "A lost lake" in the runbook.'
        if read_spare_manifest(project):
            remedy = "`mathtag rebuild` restores it from its spare copy."
        super().__init__(f"{project.lake / FILE} {fault}. Nothing was changed.\n{remedy}")


def read_manifest(project: Project) -> Manifest:
    """A project that has stored nothing yet has an empty manifest."""
    path = project.lake / FILE
    has_data = not path.exists() and _has_data(project)
    if path.exists():  # asked again, since a first run may have begun meanwhile
        try:
            return _read(path)
        except _DAMAGE as error:
            raise LostManifest(project, f"is damaged: {first_line(error)}") from error
    if has_data:
        raise LostManifest(project, "is missing, though this project has data")
    return Manifest()


def write_manifest(project: Project, manifest: Manifest) -> None:
    """The spare copy is written first, so that it is never behind the manifest."""
    stored = manifest.model_dump(mode="json")
    stored["checksum"] = _checksum(stored)
    write_json(project.lake / SPARE / FILE, stored)
    write_json(project.lake / FILE, stored)


def read_spare_manifest(project: Project) -> Manifest | None:
    """The spare copy, or None if it is missing or damaged too."""
    try:
        return _read(project.lake / SPARE / FILE)
    except (*_DAMAGE, FileNotFoundError):
        return None


def _read(path: Path) -> Manifest:
    stored = json.loads(path.read_text(encoding="utf-8"))
    check_format(stored["format_version"], path)
    checksum = stored.pop("checksum", None)
    if checksum and checksum != _checksum(stored):
        raise ValueError("it does not match its checksum")
    return Manifest.model_validate(upgraded_manifest(stored))


def _checksum(stored: dict[str, Any]) -> str:
    return digest(json.dumps(stored, sort_keys=True))


def _has_data(project: Project) -> bool:
    """A first backfill works in a folder of its own before there is a manifest, and has a `job.json` until it ends."""
    finished = (area for area in project.lake.glob("backfills/*/") if not (area / "job.json").exists())
    folders = [*(project.lake / name for name in _DATA_FOLDERS), *(area / "items" for area in finished)]
    return project.warehouse.exists() or any(any(folder.glob("[!.]*")) for folder in folders)
