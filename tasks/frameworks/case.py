"""A framework from a 1EdTech CASE package."""

import json
import re
from typing import Any

from mathtag.core.errors import InputError
from mathtag.core.framework import Framework
from mathtag.core.grades import own_grade, parse_grade, years_of
from mathtag.formats.readers.stream import InputFile
from mathtag.tasks.frameworks.hierarchy import Entry, framework_from

# Packages name the types of their items freely. These are prose about the standards, and no labels.
_PROSE = re.compile(
    r"introduction|implementation|general req|overview|preface|clarification|example|note", re.IGNORECASE
)
_GRADE_TYPE = re.compile(r"(?:grade|course|level|band|[ /-])+", re.IGNORECASE)


def read_case(file: InputFile) -> Framework:
    try:
        with file.text() as text:
            package = json.load(text)
        name, entries = package.get("CFDocument", {}).get("title") or file.path.stem, _entries(package, file.place)
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise InputError(
            f"{file.place}: not a whole CASE package, which is JSON with a list of CFItems.\n"
            "Download it again, or list the standards in a CSV with the columns code and statement."
        ) from None
    return framework_from(name, file.place, entries, "case")


def _entries(package: dict[str, Any], place: str) -> list[Entry]:
    items = {item["identifier"]: item for item in package["CFItems"]}
    links = [link for link in package.get("CFAssociations") or [] if link["associationType"] == "isChildOf"]
    parents = {link["originNodeURI"]["identifier"]: link["destinationNodeURI"]["identifier"] for link in links}
    has_codes = any(item.get("humanCodingScheme") for item in items.values())
    entries = []
    for key, item in items.items():
        kind = item.get("CFItemType") or ""
        code = (item.get("humanCodingScheme") or "").strip() if has_codes else key
        is_grade = bool(_GRADE_TYPE.fullmatch(kind))
        if parents.get(key) in items and re.fullmatch(r"\(?(?:[a-z]|[ivx]+)[.)]?", code):  # a part, such as "a."
            code = f"{items[parents[key]].get('humanCodingScheme') or ''}{code}"
        entries.append(
            Entry(
                f"{place}, item {key}",
                key,
                "" if _PROSE.search(kind) or is_grade else code,
                item["fullStatement"],
                _grade(item, is_grade),
                parents[key] if parents.get(key) in items else "",
            )
        )
    return entries


def _grade(item: dict[str, Any], is_grade: bool) -> str:
    """An item's levels, or the name of a heading such as "Algebra I, Adopted 2012"."""
    levels = item.get("educationLevel") or []
    grades = [own_grade(level) for level in ([levels] if isinstance(levels, str) else levels) if parse_grade(level)]
    grades.sort(key=lambda grade: years_of(grade).start)
    is_high_school = all(parse_grade(grade) == "HS" for grade in grades)
    if is_grade and is_high_school:
        return re.split(r"[,(]", item["fullStatement"])[0].strip(" .")
    if len(grades) > 1:
        return "HS" if is_high_school else f"{grades[0]}-{grades[-1]}"
    return "".join(grades)
