"""Spelling a cleaned text in one way, so that the readers meet one sign for each idea. LaTeX is already rendered."""

import re
from collections.abc import Iterator

from mathtag.tasks.answers.equivalence.number_words import SCALES, in_digits

_SIGNS = str.maketrans(
    dict.fromkeys("−‐‑‒–—", "-")
    | dict.fromkeys("×·∙⋅∗•", "*")
    | dict.fromkeys("⩽≦", "≤")
    | dict.fromkeys("⩾≧", "≥")
    | dict.fromkeys("º˚", "°")
    | dict.fromkeys("⁄∕", "/")
    | dict.fromkeys("→⇒⟹∴", " so ")
    | {"′": "'", "″": '"', "…": "...", "≈": "=", "∶": ":", "∣": "|", "ø": "∅", "℃": "°c", "℉": "°f", "ℝ": "r"}
    | {"∛": " cbrt ", "√": " sqrt ", "∨": " or ", "∧": " and ", "&": " and ", "\x01": " ", "\x02": " "}
)
_POWERS = ["second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth"]
_TERM = r"(?:(?<=[\d)π])|(?<=\b[a-z])|(?<=\d[a-z]))"  # what stands before is a number, a variable or a bracket
_STARTS_TERM = r"(?=[-\d(.π$]|[a-z]\b|sqrt)"


def _rules(*rules: tuple[str, str]) -> list[tuple[re.Pattern[str], str]]:
    return [(re.compile(pattern), replacement) for pattern, replacement in rules]


