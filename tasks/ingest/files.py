"""Finding the files that a path, a folder, a pattern or a URL means."""

import glob
import re
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path

from mathtag.core.errors import InputError
from mathtag.core.project import Project
from mathtag.core.retries import with_retries
from mathtag.core.settings import FILE_NAME, Source
from mathtag.core.urls import is_url, public_name
from mathtag.formats.readers.cells import encodable
from mathtag.formats.readers.registry import ENDINGS, FORMATS
from mathtag.formats.readers.stream import InputFile, ending_of
from mathtag.tasks.ingest.latest import newest_dump
from mathtag.tasks.ingest.youtube.listings import is_address

# Excel's lock files, and what comes along in a download.
_NOT_CONTENT = re.compile(r"~\$.*|(?:readme|license|licence)(?:\..*)?", re.IGNORECASE)
_SKILLS = re.compile(r"skill|problem[-_ ]?details", re.IGNORECASE)


def find_files(root: Path, written: str, source: Source, without: Sequence[Path] = ()) -> list[InputFile]:
    """The files in the order of their names. A relative path starts from `root`."""
    written = as_path(written)
    files = _remote_files(written, source) if is_url(written) else _local_files(root, written, source, without)
    if source.mode == "all":
        return list(files.values())
    # Skills are exported on their own, so their time need not be that of the problems.
    skills = {name for name, file in files.items() if source.type == "assistments" and _SKILLS.search(file.path.name)}
    groups = [{name: file for name, file in files.items() if (name in skills) == wanted} for wanted in (False, True)]
    return [file for group in groups for file in newest_dump(group)]


def _local_files(root: Path, written: str, source: Source, without: Sequence[Path]) -> dict[str, InputFile]:
    """By their names below the last folder that is written out."""
    path, pattern = root / Path(written).expanduser(), Path(written).expanduser()
    base = root.joinpath(*takewhile(lambda part: not glob.has_magic(part), pattern.parent.parts))
    if path.is_dir():
        base = path
        found = [file for file in _matches("**", path) if ending_of(file) in ENDINGS]
    else:
        found = [path] if path.exists() else _matches(str(pattern), root)
    return {
        file.relative_to(base).as_posix(): InputFile(file, _place(file, root), source.encoding, source.sheet)
        for file in sorted(found)
        if file.is_file() and not any(map(file.resolve().is_relative_to, without))
    }


def _remote_files(url: str, source: Source) -> dict[str, InputFile]:
    if is_address(url):
        return {}
    from mathtag.formats.readers import download, remote

    if not (found := with_retries(lambda: remote.listing(url))):
        return {"": download.remote_file(url, source.encoding, source.sheet)}
    folder, names = found
    files = {name: download.remote_file(remote.joined(folder, name), source.encoding, source.sheet) for name in names}
    is_folder = folder in (url, f"{url}/")
    return {
        name: file
        for name, file in files.items()
        if (file.ending in ENDINGS or not is_folder) and not _NOT_CONTENT.fullmatch(file.path.name)
    }


def as_path(written: str) -> str:
    """A file:// URL is a path, so that the lake is left out of it and its places do not hold the project's folder."""
    if not (found := re.fullmatch(r"file://(?:localhost(?=/))?(.*)", public_name(written), re.IGNORECASE)):
        return written
    from urllib.request import url2pathname

    return url2pathname(found[1])


def why_no_files(root: Path, written: str) -> str:
    if is_url(written := as_path(written)):
        return f"no {FORMATS} file at {public_name(written)}"
    path = root / Path(written).expanduser()
    return f"no {FORMATS} file in {path}" if path.is_dir() else f"no file at {path}"


def source_files(project: Project, source: Source, written: str) -> list[InputFile]:
    if not (files := find_files(project.root, written, source, without=(project.lake, project.models))):
        raise InputError(
            f'Source "{source.name}": {why_no_files(project.root, written)}.\n'
            f"Put the file there, or mend the path in {FILE_NAME}."
        )
    return files


def _matches(pattern: str, root: Path) -> list[Path]:
    # Unlike Path.glob, this takes absolute patterns and skips hidden files.
    paths = (root / name for name in glob.iglob(pattern, root_dir=root, recursive=True))  # noqa: PTH207
    return [path for path in paths if not _NOT_CONTENT.fullmatch(path.name)]


def _place(file: Path, root: Path) -> str:
    return encodable((file.relative_to(root) if file.is_relative_to(root) else file).as_posix())
