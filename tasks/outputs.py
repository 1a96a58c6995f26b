"""Keeps a command's `--out` from replacing its inputs, a project's own files, or a sheet that someone has filled in."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from mathtag.core.errors import InputError, MathtagError
from mathtag.core.project import Project
from mathtag.core.settings import FILE_NAME
from mathtag.core.urls import is_url
from mathtag.formats.readers.cells import cell
from mathtag.formats.readers.names import plain
from mathtag.formats.readers.registry import rows_in
from mathtag.formats.readers.stream import InputFile
from mathtag.formats.readers.table import HelpSheet, Layout
from mathtag.tasks.ingest.assistments import named_as_skills_beside
from mathtag.tasks.ingest.files import as_path, find_files

# What reviewers and raters fill in. A rater's column may be named as in `rating 2`.
_FILLED_IN = ("decision", "rating", "rater", "reviewer", "note")


def check_output(out: Path, project: Project | None, inputs: Sequence[InputFile] = (), force: bool = False) -> None:
    """Raise if `out` must not be written. `force` allows replacing a filled-in sheet, and nothing else."""
    projects = [project] if project else []
    for folder in out.resolve().parents:  # a project around the file counts too, even if the command names none
        with suppress(InputError):
            projects.append(Project.open(folder))
    for owner in projects:
        if any(out.resolve().is_relative_to(folder.resolve()) for folder in (owner.lake, owner.models)):
            raise InputError(f"--out is {out}, among the files that the project keeps. Name a file elsewhere.")
        reader = _reader_of(out, owner) if out.exists() else None
        if reader:
            raise InputError(f"--out is {out}, which {reader} reads. Name another file, so that this one is kept.")
    if any(file.is_at(out) for file in inputs):
        raise InputError(f"--out is {out}, which is an input file. Name another, so that the input is kept.")
    if out.is_file() and not force and _is_filled_in(out):
        raise InputError(f"--out is {out}, a sheet that someone has filled in. Name another file, or delete it first.")


def _reader_of(out: Path, project: Project) -> str | None:
    for source in project.settings.sources:
        every_dump = source.model_copy(update={"mode": "all"})
        paths = [path for path in (source.path, source.skills, source.references) if path and not is_url(as_path(path))]
        files = [file for path in paths for file in find_files(project.root, path, every_dump)]
        if source.type == "assistments":
            files += named_as_skills_beside(files)
        if any(file.is_at(out) for file in files):
            return f'the source "{source.name}"'
    taxonomy = project.settings.taxonomy
    for place in filter(None, [taxonomy.standards, taxonomy.graph, taxonomy.framework, taxonomy.crosswalk]):
        if not is_url(place) and out.resolve().is_relative_to(project.resolve(place).resolve()):
            return f"[taxonomy] in {FILE_NAME}"
    return None


class _SheetColumns:
    def find(self, names: Sequence[str], place: str) -> Layout:
        plain_names = {plain(name): name for name in names}
        has_key = "key" in plain_names or {"source", "itemid"} <= plain_names.keys()
        if not (has_key and any(name.startswith(("decision", "rating")) for name in plain_names)):
            raise HelpSheet(f"{place} is no sheet.")
        return Layout({"text": [name for key, name in plain_names.items() if key.startswith(_FILLED_IN)]})


def _is_filled_in(path: Path) -> bool:
    with suppress(MathtagError):
        rows = rows_in(InputFile(path, str(path)), _SheetColumns())
        return any(cell(row, name).strip() for row, layout in rows for name in layout["text"])
    return False