_BEFORE_DIGITS = _rules(
    (r"\b([ap])\. ?m\b\.?", r"\1m"),
    (r"\b(?:a )?quarter (?=past|after|to\b|till)", "15 minutes "),
    (r"(\d*\.\d*?)(\d+),? \(?(?:with )?(?:the )?\2 (?:repeating|recurring|repeats)\)?", r"\1(\2)"),
    (r"\bhalf past\b", "30 past"),
    (r"\bm\.p\.h\b\.?", "mph"),
    *((rf" to the {word}(?: power)?\b", f"^{power}") for power, word in enumerate(_POWERS, 2)),
    (r"\ban? (\w+) and a half\b", r"1 1/2 \1"),
    (r"^an? (?=(?:hour|inch|foot|yard|mile|minute|day|week|month|year|dollar|nickel|dime|penny)\b)", "1 "),
    (r"\b(thousand|million|billion), (?=[a-z])", r"\1 "),
    (r'^"([^"]+)"$', r"\1"),
    (r"(?<=\d)(?:rd|th)s\b|(?<=/\d)(?:rd|th)\b|(?<=/\d\d)th\b", ""),
    # Between brackets, as in (1,200), the comma parts two coordinates.
    (r"^([(\[{] ?-?\d{1,3}),(\d{3} ?[)\]}])$", r"\1, \2"),
)
_PLAIN_NUMBER = re.compile(r"-?\d+(?:[./]\d+)?")
_THOUSANDS = re.compile(r"(?<![\d.])(?<!\d,)[1-9]\d{0,2}(?:(?:,\d{3})+(?!,?\d)|(?: \d{3})+(?![\d/]))")
_AFTER_DIGITS = _rules(
    (r"(?<![\d.,(\[{])0,(?=\d+(?![\d,.]))(?=\d\d)", "0."),
    (r"\b(above|below) 0$", r"\1 zero"),
    (r"-0,(?=\d)", "-0."),
    (r"\*\*", "^"),
    (r"(?<=\b[a-z]) ?=> ?(?=-?[\d.]+$)", " ≥ "),
    (r" ?(?:=>|->) ?", " so "),
    (r"^([a-z] ?= ?-?[\d./]+) (?=[a-z] ?=)", r"\1, "),  # two lines, which cleaning has joined
    (r"^(?:p\([a-z\d ]+\)|m? ?∠ ?[a-z\d]{1,3}) ?= ?", ""),
    (r"^(?:all|any) (?:real )?(?:numbers?|values?) (?=(?:greater|less) than)", ""),
    (r"^(?:the )?origin$", "(0, 0)"),
    (r"(\d ?(?:h|hrs?) ?\d+) ?m\b", r"\1 min"),
    (r"(\d (?:foot|feet|ft) \d\d?)$", r"\1 in"),
    (r" (?:in|per|for|every) 1 (?=[a-z]{2})", " per "),
    (r"''", '"'),
    (r"<=|=<", "≤"),
    (r">=", "≥"),
    (r"!=|=/=|<>", "≠"),
    (r"\+ ?/ ?-|(?<![\w)])(?<![\w)] )\+-|\bplus or minus\b|\bpositive or negative\b", "±"),
    (r"(?<![a-z])pi(?![a-z])", "π"),
    (r"\b(?:infinity|inf|oo)\b", "∞"),
    (r"\b(?:negative|neg) (?=[\d.$∞π])", "-"),
    (r"\b(?:positive) (?=[\d.$∞π])", ""),
    (r"(?<![a-z])(?:per ?cent|pct)\b", "%"),
    (r"\b(?:the )?(?:cube root) (?:of )?", "cbrt "),
    (r"\b(?:the )?(?:square root|root|radical|sqrt) (?:of )?(?=[\d(a-z])", "sqrt "),
    (r"(?<=\d)root ?(?=\d)", " sqrt "),
    (r" squared\b", "^2"),
    (r" cubed\b", "^3"),
    (r" to the (?:power (?:of )?(-?\d+)|(\d+)(?:st|nd|rd|th)(?: power)?)", r"^\1\2"),
    (rf"{_TERM} plus {_STARTS_TERM}", " + "),
    (r"\bminus (?=[\d(.π$]|[a-z]\b)", "- "),
    (rf"{_TERM} (?:times|multiplied by) {_STARTS_TERM}(?!a [a-z])", " * "),
    (rf"{_TERM} divided by {_STARTS_TERM}", " ÷ "),
    (r"(?<=\d) (?:over|out of) (?=\d)", "/"),
    (r"(?<=\d) x (?=[\d.])|(?<=\d) ?x ?(?=10 ?\^)", " * "),
    (r"(?<![\w.])(\d+(?:\.\d+)?)e([-+]?\d+)\b(?![.a-z])", r"\1*10^\2"),
    (r"(?<=\d) ?/ ?(?=\d)", "/"),
    (r"(?<![\d./])(\d+) and (?=\d+/\d)", r"\1 "),
    (r"(?<![\d./])(\d+) ([a-z]+) and 1/2$", r"\1 1/2 \2"),
    (r"(\d/\d+) (?:of )?an? (?=[a-z]{2})", r"\1 "),
    (r"(?<=\d)-(?=(?:degree|inch|foot|mile|meter|minute|hour|day|year|pound|ounce)\b)", " "),
    (
        r"\b(?:is )?(?:(?:greater|more|bigger|larger) than or equal to|at least|no (?:less|fewer) than)(?= -?[\d$.])",
        "≥",
    ),
    (r"\b(?:is )?(?:(?:less|smaller|fewer) than or equal to|at most|no (?:more|greater) than)(?= -?[\d$.])", "≤"),
    (r"(?:\bis |^|(?<=\band )|(?<=\bor ))(?:greater|more|bigger|larger) than(?= -?[\d$.])", ">"),
    (r"(?:\bis |^|(?<=\band )|(?<=\bor ))(?:less|smaller|fewer) than(?= -?[\d$.])", "<"),
    (r"(?<=\b[a-z]) (?:is not equal to|does not equal|cannot (?:be|equal))\b", " ≠"),
    (rf"{_TERM} (?:is equal to|equals)\b", " ="),
    (r"(?<![\w'])(?<!\d )([b-hj-z]) (?:is|must be|can be|could be) (?:either )?(?=[-\d(.±π])", r"\1 = "),
    (r"\b(counter|anti)[- ]?clockwise\b|\bccw\b", "counterclockwise"),
    (r"\b([xy])[- ](intercept|axis|coordinate|value)", r"\1\2"),
    (r"\b(sq|cu|fl|rs|approx)(?: ?\.)", r"\1 "),
    (r"\b(ft|in|lbs?|oz|hrs?|mins?|yds?|mi)\.(?= ?[\d/^])", r"\1"),
    (r"(?:^|(?<= ))~ ?", ""),
    (r"^[a-ep-r] ?(?=\([-\d./ ]+,[-\d./, ]+\)$)", ""),  # a point's name
    (r"∈ ?(?=\{)", "= "),
    (r"\((?=[a-z]{4})(?!sqrt)([a-z ]+)\)", r"\1"),
    (r"\s+", " "),
)

