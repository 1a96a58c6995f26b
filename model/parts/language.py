"""Detecting text in a language that a model does not read."""

import re
from functools import cache, partial

import numpy as np
from lingua import Language, LanguageDetector, LanguageDetectorBuilder

from mathtag.core import starter
from mathtag.model.texts import PieceReader, Texts, cached_reader

CHARACTERS_READ = 600
MIN_UNKNOWN_LETTERS = 4
MAX_CONFIDENCE = 0.02
# Most other languages look more like one of these than like English, or have another script.
_LANGUAGES = ("ENGLISH", "SPANISH", "FRENCH", "GERMAN", "PORTUGUESE", "ITALIAN", "DUTCH", "VIETNAMESE", "INDONESIAN")
_READ = {"en": Language.ENGLISH, "es": Language.SPANISH}
# A text with one of these in every ten words is English, whatever its names and dishes.
_ONLY_ENGLISH = frozenset({"the", "and", "with", "what", "which", "how", "each"})

_LATEX_COMMAND = re.compile(r"\\[A-Za-z]+")
# Single letters, and the Greek ones of formulas, are in no language.
_WORD = re.compile(r"(?:(?![πθαβΔμσ](?![α-ω]{2}))[^\W\d_]){2,}")


def _words(text: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(_LATEX_COMMAND.sub(" ", text))]


@cache
def _known_words(languages: tuple[str, ...]) -> frozenset[str]:
    """The words of the built-in data in those languages."""
    texts = [standard.summary for standard in starter.common_core().standards]
    texts += [*starter.pieces_of_examples(), *starter.not_math()]
    english = (word for word in _words(" ".join(texts)) if word.isascii())
    spanish = [example.text for example in starter.spanish_examples()] if "es" in languages else []
    return frozenset(english).union(*map(_words, spanish))


@cache
def _detector() -> LanguageDetector:
    builder = LanguageDetectorBuilder.from_languages(*(getattr(Language, name) for name in _LANGUAGES))
    # Trigrams alone find as much here as the longer sequences, which take 200 MB and over a second to load.
    return builder.with_low_accuracy_mode().build()


@cache
def _tallier(languages: tuple[str, ...]) -> PieceReader:
    return cached_reader(partial(_tally, _known_words(languages)))


def _tally(known: frozenset[str], piece: str) -> tuple[int, int, int, int]:
    """Count the words, the unknown words, the bytes in those, and the words that only English has."""
    words = _words(piece)
    unknown = [word for word in words if word not in known]
    return len(words), len(unknown), len("".join(unknown).encode()), sum(word in _ONLY_ENGLISH for word in words)


def are_foreign(texts: Texts, languages: tuple[str, ...] = ("en",)) -> np.ndarray:
    """The detector is slow, and errs on short math. So it is asked only when most words are unknown."""
    heads = texts.truncated(CHARACTERS_READ)
    rows, tallies = heads.sequences(_tallier(languages))
    words, unknown, letters, english = (np.bincount(rows[::4], tallies[at::4], len(texts)) for at in range(4))
    suspect = (2 * unknown >= words) & (letters >= MIN_UNKNOWN_LETTERS) & (10 * english < words)
    suspect[suspect] = [_is_foreign(text, languages) for text in heads.column.filter(suspect).to_pylist()]
    return suspect


def _is_foreign(text: str, languages: tuple[str, ...]) -> bool:
    words = " ".join(_words(text))
    return sum(_detector().compute_language_confidence(words, _READ[name]) for name in languages) < MAX_CONFIDENCE
