"""Detecting text that is not English."""

import re
from functools import cache

import numpy as np
from lingua import Language, LanguageDetector, LanguageDetectorBuilder

from mathtag.core import starter
from mathtag.model.texts import Texts, cached_reader

CHARACTERS_READ = 600
MIN_UNKNOWN_LETTERS = 4
MAX_ENGLISH_CONFIDENCE = 0.05
# Each language costs memory. Most others look more like one of these than like English, or have another script.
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
    """The English words of the built-in data."""
    texts = [standard.summary for standard in starter.common_core().standards]
    texts += [example.text for example in starter.examples()] + starter.not_math()
    pieces = set(" ".join(texts).split())
    return frozenset(word for word in _words(" ".join(pieces)) if word.isascii())


@cache
def _detector() -> LanguageDetector:
    return LanguageDetectorBuilder.from_languages(*(getattr(Language, name) for name in _LANGUAGES)).build()


@cached_reader
def _tally(piece: str) -> tuple[int, int, int, int]:
    """Count the words, the unknown words, the bytes in those, and the words that only English has."""
    words = _words(piece)
    unknown = [word for word in words if word not in _known_words()]
    return len(words), len(unknown), len("".join(unknown).encode()), sum(word in _ONLY_ENGLISH for word in words)


def are_foreign(texts: Texts) -> np.ndarray:
    """The detector is slow, and errs on short math. So it is asked only when most words are unknown."""
    heads = texts.truncated(CHARACTERS_READ)
    rows, tallies = heads.sequences(_tally)
    words, unknown, letters, english = (np.bincount(rows[::4], tallies[at::4], len(texts)) for at in range(4))
    suspect = (2 * unknown >= words) & (letters >= MIN_UNKNOWN_LETTERS) & (10 * english < words)
    suspect[suspect] = [_is_foreign(" ".join(_words(text))) for text in heads.column.filter(suspect).to_pylist()]
    return suspect


def _is_foreign(words: str) -> bool:
    return _detector().compute_language_confidence(words, Language.ENGLISH) < MAX_ENGLISH_CONFIDENCE
