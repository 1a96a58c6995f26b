"""Matching a header's names, however they are spelled."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache

from mathtag.formats.readers.table import ColumnError, listed

_NUMBERING = re.compile(r"[#№](?! ?\d)|\((?:id|no|nr|num|number)\.?\)|\b(?:no|nr|num|number)\.?$", re.IGNORECASE)


def plain(name: str) -> str:
    """Drop a name's case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", name.casefold())


def present(names: Sequence[str], usual: Sequence[str]) -> list[str]:
    """Return the names that spell a usual one, in the order of the usual ones. `Title (required)` spells `title`."""
    matches = []
    for spellings in _spellings(tuple(names)):
        for wanted in map(plain, usual):
            matches += spellings.get(wanted, [])
    return list(dict.fromkeys(matches))


@lru_cache(maxsize=4)  # a header is searched once for each role
def _spellings(names: tuple[str, ...]) -> tuple[dict[str, list[str]], dict[str, list[str]]]:
    """Index the names by their plain spelling, with their remarks and without."""
    whole: dict[str, list[str]] = {}
    without_remarks: dict[str, list[str]] = {}
    for name in names:
        whole.setdefault(plain(name), []).append(name)
        without_remarks.setdefault(plain(re.sub(r"(?<=.)\([^()]*\)[^\w(]*$", "", name)), []).append(name)
    return whole, without_remarks


def is_numbering(name: str) -> bool:
    """Whether a column holds numbers by its name, as `Problem #` and `Question (ID)` do, which spell usual names."""
    return bool(_NUMBERING.search(name))


def configured_columns(
    setting: str | list[str] | None, names: Sequence[str], place: str, remedy: Callable[[], str]
) -> list[str]:
    """Return the columns that a setting names, as the header spells them."""
    columns = []
    for name in [setting] if isinstance(setting, str) else setting or []:
        spellings = [name] if name in names else present(names, [name])
        if not spellings:
            raise ColumnError(f'{place}: no column "{name}" among {listed(names)}.\n{remedy()}')
        columns.append(spellings[0])
    return columns