_REPEATING_WORD = re.compile(r"(\d*\.)(\d+)(?:\.\.\.)? ?\(?(?:recurring|repeating|repeated|repeats|rec|bar)\b\)?")
_REPEATING_DOTS = re.compile(r"(\d*\.)(\d+) ?\.{3,}")
# Spellings that some students mean in another way than mathtag reads them.
_OTHER_MEANINGS = _rules(
    (r"/(\d+ ?(?:[a-zπ](?![a-z])|sqrt ?\(?\d+\)?)(?:\^\d+)?)", r"/(\1)"),  # 1/2x
    (r"sqrt ?(\d+ ?[a-z]|\d+/\d+|\w+ ?[-+] ?\w+)", r"sqrt(\1)"),
    (r"\^(-?\d+/\d+|-?\d+[a-z]|[a-z][-+/]\d+)", r"^(\1)"),
    (r"(?<![\d/^])(\d+/\d+)\^", r"(\1)^"),
    (r"(?<=[\w)]) x (?=[\w(])", " * "),
    (r"(?<=\d)-(?=\d+/\d)", " "),  # 2-1/2
    (r"^([^(\[{,]*\d),(?=\d)", r"\1."),  # a decimal comma
)


def spelled(text: str) -> str:
    """The text in lower case, with numbers in digits, operations as signs, and repeating digits as in 0.1(6)."""
    if _PLAIN_NUMBER.fullmatch(text):  # the commonest answer, which no rule changes
        return text
    text = text.casefold().translate(_SIGNS).strip()
    for pattern, replacement in _BEFORE_DIGITS:
        text = pattern.sub(replacement, text)
    text = in_digits(_THOUSANDS.sub(lambda number: re.sub("[, ]", "", number[0]), text))
    text = _REPEATING_WORD.sub(lambda number: _repeating(number) or f"{number[1]}({number[2]})", text)
    text = _REPEATING_DOTS.sub(lambda number: _repeating(number) or number[0], text)
    for pattern, replacement in _AFTER_DIGITS:
        text = pattern.sub(replacement, text)
    return text.strip()


def other_repeats(text: str) -> Iterator[str]:
    """A text like "0.16 recurring" does not say which digits repeat, and a teacher accepts the right choice."""
    number = _REPEATING_WORD.search(text.casefold())
    if number and not _repeating(number):
        for start in range(1, min(len(number[2]), 6)):
            yield _REPEATING_WORD.sub(f"{number[1]}{number[2][:start]}({number[2][start:]})", text.casefold())


def other_meanings(text: str) -> Iterator[str]:
    """Less likely readings of a cleaned text. If one of them is right, the answer is not called wrong."""
    usual = spelled(text)
    others = [pattern.sub(replacement, usual) for pattern, replacement in _OTHER_MEANINGS]
    yield from (other for other in others if other != usual)
    lower = text.casefold()
    others = [
        re.sub(r"(?<=\d),(?=\d)", ", ", lower),
        re.sub(rf" (?:{'|'.join(SCALES)}|quarters|halves|[a-z]+(?:th|rd)s)\b", "", lower),  # "How many quarters?"
    ]
    yield from (other for other in others if other != lower)


def _repeating(number: re.Match[str]) -> str | None:
    """Write 0.1666 as 0.1(6), by the shortest description of its digits. None if they show no repetition."""
    digits = number[2]
    for length in range(1, len(digits)):
        for start in range(length):
            block, tail = digits[start:length], digits[start:]
            least = 3 if len(block) == 1 and start > 1 else 2 * len(block)
            if len(tail) >= least and (block * len(tail)).startswith(tail):
                return f"{number[1]}{digits[:start]}({block})"
    return None
