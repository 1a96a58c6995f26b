"""A number or a date as a spreadsheet's format code shows it, with the separators and month names of US English."""

import operator
import re
from datetime import datetime, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

EPOCH = datetime(1899, 12, 30)
EPOCH_1904 = datetime(1904, 1, 1)
# The built-in formats that Excel shows otherwise than openpyxl lists them.
_BUILT_IN = {14: "m/d/yyyy", 22: "m/d/yyyy h:mm", 44: '"$"#,##0.00;"$"(#,##0.00)', 47: "mm:ss.0"}
_LONGEST_CODE = 255  # as in Excel
_DAY_SECONDS = 86_400
_ROUNDING = Context(prec=2000, rounding=ROUND_HALF_UP)
_TOKEN = re.compile(
    r'"(?P<quoted>[^"]*)"|\\(?P<escaped>.)|[_*].|\[\$(?P<currency>[^\]-]*)[^\]]*\]'
    r"|\[(?P<comparison><>|[<>]=?|=) *(?P<bound>-?\d*\.?\d+)\]"
    r"|(?P<code>general|am/pm|a/p|e[-+]|\[(?:h+|m+|s+)\]|y+|m+|d+|h+|s+|[^\[])|\[[^\]]*\]",
    re.IGNORECASE | re.DOTALL,
)
_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "=": operator.eq}
# Stands for a literal text in a section's pattern, so that no letter or digit in it is taken for a code.
_LITERAL = "\0"
_UNUSED = "\1"  # the same, for a literal that is left out
_DATE_CODE = re.compile(r"am/pm|a/p|\[\w+\]|y+|m+|d+|h+|n+|s+|\.0+")
# An m means minutes after hours or before seconds, and otherwise the month.
_MINUTES = re.compile(r"(?<=h)([^a-z\[]*)(mm?)(?!m)|(?<![m\[])(mm?)(?=[^a-z]*s)")
_FRACTION = re.compile(r"(?:(?P<whole>[#0?,]+)(?P<gap>[^#0?/]+))?[#0?]+ */ *(?P<bottom>[1-9]\d*|[#0?]+)")
_DECIMAL = re.compile(r"(?P<whole>[^.]*?)(?:\.(?P<decimals>.*?))?(?:e(?P<sign>[-+])(?P<power>[#0?]+)(?P<rest>.*))?")


class Shown(NamedTuple):
    text: str
    is_rounded: bool = False


class _Section(NamedTuple):
    pattern: str
    literals: tuple[str, ...]
    condition: tuple[str, float] | None

    @property
    def is_date(self) -> bool:
        return bool(re.search("[ymdhs]", self.pattern)) and "general" not in self.pattern

    @property
    def marks(self) -> str:
        """What it shows besides the number, such as a sign or a unit."""
        return self.with_literals(re.sub("[#0?., ]", "", self.pattern))

    def with_literals(self, text: str) -> str:
        literals = iter(self.literals)
        return re.sub(f"[{_LITERAL}{_UNUSED}]", lambda mark: next(literals) * (mark[0] == _LITERAL), text)


def built_in_format(number: int) -> str:
    from openpyxl.styles.numbers import BUILTIN_FORMATS  # noqa: PLC0415 - slow, and most files are not workbooks

    return _BUILT_IN.get(number) or str(BUILTIN_FORMATS.get(number, "General"))


def plain_number(value: float) -> str:
    """The number without a format. Excel keeps 15 digits."""
    return str(int(value)) if value == int(value) else f"{value:.15g}"


def is_date_format(code: str) -> bool:
    return code != "General" and _sections(code)[0].is_date


def show_text(text: str, code: str) -> str:
    section = _sections(code)[-1]
    return section.with_literals(section.pattern).replace("@", text, 1) if "@" in section.pattern else text


