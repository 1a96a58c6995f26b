"""Numbers that are spelled out, as digits."""

import re
from decimal import Decimal

from text_to_num import alpha2digit

_ORDINALS = ["third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth", "eleventh", "twelfth"]
_PARTS = {"half": 2, "halve": 2, "quarter": 4, "hundredth": 100, "thousandth": 1000}
_PARTS |= {name: size for size, name in enumerate(_ORDINALS, 3)}
_SCALES = {"hundred": 100, "thousand": 1000, "million": 10**6, "billion": 10**9, "trillion": 10**12}

# `alpha2digit` would take a part for a rank. So it stands between two marks meanwhile, its size as so many dashes.
_MARK = "\x01"
_PART = re.compile(rf"[ -]?\b({'|'.join(_PARTS)})(s?)\b")
_SCALED = re.compile(rf"(?<![\d./])(\d{{1,12}}(?:\.\d{{1,12}})?) ({'|'.join(_SCALES)})\b")
# "the one on the left", "one of them", "one element at a time"; but not "twenty one of them".
_ONE_AS_A_WORD = re.compile(
    rf"""\b(?:the|this|that|each|every|which|any|other)\ one\b(?!\ {_MARK})
    | (?<![\w-])(?<!ty\ )(?<!point\ )(?<!hundred\ )(?<!sand\ )(?<!\ and\ )(?<!negative\ )(?<!minus\ )
      one(?=\ of\b|\ another\b|(?:\ [a-z]+){{3}})(?!\ (?:and|is|point|out|{"|".join(_SCALES)})\b)""",
    re.VERBOSE,
)


def in_digits(text: str) -> str | None:
    """Turns "two and a half" into "2 and 1/2". None if a part cannot be read, as in "the third"."""
    if _MARK in text:
        return None
    text = _SCALED.sub(lambda number: f"{Decimal(number[1]) * _SCALES[number[2]]:f}", text)
    text = _PART.sub(lambda part: f" {_MARK}{part[2]}{'_' * _PARTS[part[1]]}{_MARK}", text)
    text = alpha2digit(re.sub(r"(^|\bis )( ?point )", r"\1zero \2", _ONE_AS_A_WORD.sub(" ", text)), "en", 0)
    text = re.sub(rf"(?<![\d.])(\d+) {_MARK}s(_+){_MARK}", lambda part: f"{part[1]}/{len(part[2])}", text)
    text = re.sub(rf"(?<![\w.])(?:1|an?) {_MARK}(_+){_MARK}", lambda part: f"1/{len(part[1])}", text)
    text = re.sub(rf"(?<!\d) {_MARK}__{_MARK}(?! (?:the|as|its)\b)", " 1/2", text)
    return None if _MARK in text else text
