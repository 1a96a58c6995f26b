"""The 385 standard codes, and the one parser for codes as people write them."""

import re
from functools import cache, lru_cache
from typing import NamedTuple

from mathtag.core import starter

GRADES = ("K", "1", "2", "3", "4", "5", "6", "7", "8", "HS")

_PREFIX = re.compile(
    r"^(?:HTTPS?://)?(?:(?:WWW\.)?(?:THE)?CORESTANDARDS\.ORG)?(?:[\W_]*(?:CCSSM?|CC|MATH|CONTENT)(?![A-Z]))*[\W_]*"
)
_CODE = re.compile(
    r"""(?: (?P<grade>[K1-8]) \.? | (?:(?:HS|9\.12)\.?)? (?P<category>[NAFGS]) \. )
        (?P<domain>[A-Z]{1,3})
        (?: \. (?P<cluster>[A-Z]) )?
        (?: \.? (?P<number>\d{1,2}) (?:\.?[A-F])* )?""",
    re.VERBOSE,
)
_PRACTICE = re.compile(r"(?:PRACTICE\.)?(?:(?:[K1-8]|HS)\.)?S?MP\.?\d?")
_OTHER_SUBJECT = re.compile(r"(?:ELA|LITERACY|RL|RI|RF|RH|RST|WHST|SL|L|W)\.")
_SEPARATOR = re.compile(r"[;,|&\n\r\t\[\]\"']|\band\b")


class NotAStandard(ValueError):
    """The text names no standard. The message says why."""


class Labels(NamedTuple):
    codes: tuple[str, ...]
    unusable: tuple[tuple[str, str], ...]
    """What named no standard, as (written, reason)."""


@cache
def all_codes() -> tuple[str, ...]:
    return tuple(starter.summaries())


def grade_of(code: str) -> str:
    return "HS" if code.startswith("HS") else code[0]


def domain_of(code: str) -> str:
    """`EE` for 8.EE.A.1. In high school the category stays (`HSS.MD`), since `MD` alone is another domain."""
    first, domain, _, _ = code.split(".")
    return f"{first}.{domain}" if first.startswith("HS") else domain


def cluster_of(code: str) -> str:
    return code.rsplit(".", 1)[0]


@cache
def _by_number() -> dict[tuple[str, int], str]:
    """Numbers run through a whole domain, so the cluster letter is not needed to find a standard."""
    return {(code.rsplit(".", 2)[0], int(code.rsplit(".", 1)[1])): code for code in all_codes()}


def parse_code(written: str) -> str:
    """The standard that one written code means. A sub-standard means its parent."""
    text = _PREFIX.sub("", written.strip().upper().replace("(+)", ""))
    text = re.sub(r"[\W_]+", ".", text).strip(".")
    text = re.sub(r"^0(?=[1-8]\.)", "", re.sub(r"(?<=[K1-5]\.)0A", "OA", text))
    if _PRACTICE.fullmatch(text):
        raise NotAStandard("a practice, not a content standard")
    if _OTHER_SUBJECT.match(text):
        raise NotAStandard("not a math standard")
    if not (match := _CODE.fullmatch(text)):
        raise NotAStandard("not a Common Core code such as 8.EE.A.1")
    domain = f"{match['grade'] or 'HS' + match['category']}.{match['domain']}"
    if not match["number"] and (domain, 1) in _by_number():
        raise NotAStandard(f"a {'cluster' if match['cluster'] else 'domain'}, not a standard")
    number = int(match["number"] or 0)
    if not (code := _by_number().get((domain, number))):
        raise NotAStandard("no such standard")
    cluster = code.split(".")[2]
    if match["cluster"] not in (None, cluster):
        raise NotAStandard(f"{domain}.{number} is in cluster {cluster}")
    return code


def _outcome(written: str) -> str | NotAStandard:
    try:
        return parse_code(written)
    except NotAStandard as error:
        return error


def _outcomes(part: str) -> dict[str, str | NotAStandard]:
    """Spaces and slashes occur inside a code, and also between codes."""
    if isinstance(whole := _outcome(part), NotAStandard):
        words = {word: _outcome(word) for word in re.split(r"[\s/]+", part) if re.search(r"\d", word)}
        if any(isinstance(outcome, str) for outcome in words.values()):
            return words  # words without a digit are a caption, as in "8.EE.A.1: exponents"
    return {part: whole}


@lru_cache(maxsize=4096)
def parse_labels(written: str) -> Labels:
    """The standards in a cell that holds any number of codes, in order and without repeats."""
    found: dict[str, str | NotAStandard] = {}
    for part in filter(None, map(str.strip, _SEPARATOR.split(written))):
        found |= _outcomes(part)
    return Labels(
        tuple(dict.fromkeys(outcome for outcome in found.values() if isinstance(outcome, str))),
        tuple((label, str(outcome)) for label, outcome in found.items() if isinstance(outcome, NotAStandard)),
    )
