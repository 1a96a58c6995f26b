"""The XML that the Common Core initiative published."""

from collections.abc import Iterator
from xml.etree import ElementTree

from mathtag.core.errors import InputError
from mathtag.tasks.taxonomy.wording import Part

ORIGIN = "official-xml"


def read_parts(content: bytes, place: str) -> Iterator[Part]:
    try:
        root = ElementTree.fromstring(content)
    except ElementTree.ParseError as error:
        raise InputError(f"{place}: not XML ({error}).") from None
    for item in root.iterfind(".//{*}LearningStandardItem"):
        yield Part(item.findtext(".//{*}StatementCode", "").strip(), item.findtext(".//{*}Statement", ""))
