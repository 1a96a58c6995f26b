"""The key in a sheet's row. It identifies the item and its text, even if a spreadsheet program changes the id."""

import hashlib
import re
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple, Self

from mathtag import sql
from mathtag.core.framework import Framework
from mathtag.warehouse.database import fetch
from mathtag.warehouse.decisions import DIGITS, expose_raw_texts
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.manifest import SourceState

SOURCE_DIGITS = 6
# The column that shows whether those others were edited. Sheets that are under way depend on their order.
CHECK = "check"
CHECKED = ("candidate_1", "candidate_2", "candidate_3", "second_opinion", "reference", "earlier_review", "why", "text")
# A spreadsheet program may reformat any other column, so there only a standard's code counts as an edit.
_NOT_SEARCHED = (*CHECKED, CHECK, "key", "decision", "note", "item_id", "source")
_KEY = re.compile(rf"([qs])-([0-9a-f]{{{SOURCE_DIGITS}}})-([0-9a-f]{{{DIGITS}}})-([0-9a-f]{{{DIGITS}}})")


def hashed(text: str, digits: int | None = DIGITS) -> str:
    """The first digits of what DuckDB's `md5` gives."""
    return hashlib.md5(text.encode(), usedforsecurity=False).hexdigest()[:digits]


class Key(NamedTuple):
    """Hashes of a source's name, an item's id and its raw text. Without `text`, it means the item's current text."""

    source: str = ""
    item: str = ""
    text: str | None = None
    is_sample: bool = False

    @classmethod
    def of(cls, source: str, item_id: str, text_hash: str | None = None, is_sample: bool = False) -> Self:
        return cls(hashed(source, SOURCE_DIGITS), hashed(item_id), text_hash, is_sample)

    @classmethod
    def parse(cls, written: str) -> Self:
        """What is not a key gives an empty one, which matches no item."""
        match = _KEY.fullmatch(written.lower())
        return cls(match[2], match[3], match[4], is_sample=match[1] == "s") if match else cls()

    def __str__(self) -> str:
        return f"{'s' if self.is_sample else 'q'}-{self.source}-{self.item}-{self.text}"


def check_of(cells: Mapping[str, str | None], framework: Framework) -> str:
    """Three digits of a hash for each checked column, and three for the codes in the others."""
    codes = " ".join(sorted(code for found in _codes_elsewhere(cells, framework).values() for code in found))
    return "c" + "".join(map(_cell_hash, [*(cells.get(name) or "" for name in CHECKED), codes]))


def edited_column(cells: Mapping[str, str], framework: Framework) -> str | None:
    """A column into which someone has typed since the export. Emptying or deleting a checked one is no edit."""
    exported, now = (re.findall("...", check[1:]) for check in (cells.get(CHECK, ""), check_of(cells, framework)))
    if len(exported) != len(now):
        return None
    edited = [name for name, old, new in zip(CHECKED, exported, now, strict=False) if cells.get(name) and old != new]
    if exported[-1] != now[-1]:
        candidates = {cells.get(name, "").partition(": ")[0] for name in CHECKED[:3]}
        found = _codes_elsewhere(cells, framework)
        edited += [name for name in found if "code" not in name or cells[name] not in candidates]
    return next(iter(edited), None)


def _codes_elsewhere(cells: Mapping[str, str | None], framework: Framework) -> dict[str, tuple[str, ...]]:
    short = {name: text for name, text in cells.items() if text and len(text) < 60 and name not in _NOT_SEARCHED}
    found = {name: framework.parse_labels(text).codes for name, text in short.items()}
    return {name: codes for name, codes in found.items() if codes}


def _cell_hash(text: str) -> str:
    """Of what survives any spreadsheet program and encoding: the first letters, and digits other than 0."""
    return hashed(re.sub(r"[^A-Za-z1-9]", "", text)[:2000], 3)


def current_items(lake: Lake, source: SourceState | None, id_hashes: Collection[str]) -> dict[str, dict[str, Any]]:
    """Look up items by the hashes of their ids. Each has its `item_id`, cleaned `text`, and hashes of its raw text."""
    with lake.session() as connection:
        expose_raw_texts(connection, lake, source)
        items = fetch(connection, sql.read("review/raw_texts"), wanted=list(id_hashes), digits=DIGITS)
    return {hashed(item["item_id"]): item for item in items}
