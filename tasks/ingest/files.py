"""Finding the files that a path, a folder, a pattern or a URL means."""

import glob
import re
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path
from urllib.request import url2pathname

from mathtag.core.errors import InputError
from mathtag.core.project import Project
from mathtag.core.settings import FILE_NAME, Source
from mathtag.core.urls import is_url, public_name
from mathtag.formats.readers.cells import encodable
from mathtag.formats.readers.registry import FORMATS, read_in_folder
from mathtag.formats.readers.stream import InputFile
from mathtag.tasks.ingest.latest import newest_dump
from mathtag.tasks.ingest.youtube.listings import is_address

# Excel's lock files, and what comes along in a download.
_NOT_CONTENT = re.compile(r"~\$.*|(?:readme|license|licence)(?:\..*)?", re.IGNORECASE)
_SKILLS = re.compile(r"skill|problem[-_ ]?details", re.IGNORECASE)


def source_files(project: Project, source: Source, written: str) -> list[InputFile]:
    """The files at one of a source's paths. Finding none is an error."""
    files = find_files(project.root, written, source, without=(project.lake, project.models))
    if not files:
        raise InputError(
            f'Source "{source.name}": {why_no_files(project.root, written)}.\n'
            f"Put the file there, or mend the path in {FILE_NAME}."
        )
    return files


def find_files(root: Path, written: str, source: Source, without: Sequence[Path] = ()) -> list[InputFile]:
    """The files in the order of their names, except those in the folders `without`. Paths start from `root`."""
    written = as_path(written)
    files = _remote_files(written, source) if is_url(written) else _local_files(root, written, source, without)
    if source.mode == "all":
        return list(files.values())
    # Skills are exported on their own, so their date need not be that of the problems.
    skills = {
        name: file for name, file in files.items() if source.type == "assistments" and _SKILLS.search(file.path.name)
    }
    content = {name: file for name, file in files.items() if name not in skills}
    return newest_dump(content) + newest_dump(skills)


def why_no_files(root: Path, written: str) -> str:
    written = as_path(written)
    if is_url(written):
        return f"no {FORMATS} file at {public_name(written)}"
    path = root / Path(written).expanduser()
    return f"no {FORMATS} file in {path}" if path.is_dir() else f"no file at {path}"


def as_path(written: str) -> str:
    """Turn a file:// URL into a path, so that it is treated as any local path is. Anything else stays as written."""
    match = re.fullmatch(r"file://(?:localhost(?=/))?(.*)", public_name(written), re.IGNORECASE)
    return url2pathname(match[1]) if match else written


def _local_files(root: Path, written: str, source: Source, without: Sequence[Path]) -> dict[str, InputFile]:
    """The files, by their names below the last folder that the path writes out."""
    pattern = Path(written).expanduser()
    path = root / pattern
    if path.is_dir():
        base = path
        paths = _matches("**", path)
    else:
        base = root.joinpath(*takewhile(lambda part: not glob.has_magic(part), pattern.parent.parts))
        paths = [path] if path.exists() else _matches(str(pattern), root)
    files = {}
    for file in sorted(paths):
        if file.is_file() and not any(map(file.resolve().is_relative_to, without)):
            shown = file.relative_to(root) if file.is_relative_to(root) else file
            name = file.relative_to(base).as_posix()
            files[name] = InputFile(file, encodable(shown.as_posix()), source.encoding, source.sheet)
    return read_in_folder(files, source.type == "file") if path.is_dir() else files


def _matches(pattern: str, root: Path) -> list[Path]:
    # Unlike Path.glob, this takes absolute patterns and skips hidden files.
    paths = (root / name for name in glob.iglob(pattern, root_dir=root, recursive=True))  # noqa: PTH207
    return [path for path in paths if not _NOT_CONTENT.fullmatch(path.name)]


def _remote_files(url: str, source: Source) -> dict[str, InputFile]:
    if is_address(url):
        return {}
    from mathtag.formats.readers import remote  # noqa: PLC0415 - local files need not wait for aiohttp and fsspec

    matches = remote.list_matches(url)
    urls = remote.list_folder(url) if matches is None else matches
    if urls is None:
        return {"": remote.remote_file(url, source.encoding, source.sheet)}
    names = [name for name in urls if not _NOT_CONTENT.fullmatch(Path(name).name)]
    files = {name: remote.remote_file(urls[name], source.encoding, source.sheet) for name in names}
    return read_in_folder(files, source.type == "file") if matches is None else files
