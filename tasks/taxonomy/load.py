"""The taxonomy in force: the built-in one, with whatever official files replace."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from mathtag.core import progress, starter
from mathtag.core.project import Project
from mathtag.core.settings import BUILTIN
from mathtag.core.urls import public_name
from mathtag.tasks.taxonomy.places import read_graph, read_standards


class Standard(NamedTuple):
    code: str
    description: str
    origin: str
    statement: str
    examples: Sequence[str] = ()
    notes: Sequence[str] = ()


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
        [Standard(code, summary, BUILTIN, summary) for code, summary in starter.summaries().items()],
        [Link(*pair, BUILTIN) for pair in starter.prerequisites()],
    )


def load_taxonomy(project: Project) -> Taxonomy:
    settings, builtin = project.settings.taxonomy, builtin_taxonomy()
    standards, links = builtin.standards, builtin.links
    if settings.standards != BUILTIN:
        origin, wording = read_standards(project)
        standards = [
            Standard(old.code, origin=origin, **wording[old.code]._asdict()) if old.code in wording else old
            for old in standards
        ]
        if lacking := len(standards) - len(wording):
            place = public_name(settings.standards)
            progress.note(f"{place} has {len(wording)} standards. {lacking} keep their built-in summary.")
    if settings.graph != BUILTIN:
        origin, pairs = read_graph(project)
        links = [Link(*pair, origin) for pair in pairs]
    return Taxonomy(standards, links)
