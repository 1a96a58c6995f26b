"""A cell's value as text, whichever format it came in."""

import re
from typing import Any

from mathtag.core import limits
from mathtag.core.errors import UnusableText
from mathtag.formats.readers.table import Row

# Of a row that is past a limit, `rejects` keeps this much.
KEPT_CHARACTERS = 1000
_SURROGATE = re.compile("[\ud800-\udfff]")
# How exporters keep Excel from reading 007 as a number.
_QUOTED_FOR_EXCEL = re.compile(r'="([^"]*)"')


def bare_id(written: str) -> str:
    written = written.strip()
    return quoted[1] if "=" in written and (quoted := _QUOTED_FOR_EXCEL.fullmatch(written)) else written


def cell(row: Row, name: str, joiner: str = " ") -> str:
    """A value as text. `snippet.title` reaches into an object."""
    value = row.values.get(name)
    if value is None:
        outer, _, inner = name.partition(".")
        value = nested.get(inner) if isinstance(nested := row.values.get(outer), dict) else None
    return encodable(as_text(value, joiner))


def as_text(value: Any, joiner: str = " ", depth: int = 0) -> str:
    if isinstance(value, str):
        if len(value) > limits.CELL_CHARACTERS:
            raise UnusableText(f"a cell of more than {limits.CELL_CHARACTERS:,} characters")
        return value
    if value is None or value != value:
        return ""
    if isinstance(value, list | tuple | dict):
        parts = value.values() if isinstance(value, dict) else value
        return as_text(joiner.join([as_text(part, joiner, _deeper(depth)) for part in parts]))
    if isinstance(value, bytes):
        try:
            return as_text(value.decode())
        except UnicodeDecodeError:
            return as_text(value.hex())
    # pandas turns a column of whole numbers into floats as soon as one is missing.
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def as_json(value: Any, depth: int = 0) -> Any:
    """Numbers and dates become text, as they are in a CSV. Lists and objects keep their shape."""
    if isinstance(value, dict):
        return {key: as_json(part, _deeper(depth)) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return [as_json(part, _deeper(depth)) for part in value]
    return value if value is None or isinstance(value, bool) else as_text(value)


def _deeper(depth: int) -> int:
    if depth >= limits.NESTING:
        raise UnusableText(limits.TOO_DEEP)
    return depth + 1


def encodable(text: str) -> str:
    """JSON can hold half of a surrogate pair, which UTF-8 cannot."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)
