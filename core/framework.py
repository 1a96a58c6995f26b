"""A framework: a list of standards, the links between them, and how people spell their codes."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple, Self

from mathtag.core.codes import NotAStandard, common_core_code
from mathtag.core.labels import LabelReader, Labels


@dataclass(frozen=True)
class Standard:
    code: str
    description: str
    """The whole wording, with its examples."""
    statement: str = ""
    """The wording without its examples."""
    examples: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    origin: str = ""
    """Where the wording came from."""
    summary: str = ""
    """A second, shorter wording that models learn from too."""
    grade: str | None = None
    domain: str | None = None
    domain_name: str | None = None
    cluster: str | None = None
    """Its parent."""
    parts: int = 1
    """How many lettered parts it has."""
    advanced: bool = False
    """Whether it is beyond the usual course, which Common Core marks with (+)."""


class Link(NamedTuple):
    """`from_code` is a prerequisite of `to_code`."""

    from_code: str
    to_code: str
    origin: str


@dataclass(frozen=True)
class Framework:
    name: str
    standards: tuple[Standard, ...]
    links: tuple[Link, ...] = ()
    spelling: Literal["exact", "common-core"] = "exact"
    """Which other ways to write a code are understood. "exact" ignores only case."""

    @cached_property
    def codes(self) -> tuple[str, ...]:
        return tuple(standard.code for standard in self.standards)

    @cached_property
    def positions(self) -> dict[str, int]:
        """Each code's index in `standards`, which is also its column in a model's scores."""
        return {code: position for position, code in enumerate(self.codes)}

    def __getitem__(self, code: str) -> Standard:
        return self.standards[self.positions[code]]

    def wordings(self) -> list[tuple[str, str]]:
        """(code, text) for each standard's description, and for its summary where that is another text."""
        descriptions = [(standard.code, standard.description) for standard in self.standards]
        summaries = [(standard.code, standard.summary) for standard in self.standards if standard.summary]
        return list(dict.fromkeys(descriptions + summaries))

    def reworded(self, wording: Mapping[str, Mapping[str, object]]) -> Self:
        """This framework with other values in some standards' fields, given by code."""
        standards = (replace(one, **wording.get(one.code, {})) for one in self.standards)  # type: ignore[arg-type]
        return replace(self, standards=tuple(standards))

    def parse_code(self, written: str) -> str:
        """The standard that one written code means. Raises `NotAStandard` with the reason."""
        if self.spelling == "common-core":
            return common_core_code(written, self.positions)
        for code in self.codes:
            if code.casefold() == written.strip().casefold():
                return code
        raise NotAStandard("no such standard")

    def parse_labels(self, cell: str) -> Labels:
        """The standards in a cell that holds any number of codes, in order and without repeats."""
        return LabelReader(self.parse_code, self.codes, self.spelling == "common-core").read(cell)
