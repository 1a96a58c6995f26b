"""Reading what `[taxonomy]` names: a URL, a folder or a file, in whichever format it turns out to be."""

import re
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar
from urllib.parse import urlsplit

from mathtag.core import limits, progress
from mathtag.core.errors import InputError, MathtagError, UnusableText, first_line, reworded
from mathtag.core.project import Project
from mathtag.core.settings import BUILTIN, FILE_NAME
from mathtag.core.urls import is_web, public_name
from mathtag.formats.readers.registry import ENDINGS
from mathtag.formats.readers.stream import InputFile, ending_of
from mathtag.tasks.taxonomy import case, coherence_map, official_xml, pages, tables
from mathtag.tasks.taxonomy.crawl import Crawler, is_page
from mathtag.tasks.taxonomy.web import Web
from mathtag.tasks.taxonomy.wording import Part, Wording, join_parts

_WANTED = {
    "standards": "the standards site or a folder of its pages, the official XML, a CASE package or a CSV",
    "graph": "the Coherence Map's data.js or a CSV of links",
}
_STANDS_IN = "The copy from an earlier run is used."


Found = TypeVar("Found", bound=Sized)


def read_standards(project: Project) -> tuple[str, dict[str, Wording]]:
    """The origin, and the wording by code."""
    place = project.settings.taxonomy.standards

    def read(web: Web, downloads: Path) -> tuple[str, dict[str, Wording]]:
        origin, parts = _parts_at(project, place, web, downloads)
        if not (wording := join_parts(parts)):
            raise InputError(f"{public_name(place)}: no Common Core math standard found.")
        return origin, wording

    return _read_setting(project, "standards", read)


def read_graph(project: Project) -> tuple[str, list[tuple[str, str]]]:
    """The origin, and the links."""
    place = project.settings.taxonomy.graph

    def read(web: Web, downloads: Path) -> tuple[str, list[tuple[str, str]]]:
        file = _saved(web.download(place), place, downloads) if is_web(place) else _local(project, place)
        if file.ending == ".js" or re.match(rb"\W*(?:window\.|var |\{)", file.start(100)):
            return coherence_map.ORIGIN, coherence_map.read_links(_whole(file), file.place)
        return tables.ORIGIN, tables.read_links(file)

    return _read_setting(project, "graph", read)


def check_taxonomy_files(project: Project) -> None:
    """Raise what a run would raise of those that need no download."""
    settings = project.settings.taxonomy
    for place, read in ((settings.standards, read_standards), (settings.graph, read_graph)):
        if place != BUILTIN and not is_web(place):
            read(project)


def _read_setting(project: Project, setting: str, read: Callable[[Web, Path], tuple[str, Found]]) -> tuple[str, Found]:
    """What the place holds now. The stored copies stand in if a site refuses, or has lost pages of standards."""
    settings, copies = project.settings.taxonomy, project.lake / "web"
    place = getattr(settings, setting)
    with closing(Web(copies, settings, place)) as web, TemporaryDirectory() as downloads:

        def from_copies() -> tuple[str, Found] | None:
            with suppress(MathtagError, UnusableText):
                return read(Web(copies, settings, place, offline=True), Path(downloads))
            return None

        try:
            origin, found = read(web, Path(downloads))
        except (MathtagError, UnusableText) as error:
            cause = first_line(error)
            if isinstance(error, UnusableText):
                cause = f"{public_name(place)}: {cause}."
            if is_web(place) and (earlier := from_copies()):
                progress.note(f"{cause} {_STANDS_IN}")
                return earlier
            remedy = f'In {FILE_NAME}, point taxonomy.{setting} at {_WANTED[setting]}; or set it to "{BUILTIN}".'
            raise reworded(error, f"{cause}\n{remedy}") from None
        earlier = from_copies() if web.has_changed and origin == pages.ORIGIN else None
        if earlier and len(found) < len(earlier[1]):
            progress.note(f"{public_name(place)} shows {len(found)} of its {len(earlier[1])} standards. {_STANDS_IN}")
            return earlier
        web.keep()
        if web.outage:
            progress.note(f"{web.outage} {_STANDS_IN}")
        return origin, found


def _parts_at(project: Project, place: str, web: Web, downloads: Path) -> tuple[str, Iterable[Part]]:
    if not is_web(place):
        path = project.resolve(public_name(place))
        return (pages.ORIGIN, _in_folder(path)) if path.is_dir() else _in_file(_local(project, place))
    if ending_of(Path(urlsplit(public_name(place)).path)) in (".xml", *ENDINGS) or "/CFPackages/" in place:
        return _in_file(_saved(web.download(place), place, downloads))
    crawler = Crawler(web, place)
    first = crawler.first_page()
    return (pages.ORIGIN, crawler.parts(first)) if is_page(first) else _in_file(_saved(first.content, place, downloads))


def _in_folder(folder: Path) -> Iterator[Part]:
    for path in sorted(folder.rglob("*")):
        # A mirror names a standard's page as its URL does, with no ending.
        if (
            path.is_file()
            and ending_of(path) in pages.ENDINGS
            and b"<" in (content := _whole(InputFile(path, str(path))))
        ):
            yield from pages.read_parts(pages.parse_page(content))


def _in_file(file: InputFile) -> tuple[str, Iterable[Part]]:
    with file.text() as text:
        start = text.read(5000).lstrip()
    if start.startswith("{"):
        return case.ORIGIN, case.read_parts(_whole(file), file.place)
    if not start.startswith("<"):
        return tables.ORIGIN, tables.read_parts(file)
    if "<LearningStandard" in start or file.ending == ".xml":
        return official_xml.ORIGIN, official_xml.read_parts(_whole(file), file.place)
    return pages.ORIGIN, pages.read_parts(pages.parse_page(_whole(file)))


def _local(project: Project, place: str) -> InputFile:
    if not (path := project.resolve(public_name(place))).is_file():
        raise InputError(f"{path}: no such file.")
    return InputFile(path, place)


def _saved(content: bytes, url: str, downloads: Path) -> InputFile:
    path = downloads / f"download{ending_of(Path(urlsplit(public_name(url)).path))}"
    path.write_bytes(content)
    return InputFile(path, public_name(url))


def _whole(file: InputFile) -> bytes:
    if len(content := file.start(limits.DOWNLOAD_BYTES + 1)) > limits.DOWNLOAD_BYTES:
        raise InputError(f"{file.place} has more than {limits.DOWNLOAD_BYTES:,} bytes.")
    return content
