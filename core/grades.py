"""School years, as people write them."""

import re
from functools import lru_cache

GRADES = ("K", "1", "2", "3", "4", "5", "6", "7", "8", "HS")
GRADE_EXAMPLES = "K, 1 to 12, HS, or a course such as Algebra 1"

_YEAR = re.compile(r"(?:grade|gr\.?|g)? ?0?(\d{1,2})(?:st|nd|rd|th|\.0)?(?:[ -]grade)?")
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth".split()  # noqa: SIM905
_NAMED = {
    **dict.fromkeys(["k", "kg", "grade k", "kindergarten"], "K"),
    **dict.fromkeys(["hs", "high school", "9-12"], "HS"),
}
_COURSE = re.compile(r"(?:hs )?(?:algebra(?: (?:[12]|ii?))?|geometry|pre-?calculus|integrated math (?:[123]|i{1,3}))")
_NAMES_A_COURSE = re.compile(r"(?<!pre-)(?<!pre)algebra|integrated|calculus|secondary|course|level")
_BANDS = {
    "elementary school|^elementary$": range(6),
    "middle": range(6, 9),
    "pre-?algebra": range(7, 9),
    "^all|^k-?12$": range(10),
}
_NTH = "|".join([r"\d\d?(?:st|nd|rd|th)", *_ORDINALS])
_MENTION = re.compile(rf"\b(?:kindergarten|grade (?:k|\d\d?)|(?:{_NTH})[ -]grade|algebra (?:[12]|ii))\b")
_TO = r" ?(?:[-–/&,]|and|to|or) ?"
_RANGE = re.compile(rf"\bgrade (?:k|\d\d?)(?:[-–/]| (?:and|to|or|&) )\d\d?\b|\b(?:{_NTH}){_TO}(?:{_NTH})[ -]grade")


@lru_cache(maxsize=256)
def parse_grade(written: str) -> str | None:
    """One of `GRADES`, or None if the text names no single grade."""
    text = " ".join(written.lower().split())
    word = re.sub(r"[ -]grade$", "", text)
    if word in _ORDINALS:
        text = str(_ORDINALS.index(word) + 1)
    match = _YEAR.fullmatch(text)
    if match and int(match[1]) <= 12:
        return GRADES[min(int(match[1]), GRADES.index("HS"))]
    return "HS" if _COURSE.fullmatch(text) else _NAMED.get(text)


def grade_key(written: str) -> str:
    """What the spellings of one grade or course have in common, such as "Grade 9" and "9th"."""
    text = " ".join(written.lower().split())
    year = _YEAR.fullmatch(text)
    if year and int(year[1]) > 8:
        return year[1]
    usual = parse_grade(text)
    return usual if usual and not _COURSE.fullmatch(text) else re.sub(r"(?<= )i{1,3}$", _as_digit, text)


def _as_digit(roman: re.Match[str]) -> str:
    return str(len(roman[0]))


def own_grade(written: str) -> str:
    """The name for a grade of a user's framework. Its courses and its years of high school stay apart."""
    key = grade_key(written)
    return key if key in GRADES or key.isdigit() else " ".join(written.split())


def years_of(grade: str) -> range:
    """The indexes in `GRADES` of a grade, a band such as 3-5, or a course such as "Math 6".

    A name without a year, such as "Statistics" or "2A", counts as high school.
    """
    text = grade.lower()
    band = next((years for word, years in _BANDS.items() if re.search(word, text)), None)
    if band:
        return band
    if parse_grade(text) or not _NAMES_A_COURSE.search(text):
        names = (
            [parse_grade(text)] if parse_grade(text) else map(parse_grade, re.findall(r"\b(?:k|\d\d?)(?:th)?\b", text))
        )
        years = [GRADES.index(name) for name in names if name] + [0] * bool(re.search(r"\b(?:pre-?k|pk|tk)", text))
        if years:
            return range(min(years), max(years) + 1)
    return range(len(GRADES) - 1, len(GRADES))


def mentioned_grade(text: str) -> str | None:
    """The grade of "Area | 3rd Grade Math". None if the text names none, or several."""
    grades = set(map(parse_grade, _MENTION.findall(text.lower())))
    return grades.pop() if len(grades) == 1 and not _RANGE.search(text.lower()) else None
