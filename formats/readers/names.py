"""Matching a header's names, however they are spelled."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import lru_cache

from mathtag.formats.readers.table import ColumnError, listed


@lru_cache(maxsize=512)
def plain(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.casefold())


def present(names: Sequence[str], usual: Sequence[str]) -> list[str]:
    """The names that spell a usual one, in the order of the usual ones. `Title (required)` spells `title`."""
    wanted = list(map(plain, usual))
    found = [name for spelled in _spellings(tuple(names)) for one in wanted for name in spelled.get(one, [])]
    return list(dict.fromkeys(found))


@lru_cache(maxsize=4)
def _spellings(names: tuple[str, ...]) -> tuple[dict[str, list[str]], ...]:
    whole, bare = defaultdict(list), defaultdict(list)
    for name in names:
        whole[plain(name)].append(name)
        bare[plain(re.sub(r"(?<=.)\([^()]*\)\W*$", "", name))].append(name)
    return whole, bare


def configured_columns(
    told: str | list[str] | None, names: Sequence[str], place: str, remedy: Callable[[], str]
) -> list[str]:
    """The columns that the user has named, as the header spells them."""
    found = []
    for name in [told] if isinstance(told, str) else told or []:
        if not (spellings := [name] if name in names else present(names, [name])):
            raise ColumnError(f'{place}: no column "{name}" among {listed(names)}.\n{remedy()}')
        found.append(spellings[0])
    return found
