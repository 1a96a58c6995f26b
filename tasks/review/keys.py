"""The key in a sheet's row. It identifies the item and its text, even if a spreadsheet program changes the id."""

import hashlib
import re
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple, Self

from mathtag import sql
from mathtag.warehouse.database import fetch
from mathtag.warehouse.decisions import DIGITS, expose_raw_texts
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.manifest import SourceState

SOURCE_DIGITS = 6
# The column that shows whether those others were edited. Sheets that are under way depend on their order.
CHECK = "check"
CHECKED = (
    *("code_1", "wording_1", "code_2", "wording_2", "code_3", "wording_3"),
    *("second_opinion", "reference", "earlier_review", "why", "text"),
)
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


def check_of(row: Mapping[str, str | None]) -> str:
    """Three digits of a hash for each column that an editor might type a decision into by mistake."""
    return "c" + "".join(_cell_hash(row.get(name) or "") for name in CHECKED)


def edited_columns(cells: Mapping[str, str], check: str) -> list[str]:
    """The checked columns that differ from the export. Emptying or deleting one is no edit."""
    if not re.fullmatch(f"c[0-9a-f]{{{3 * len(CHECKED)}}}", check):
        return []
    expected = dict(zip(CHECKED, re.findall("...", check[1:]), strict=True))
    return [name for name in CHECKED if cells[name] and _cell_hash(cells[name]) != expected[name]]


def _cell_hash(text: str) -> str:
    """Of what survives any spreadsheet program and encoding: the first letters, and digits other than 0."""
    return hashed(re.sub(r"[^A-Za-z1-9]", "", text)[:2000], 3)


def current_items(lake: Lake, source: SourceState | None, id_hashes: Collection[str]) -> dict[str, dict[str, Any]]:
    """Look up items by the hashes of their ids. Each has its `item_id`, cleaned `text`, and hashes of its raw text."""
    with lake.session() as connection:
        expose_raw_texts(connection, lake, source)
        items = fetch(connection, sql.read("review/raw_texts"), wanted=list(id_hashes), digits=DIGITS)
    return {hashed(item["item_id"]): item for item in items}
