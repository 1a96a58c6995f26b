"""Dates and times in the names of files."""

import re
from datetime import datetime

ORDERS = ("ymd", "mdy", "dmy")
"""How a date that does not start with four digits of a year may be meant."""

_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_YEAR = r"(?:19|20)\d\d"
_MONTH = rf"(?<![a-z])(?P<m>{'|'.join(f'{name}|{name[:3]}' for name in _MONTHS)}|sept)(?![a-z])"
_DAY = r"(?<!\d)(?P<d>\d\d?)(?:st|nd|rd|th)?(?!\d)"
_GAP = r"[-_.,/ ]{0,2}"
# Each is spelled out as y-m-d, or as y-m where it names no day.
_CLEAR = [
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
_UNCLEAR = [
    re.compile(rf"(?<![\d<])([0-3]\d)([0-3]\d)({_YEAR})(?!\d)"),
    re.compile(rf"(?<![\d<])(\d\d?)[-_./ ](\d\d?)[-_./ ]({_YEAR})(?!\d)"),
    re.compile(r"(?<![\d<])(\d\d)[-_.](\d\d)[-_.](\d\d)(?![\d>])"),
]
_SIX_DIGITS = re.compile(r"(?<!\d)(\d\d)(\d\d)(\d\d)(?!\d)")
_SPELLED = re.compile(
    r"<(\d{4})~(\d+)~(\d+)>"
    r"(?:(?:[-_./ t]| at )?(\d\d|\d(?=[:.h]))[-_:.h]?([0-5]\d)(?:[-_:.m]?([0-5]\d))?(?!\d)(?:[ _]?([ap])m\b)?"
    r"|(?:t|/hour=)?(\d\d)(?!\d))?"
)


def moment_in(name: str, order: str, six_digits: bool) -> datetime | None:
    """The latest that a lower-case name gives. Raises `ValueError` where it has a date that no calendar has.

    With `six_digits`, a number such as 310126 is a date too.
    """
    for pattern in _CLEAR:
        name = re.sub(pattern, lambda found: _spelled(found["y"], found["m"], found["d"]), name)

    def reordered(found: re.Match[str]) -> str:
        if order == "ymd" and len(found[3]) == 4:
            raise ValueError(found[0])
        return _spelled(*(found[order.index(part) + 1] for part in "ymd"))

    for unclear in [*_UNCLEAR, _SIX_DIGITS] if six_digits else _UNCLEAR:
        if "<" not in name:  # after a date, such numbers are its time
            name = unclear.sub(reordered, name, count=1)
    return max(map(_moment, _SPELLED.finditer(name)), default=None)


def with_years_first(name: str) -> str:
    """`jan-2026` and `q1-2026` in a spelling that sorts by its numbers."""
    for pattern in _WITHOUT_DAY:
        name = re.sub(pattern, lambda found: f"{found['y']}~{_month(found['m'])}", name)
    return name


def _month(written: str) -> int:
    return int(written) if written.isdigit() else [name[:3] for name in _MONTHS].index(written[:3]) + 1


def _spelled(year: str, month: str, day: str) -> str:
    return f"<{year if len(year) == 4 else f'20{year}'}~{_month(month)}~{day}>"


def _moment(found: re.Match[str]) -> datetime:
    year, month, day, hour, minute, second, half, hour_alone = found.groups()
    hours = int(hour or hour_alone or 0)
    if half:
        hours = hours % 12 + 12 * (half == "p")
    midnight = datetime(int(year), int(month), int(day))
    return midnight.replace(hour=hours, minute=int(minute or 0), second=int(second or 0)) if hours < 24 else midnight
