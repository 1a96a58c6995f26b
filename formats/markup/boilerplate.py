"""Rules that remove what a platform adds to every item, which a model would otherwise memorize."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mathtag.core.columns import matching
from mathtag.core.files import digest
from mathtag.core.settings import CleaningSettings

VARIABLE = "#"

_VARIABLE = re.compile(r"%v\{[^{}]{1,80}\}|\$\{[A-Za-z_][\w.]{2,60}\}(?!\$)")
_MUSTACHE = re.compile(r"\{\{ ?[A-Za-z_][\w.]{0,60} ?\}\}")

_PUBLISHER = (
    r"(?:Engage ?NY|Eureka Math|Great Minds|Illustrative Mathematics|Open ?Up ?Resources|Utah Middle School Math)"
)
# Each rule's key lists lower-case words, one of which is in every match. They are far cheaper to search for.
_FOOTERS = {
    "©|modified|adapted|copied|taken f": (
        rf"(?:(?:Modified|Adapted|Copied|Taken)(?: for free)? from\s{{1,9}}|(?:{_PUBLISHER}\s{{0,9}})?©\s?){_PUBLISHER}"
        rf"(?:[\s.,|©]{{0,9}}(?:{_PUBLISHER}|org|Disclaimer|Full Attribution|All rights reserved)\b)*+\.?"
    ),
    "©|copyright": r"^ ?(?:Copyright ©?|©) ?(?:19|20)\d\d\b[^\n.?]{0,80}\.?(?: All rights reserved\.?)? ?$",
    "rights reserved": r"\bAll rights reserved\b\.?",
    "licensed under": (
        r"\b(?:This work is )?licensed under (?:a |the )?(?:Creative Commons|CC[ -]BY)(?:[^\n.]|\.\d){0,90}\.?"
    ),
}
# A sentence with a digit in it is left alone, as is "Write your answer as a fraction", which is about the math.
_REST = r"[^\n.?!:\d]{0,120}+(?:[.!:]|$)"
_INSTRUCTIONS = {
    "answer:|answers:": r"\bChoose (?:[1-4]|one|two|three) answers?:",
    "that apply": (
        r"\(?\b(?:Choose|Select|Check|Mark) all(?: (?:the )?(?:answers|options|choices|of those))? that apply\b[.:]?\)?"
    ),
    "the best|the correct": (r"\b(?:Choose|Select) the (?:best|correct) (?:answers?|options?|choices?)(?: below)?[.:]"),
    "type your|enter your|submit your|input your|upload your|in your": (
        r"(?:^|(?<=[.?!:)] ))(?:Please )?(?:Type|Enter|Submit|Input|Upload) "
        r"(?:in )?your (?:final )?(?:answer|response|work)s?"
        rf"(?: (?:in|into|below|here|as|without|using|with)\b{_REST}|[.:])"
    ),
    "not include|not type|not enter": (
        rf"\bDo not (?:include|type|enter) (?:the |any |a )?(?:units?|labels?|spaces|commas|[$%] signs?){_REST}"
    ),
    "|".join(f"{word} {mark}" for word in ("use", "use the") for mark in "\"'^*/"): (
        rf"\bUse (?:the )?[\"']?[\^*/][\"']? (?:symbol |key )?(?:for|to (?:type|enter|show|indicate)){_REST}"
    ),
    "your work": r"\bShow (?:all )?(?:of )?your work[.!]",
    "drawn to scale": (
        r"\(?\b(?:Note: )?(?:The )?(?:figures?|diagrams?|angles|images?) (?:is |are )?"
        r"not (?:necessarily )?drawn to scale\.?\)?"
    ),
}
_CHANNELS = (
    *("Khan Academy", "Math with Mr. J", "Math Antics", "Mashup Math", "Don't Memorise", "FuseSchool", "Numberock"),
    *("Scratch Garden", "Jack Hartmann", "Eddie Woo", "The Organic Chemistry Tutor", "Corbettmaths", "LearnZillion"),
    *("Virtual Nerd", "Education Galaxy", "PBSMathClub", "LOTSA MATH", "Periwinkle", "Mathispower4u", "Mathceraptops"),
    *("Mario's Math Tutoring", "Homeschool Pop", "TED-Ed", "YouTube", "Common Core Standard", "Common Core Standards"),
)
_SITE_OR_HASHTAGS = re.compile(r"(?: ?\| ?| [-–—] )[\w.-]{1,40}\.(?:com|org|net)$|(?: #[A-Za-z]\w{2,30}){1,9}$", re.I)
_IN_BRACKETS = re.compile(r" ?[(\[]([^()\[\]]+)[)\]]$")
_REMOVED = "\0"
# The separator or the brackets that set off what was removed go with it.
_LEFT_BEHIND = re.compile(r"\( ?\0 ?\)|\[ ?\0 ?\]| [-–—•|] \0(?= [-–—•|] |$)|^\0 [-–—•|] |\0")
_SEPARATOR = re.compile(r"( ?\|+ ?| [-–—•·] )")
_LONGEST_TITLE = 500
# The size of a pattern in Arrow is limited.
_MAX_CHANNELS_IN_PATTERN = 200
# These two are matched by Arrow, on titles in plain ASCII.
_HAS_PARTS = r"\|| - |[)\]]$"
_MAY_END_IN_SITE = r"(?i)\.(com|org|net)$| #[a-z]"


def _phrase(written: str) -> str:
    """A pattern for a phrase as whole words, whatever its spacing or kind of apostrophe."""
    text = written.strip().replace("’", "'")
    words = r"\s".join(map(re.escape, text.split()))
    return (r"(?<!\w)" if text[0].isalnum() else "") + words + (r"(?!\w)[.:!]?" if text[-1].isalnum() else "")


def _compiled(patterns: Iterable[str]) -> tuple[re.Pattern[str], ...]:
    return tuple(re.compile(pattern, re.IGNORECASE | re.MULTILINE) for pattern in patterns)


def _name(channel: str) -> str:
    return "".join(filter(str.isalnum, channel.casefold()))


_BUILT_IN = [(word, rule) for words, rule in (_FOOTERS | _INSTRUCTIONS).items() for word in words.split("|")]
_MAY_HAVE_BOILERPLATE = "|".join(re.escape(word) for word, _ in _BUILT_IN)


def _built_in_for(text: str) -> tuple[re.Pattern[str], ...]:
    """The built-in rules that may match a text, joined into one pattern."""
    lower = text.lower()
    rules = [rule for word, rule in _BUILT_IN if word in lower]
    return _compiled(["|".join(dict.fromkeys(rules))]) if rules else ()


@dataclass(frozen=True)
class Rules:
    key: str
    """A digest of the settings. It is part of each cleaned shard's name."""
    built_in: bool
    variables: tuple[re.Pattern[str], ...]
    removals: tuple[re.Pattern[str], ...]
    channels: frozenset[str]

    def replace_variables(self, text: str) -> str:
        """Runs before LaTeX is read, since `%v{x}` and `${x}` look like it."""
        for pattern in (*self.variables, *([_VARIABLE] if self.built_in else [])):
            text = pattern.sub(VARIABLE, text)
        return text

    def remove_boilerplate(self, text: str) -> str:
        """Runs on lines of plain text, after LaTeX is read: `{{x}}` is a variable only outside a formula."""
        removals = self.removals
        if self.built_in:
            text = _MUSTACHE.sub(VARIABLE, text)
            removals += _built_in_for(text)
        for pattern in removals:
            text = pattern.sub(_REMOVED, text)
        return _LEFT_BEHIND.sub(" ", text) if _REMOVED in text else text

    def may_change(self, plain: pa.Array) -> np.ndarray:
        """A mask of the texts that the two methods above may change. They must be plain ASCII without braces."""
        mask = matching(plain, f"(?i){_MAY_HAVE_BOILERPLATE}") & self.built_in
        for pattern in (*self.variables, *self.removals):
            mask |= np.array([pattern.search(text) is not None for text in plain.to_pylist()], dtype=bool)
        return mask

    def may_trim(self, plain: pa.Array, channels: pa.Array) -> np.ndarray:
        """A mask of the titles that `trim_title` may change. They must be plain ASCII."""
        may_name_channel = matching(plain, _HAS_PARTS)
        if len(self.channels) <= _MAX_CHANNELS_IN_PATTERN:
            names = ["[^a-z0-9]*".join(name) for name in sorted(self.channels) if name.isascii()]
            has_known_name = matching(pc.ascii_lower(plain), "|".join(["^$", *names]))
            may_name_channel = may_name_channel & (has_known_name | matching(channels, "(?s)."))
        return may_name_channel | matching(plain, _MAY_END_IN_SITE)

    def trim_title(self, title: str, channel: str) -> str:
        """Drop the parts of a title that name a known channel or the row's own, unless nothing else is there."""
        if len(title) > _LONGEST_TITLE:
            return title
        names = self.channels | {_name(channel)} - {""} if self.built_in and channel else self.channels
        text = _SITE_OR_HASHTAGS.sub("", title) if self.built_in and ("." in title or "#" in title) else title
        if text.endswith((")", "]")):
            text = _IN_BRACKETS.sub(lambda end: "" if _name(end[1]) in names else end[0], text)
        pieces = ["", *_SEPARATOR.split(text)]
        kept = []
        for separator, part in zip(pieces[::2], pieces[1::2], strict=True):
            if _name(part) not in names:
                kept += [separator, part]
        text = "".join(kept[1:])
        return text.strip() if _name(text) else title


def rules_for(settings: CleaningSettings) -> Rules:
    return _rules(settings.model_dump_json())


@lru_cache(maxsize=8)
def _rules(written: str) -> Rules:
    settings = CleaningSettings.model_validate_json(written)
    return Rules(
        key=digest(written),
        built_in=settings.builtin_rules,
        variables=tuple(map(re.compile, settings.variables)),
        removals=_compiled([*map(_phrase, sorted(settings.phrases, key=len, reverse=True)), *settings.patterns]),
        channels=frozenset(map(_name, [*settings.channels, *(_CHANNELS if settings.builtin_rules else ())])) - {""},
    )


DEFAULT_RULES = rules_for(CleaningSettings())
