"""Choosing the newest among dumps of one catalog."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from mathtag.core.errors import InputError
from mathtag.core.words import counted
from mathtag.formats.readers.stream import InputFile
from mathtag.formats.readers.table import listed, note_once
from mathtag.tasks.ingest.dates import ORDERS, date_in, numbers_in

# This numbers the parts of one dump, and not dumps. Spark adds a UUID and a count of its own.
_PART = re.compile(
    r"(?<![a-z])(?:part|chunk|shard|page)[-_. ]?\d+(?:[-_ ]?of[-_ ]?\d+)?|\d+[-_ ]?of[-_ ]?\d+"
    r"|[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}(?:[-.]c\d+)?"
)
_REMEDY = 'Put a date such as 2026-01-31 in each name, or set mode = "all".'

# Each file's name in lower case, without the number of its part.
Names = dict[InputFile, str]


def newest_dump(files: Mapping[str, InputFile]) -> list[InputFile]:
    """The files of the newest dump. The keys are the files' names below the folder that the source's path names."""
    if not files:
        return []
    names = {file: _PART.sub("*", name.lower()) for name, file in files.items()}
    newest, reason = _choose(names)
    shown = ", ".join(file.place for file in newest[:3]) + (f" and {len(newest) - 3:,} more" if newest[3:] else "")
    note_once(f"Taking the newest dump, {reason}: {shown}. Left out {counted(len(names) - len(newest), 'other file')}.")
    return newest


def have_different_dates(first: str, second: str) -> bool:
    """Whether two file names both have a date, and one is later."""
    names = {InputFile(Path(name), name): _PART.sub("*", name.lower()) for name in (first, second)}
    return any(len(dates) == 2 and len(_latest(dates)) == 1 for dates in _dates_by_order(names))


def _choose(names: Names) -> tuple[list[InputFile], str]:
    """Apply the first rule that any name meets: its date, its numbers, or else its modification time."""
    if len(set(names.values())) == 1:
        return list(names), "as the only one"
    readings = _dates_by_order(names)
    if not readings:
        impossible = [file for file in names if not _dates_by_order({file: names[file]})]
        cause = "a date that no calendar has" if impossible else "dates with day and month in different orders"
        raise InputError(f"{listed([file.place[-40:] for file in impossible or names])}: {cause}.\n{_REMEDY}")
    if readings[0]:
        return _require_same_choice([_latest(dates) for dates in readings]), "by its date"
    numbers = {file: numbers_in(name) for file, name in names.items() if numbers_in(name)}
    if numbers:
        # A number such as 123125 may be a count or a date.
        as_dates = [_latest(dates) for dates in _dates_by_order(names, six_digits=True) if len(dates) == len(numbers)]
        return _require_same_choice([_greatest(numbers), *as_dates]), "by its number"
    return _last_modified(names), "by its modification time"


def _dates_by_order(names: Names, six_digits: bool = False) -> list[dict[InputFile, datetime]]:
    """The dates of the files that have one, once for each order of day, month and year that fits all the names."""
    readings = []
    for order in ORDERS:
        with suppress(ValueError):
            dates = {file: date_in(name, order, six_digits) for file, name in names.items()}
            readings.append({file: date for file, date in dates.items() if date})
    return readings


def _require_same_choice(choices: list[list[InputFile]]) -> list[InputFile]:
    for choice in choices:
        if choice != choices[0]:
            raise InputError(
                f"The newest dump is {choices[0][0].place} or {choice[0].place}, depending on the order of day, month "
                f"and year.\n{_REMEDY}"
            )
    return choices[0]


def _latest(dates: dict[InputFile, datetime]) -> list[InputFile]:
    last_day = max(dates.values()).date()
    dates = {file: date for file, date in dates.items() if date.date() == last_day}
    # The 0001 and 0002 after a date count parts, though they could be times.
    digits = "%H%M%S" if any(date.second for date in dates.values()) else "%H%M"
    times = {int(date.strftime(digits)) for date in dates.values()}
    are_parts = min(times) < 2 and max(times) - min(times) < len(times)
    return list(dates) if are_parts else _greatest(dates)


def _last_modified(names: Names) -> list[InputFile]:
    """The file that was modified last, with the rest of its subfolder."""
    dumps = {file: name.partition("/")[0] for file, name in names.items()}
    newest = _greatest({file: file.modified() for file in names})
    if len({dumps[file] for file in newest}) > 1:
        places = ", ".join(file.place for file in newest)
        raise InputError(f"{places}: neither names nor modification times tell which dump is the newest.\n{_REMEDY}")
    return [file for file in names if dumps[file] == dumps[newest[0]]]


def _greatest(keys: Mapping[InputFile, Any]) -> list[InputFile]:
    greatest = max(keys.values())
    return [file for file, key in keys.items() if key == greatest]