def show_number(value: float, code: str, epoch: datetime = EPOCH) -> Shown:
    """Apply a format. One that would hide the number, or show its sign by color alone, does not get its way."""
    sections = [section for section in _sections(code) if "@" not in section.pattern]
    if not sections or code == "General":
        return Shown(plain_number(value))
    section = _section_for(value, sections)
    if section.is_date:
        try:
            return _date(value, section, epoch)
        except (OverflowError, ValueError):  # Excel shows ####
            return Shown(plain_number(value))
    text, is_rounded = _number(abs(value), section)
    if not any(map(str.isalnum, text)):
        return Shown(plain_number(value))
    if any(other.condition for other in sections):
        shows_sign = bool(re.search("[-−(]", section.marks))
    else:
        shows_sign = section.marks != sections[0].marks
    return Shown("-" + text if value < 0 and not shows_sign and re.search("[1-9]", text) else text, is_rounded)


@lru_cache(maxsize=1024)
def _sections(code: str) -> list[_Section]:
    """Split a code at its semicolons. Colors and padding are dropped."""
    sections = [_Section("", (), None)]
    for token in _TOKEN.finditer(code[:_LONGEST_CODE]):
        pattern, literals, condition = sections.pop()
        written = token["code"] or ""
        literal = token["quoted"] or token["escaped"] or token["currency"]
        if written == ";":
            sections += [_Section(pattern, literals, condition), _Section("", (), None)]
            continue
        if token["comparison"]:
            condition = token["comparison"], float(token["bound"])
        elif literal in (" ", "/"):  # programs escape these even within a fraction
            pattern += literal
        elif literal or (len(written) == 1 and written.isalpha() and written.lower() not in "ymdhs"):
            pattern += _LITERAL
            literals += (literal or written,)
        else:
            pattern += written.lower()
        sections.append(_Section(pattern, literals, condition))
    return sections


def _section_for(value: float, sections: list[_Section]) -> _Section:
    """Unless they state conditions, the sections are for positive numbers, negative numbers and zero."""
    usual = [(">" if len(sections) > 2 else ">=", 0.0), ("<", 0.0)]
    for section, condition in zip(sections[:-1], usual, strict=False):
        comparison, bound = section.condition or condition
        if _COMPARISONS.get(comparison, operator.ne)(value, bound):
            return section
    return sections[-1]


def _number(value: float, section: _Section) -> Shown:
    pattern = section.pattern
    number = Decimal(f"{value:.15g}").scaleb(2 * pattern.count("%"))
    fraction = _FRACTION.search(pattern)
    if "general" in pattern or not re.search("[#0?]", pattern):
        shown = Shown(pattern.replace("general", plain_number(value)), "general" not in pattern)
    elif fraction:
        shown = _fraction(Fraction(number), fraction)
    else:
        shown = _decimal(number, pattern)
    return Shown(" ".join(section.with_literals(shown.text).split()), shown.is_rounded)


def _fraction(number: Fraction, match: re.Match[str]) -> Shown:
    if match["bottom"][0] in "#0?":
        top, bottom = number.limit_denominator(10 ** len(match["bottom"]) - 1).as_integer_ratio()
    else:
        bottom = int(match["bottom"])
        top = int(number * bottom + Fraction(1, 2))
    is_rounded = abs(Fraction(top, bottom) - number) > 1e-12
    whole, top = divmod(top, bottom) if match["whole"] else (0, top)
    gap = match["gap"] if whole and top else ""
    whole_text = f"{whole:,}" if "," in (match["whole"] or "") else str(whole)
    text = f"{top}/{bottom}"
    if match["whole"]:
        text = (whole_text if whole or not top else "") + gap + (text if top else "")
    unused = _UNUSED * (match[0].count(_LITERAL) - gap.count(_LITERAL))
    return Shown(match.string[: match.start()] + text + unused + match.string[match.end() :], is_rounded)


