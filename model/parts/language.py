"""Telling text that is not English."""

import re
from functools import cache

import numpy as np
from lingua import Language, LanguageDetector, LanguageDetectorBuilder

from mathtag.core import starter
from mathtag.model.texts import Texts, remembering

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
    texts = [
        *(standard.summary for standard in starter.common_core().standards),
        *(example.text for example in starter.examples()),
        *starter.not_math(),
    ]
    return frozenset(word for word in _words(" ".join(set(" ".join(texts).split()))) if word.isascii())


@cache
def _detector() -> LanguageDetector:
    return LanguageDetectorBuilder.from_languages(*(getattr(Language, name) for name in _LANGUAGES)).build()


@remembering
def _tally(piece: str) -> tuple[int, int, int, int]:
    """Its words, the unknown ones, their bytes, and the words that only English has."""
    words = _words(piece)
    unknown = [word for word in words if word not in _known_words()]
    return len(words), len(unknown), len("".join(unknown).encode()), sum(word in _ONLY_ENGLISH for word in words)


def are_foreign(texts: Texts) -> np.ndarray:
    """The detector is slow, and errs on short math. So it is asked only when most words are unknown."""
    heads = texts.head(CHARACTERS_READ)
    words, unknown, letters, english = heads.sums(_tally, 4)
    suspect = (2 * unknown >= words) & (letters >= FEWEST_UNKNOWN_LETTERS) & (10 * english < words)
    suspect[suspect] = [_is_foreign(" ".join(_words(text))) for text in heads.column.filter(suspect).to_pylist()]
    return suspect


def _is_foreign(words: str) -> bool:
    return _detector().compute_language_confidence(words, Language.ENGLISH) < MOST_ENGLISH_CONFIDENCE
