"""Turning numbers in words into digits. text2num reads whole numbers and decimals; fractions are added here."""

import re
from decimal import Decimal

from text_to_num import alpha2digit

from mathtag.tasks.answers.equivalence.values import Unreadable

SCALES = {"dozen": 12, "hundred": 100, "thousand": 1000, "million": 10**6, "billion": 10**9, "trillion": 10**12}
_ORDINALS = (
    "third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth fourteenth fifteenth sixteenth "
    "seventeenth eighteenth nineteenth twentieth"
)
_PARTS = {"half": 2, "halve": 2, "quarter": 4, "fiftieth": 50, "hundredth": 100, "thousandth": 1000}
_PARTS |= {name: size for size, name in enumerate(_ORDINALS.split(), 3)}
_ANY_SCALE = "|".join(SCALES)
_NUMBER_WORD = re.compile(
    rf"\b(?:zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twe|thir|fif|forty|{_ANY_SCALE}|hal|quarter)"
)

# `alpha2digit` would read "third" and "second" as ranks, so they are hidden from it: a fraction's name as its size
# in underscores between two marks.
_MARK, _SECOND = "\x01", "\x02"
_PART = re.compile(rf"[ -]?\b({'|'.join(_PARTS)})(s?)\b")
_SCALED = re.compile(rf"(?<![\d./])(\d{{1,12}}(?:\.\d{{1,12}})?) ({_ANY_SCALE})\b")
# "One" is no number in "the one on the left", "one of them" or "one element at a time". It is in "twenty one of them".
_ONE_AS_A_WORD = re.compile(
    rf"""(?:\b(?:the|this|that|each|every|which|any|other|no|first|last|next)|{_SECOND})\ one\b(?!\ {_MARK})
    | (?<![\w-])(?<!ty\ )(?<!point\ )(?<!hundred\ )(?<!sand\ )(?<!\ and\ )(?<!negative\ )(?<!minus\ )
      one(?=\ of\b|\ another\b|(?:\ [a-z]+){{3}})(?!\ (?:and|is|point|out|hour|foot|{_ANY_SCALE})\b)""",
    re.VERBOSE,
)


def in_digits(text: str) -> str:
    """Turn "two and a half" into "2 and 1/2". A fraction that cannot be read, as in "the third", is `Unreadable`."""
    if not _NUMBER_WORD.search(text):
        return text
    text = re.sub(r"\bhalf (?:a )?dozen\b", "6", text)
    text = re.sub(rf"\ba (?=(?:{_ANY_SCALE})\b)", "one ", text)
    text = re.sub(r"\bsecond\b", _SECOND, _SCALED.sub(_multiplied, text))
    text = _PART.sub(lambda part: f" {_MARK}{part[2]}{'_' * _PARTS[part[1]]}{_MARK}", text)
    text = re.sub(r"(^|\bis |\bnegative )point ", r"\1zero point ", _ONE_AS_A_WORD.sub(" ", text))
    text = _SCALED.sub(_multiplied, alpha2digit(text, "en", 0))
    text = re.sub(rf"(?<![\d./])(\d+) {_MARK}s(_+){_MARK}", lambda part: f"{part[1]}/{len(part[2])}", text)
    text = re.sub(rf"(?<![\w./])(?:1|an?) {_MARK}(_+){_MARK}", lambda part: f"1/{len(part[1])}", text)
    text = re.sub(rf"(?<!\d) {_MARK}__{_MARK}(?! (?:the|as|its|of the)\b)", " 1/2", text)
    if _MARK in text:
        raise Unreadable
    return text.replace(_SECOND, "second")


def _multiplied(number: re.Match[str]) -> str:
    return f"{(Decimal(number[1]) * SCALES[number[2]]).normalize():f}"
