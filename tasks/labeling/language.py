"""Telling text that is not English."""

import re
from functools import cache

from lingua import Language, LanguageDetector, LanguageDetectorBuilder

from mathtag.core import starter

CHARACTERS_READ = 600
FEWEST_UNKNOWN_LETTERS = 4
MOST_ENGLISH_CONFIDENCE = 0.05
# Each costs memory. Most other languages look more like one of these than like English, or have another script.
_LANGUAGES = ("ENGLISH", "SPANISH", "FRENCH", "GERMAN", "PORTUGUESE", "ITALIAN", "DUTCH", "VIETNAMESE", "INDONESIAN")
# A text with one of these in every ten words is English, whatever its names and dishes.
_ONLY_ENGLISH = frozenset({"the", "and", "with", "what", "which", "how", "each"})

_LATEX_COMMAND = re.compile(r"\\[A-Za-z]+")
# Single letters, and the Greek ones of formulas, are in no language.
_WORD = re.compile(r"(?:(?![πθαβΔμσ](?![α-ω]{2}))[^\W\d_]){2,}")


def _words(text: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(_LATEX_COMMAND.sub(" ", text))]


@cache
def _known_words() -> frozenset[str]:
    texts = [*starter.summaries().values(), *(example.text for example in starter.examples()), *starter.not_math()]
    return frozenset(word for word in _words(" ".join(texts)) if word.isascii())


@cache
def _detector() -> LanguageDetector:
    return LanguageDetectorBuilder.from_languages(*(getattr(Language, name) for name in _LANGUAGES)).build()


def is_foreign(text: str) -> bool:
    """The detector is slow, and errs on short math. So it is asked only when most words are unknown."""
    words = _words(text[:CHARACTERS_READ])
    unknown = [word for word in words if word not in _known_words()]
    letters = "".join(unknown)
    if 2 * len(unknown) < len(words) or len(letters.encode()) < FEWEST_UNKNOWN_LETTERS:
        return False
    if 10 * sum(word in _ONLY_ENGLISH for word in words) >= len(words):
        return False
    return _detector().compute_language_confidence(" ".join(words), Language.ENGLISH) < MOST_ENGLISH_CONFIDENCE
