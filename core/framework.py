"""A framework: a list of standards, the links between them, and how people spell their codes and grades."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple, Self

from mathtag.core.codes import NotAStandard, common_core_code
from mathtag.core.errors import InputError
from mathtag.core.files import digest
from mathtag.core.grades import GRADE_EXAMPLES, GRADES, grade_key, parse_grade
from mathtag.core.labels import CommonCoreReader, Labels, read_plain_labels

# Without its punctuation, the list "1, 2" would be the code 1.2.
_LIST = re.compile(r"[;,|&\n]|\d\s+\d")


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
    ancestors: tuple[str, ...] = ()
    """In a user's framework, the groups that it is in, the widest first."""


class Part(NamedTuple):
    """A lettered part of a standard, such as 4.NF.B.3c."""

    code: str
    parent: str
    summary: str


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
    """Which other ways to write a code are understood. "exact" ignores case and punctuation."""
    parts: tuple[Part, ...] = ()
    crosswalk: tuple[tuple[str, str], ...] = ()
    """Pairs of one of its codes and another framework's. Unless this is Common Core, the other is."""

    @cached_property
    def codes(self) -> tuple[str, ...]:
        return tuple(standard.code for standard in self.standards)

    @cached_property
    def positions(self) -> dict[str, int]:
        """Each code's index in `standards`, which is also its column in a model's scores."""
        return {code: position for position, code in enumerate(self.codes)}

    @cached_property
    def grades(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(standard.grade for standard in self.standards if standard.grade))

    @property
    def is_common_core(self) -> bool:
        return self.spelling == "common-core"

    @cached_property
    def edition(self) -> str | None:
        """Changes with the codes or the grades, by which items' labels and grades are read. None for Common Core."""
        return None if self.is_common_core else digest(*sorted(self.codes), *sorted(self.grades))

    @cached_property
    def fingerprint(self) -> str | None:
        """Changes with anything that a model learns from a user's framework. None for Common Core."""
        return None if self.is_common_core else digest(*self.standards, *self.crosswalk)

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
        if self.is_common_core:
            return common_core_code(written, self.positions)
        code = written.strip() if written.strip() in self.positions else None
        if not (code or _LIST.search(written)):
            code = self._by_spelling.get(_spelling(written))
        code = code or self._by_case.get(written.strip().casefold())
        if code:
            return code
        raise NotAStandard("a group of standards" if _spelling(written) in self._groups else "not in your framework")

    @cached_property
    def _by_spelling(self) -> dict[str, str]:
        """Two codes that differ only in case or punctuation must be written exactly."""
        counts = Counter(map(_spelling, self.codes))
        return {_spelling(code): code for code in self.codes if counts[_spelling(code)] == 1 and _spelling(code)}

    @cached_property
    def _by_case(self) -> dict[str, str]:
        return {code.casefold(): code for code in self.codes}

    @cached_property
    def _groups(self) -> set[str]:
        return {_spelling(group) for standard in self.standards for group in standard.ancestors}

    def parse_labels(self, cell: str) -> Labels:
        """The standards in a cell that holds any number of codes, in order and without repeats."""
        if self.is_common_core:
            return CommonCoreReader(self.parse_code, self.codes, self._part_codes).read(cell)
        return read_plain_labels(cell, self.parse_code)

    @cached_property
    def _part_codes(self) -> frozenset[str]:
        return frozenset(part.code for part in self.parts)

    def parse_grade(self, written: str) -> str | None:
        """One of this framework's grades or courses, else one of the usual grades, or None."""
        return self._grades_by_key.get(grade_key(written)) or parse_grade(written)

    @cached_property
    def _grades_by_key(self) -> dict[str, str]:
        return {grade_key(grade): grade for grade in self.grades}

    def checked_grade(self, written: object, place: str) -> str:
        """A grade that a user has set, at the place that an error is to name."""
        grade = self.parse_grade(str(written))
        if not grade:
            raise InputError(f'{place}: there is no grade "{written}". Use {self.grade_examples}.')
        return grade

    @property
    def grade_examples(self) -> str:
        own = [grade for grade in self.grades if grade not in GRADES]
        return f"K, 1 to 12, HS, or one of: {', '.join(own[:20])}" if own else GRADE_EXAMPLES


def _spelling(code: str) -> str:
    """A.2(C), a-2c and A.2C are one code."""
    return ".".join(re.findall(r"\d+|[^\W\d_]+", code.casefold()))
