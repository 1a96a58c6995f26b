"""The standards' wording, from the XML that the Common Core initiative published."""

import re
from collections import defaultdict
from xml.etree import ElementTree

from mathtag.core.codes import NotAStandard, parse_code
from mathtag.core.errors import InputError
from mathtag.tasks.cleaning.text import clean_text

ORIGIN = "official-xml"

# A footnote mark follows a sentence or a word. An exponent follows a symbol, a number or a function such as sin.
_FOOTNOTE = re.compile(r"((?:\.|&rdquo;|[a-z]{4})(?:</i>)?)<sup>\d</sup>|(?:<sup>)?★(?:</sup>)?")
_REMEDY = 'Point taxonomy.standards at the official XML for mathematics, or set it to "builtin".'


def read_wording(content: bytes, place: str) -> dict[str, str]:
    """Each standard's statement followed by those of its sub-standards, by code."""
    try:
        root = ElementTree.fromstring(content)
    except ElementTree.ParseError as error:
        raise InputError(f"{place}: not XML ({error}).\n{_REMEDY}") from None
    statements: dict[str, list[tuple[str, str]]] = defaultdict(list)
    for item in root.iterfind(".//{*}LearningStandardItem"):
        written = item.findtext(".//{*}StatementCode", "").strip()
        try:
            code = parse_code(written)
        except NotAStandard:
            continue  # the practices and cluster headings are items too
        if statement := clean_text(_FOOTNOTE.sub(r"\1", item.findtext(".//{*}Statement", ""))):
            statements[code].append((written, statement))
    if not statements:
        raise InputError(f"{place}: no Common Core math standard in this XML.\n{_REMEDY}")
    return {code: " ".join(statement for _, statement in sorted(set(parts))) for code, parts in statements.items()}
