"""The taxonomy in force: the built-in one, with whatever official files replace."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import httpx

from mathtag.core import starter
from mathtag.core.errors import InputError, MathtagError, first_line
from mathtag.core.project import Project
from mathtag.core.settings import BUILTIN, FILE_NAME
from mathtag.tasks.taxonomy import coherence_map, official_xml

TIMEOUT_SECONDS = 30


class Standard(NamedTuple):
    code: str
    description: str
    origin: str


class Link(NamedTuple):
    from_code: str
    to_code: str
    origin: str


@dataclass(frozen=True)
class Taxonomy:
    standards: list[Standard]
    links: list[Link]

    def wordings(self) -> list[tuple[str, str]]:
        """(code, text) for each standard's description, and for its built-in summary where that is another text."""
        described = [(standard.code, standard.description) for standard in self.standards]
        return list(dict.fromkeys([*described, *starter.summaries().items()]))


def builtin_taxonomy() -> Taxonomy:
    return Taxonomy(
        [Standard(code, summary, BUILTIN) for code, summary in starter.summaries().items()],
        [Link(*pair, BUILTIN) for pair in starter.prerequisites()],
    )


def load_taxonomy(project: Project) -> Taxonomy:
    settings, builtin = project.settings.taxonomy, builtin_taxonomy()
    standards, links = builtin.standards, builtin.links
    if settings.standards != BUILTIN:
        official = official_xml.read_wording(_fetch(project, "standards", settings.standards), settings.standards)
        standards = [
            Standard(old.code, official[old.code], official_xml.ORIGIN) if old.code in official else old
            for old in standards
        ]
    if settings.graph != BUILTIN:
        pairs = coherence_map.read_links(_fetch(project, "graph", settings.graph), settings.graph)
        links = [Link(*pair, coherence_map.ORIGIN) for pair in pairs]
    return Taxonomy(standards, links)


def _fetch(project: Project, setting: str, place: str) -> bytes:
    remedy = f'Mend taxonomy.{setting} in {FILE_NAME}, or set it to "{BUILTIN}".'
    if place.startswith(("http://", "https://")):
        try:
            return httpx.get(place, timeout=TIMEOUT_SECONDS, follow_redirects=True).raise_for_status().content
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise MathtagError(f"{place} could not be fetched: {first_line(error)}.\n{remedy}") from error
    path: Path = project.resolve(place)
    if not path.is_file():
        raise InputError(f"{path}: no such file.\n{remedy}")
    return path.read_bytes()
