"""SQL, one statement or rule a file. Internal.

`tables`, `views` and `audits` are the warehouse's, `examples` are for its users, and the other folders have steps of
the pipeline. A table, a view or an example opens with a comment that says what it is, and after an empty `--` line
describes its columns or parameters, as `name: text`.
"""

import re
from pathlib import Path
from typing import NamedTuple

FOLDER = Path(__file__).parent


class Header(NamedTuple):
    summary: str
    entries: dict[str, str]


def read(name: str) -> str:
    """The statement in a file, named as in `tables/items`."""
    return (FOLDER / f"{name}.sql").read_text(encoding="utf-8")


def names(group: str) -> list[str]:
    return sorted(path.stem for path in (FOLDER / group).glob("*.sql"))


def header(name: str) -> Header:
    comment = re.sub(r"(?ms)^(?!--).*", "", read(name))
    summary, _, entries = re.sub(r"(?m)^-- ?", "", comment).partition("\n\n")
    found = re.findall(r"(?m)^(\w+): (.*(?:\n .*)*)", entries)
    return Header(" ".join(summary.split()), {name: " ".join(text.split()) for name, text in found})
