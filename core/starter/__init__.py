"""The built-in data: a summary and examples for each standard, and prerequisite links. All of it is model-written."""

from collections.abc import Collection
from functools import cache
from pathlib import Path
from string import ascii_lowercase
from typing import NamedTuple

from mathtag.core.files import digest, file_digest
from mathtag.core.framework import Framework, Link, Part, Standard
from mathtag.core.settings import BUILTIN

FOLDER = Path(__file__).parent
FILES = ("K", "1", "2", "3", "4", "5", "6", "7", "8", "HSN", "HSA", "HSF", "HSG", "HSS")


class StarterExample(NamedTuple):
    code: str
    kind: str
    text: str


def _rows(path: Path) -> list[list[str]]:
    return [line.split("\t") for line in path.read_text(encoding="utf-8").splitlines()[1:]]


@cache
def fingerprint() -> str:
    """Changes with any of the data, and with the starter model's weights and calibration."""
    paths = sorted(path for path in FOLDER.rglob("*") if path.suffix in (".tsv", ".json", ".npz"))
    return digest(*map(file_digest, paths))


@cache
def common_core() -> Framework:
    """The 385 Common Core math standards, from kindergarten to high school, each worded by its summary."""
    domain_names = {row[0]: row[1] for row in _rows(FOLDER / "domains.tsv")}
    breadth = {code: (int(parts), advanced == "1") for code, parts, advanced in _rows(FOLDER / "breadth.tsv")}
    standards = []
    for code, summary in _rows(FOLDER / "summaries.tsv"):
        level, domain, cluster, _ = code.split(".")
        in_high_school = level.startswith("HS")
        # In high school the category stays (HSS.MD), since MD alone is another domain.
        full_domain = f"{level}.{domain}" if in_high_school else domain
        parts, advanced = breadth.get(code, (1, False))
        standards.append(
            Standard(
                code,
                description=summary,
                statement=summary,
                summary=summary,
                origin=BUILTIN,
                grade="HS" if in_high_school else level,
                domain=full_domain,
                domain_name=domain_names[full_domain],
                cluster=f"{level}.{domain}.{cluster}",
                parts=parts,
                advanced=advanced,
            )
        )
    links = [Link(earlier, later, BUILTIN) for earlier, later in _rows(FOLDER / "prerequisites.tsv")]
    lettered = [Part(code, code[:-1], summary) for code, summary in _rows(FOLDER / "parts" / "summaries.tsv")]
    return Framework("Common Core", tuple(standards), tuple(links), "common-core", tuple(lettered))


@cache
def examples() -> list[StarterExample]:
    """All callers share the list. In the files, a code ends in a letter where the example is about that part."""
    rows = (row for name in FILES for row in _rows(FOLDER / "examples" / f"{name}.tsv"))
    return [StarterExample(code.rstrip(ascii_lowercase), kind, text) for code, kind, text in rows]


def pieces_of_examples() -> set[str]:
    """What stands between the spaces of the examples' texts. It takes far less memory than `examples`."""
    files = (_rows(FOLDER / "examples" / f"{name}.tsv") for name in FILES)
    return set().union(*(set(" ".join(text for _, _, text in rows).split()) for rows in files))


@cache
def spanish_examples() -> list[StarterExample]:
    return [StarterExample(*row) for name in FILES for row in _rows(FOLDER / "spanish" / f"{name}.tsv")]


def part_examples(languages: Collection[str] = ("en",)) -> list[StarterExample]:
    """The examples that are about one lettered part, under that part's code."""
    paths = [*(FOLDER / "examples" / f"{name}.tsv" for name in FILES), FOLDER / "parts" / "examples.tsv"]
    paths += [FOLDER / "parts" / "spanish.tsv"] if "es" in languages else []
    return [StarterExample(*row) for path in paths for row in _rows(path) if row[0][-1].islower()]


def not_math(languages: Collection[str] = ("en",)) -> list[str]:
    """Other subjects' content, and text that is no lesson at all."""
    spanish = _rows(FOLDER / "spanish" / "not-math.tsv") if "es" in languages else []
    return [text for _, text in _rows(FOLDER / "not-math.tsv") + spanish]


@cache
def first_names() -> frozenset[str]:
    """Names that word problems swap between variants of one template."""
    return frozenset(name for [name] in _rows(FOLDER / "first-names.tsv"))


def frame_words() -> list[str]:
    """The words of math and of grammar, which a template does not swap. An edit changes families."""
    return (FOLDER / "frame-words.txt").read_text(encoding="utf-8").split()
