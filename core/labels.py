"""Reading a cell of reference labels: codes, ranges and shortened codes, with any captions among them."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from mathtag.core.codes import NotAStandard, is_surely_common_core, other_framework_in

# Within a group, a code may be shortened ("4.NBT.1, 2"), and a state's name covers every code.
_BETWEEN_GROUPS = re.compile(r"[;|\n\r\t]")
_BETWEEN_PARTS = re.compile(r"[,&\[\]\"']|\band\b|(?<=\.\d)/(?=\d\d?(?![\d.]))")
_RANGE_SIGN = re.compile(r" ?(?:[-‐‑–—−~]+|\.\.+|…|\b(?:through|thru|to)\b) ?", re.IGNORECASE)
_SHORTENED = re.compile(r"(?:[A-E]\.)?\d\d?\.?[a-f]?\.?")
_LETTERED_PARTS = re.compile(r"[a-f](?:\W[a-f])?\.?")
# No code or range has more words than this.
_MOST_WORDS = 9


class Labels(NamedTuple):
    codes: tuple[str, ...]
    unusable: tuple[tuple[str, str], ...]
    """What named no standard, as (written, reason)."""


class _Found(NamedTuple):
    written: str
    codes: Sequence[str] = ()
    fault: str | None = None


@dataclass(frozen=True)
class LabelReader:
    parse_code: Callable[[str], str]
    all_codes: Sequence[str]
    is_common_core: bool

    def read(self, cell: str) -> Labels:
        """The standards in a cell, in order and without repeats."""
        found: list[_Found] = []
        other = None
        for group in _BETWEEN_GROUPS.split(cell):
            heading, colon, _ = group.partition(":")
            if colon:  # as in "Virginia: 6.NS.1; 6.NS.2"
                other = self._other_framework(heading)
            found += self._in_group([" ".join(part.split()) for part in _BETWEEN_PARTS.split(group)], other)
        codes = dict.fromkeys(code for label in found for code in label.codes)
        return Labels(
            tuple(codes), tuple(dict.fromkeys((label.written, label.fault) for label in found if label.fault))
        )

    def _in_group(self, parts: list[str], other_of_group: str | None) -> Iterator[_Found]:
        for part in filter(self._other_framework, parts):
            if any(label.codes for label in self._in_part(part, None)):  # its codes look like Common Core's
                other_of_group = self._other_framework(part)
        previous = None
        for part in filter(None, parts):
            other = self._other_framework(part) or (None if is_surely_common_core(part) else other_of_group)
            if other:
                yield _Found(part, fault=f"a standard of {other}, not of Common Core")
                previous = None
            elif not (previous and _LETTERED_PARTS.fullmatch(part)):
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
                return self._range(written, first.codes[0], last.codes[0])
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
            return _Found(written, [self.parse_code(whole)])
        except NotAStandard as error:
            return _Found(written, fault=str(error))

    def _other_framework(self, text: str) -> str | None:
        return other_framework_in(text) if self.is_common_core else None


def _domain(code: str) -> str:
    return code.rsplit(".", 2)[0]
