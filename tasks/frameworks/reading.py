"""The framework that a project's settings or a command's flag name."""

from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from mathtag.core.errors import InputError
from mathtag.core.files import file_digest
from mathtag.core.framework import Framework
from mathtag.core.project import Project
from mathtag.core.starter import common_core
from mathtag.core.urls import is_url, public_name
from mathtag.formats.readers.stream import InputFile
from mathtag.tasks.frameworks.case import read_case

# A file, and a digest of what it holds.
_Version = tuple[Path, str]


def framework_of(project: Project | None) -> Framework:
    """The standards that the settings name today. `tasks.taxonomy` adds wording and links, and stores the result."""
    if not project:
        return common_core()
    settings = project.settings.taxonomy
    files = {"taxonomy.framework": settings.framework, "taxonomy.crosswalk": settings.crosswalk}
    return _read(*(_version(project.root, place, setting) if place else None for setting, place in files.items()))


def named_framework(file: Path | str) -> Framework:
    return _read(_version(Path.cwd(), str(file), "The framework"), None)


def _version(folder: Path, written: str, setting: str) -> _Version:
    path = folder / Path(written).expanduser()
    if is_url(written):
        raise InputError(f"{setting} is {public_name(written)}, and must be a file. Download it, and name the copy.")
    if not path.is_file():
        raise InputError(f"{setting} is {path}, and there is no such file. Correct the path.")
    return path, file_digest(path)


@lru_cache(maxsize=4)
def _read(standards: _Version | None, crosswalk: _Version | None) -> Framework:
    framework = common_core()
    if not (standards or crosswalk):
        return framework
    from mathtag.tasks.frameworks.tables import read_crosswalk, read_table  # noqa: PLC0415 - `suggest` needs no readers

    if standards:
        file = _file(standards)
        framework = read_case(file) if file.ending == ".json" else read_table(file)
    return replace(framework, crosswalk=read_crosswalk(_file(crosswalk), framework)) if crosswalk else framework


def _file(version: _Version) -> InputFile:
    return InputFile(version[0], str(version[0]))
