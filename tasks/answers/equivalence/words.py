"""What the words around a number say: a direction, a subject, or that the number is not the answer."""

import re
from collections.abc import Iterable
from typing import NamedTuple


class Direction(NamedTuple):
    axis: str
    sign: int


# By axis, the words for its positive end and for its negative end.
_AXES = {
    "change": (
        "increase increased increases increasing rise rises rose risen grew grows growth gain gains gained profit "
        "profits markup up upward upwards above higher raised surplus deposit deposited credit appreciation ascent",
        "decrease decreased decreases decreasing fall falls fell drop drops dropped decline declined reduction reduced "
        "loss losses lost loses lose markdown discount off down downward downwards below lower deficit withdrawal "
        "withdrew debit debt owes owed decay depreciation descent underground shrank",
    ),
    "amount": (
        "more extra greater larger bigger longer taller heavier older wider faster warmer hotter",
        "less fewer smaller shorter lighter younger narrower slower colder cooler cheaper",
    ),
    "sideways": ("right rightward", "left leftward"),
    "north": ("north", "south"),
    "east": ("east", "west"),
    "northeast": ("northeast", "southwest"),
    "northwest": ("northwest", "southeast"),
    "stream": ("upstream", "downstream"),
    "turn": ("counterclockwise", "clockwise cw"),
    "ahead": ("forward forwards ahead", "backward backwards behind"),
    "time": ("after later late", "before earlier early ago"),
    "era": ("ad ce", "bc bce"),
}
_DIRECTIONS = {
    word: Direction(axis, sign)
    for axis, ends in _AXES.items()
    for sign, words in zip((1, -1), ends, strict=True)
    for word in words.split()
}
# A text with one of these negates, bounds or doubts its number, or still has something to compute.
_UNSAFE = re.compile(
    r"not|no|never|neither|nor|cannot|.*n'?t(?<!count)(?<!ent)(?<!oint)(?<!ant)(?<!int)|cant|than|least|most|between|"
    r"or|over|under|except|if|unless|but|without|wrong|incorrect|false|instead|rather|extraneous|almost|nearly|beyond|"
    r"within|plus|minus|twice|double[ds]?|triple[ds]?|divided|multiplied|squared|cubed|root|power|opposite|reciprocal|"
    r"absolute|inverse|factorial|negative|remainder|repeating|recurring|dozens?|ones|tens|hundreds|thousands|millions|"
    r"too|multiples?|base|mod|sqrt|cbrt|log|ln|sin|cos|tan|st|nd|rd|th|percentage|"
    r"jan|january|feb|february|march|apr|april|june|july|aug|august|sept?|september|oct|october|nov|november|dec|december"
)
_FILLER = (
    "a about again all altogether am an and answer answers approx approximately are around as at be been believe by "
    "can come comes could did do does each end equal equals estimate exactly final find for found from get gets give "
    "gives go goes gone got guess had has have he her here him his i i'm in into is it it's its just made make makes "
    "maybe me move moved moves must my need needed needs now number of ok on only our out per probably really remain "
    "remaining remains result roughly say she should so solution solutions still take takes that that's the their them "
    "then there there's these they think this to took total value values was we went were which will with would you "
    "your cost costs pay pays paid travel travels traveled travelled walk walks walked ran runs "
    "drove drives use uses used measures weighs holds long wide tall high old away "
    "zero rotate rotation turn shift translate ans yes"
)
_IRREGULAR = {"spent": "spend", "bought": "buy", "sold": "sell", "ate": "eat", "children": "child", "people": "person"}
_FILLERS = frozenset(_FILLER.split())


def is_unsafe(words: Iterable[str]) -> bool:
    return any(_UNSAFE.fullmatch(word) for word in words)


def directions(words: Iterable[str]) -> set[Direction]:
    return {_DIRECTIONS[word] for word in words if word in _DIRECTIONS}


def subject(words: Iterable[str]) -> list[str]:
    """The stems of the words that say what a number is about."""
    plain = (_IRREGULAR.get(word, word.removesuffix("'s")) for word in words)
    meaningful = [word for word in plain if word not in _FILLERS and word not in _DIRECTIONS]
    return list(dict.fromkeys(re.sub("(?:ies|es|s|e|y|ed|ing)$", "", word) for word in meaningful))


def differ_in_subject(first: Iterable[str], second: Iterable[str]) -> bool:
    """Whether each side names something that the other does not, as "the area is 12" and "the perimeter is 12" do."""
    one, other = set(subject(first)), set(subject(second))
    return bool(one - other and other - one)


def differ_in_order(first: Iterable[str], second: Iterable[str]) -> bool:
    """Whether the two name the same things in another order, as "Tom owes Sue" and "Sue owes Tom" do."""
    one, other = subject(first), subject(second)
    return [word for word in one if word in other] != [word for word in other if word in one]
