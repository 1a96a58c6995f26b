"""Converting what format 5 stored to format 6. Elsewhere, a field that format 5 lacks only has a default."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from mathtag import sql
from mathtag.core.checksums import checksum_path, record_checksum, record_checksums
from mathtag.core.files import atomic, digest, file_digest, remove, write_json
from mathtag.core.project import Project
from mathtag.core.urls import hide_secrets
from mathtag.core.version import FORMAT_VERSION
from mathtag.model.calibration import public_calibration
from mathtag.warehouse.database import Connection
from mathtag.warehouse.manifest import Manifest

# Probabilities stored in format 5 run high. With this discount, they keep to the target precision on the public data.
COMPARABLE_PROBABILITY = """create or replace temp macro comparable_probability(probability, has_confidence, target) as
    probability * if(has_confidence or target is null, 1, 0.89)"""


def upgraded_manifest(stored: dict[str, Any]) -> dict[str, Any]:
    """Format 5 has a list of predictions for each role that a model may have, and today's has one for each model."""
    if "earlier_predictions" not in stored:
        return stored
    current = {stored["model_id"]: stored["predictions"], stored["student_id"]: stored["student_predictions"]}
    predictions = stored["earlier_predictions"] | {model_id: files for model_id, files in current.items() if model_id}
    sources = [source | {"column_settings": source["told"]} for source in stored["sources"]]
    for source in sources:
        if source["answers"]:  # format 5 may have taken school years for the marks, and no guard must insist on that
            source["columns"].pop("mark", None)
    return stored | {
        "distilled_id": stored["student_id"],
        "predictions": predictions,
        "evaluated": {},
        "sources": sources,
    }


def upgrade_files(project: Project, manifest: Manifest) -> None:
    """Add checksums and remove secrets. The caller holds the writer's lock. Doing it twice does no harm."""
    if manifest.format_version == FORMAT_VERSION:
        return
    for name in manifest.names():
        _add_checksum(project.lake / name)
    for folder in project.models.glob("[!.]*/"):
        record_checksums(folder)
    for path in project.lake.glob("runs/*.parquet"):
        _hide_secrets_of_run(path)
    _replace_web_copies(project, manifest)
    # An unfinished study cannot go on with this release's built-in examples, and its copy of the texts must not stay.
    for work in project.lake.glob("experiments/*/work"):
        remove(work)


def _add_checksum(path: Path) -> None:
    """A file is taken as it is, unless it cannot be read, or its name is a hash that its content does not have."""
    if path.is_dir():
        record_checksums(path)
    elif path.exists() and not checksum_path(path).exists():
        is_named_by_content = path.parent.name in ("raw", "reviews", "ratings", "findings", "evaluations")
        is_damaged = not (path.stem.endswith(file_digest(path)) if is_named_by_content else _can_be_read(path))
        # The checksum of any other file marks it as damaged.
        record_checksum(path, content=Path(__file__) if is_damaged else path)


def _can_be_read(path: Path) -> bool:
    try:
        for _ in pq.ParquetFile(path).iter_batches() if path.suffix == ".parquet" else ():
            pass
    except (OSError, pa.ArrowException):
        return False
    return True


def _hide_secrets_of_run(path: Path) -> None:
    with suppress(OSError, pa.ArrowException):
        run = pq.ParquetFile(path).read()
        [error] = run["error"].to_pylist()
        if error and hide_secrets(error) != error:
            run = run.set_column(run.column_names.index("error"), "error", pa.array([hide_secrets(error)]))
            with atomic(path) as temporary:
                pq.write_table(run, temporary)


def _replace_web_copies(project: Project, manifest: Manifest) -> None:
    """Format 5 keeps copies of fetched pages, with their URLs' secrets. The stored taxonomy now stands in for them."""
    places = project.settings.taxonomy.model_dump(include={"standards", "graph"})
    times = {digest(name, url): 0 for name, url in places.items() if (project.lake / "web" / digest(url)).exists()}
    if times and manifest.taxonomy:
        write_json(project.lake / "fetched.json", {"taxonomy": manifest.taxonomy, "times": times})
    remove(project.lake / "web")


def upgrade_connection(connection: Connection, format_version: int) -> None:
    """Let the report, the export and the example queries read an older warehouse as it is."""
    if format_version < FORMAT_VERSION:
        connection.execute(sql.read("lake/format_5"))
        for view in ("recent_changes", "unit_summary", "grade_quality"):
            connection.execute(f"create temp view {view} as {sql.read(f'views/{view}')}")


def upgraded_card(card: dict[str, Any]) -> dict[str, Any]:
    """A model of format 5 has no bounds. It takes the public ones, provided that its scores are comparable."""
    if card["format_version"] < FORMAT_VERSION:
        for classifier in card["classifiers"].values():
            for kind, calibration in classifier["calibration"].items():
                if card["recipe"]["linear_blend"] or calibration["calibrated_on"] == "validation":
                    calibration["bounds"] = public_calibration("format-5")["bounds"][kind]
                else:
                    calibration |= {"bounds": {}, "calibrated_on": "nothing"}
    return card
