"""Matching a header's names, however they are spelled."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache

from mathtag.formats.readers.table import ColumnError, listed


def plain(name: str) -> str:
    """Drop a name's case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", name.casefold())


def present(names: Sequence[str], usual: Sequence[str]) -> list[str]:
    """Return the names that spell a usual one, in the order of the usual ones. `Title (required)` spells `title`."""
    matches = []
    for spellings in _spellings(tuple(names)):
        for wanted in map(plain, usual):
            matches += [name for name, spelling in spellings.items() if spelling == wanted]
    return list(dict.fromkeys(matches))


@lru_cache(maxsize=4)  # a header is searched once for each role
def _spellings(names: tuple[str, ...]) -> tuple[dict[str, str], dict[str, str]]:
    without_remarks = {name: plain(re.sub(r"(?<=.)\([^()]*\)\W*$", "", name)) for name in names}
    return {name: plain(name) for name in names}, without_remarks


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
