"""Ratios and times of day, which share the colon."""

import re

from mathtag.tasks.answers.equivalence.expressions import parse
from mathtag.tasks.answers.equivalence.sampling import is_same_number
from mathtag.tasks.answers.equivalence.values import Clock, Quantity, Ratio, Unreadable, Verdict

_HALF = r"(?: ?(?P<half>am|pm|in the morning|in the afternoon|in the evening))?"
_DIGITAL = re.compile(rf"(?P<hour>\d\d?)(?:(?: ?: ?|[. ](?=.*m$))(?P<minute>[0-5]\d))?(?P<sharp> o'? ?clock)?{_HALF}")
_SPOKEN = re.compile(
    rf"(?P<minute>[1-5]?\d)(?: minutes)? (?:past|after|(?P<before>to|till|before)) (?P<hour>1?\d){_HALF}"
)
_NAMED_TIMES = {"noon": "12 pm", "12 noon": "12 pm", "midday": "12 pm", "midnight": "12 am", "12 midnight": "12 am"}


def read_clock(text: str) -> Clock:
    """A time that cannot be a ratio or a number."""
    clock = _clock(_NAMED_TIMES.get(text, text))
    if not clock or re.fullmatch(r"[\d :]+|\d+ to \d+", text):
        raise Unreadable
    return clock


def read_ratio(text: str) -> Ratio:
    parts = tuple(map(parse, re.split(r" ?: ?| to ", text)))
    if len(parts) < 2 or any(part.free_symbols for part in parts):
        raise Unreadable
    is_spoken_time = re.fullmatch(r"(?:5|10|15|20|25) to \d+", text)
    return Ratio(parts, _clock(text) if ":" in text or is_spoken_time else None)


def compare_ratios(answer: Ratio, reference: Ratio) -> Verdict:
    if answer.parts == reference.parts:
        return Verdict(True, "the same ratio or time" if answer.as_clock else "the same ratio")
    is_equivalent = _is_proportional(answer, reference)
    if answer.as_clock and reference.as_clock:
        as_times = compare_clocks(answer.as_clock, reference.as_clock)
        if is_equivalent or as_times.equivalent is not False:
            return Verdict(None, "it depends on whether these are ratios or times")
        return Verdict(False, "another ratio or time")
    if is_equivalent:
        return Verdict(True, "an equivalent ratio")
    is_reversed = _is_proportional(Ratio(answer.parts[::-1]), reference)
    return Verdict(False, "the ratio in reverse" if is_reversed else "another ratio")


def compare_ratio_with_number(ratio: Ratio, number: Quantity) -> Verdict:
    """A fraction is one of the ways to write a ratio."""
    is_fraction = re.fullmatch(r"\d+/\d+", number.written) and not number.unit
    if not is_fraction or len(ratio.parts) != 2:
        return Verdict(None, "a ratio or time against a number")
    first, second = ratio.parts
    if is_same_number(first, second * number.value):
        return Verdict(True, "the same ratio, as a fraction")
    if is_same_number(first, (first + second) * number.value):
        return Verdict(None, "one compares the parts, and the other a part with the whole")
    return Verdict(False, "another ratio")


def compare_clocks(answer: Clock, reference: Clock) -> Verdict:
    is_same_dial = (answer.hour % 12, answer.minute) == (reference.hour % 12, reference.minute)
    if not is_same_dial or len({answer.half, reference.half} - {None}) > 1:
        return Verdict(False, "the other half of the day" if is_same_dial else "another time")
    if reference.half and not answer.half:
        return Verdict(True, "the same time, but lacks am or pm")
    return Verdict(True, "the same time")


def _is_proportional(first: Ratio, second: Ratio) -> bool:
    if len(first.parts) != len(second.parts) or not (any(first.parts) and any(second.parts)):
        return False
    pairs = list(zip(first.parts, second.parts, strict=True))
    one, other = next(pair for pair in pairs if pair[0] != 0)
    return all(is_same_number(mine * other, theirs * one) for mine, theirs in pairs)


def _clock(text: str) -> Clock | None:
    match = _DIGITAL.fullmatch(text) or _SPOKEN.fullmatch(text)
    if not match or int(match["hour"]) > (12 if match["half"] else 24):
        return None
    hour, minute = int(match["hour"]), int(match["minute"] or 0)
    half = match["half"] and ("am" if match["half"] in ("am", "in the morning") else "pm")
    if match.groupdict().get("before"):
        return Clock(hour - 1, 60 - minute, None if hour == 12 else half)
    if not half and (hour > 12 or match["hour"].startswith("0")):  # the 24-hour clock
        half = "pm" if 12 < hour < 24 else "am"
    return Clock(hour, minute, half)
