"""Finding the final answer in a sentence, or after the working."""

import re
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from mathtag.tasks.answers.equivalence.expressions import FUNCTION_NAMES, SHORT_WORDS
from mathtag.tasks.answers.equivalence.reading import read_value
from mathtag.tasks.answers.equivalence.units import is_unit
from mathtag.tasks.answers.equivalence.values import Named, Phrase, Quantity, Unreadable, Value
from mathtag.tasks.answers.equivalence.words import is_unsafe, subject

# A text that names more things than this is an explanation, and a number in it is seldom its point.
MAX_SUBJECT_WORDS = 5

_STANCE = re.compile(r"(yes|no)(?: ?[,.!:;] ?| (?=(?:he|she|it|they|there|because)\b))")
_REASON = re.compile(r"(?<=\S),? \(?(?:because|since)\b.*?(?=\. |,? so\b|$)")
_SENTENCE_END = re.compile(r"(?<!\.) ?[.!] (?!\.)")
_CONCLUSION = re.compile(
    r"\b(?:so|therefore|thus|hence|(?:and|to|i|you|we) (?:get|got)|(?:which|that) (?:is|gives|makes|equals|leaves)"
    r"|gives|(?:final )?answer(?: is|:| ?=))(?![a-z]),?|(?<=[\d)]) (?:is|makes) (?=[-$]?\d)"
)
_OPERATION_IN_WORDS = re.compile(r"\b(?:square|cube|factors?|part|fraction|sum|product|complement|supplement) of -?\d")
# Lines of working in one variable, the last of which is solved. Cleaning has joined them.
_SOLVING = re.compile(r"(.*=.*[\da-z)])[,;]? ([a-z]) ?= ?([^=]+)")
_STEP = re.compile(r"\d ?[-+*/÷x].*=|\b(?:added|subtracted|multiplied|divided)\b")
_HAS_MATH = re.compile(r"[\d=<>≤≥π]")
_LEADING_WORD = re.compile(r"(?:([a-z]{2,}(?:['-][a-z]+)*|i'm|[ai](?= [a-z$\d]))(?:[,:]? |: ?)|[=:] ?|, )")
_TRAILING_WORD = re.compile(r"(.*\S),? ([a-z]{2,}|a)")


class Statement(NamedTuple):
    value: Value
    words: tuple[str, ...] = ()
    opening: tuple[str, ...] = ()  # those of the words that stand before the value
    stance: str | None = None  # an opening "yes" or "no"
    working: str = ""  # what was set aside


def read_statement(text: str) -> Statement:
    """The final answer of a text from `spelling.spelled`."""
    if re.search(r"^\d+!$|\d ?\.\.|\d\.\d{3},\d+$", text):  # a factorial, digits that go on, or 1.234,5
        raise Unreadable
    text = text.rstrip(" .!?")
    with suppress(Unreadable):
        return _without_calculation(text, (), "")
    stance = _STANCE.match(text)
    text = text[stance.end() :] if stance else text
    clause, words, working = _final_clause(_REASON.sub("", text))
    statement = _without_words(clause, words, " ".join([working, *_REASON.findall(text)]))
    if is_unsafe(statement.words) or _OPERATION_IN_WORDS.search(clause):
        raise Unreadable
    return statement._replace(stance=stance[1] if stance else None)


def _final_clause(text: str) -> tuple[str, tuple[str, ...], str]:
    """The clause with the result, the words of the sentences that have no math, and the working."""
    sentences = _SENTENCE_END.split(text)
    with_math = [sentence for sentence in sentences if _HAS_MATH.search(sentence)] or sentences[-1:]
    words = tuple(re.findall(r"[a-z']{2,}", " ".join(one for one in sentences if one not in with_math)))
    *earlier, last = with_math
    *steps, clause = _CONCLUSION.split(last)
    if not _HAS_MATH.search(clause) and _HAS_MATH.search(last):  # "12, so that is all"
        steps, clause = [], last
    # Without a word of conclusion, earlier sentences must be calculations: else they are parts of the answer.
    if not steps and not all(_STEP.search(sentence) for sentence in earlier):
        raise Unreadable
    words += tuple(word for step in steps if not _HAS_MATH.search(step) for word in re.findall(r"[a-z']{2,}", step))
    return clause.strip().rstrip(","), words, " ".join([*earlier, *steps])


def _without_words(clause: str, words: tuple[str, ...], working: str) -> Statement:
    """Take words off the front, and then off the end, until what is left can be read."""
    leading = _LEADING_WORD.match(clause)
    while leading and leading[1] not in (*FUNCTION_NAMES, "rs", "usd"):
        with suppress(Unreadable):
            return _without_calculation(clause, words, working)
        word = leading[1] or ""
        if len(word) in (2, 3) and word not in SHORT_WORDS and re.match(r"[-+*/^] ", clause[leading.end() :]):
            break  # variables, as in "xy + 1"
        words += (word,) if word else ()
        clause = clause[leading.end() :]
        leading = _LEADING_WORD.match(clause)
    while True:
        with suppress(Unreadable):
            statement = _without_calculation(clause, words, working)
            # A letter or a "no" among words is one of them.
            is_word = clause.isalpha() or (isinstance(statement.value, Phrase) and statement.value.topic == "truth")
            if not (is_word and subject(words)):
                return statement
        trailing = _TRAILING_WORD.fullmatch(clause)
        if not trailing or (is_unit(trailing[2]) and trailing[2] != "in"):
            raise Unreadable
        if len(trailing[2]) < 4 and trailing[2] not in (*SHORT_WORDS, "a"):
            raise Unreadable
        clause, words = trailing[1].rstrip(","), (*words, trailing[2])


def _without_calculation(text: str, words: tuple[str, ...], working: str) -> Statement:
    """Of 3 * 4 = 12 and x = 12/4 = 3, only the result counts."""
    first, *others = (side.strip() for side in text.split("="))
    has_steps = bool(first and others) and not re.search(r"[,;<>]| (?:and|or) ", text)
    solving = _SOLVING.fullmatch(text)
    if solving and _is_unsolved(solving[1], solving[2]):
        text, working = f"{solving[2]} = {solving[3]}", f"{working} {solving[1]}"
    elif has_steps and re.fullmatch("[a-z]", first) and len(others) > 1 and not re.search(r"[a-z]$", others[0]):
        text, working = f"{first} = {others[-1]}", " ".join([working, *others[:-1]])
    elif has_steps and _is_number(first) and _is_number(others[-1]):
        text, working = others[-1], " ".join([working, first, *others[:-1]])
    value, opening = read_value(text), words
    inner = value.value if isinstance(value, Named) else value
    if isinstance(inner, Quantity):
        words += inner.words
        inner = replace(inner, words=words)
        value = replace(value, value=inner) if isinstance(value, Named) else inner
    if len(subject(words)) > MAX_SUBJECT_WORDS:
        raise Unreadable
    return Statement(value, words, opening, working=working.strip())


def _is_unsolved(equations: str, variable: str) -> bool:
    has_solution = re.search(rf"(?:^|[\d,;] ){variable} ?=", equations)
    return set(re.findall("[a-z]", equations)) == {variable} and not has_solution


def _is_number(text: str) -> bool:
    """Whether it is a number or a calculation, whatever its units."""
    with suppress(Unreadable):
        value = read_value(re.sub(r"\$|(?<=\d) [a-z]{2,}(?:\^\d)?(?= [-+*÷]|$)", "", text))
        return isinstance(value, Quantity) and value.as_term is None
    return False
