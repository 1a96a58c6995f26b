"""From the entries of a file, groups and standards alike, to a framework whose standards are the leaves."""

from collections.abc import Iterable
from typing import NamedTuple

from mathtag.core.errors import InputError
from mathtag.core.framework import Framework, Standard
from mathtag.core.grades import own_grade, years_of
from mathtag.core.settings import CleaningSettings
from mathtag.formats.markup.boilerplate import rules_for
from mathtag.formats.markup.text import clean_text

# TEXSTR has a row for each pair of standards.
MOST_STANDARDS = 3000
_AS_WRITTEN = rules_for(CleaningSettings(builtin_rules=False))


class Entry(NamedTuple):
    location: str
    key: str
    """What other entries name as their parent."""
    code: str
    """Empty for an entry that can only be a group."""
    statement: str
    grade: str = ""
    parent: str = ""
    """Another entry's key, or just the name of a group."""


def framework_from(name: str, place: str, entries: Iterable[Entry], origin: str) -> Framework:
    by_key: dict[str, Entry] = {}
    for entry in entries:
        _check_repeat(by_key.setdefault(entry.key, entry), entry)
    known = {key.lower(): entry for key, entry in by_key.items()} | by_key  # a parent may be typed in another case
    ancestors = {key: _ancestors(entry, known) for key, entry in by_key.items() if entry.code}
    groups = {group.key for line in ancestors.values() for group in line}
    leaves: dict[str, Entry] = {}
    for entry in (by_key[key] for key in ancestors if key not in groups):
        _check_repeat(leaves.setdefault(entry.code, entry), entry)
    if not 2 <= len(leaves) <= MOST_STANDARDS:
        remedy = "List at least two." if len(leaves) < 2 else "Keep those of the grades or courses that you label."
        raise InputError(
            f"{place} has {len(leaves):,} standards to label with, and mathtag takes 2 to {MOST_STANDARDS:,}.\n{remedy}"
        )
    return Framework(name, tuple(_standard(entry, ancestors[entry.key], origin) for entry in leaves.values()))


def _check_repeat(first: Entry, entry: Entry) -> None:
    if first.statement.split() != entry.statement.split():
        raise InputError(
            f'{entry.location}: the code "{entry.code}" has another statement at {first.location}.\n'
            "Give each standard a code of its own."
        )


def _ancestors(entry: Entry, by_key: dict[str, Entry]) -> list[Entry]:
    """The widest first."""
    line = [entry]
    while line[0].parent:
        name = line[0].parent
        parent = by_key.get(name) or by_key.get(name.lower()) or Entry(entry.location, name, "", name)
        if any(parent.key == known.key for known in line):
            raise InputError(f'{entry.location}: its parents lead in a circle through "{name}". Correct that parent.')
        line.insert(0, parent)
    return line[:-1]


def _standard(entry: Entry, ancestors: list[Entry], origin: str) -> Standard:
    statement = clean_text(entry.statement, _AS_WRITTEN)
    if not statement:
        raise InputError(f'{entry.location}: "{entry.code}" has no statement. Say what it teaches, or remove the row.')
    grades = [one.grade for one in [entry, *reversed(ancestors)] if one.grade]
    # A course above it says more than "high school".
    courses = [name for name in grades if own_grade(name) != "HS" and years_of(name) == years_of("HS")]
    grade = next(iter(courses if courses and own_grade(grades[0]) == "HS" else grades), None)
    names = [group.code or group.statement for group in ancestors]
    parent = names[-1] if names else None
    return Standard(
        entry.code,
        description=statement,
        statement=statement,
        origin=origin,
        grade=grade and own_grade(grade),
        domain=parent,
        domain_name=parent and (clean_text(ancestors[-1].statement, _AS_WRITTEN) or parent),
        cluster=parent,
        ancestors=tuple(names),
    )
