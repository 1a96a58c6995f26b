"""Reading what `[taxonomy]` names: a URL, a folder or a file, in whichever format it turns out to be."""

import re
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

from mathtag.core import limits, progress
from mathtag.core.errors import InputError, MathtagError, UnusableText, reworded
from mathtag.core.project import Project
from mathtag.core.settings import BUILTIN, FILE_NAME
from mathtag.tasks.sources.formats.readers import ENDINGS
from mathtag.tasks.sources.formats.stream import InputFile, ending_of
from mathtag.tasks.taxonomy import case, coherence_map, official_xml, pages, tables
from mathtag.tasks.taxonomy.crawl import Crawler, is_page
from mathtag.tasks.taxonomy.web import Web
from mathtag.tasks.taxonomy.wording import Part, Wording, join_parts

_WANTED = {
    "standards": "the standards site or a folder of its pages, the official XML, a CASE package or a CSV",
    "graph": "the Coherence Map's data.js or a CSV of links",
}


def read_standards(project: Project) -> tuple[str, dict[str, Wording]]:
    """The origin, and the wording by code."""
    place = project.settings.taxonomy.standards
    with _reading(project, "standards") as (web, downloads):
        origin, parts = _parts_at(project, place, web, downloads)
        if not (wording := join_parts(parts)):
            raise InputError(f"{place}: no Common Core math standard found.")
    return origin, wording


def read_graph(project: Project) -> tuple[str, list[tuple[str, str]]]:
    """The origin, and the links."""
    place = project.settings.taxonomy.graph
    with _reading(project, "graph") as (web, downloads):
        file = _saved(web.download(place).content, place, downloads) if _is_url(place) else _local(project, place)
        if file.ending == ".js" or re.match(rb"\W*(?:window\.|var |\{)", file.start(100)):
            return coherence_map.ORIGIN, coherence_map.read_links(_whole(file), place)
        return tables.ORIGIN, tables.read_links(file)


@contextmanager
def _reading(project: Project, setting: str) -> Iterator[tuple[Web, Path]]:
    """Gives the means to download, and adds the remedy to any error."""
    with closing(Web(project.lake / "web", project.settings.taxonomy)) as web, TemporaryDirectory() as downloads:
        try:
            yield web, Path(downloads)
        except (MathtagError, UnusableText) as error:
            cause = str(error).splitlines()[0]
            if isinstance(error, UnusableText):
                cause = f"{getattr(project.settings.taxonomy, setting)}: {cause}."
            remedy = f'In {FILE_NAME}, point taxonomy.{setting} at {_WANTED[setting]}; or set it to "{BUILTIN}".'
            raise reworded(error, f"{cause}\n{remedy}") from None
        if web.outage:
            progress.note(f"{web.outage} The copy from an earlier run is used.")


def _parts_at(project: Project, place: str, web: Web, downloads: Path) -> tuple[str, Iterable[Part]]:
    if not _is_url(place):
        path = project.resolve(place)
        return (pages.ORIGIN, _in_folder(path)) if path.is_dir() else _in_file(_local(project, place))
    if ending_of(Path(urlsplit(place).path)) in (".xml", *ENDINGS) or "/CFPackages/" in place:
        return _in_file(_saved(web.download(place).content, place, downloads))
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


def _is_url(place: str) -> bool:
    return place.lower().startswith(("http://", "https://"))


def _local(project: Project, place: str) -> InputFile:
    if not (path := project.resolve(place)).is_file():
        raise InputError(f"{path}: no such file.")
    return InputFile(path, place)


def _saved(content: bytes, url: str, downloads: Path) -> InputFile:
    path = downloads / f"download{ending_of(Path(urlsplit(url).path))}"
    path.write_bytes(content)
    return InputFile(path, url)


def _whole(file: InputFile) -> bytes:
    if len(content := file.start(limits.DOWNLOAD_BYTES + 1)) > limits.DOWNLOAD_BYTES:
        raise InputError(f"{file.place} has more than {limits.DOWNLOAD_BYTES:,} bytes.")
    return content
