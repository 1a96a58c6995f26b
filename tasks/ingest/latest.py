"""Choosing the newest among dumps of one catalog."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from mathtag.core.errors import InputError
from mathtag.formats.readers.stream import InputFile
from mathtag.formats.readers.table import listed, note_once
from mathtag.tasks.ingest.dates import ORDERS, moment_in, with_years_first

# What tells a dump's parts apart, rather than dumps. Spark adds a UUID and a count of its own.
_PART = re.compile(
    r"(?<![a-z])(?:part|chunk|shard|page)[-_. ]?\d+(?:[-_ ]?of[-_ ]?\d+)?|\d+[-_ ]?of[-_ ]?\d+"
    r"|[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}(?:[-.]c\d+)?"
)
_REMEDY = 'Put a date such as 2026-01-31 in each name, or set mode = "all".'


def newest_dump(files: Mapping[str, InputFile]) -> list[InputFile]:
    """The files are given by their names below the folder that the path names, whose own name says nothing."""
    names = {file: _PART.sub("*", name.lower()) for name, file in files.items()}
    if len(set(names.values())) < 2:
        taken, reason = list(names), "as the only one"
    elif dated := _by_date(names):
        taken, reason = dated, "by its date"
    elif numbered := {file: numbers for file, name in names.items() if (numbers := _numbers(name))}:
        # A number such as 123125 may be a count or a date.
        as_dates = [_newest(reading) for reading in _readings(names, six_digits=True) if len(reading) == len(numbered)]
        taken, reason = _agreed(_greatest(numbered), *as_dates), "by its number"
    else:
        taken, reason = _by_modification(names), "by its modification time"
    if taken:
        shown = ", ".join(file.place for file in taken[:3]) + (f" and {len(taken) - 3:,} more" if taken[3:] else "")
        note_once(f"Taking the newest dump, {reason}: {shown}. {len(names) - len(taken):,} other file(s) are left out.")
    return taken


def have_different_dates(first: str, second: str) -> bool:
    """Whether two files' names date them apart."""
    names = {InputFile(Path(name), name): _PART.sub("*", name.lower()) for name in (first, second)}
    return any(len(reading) == 2 and len(_newest(reading)) == 1 for reading in _readings(names))


def _greatest(keys: Mapping[InputFile, Any]) -> list[InputFile]:
    most = max(keys.values())
    return [file for file, key in keys.items() if key == most]


def _by_date(names: dict[InputFile, str]) -> list[InputFile]:
    """Day and month may stand in any order that fits all names, as long as each such order gives the same dump."""
    readings = _readings(names)
    if not readings:
        odd = [file for file in names if not _readings({file: names[file]})]
        cause = "a date that no calendar has" if odd else "dates with day and month in different orders"
        raise InputError(f"{listed([file.place[-40:] for file in odd or names])}: {cause}.\n{_REMEDY}")
    return _agreed(*map(_newest, readings))


def _agreed(first: list[InputFile], *others: list[InputFile]) -> list[InputFile]:
    for other in others:
        if other and other != first:
            raise InputError(
                f"The newest dump is {first[0].place} or {other[0].place}, depending on the order of day, month and "
                f"year.\n{_REMEDY}"
            )
    return first


def _readings(names: dict[InputFile, str], six_digits: bool = False) -> list[dict[InputFile, datetime]]:
    readings = []
    for order in ORDERS:
        with suppress(ValueError):
            readings.append({file: at for file, name in names.items() if (at := moment_in(name, order, six_digits))})
    return readings


def _newest(moments: dict[InputFile, datetime]) -> list[InputFile]:
    if not moments:
        return []
    that_day = {file: moments[file] for file in _greatest({file: at.date() for file, at in moments.items()})}
    # The 0001 and 0002 after a date count parts, though they could be times.
    digits = "%H%M%S" if any(at.second for at in that_day.values()) else "%H%M"
    times = sorted({int(at.strftime(digits)) for at in that_day.values()})
    return list(that_day) if times[0] < 2 and times[-1] - times[0] < len(times) else _greatest(that_day)


def _numbers(name: str) -> list[int]:
    return list(map(int, re.findall(r"\d+", with_years_first(name))))


def _by_modification(names: dict[InputFile, str]) -> list[InputFile]:
    """A subfolder is one dump."""
    dumps = {file: name.partition("/")[0] for file, name in names.items()}
    newest = _greatest({file: file.modified() for file in names})
    if len({dumps[file] for file in newest}) > 1:
        places = ", ".join(file.place for file in newest)
        raise InputError(f"{places}: neither names nor modification times tell which dump is the newest.\n{_REMEDY}")
    return [file for file in names if dumps[file] == dumps[newest[0]]]
