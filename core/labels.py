"""Reading a cell of reference labels: codes, ranges and shortened codes, with any captions among them."""

import re
from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from mathtag.core.codes import NotAStandard, is_surely_common_core, other_framework_in

# Within a group, a code may be shortened ("4.NBT.1, 2"), and a state's name covers every code.
_BETWEEN_GROUPS = re.compile(r"[;|\n\r\t]")
_BETWEEN_PARTS = re.compile(r"[,&\[\]\"']|\band\b|(?<=\.\d)/(?=\d\d?(?![\d.]))")
_RANGE_SIGN = re.compile(r" ?(?:[-‐‑–—−~]+|\.\.+|…|\b(?:through|thru|to)\b) ?", re.IGNORECASE)
_SHORTENED = re.compile(r"(?:[A-E]\.)?\d\d?\.?[a-f]?\.?")
_LETTERED_PARTS = re.compile(r"[a-f](?:\W[a-f])?\.?")
_BETWEEN_PLAIN_CODES, _BETWEEN_WORDS = re.compile(r"[,&\[\]\"']|\band\b"), re.compile(r"[\s/]+")
_SPACED_RANGE = re.compile(r"\d\S* (?:[-–—]|to|through) \S*\d")
# No code or range has more words than this.
_MOST_WORDS = 9


class Labels(NamedTuple):
    codes: tuple[str, ...]
    unusable: tuple[tuple[str, str], ...]
    """What named no standard, as (written, reason)."""
    parts: tuple[str, ...] = ()
    """The lettered parts that were named, such as 4.NF.B.3c. Their parents are among the codes."""


class _Found(NamedTuple):
    written: str
    codes: Sequence[str] = ()
    fault: str | None = None
    parts: Sequence[str] = ()


def _labels(found: Sequence[_Found]) -> Labels:
    codes = dict.fromkeys(code for label in found for code in label.codes)
    unusable = dict.fromkeys((label.written, label.fault) for label in found if label.fault)
    parts = dict.fromkeys(part for label in found for part in label.parts)
    return Labels(tuple(codes), tuple(unusable), tuple(parts))


def read_plain_labels(cell: str, parse_code: Callable[[str], str]) -> Labels:
    """For a user's framework. Its codes may have any shape, so a text is split only where it is no code as a whole."""

    def read(text: str, separators: Sequence[re.Pattern[str]]) -> list[_Found]:
        try:
            return [_Found(text, [parse_code(text)])]
        except NotAStandard as error:
            whole = [_Found(text, fault=str(error))]
        if not separators:
            return whole
        pieces = filter(None, map(str.strip, separators[0].split(text)))
        found = [label for piece in pieces for label in read(piece, separators[1:])]
        if separators[0] is not _BETWEEN_WORDS:
            return found
        # Words without a digit are a caption, as in "TEKS A.2C". A number alone in one is no code.
        kept = [label for label in found if re.search(r"\d", label.written)]
        are_codes = kept and all(label.codes and not label.written.isdigit() for label in kept)
        return kept if are_codes and not _SPACED_RANGE.search(text) else whole

    return _labels(read(cell.strip(), [_BETWEEN_GROUPS, _BETWEEN_PLAIN_CODES, _BETWEEN_WORDS]))


