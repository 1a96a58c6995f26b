"""A cell's value as text, whichever format it came in."""

import re
from collections.abc import Callable
from typing import Any

from mathtag.core import limits
from mathtag.core.errors import UnusableText
from mathtag.formats.readers.names import present
from mathtag.formats.readers.table import Row, listed

# `rejects` keeps this much of a row that is past a limit.
KEPT_CHARACTERS = 1000
_SURROGATE = re.compile("[\ud800-\udfff]")
_QUOTED_FOR_EXCEL = re.compile(r'\A="([^"]*)"\Z')
# An apostrophe before what a spreadsheet would run. A number needs none, and in "'+' means add" it opens a quotation.
_ESCAPED = re.compile(r"'(?!-\d+(?:\.\d+)?\Z|[=+\-@][^']*'(?![\w(]))'*\s*[=+\-@]")
# The fields that a student sees of a question that is an object. Of its renderings, only the first is taken.
_RENDERINGS = ("text", "html", "rendered", "markdown", "latex", "plain", "plain_text", "raw")
_SHOWN = (
    *("instructions", "directions", "passage", "stimulus", "context", "stem", "prompt", "statement", "body", "content"),
    *("question", "question_text", "problem", "problem_text", "equation", "expression", "formula", "math", "parts"),
)
_CHOICES = ("choices", "options", "answer_choices")
_LAST_RESORTS = ("value", "description", "title", "label", "en")


def unescaped(text: str) -> str:
    """Drop the apostrophe that keeps a spreadsheet from running a CSV's cell as a formula."""
    return text[1:] if _ESCAPED.match(text) else text


def bare_id(written: str) -> str:
    """Strip an id. Exporters write ="007" to keep Excel from reading a number."""
    return _QUOTED_FOR_EXCEL.sub(r"\1", written.strip()) if "=" in written else written.strip()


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


def as_wording(value: Any, joiner: str = " ", depth: int = 0) -> str:
    """Like `as_text`, but an object gives only its stem and choices, and not its answer key or its author."""
    if isinstance(value, dict):
        fields = {str(key): part for key, part in value.items() if part is not None and part != ""}
        value = [fields[name] for name in _shown_fields(list(fields))]
    if isinstance(value, list | tuple):
        value = [as_wording(part, joiner, _deeper(depth)) for part in value]
    return as_text(value, joiner)


def _shown_fields(names: list[str]) -> list[str]:
    if all(len(name) == 1 or name.isdigit() for name in names):  # choices by letter or number
        return names
    shown = {*present(names, _SHOWN), *present(names, _RENDERINGS)[:1]} or set(present(names, _LAST_RESORTS)[:1])
    if not shown:
        raise UnusableText(f"an object with no text among {listed(names)}; name the column as COLUMN.FIELD")
    return [name for name in names if name in shown] + present(names, _CHOICES)[:1]


def cell(row: Row, name: str, joiner: str = " ", convert: Callable[[Any, str], str] = as_text) -> str:
    """Return a row's value as text. A name such as `snippet.title` reaches into an object."""
    value = row.values.get(name)
    outer, _, inner = name.partition(".")
    if value is None and isinstance(row.values.get(outer), dict):
        value = row.values[outer].get(inner)
    return encodable(convert(value, joiner))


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
