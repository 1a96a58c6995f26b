"""The built-in data: a summary and examples for each standard, and prerequisite links. All of it is model-written."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

from mathtag.core.files import digest, file_digest

FOLDER = Path(__file__).parent
FILES = ("K", "1", "2", "3", "4", "5", "6", "7", "8", "HSN", "HSA", "HSF", "HSG", "HSS")


class StarterExample(NamedTuple):
    code: str
    kind: str
    text: str


def _rows(path: Path) -> list[list[str]]:
    return [line.split("\t") for line in path.read_text(encoding="utf-8").splitlines()[1:]]


@cache
def _entries() -> list[StarterExample]:
    return [StarterExample(*row) for name in FILES for row in _rows(FOLDER / "standards" / f"{name}.tsv")]


def fingerprint() -> str:
    """Changes with any of the data."""
    return digest(*(file_digest(path) for path in sorted(FOLDER.rglob("*")) if path.suffix in (".tsv", ".json")))


def summaries() -> dict[str, str]:
    """Each standard's summary, by code, from kindergarten to high school."""
    return {entry.code: entry.text for entry in _entries() if entry.kind == "summary"}


def examples() -> list[StarterExample]:
    return [entry for entry in _entries() if entry.kind != "summary"]


def not_math() -> list[str]:
    """Other subjects' content, and text that is no lesson at all."""
    return [text for _, text in _rows(FOLDER / "not-math.tsv")]


def breadth() -> dict[str, tuple[int, bool]]:
    """Each standard's lettered parts and whether it is marked (+), unless that is one part and no mark."""
    return {code: (int(parts), advanced == "1") for code, parts, advanced in _rows(FOLDER / "breadth.tsv")}


def prerequisites() -> list[tuple[str, str]]:
    return [(earlier, later) for earlier, later in _rows(FOLDER / "prerequisites.tsv")]


def domain_names() -> dict[str, str]:
    return {row[0]: row[1] for row in _rows(FOLDER / "domains.tsv")}


@cache
def first_names() -> frozenset[str]:
    """Names that word problems swap between variants of one template."""
    return frozenset(name for [name] in _rows(FOLDER / "first-names.tsv"))


def frame_words() -> list[str]:
    """The words of math and of grammar, which a template does not swap. An edit changes families."""
    return (FOLDER / "frame-words.txt").read_text(encoding="utf-8").split()