@dataclass(frozen=True)
class CommonCoreReader:
    parse_code: Callable[[str], str]
    all_codes: Sequence[str]
    all_parts: Container[str]

    def read(self, cell: str) -> Labels:
        """The standards in a cell, in order and without repeats."""
        found: list[_Found] = []
        other = None
        for group in _BETWEEN_GROUPS.split(cell):
            heading, colon, _ = group.partition(":")
            if colon:  # as in "Virginia: 6.NS.1; 6.NS.2"
                other = other_framework_in(heading)
            found += self._in_group([" ".join(part.split()) for part in _BETWEEN_PARTS.split(group)], other)
        return _labels(found)

    def _in_group(self, parts: list[str], other_of_group: str | None) -> Iterator[_Found]:
        for part in filter(other_framework_in, parts):
            if any(label.codes for label in self._in_part(part, None)):  # its codes look like Common Core's
                other_of_group = other_framework_in(part)
        previous = None
        for part in filter(None, parts):
            other = other_framework_in(part) or (None if is_surely_common_core(part) else other_of_group)
            if other:
                yield _Found(part, fault=f"a standard of {other}, not of Common Core")
                previous = None
            elif previous and _LETTERED_PARTS.fullmatch(part):
                yield _Found(part, parts=self._parts(previous, part))
            else:
                labels = self._in_part(part, previous)
                yield from labels
                # Numbers after a caption belong to the caption, as in "1.OA.1: add 1, 2, 3".
                previous = labels[-1].codes[-1] if labels[-1].codes and part.endswith(labels[-1].written) else None

    def _in_part(self, part: str, previous: str | None) -> list[_Found]:
        """Spaces and slashes occur inside a code or a range, between codes, and in captions."""
        whole = self._code_or_range(part, previous)
        if whole:
            return [whole]
        words = re.findall(r"[^ /]+", part)
        found = []
        while words:
            label, length = self._at_start(words, previous)
            if label:
                found.append(label)
            previous = None
            del words[:length]
        return found if any(label.codes or "range" in str(label.fault) for label in found) else [self._code(part, None)]

    def _at_start(self, words: list[str], previous: str | None) -> tuple[_Found | None, int]:
        """The code or range that the words start with, and how many of them it takes. A caption's word gives None."""
        for length in (3, 2, 1):
            written = " ".join(words[:length]).strip("():.")
            rest = "".join(words[length : length + 1])
            label = self._code_or_range(written, previous if rest.startswith("(") else None)
            # In "7.EE.1 - 2 step equations", the 2 starts a caption.
            is_caption = length > 1 and _SHORTENED.fullmatch(words[:length][-1]) and rest[:1].isalpha()
            if label and not is_caption and (length == 1 or len(label.codes) != 1):
                return label, length
        return self._code(words[0], None) if re.search(r"\d.*[A-Z]|[A-Z].*\d", words[0]) else None, 1

    def _code_or_range(self, written: str, previous: str | None) -> _Found | None:
        code = self._code(written, previous)
        if code.codes or written.count(" ") > _MOST_WORDS:
            return code if code.codes else None
        for sign in list(_RANGE_SIGN.finditer(written))[:_MOST_WORDS]:
            first = self._code(written[: sign.start()], previous)
            end = written[sign.end() :]
            last = self._code(end, first.codes[0]) if first.codes else first
            if last.codes:
                ends = [*first.parts, *last.parts]
                if first.codes == last.codes and len(ends) == 2:  # as in 4.NF.3a-4.NF.3c
                    ends = self._parts(first.codes[0], f"{ends[0][-1]}-{ends[1][-1]}")
                return self._range(written, first.codes[0], last.codes[0])._replace(parts=ends)
            if first.codes and _SHORTENED.fullmatch(end):
                return _Found(written, fault="a range whose end is no standard")
        return None

    def _range(self, written: str, first: str, last: str) -> _Found:
        codes = self.all_codes[self.all_codes.index(first) : self.all_codes.index(last) + 1]
        if not codes or _domain(first) != _domain(last):
            return _Found(written, fault="a range that does not run forward within one domain")
        return _Found(written, codes)

    def _code(self, written: str, previous: str | None) -> _Found:
        whole = f"{_domain(previous)}.{written}" if previous and _SHORTENED.fullmatch(written) else written
        try:
            code = self.parse_code(whole)
        except NotAStandard as error:
            return _Found(written, fault=str(error))
        return _Found(written, [code], parts=self._parts(code, re.split(r"\d", written)[-1]))

    def _parts(self, code: str, letters: str) -> list[str]:
        """The parts that "c", "a/b" or "a-c" names. A letter that the standard lacks names none."""
        letters = letters.lower()
        span = re.search(r"([a-f]) ?[-–] ?([a-f])", letters)
        named = (letter for letter in "abcdef" if letter in letters or (span and span[1] < letter < span[2]))
        return [code + letter for letter in named if code + letter in self.all_parts]


def _domain(code: str) -> str:
    return code.rsplit(".", 2)[0]
