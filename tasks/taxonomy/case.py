"""A 1EdTech CASE package."""

import json

from mathtag.core.errors import InputError
from mathtag.tasks.taxonomy.wording import Part

ORIGIN = "case"


def read_parts(content: bytes, place: str) -> list[Part]:
    try:
        items = json.loads(content)["CFItems"]
        fields = [
            [str(item.get(name) or "") for name in ("humanCodingScheme", "fullStatement", "notes")] for item in items
        ]
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise InputError(f"{place}: not a whole CASE package, which is JSON with a list of CFItems.") from None
    return [Part(code, statement, (notes,)) for code, statement, notes in fields]
