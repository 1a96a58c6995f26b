"""Dates and times in file names.

Date libraries guess the order of day and month in each name alone, and a wrong guess would pick an old dump.
"""

import re
from datetime import datetime

ORDERS = ("ymd", "mdy", "dmy")
"""The ways to read an ambiguous date, such as 01-02-26."""

_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_YEAR = r"(?:19|20)\d\d"
_MONTH = rf"(?<![a-z])(?P<m>{'|'.join(f'{name}|{name[:3]}' for name in _MONTHS)}|sept)(?![a-z])"
_DAY = r"(?<!\d)(?P<d>\d\d?)(?:st|nd|rd|th)?(?!\d)"
_GAP = r"[-_.,/ ]{0,2}"
_UNAMBIGUOUS = [
    rf"year=(?P<y>{_YEAR})/month=(?P<m>\d\d?)/day={_DAY}",
    rf"(?<!\d)(?P<y>{_YEAR}){_GAP}{_MONTH}{_GAP}{_DAY}",
    rf"{_DAY}{_GAP}{_MONTH}{_GAP}(?P<y>{_YEAR})(?!\d)",
    rf"{_MONTH}{_GAP}{_DAY}{_GAP}(?P<y>{_YEAR})(?!\d)",
    rf"{_DAY}-?{_MONTH}-?(?P<y>\d\d)(?!\d)",
    rf"(?<!\d)(?P<y>{_YEAR})(?P<m>0[1-9]|1[0-2])(?P<d>[0-3]\d)(?=(?:\d\d){{0,3}}(?!\d))",
    rf"(?<!\d)(?P<y>{_YEAR})(?P<gap>[-_./ ])(?P<m>\d\d?)(?P=gap){_DAY}",
]
_WITHOUT_DAY = [
    rf"(?<!\d)(?P<y>{_YEAR}){_GAP}{_MONTH}",
    rf"{_MONTH}{_GAP}(?P<y>{_YEAR})(?!\d)",
    rf"(?<!\d)(?P<m>\d\d?)[-_. ](?P<y>{_YEAR})(?!\d)",
]
_AMBIGUOUS = [
    rf"(?<!\d)([0-3]\d)([0-3]\d)({_YEAR})(?!\d)",
    rf"(?<!\d)(\d\d?)[-_./ ](\d\d?)[-_./ ]({_YEAR})(?!\d)",
    r"(?<!\d)(\d\d)[-_.](\d\d)[-_.](\d\d)(?!\d)",
]
_SIX_DIGITS = r"(?<!\d)(\d\d)(\d\d)(\d\d)(?!\d)"
# Each date in a name is first rewritten as <y~m~d>. This matches that, and the time of day that may follow it.
_REWRITTEN = re.compile(
    r"<(\d{4})~(\d+)~(\d+)>"
    r"(?:(?:[-_./ t]| at )?(\d\d|\d(?=[:.h]))[-_:.h]?([0-5]\d)(?:[-_:.m]?([0-5]\d))?(?!\d)(?:[ _]?([ap])m\b)?"
    r"|(?:t|/hour=)?(\d\d)(?!\d))?"
)


def date_in(name: str, order: str, six_digits: bool) -> datetime | None:
    """The latest date and time in a lower-case name. Raises `ValueError` for a date that no calendar has.

    With `six_digits`, a number such as 310126 is a date too.
    """
    for pattern in _UNAMBIGUOUS:
        name = re.sub(pattern, lambda match: _rewritten(match["y"], match["m"], match["d"]), name)

    def reordered(match: re.Match[str]) -> str:
        if order == "ymd" and len(match[3]) == 4:
            raise ValueError(match[0])
        return _rewritten(*(match[order.index(part) + 1] for part in "ymd"))

    for pattern in [*_AMBIGUOUS, _SIX_DIGITS] if six_digits else _AMBIGUOUS:
        if "<" not in name:  # after a date, such numbers are its time
            name = re.sub(pattern, reordered, name, count=1)
    return max(map(_datetime, _REWRITTEN.finditer(name)), default=None)


def numbers_in(name: str) -> list[int]:
    """The numbers to sort a lower-case name by. In `jan-2026` and `q1-2026`, the year comes first."""
    for pattern in _WITHOUT_DAY:
        name = re.sub(pattern, lambda match: f"{match['y']}~{_month(match['m'])}", name)
    return [int(number) for number in re.findall(r"\d+", name)]


def _month(written: str) -> int:
    return int(written) if written.isdigit() else [name[:3] for name in _MONTHS].index(written[:3]) + 1


def _rewritten(year: str, month: str, day: str) -> str:
    return f"<{year if len(year) == 4 else f'20{year}'}~{_month(month)}~{day}>"


def _datetime(match: re.Match[str]) -> datetime:
    year, month, day, hour, minute, second, am_or_pm, hour_alone = match.groups()
    hours = int(hour or hour_alone or 0)
    if am_or_pm:
        hours = hours % 12 + (12 if am_or_pm == "p" else 0)
    midnight = datetime(int(year), int(month), int(day))
    return midnight.replace(hour=hours, minute=int(minute or 0), second=int(second or 0)) if hours < 24 else midnight