def _decimal(number: Decimal, pattern: str) -> Shown:
    for commas in re.findall(r"(?<=[#0?]),+(?![#0?,])", pattern):  # each of these divides by a thousand
        number = number.scaleb(-3 * len(commas))
    has_thousands = bool(re.search(r"[#0?],+[#0?]", pattern))
    parts = _DECIMAL.fullmatch(re.sub(r"(?<=[#0?]),+", "", pattern))
    assert parts
    places = len(re.findall("[#0?]", parts["decimals"] or ""))
    ending = ""
    if parts["power"]:
        step = max(1, len(re.findall("[#0?]", parts["whole"])))
        power = Context(places + step, ROUND_HALF_UP).plus(number).adjusted() // step * step if number else 0
        number = number.scaleb(-power)
        sign = "-" if power < 0 else parts["sign"].strip("-")
        ending = f"E{sign}{abs(power):0{parts['power'].count('0')}}{parts['rest']}"
    rounded = number.quantize(Decimal(1).scaleb(-places), context=_ROUNDING)
    whole, _, decimals = f"{rounded:f}".partition(".")
    text = _whole_part(whole.lstrip("0"), parts["whole"], has_thousands)
    if parts["decimals"] is not None:
        text += "." + _filled(parts["decimals"], list(decimals.rstrip("0")))
    return Shown(text + ending, rounded != number)


def _whole_part(digits: str, pattern: str, has_thousands: bool) -> str:
    """Fill the places from the right. The first place takes all the digits that are left over."""
    pattern = pattern if re.search("[#0?]", pattern) else pattern + "#"
    places = len(re.findall("[#0?]", pattern))
    backward = list(reversed(digits.zfill(pattern.count("0"))))
    if has_thousands:
        backward = ["," * (place > 0 and place % 3 == 0) + digit for place, digit in enumerate(backward)]
    return _filled(pattern[::-1], [*backward[: places - 1], "".join(backward[places - 1 :])])[::-1]


def _filled(pattern: str, digits: list[str]) -> str:
    """Put digits in a pattern's places. Once they run out, only a 0 shows."""
    remaining = iter(digits)
    return re.sub("[#0?]", lambda place: next(remaining, "") or place[0].strip("#?"), pattern)


def _date(days: float, section: _Section, epoch: datetime) -> Shown:
    pattern = section.pattern
    if days < 0:
        raise ValueError(days)
    places = max(map(len, re.findall(r"\.(0+)", pattern)), default=0)
    seconds = round(days * _DAY_SECONDS, places)
    # Excel counts a February 29 in 1900, so that earlier days are off by one.
    moment = epoch + timedelta(days=epoch == EPOCH and days < 60, seconds=seconds)
    if days == int(days) and re.fullmatch(r"yyyy\Wmm\Wdd\Wh+:mm:ss", pattern):  # how libraries write a mere date
        return Shown(moment.date().isoformat())
    hour = (moment.hour % 12 or 12) if re.search("am/pm|a/p", pattern) else moment.hour
    half = "AM" if moment.hour < 12 else "PM"
    numbers = {"d": moment.day, "m": moment.month, "h": hour, "n": moment.minute, "s": moment.second}
    numbers |= {"[h": int(seconds // 3600), "[m": int(seconds // 60), "[s": int(seconds)}
    names = {"mmm": "%b", "mmmm": "%B", "ddd": "%a", "dddd": "%A", "y": "%y", "yy": "%y", "yyy": "%Y", "yyyy": "%Y"}

    def spell(match: re.Match[str]) -> str:
        code = match[0]
        if "/" in code:
            return half if code == "am/pm" else half[0]
        if code[0] == ".":
            return f".{moment.microsecond:06}"[: len(code)]
        if code == "mmmmm":
            return f"{moment:%b}"[0]
        if code[:4] in names:
            return moment.strftime(names[code[:4]])
        return str(numbers[code[:2] if code[0] == "[" else code[0]]).zfill(min(2, len(code.strip("[]"))))

    pattern = _MINUTES.sub(lambda match: match[0].replace("m", "n"), pattern)
    text = section.with_literals(_DATE_CODE.sub(spell, pattern))
    return Shown(text.strip(), "s" not in pattern if days != int(days) else "d" not in pattern)
