"""The key in a sheet's row. It says which item and which text the row is about, whatever a spreadsheet does to ids."""

import hashlib
import re
from collections.abc import Collection
from typing import Any, NamedTuple, Self

from mathtag import sql
from mathtag.warehouse.database import fetch
from mathtag.warehouse.decisions import DIGITS, expose_raw_texts
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.manifest import SourceState

SOURCE_DIGITS = 6
_KEY = re.compile(rf"([qs])-([0-9a-f]{{{SOURCE_DIGITS}}})-([0-9a-f]{{{DIGITS}}})-([0-9a-f]{{{DIGITS}}})")


def hashed(text: str, digits: int | None = DIGITS) -> str:
    """As DuckDB's `md5`."""
    return hashlib.md5(text.encode(), usedforsecurity=False).hexdigest()[:digits]


class Key(NamedTuple):
    is_sample: bool
    source: str
    item: str
    text: str | None
    """None for whatever text the item has."""

    @classmethod
    def of(cls, source: str, item_id: str, text_hash: str | None = None, is_sample: bool = False) -> Self:
        return cls(is_sample, hashed(source, SOURCE_DIGITS), hashed(item_id), text_hash)

    @classmethod
    def parse(cls, written: str) -> Self | None:
        found = _KEY.fullmatch(written.lower())
        return cls(found[1] == "s", found[2], found[3], found[4]) if found else None

    def __str__(self) -> str:
        return f"{'s' if self.is_sample else 'q'}-{self.source}-{self.item}-{self.text}"


def items_today(lake: Lake, source: SourceState | None, wanted: Collection[str]) -> dict[str, dict[str, Any]]:
    """By the hash of its id, an item's `item_id`, cleaned `text` and the `text_hash` of its raw text."""
    with lake.session() as connection:
        expose_raw_texts(connection, lake, source)
        found = fetch(connection, sql.read("review/raw_texts"), wanted=list(wanted), digits=DIGITS)
    return {hashed(row["item_id"]): row for row in found}
