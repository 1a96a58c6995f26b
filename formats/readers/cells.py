"""A cell's value as text, whichever format it came in."""

import re
from typing import Any

from mathtag.core import limits
from mathtag.core.errors import UnusableText
from mathtag.formats.readers.table import Row

# `rejects` keeps this much of a row that is past a limit.
KEPT_CHARACTERS = 1000
_SURROGATE = re.compile("[\ud800-\udfff]")
_QUOTED_FOR_EXCEL = re.compile(r'\A="([^"]*)"\Z')


def bare_id(written: str) -> str:
    """Strip an id. Exporters write ="007" to keep Excel from reading a number."""
    return _QUOTED_FOR_EXCEL.sub(r"\1", written.strip()) if "=" in written else written.strip()


def cell(row: Row, name: str, joiner: str = " ") -> str:
    """Return a row's value as text. A name such as `snippet.title` reaches into an object."""
    value = row.values.get(name)
    outer, _, inner = name.partition(".")
    if value is None and isinstance(row.values.get(outer), dict):
        value = row.values[outer].get(inner)
    return encodable(as_text(value, joiner))


def as_text(value: Any, joiner: str = " ", depth: int = 0) -> str:
    if isinstance(value, str):
        if len(value) > limits.CELL_CHARACTERS:
            raise UnusableText(f"a cell of more than {limits.CELL_CHARACTERS:,} characters")
        return value
    if value is None or value != value:  # NaN differs from itself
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
    """Turn numbers and dates into text, as they are in a CSV. Lists and objects keep their shape."""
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
    """Replace half of a surrogate pair, which JSON can hold and UTF-8 cannot."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)
