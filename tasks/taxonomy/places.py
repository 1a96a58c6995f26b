"""Reading what `[taxonomy]` names: a URL, a folder or a file, in whichever format it turns out to be."""

import io
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, Any, NamedTuple

from mathtag.core.errors import InputError, MathtagError, UnusableText, first_line, reworded
from mathtag.core.framework import Framework, Link
from mathtag.core.project import Project
from mathtag.core.settings import BUILTIN, FILE_NAME
from mathtag.core.urls import is_web, public_name
from mathtag.formats.readers.registry import ENDINGS
from mathtag.formats.readers.stream import InputFile, ending_of
from mathtag.tasks.frameworks.reading import framework_of
from mathtag.tasks.taxonomy import documents, pages, tables
from mathtag.tasks.taxonomy.crawl import Crawler
from mathtag.tasks.taxonomy.web import Reply, Web
from mathtag.tasks.taxonomy.wording import Part, join_parts


class Reader(NamedTuple):
    origin: str
    start: str
    """A pattern for how a file in this format starts."""
    ending: str | None
    """A file with this ending is in this format, however it starts."""
    read: Callable[..., Iterable[Any]]


# By setting. A file is read by the first that fits it.
READERS = {
    "standards": [
        Reader("case", r"\{", None, documents.read_case),
        Reader("official-xml", r"(?s)(?=<).*<LearningStandard", ".xml", documents.read_xml),
        Reader(pages.ORIGIN, "<", None, pages.read_file),
        Reader("csv", "", None, tables.read_parts),
    ],
    "graph": [
        Reader("coherence-map", r"\W*(?:window\.|var |\{)", ".js", documents.read_coherence_map),
        Reader("csv", "", None, tables.read_links),
    ],
}
_WANTED = {
    "standards": "the standards site or a folder of its pages, the official XML, a CASE package or a CSV",
    "graph": "the Coherence Map's data.js or a CSV of links",
}


class LoadedFramework(NamedTuple):
    framework: Framework
    """The project's framework, with the wording or the links that were read."""
    is_complete: bool = True
    """False if some pages of a site could not be fetched."""


@dataclass(frozen=True)
class _Download(InputFile):
    content: bytes = b""

    def stored(self) -> IO[bytes]:
        return io.BytesIO(self.content)

    def check_unchanged(self) -> None:
        """It is in memory."""


def read_standards(project: Project) -> LoadedFramework:
    place = project.settings.taxonomy.standards
    with _naming_the_setting("standards", place):
        origin, parts, is_complete = _parts_at(project, place)
        wordings = join_parts(parts, framework_of(project))
        if not wordings:
            raise InputError(f"{public_name(place)}: no {framework_of(project).name} math standard found.")
    fields = {code: wording._asdict() | {"origin": origin} for code, wording in wordings.items()}
    return LoadedFramework(framework_of(project).reworded(fields), is_complete)


def read_graph(project: Project) -> LoadedFramework:
    place = project.settings.taxonomy.graph
    with _naming_the_setting("graph", place):
        file = _file_at(project, place)
        reader = _reader_for(file, "graph")
        links = [Link(earlier, later, reader.origin) for earlier, later in reader.read(file, framework_of(project))]
    return LoadedFramework(replace(framework_of(project), links=tuple(sorted(links))))


def check_taxonomy_files(project: Project) -> None:
    """Raise the errors that a run would, for the settings that need no download."""
    framework_of(project)
    settings = project.settings.taxonomy
    for place, read in ((settings.standards, read_standards), (settings.graph, read_graph)):
        if place != BUILTIN and not is_web(place):
            read(project)


@contextmanager
def _naming_the_setting(setting: str, place: str) -> Iterator[None]:
    try:
        yield
    except (MathtagError, UnusableText) as error:
        cause = f"{public_name(place)}: {error}." if isinstance(error, UnusableText) else first_line(error)
        remedy = f'In {FILE_NAME}, point taxonomy.{setting} at {_WANTED[setting]}; or set it to "{BUILTIN}".'
        raise reworded(error, f"{cause}\n{remedy}") from None


def _parts_at(project: Project, place: str) -> tuple[str, Iterable[Part], bool]:
    """The origin, the standards' parts, and whether all of them could be fetched."""
    if not is_web(place) and project.resolve(public_name(place)).is_dir():
        return pages.ORIGIN, pages.read_folder(project.resolve(public_name(place))), True
    if not is_web(place) or ending_of(Path(public_name(place))) in (".xml", *ENDINGS) or "/CFPackages/" in place:
        file = _file_at(project, place)
    else:
        with closing(Web(place, project.settings.taxonomy)) as web:
            crawler = Crawler(web)
            reply = crawler.get(place)
            if reply.status == 200 and "html" in reply.content_type:
                return pages.ORIGIN, *crawler.crawl(reply, framework_of(project))
        file = _downloaded(reply, place)
    reader = _reader_for(file, "standards")
    return reader.origin, reader.read(file), True


def _file_at(project: Project, place: str) -> InputFile:
    if is_web(place):
        with closing(Web(place, project.settings.taxonomy)) as web:
            return _downloaded(web.get(place), place)
    path = project.resolve(public_name(place))
    if not path.is_file():
        raise InputError(f"{path}: no such file.")
    return InputFile(path, place)


def _downloaded(reply: Reply, url: str) -> InputFile:
    if reply.status != 200:
        raise MathtagError(f"{public_name(url)} could not be fetched: HTTP {reply.status}.")
    return _Download(Path(public_name(url)), public_name(url), content=reply.content)


def _reader_for(file: InputFile, setting: str) -> Reader:
    with file.text() as text:
        start = text.read(5000).lstrip()
    return next(reader for reader in READERS[setting] if file.ending == reader.ending or re.match(reader.start, start))
