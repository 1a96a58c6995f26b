"""The published documents: Common Core's official XML, a 1EdTech CASE package, and the Coherence Map's `data.js`."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from xml.etree import ElementTree

from mathtag.core import limits
from mathtag.core.codes import NotAStandard
from mathtag.core.errors import InputError
from mathtag.core.framework import Framework
from mathtag.formats.readers.stream import InputFile
from mathtag.tasks.taxonomy.wording import Part


def content_of(file: InputFile) -> bytes:
    content = file.start(limits.DOWNLOAD_BYTES + 1)
    if len(content) > limits.DOWNLOAD_BYTES:
        raise InputError(f"{file.place} has more than {limits.DOWNLOAD_BYTES:,} bytes.")
    return content


def read_xml(file: InputFile) -> Iterator[Part]:
    try:
        root = ElementTree.fromstring(content_of(file))
    except ElementTree.ParseError as error:
        raise InputError(f"{file.place}: not XML ({error}).") from None
    for item in root.iterfind(".//{*}LearningStandardItem"):
        yield Part(item.findtext(".//{*}StatementCode", "").strip(), item.findtext(".//{*}Statement", ""))


def read_case(file: InputFile) -> Iterator[Part]:
    try:
        for item in json.loads(content_of(file))["CFItems"]:
            code, text, notes = (str(item.get(name) or "") for name in ("humanCodingScheme", "fullStatement", "notes"))
            yield Part(code, text, (notes,))
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise InputError(f"{file.place}: not a whole CASE package, which is JSON with a list of CFItems.") from None


def read_coherence_map(file: InputFile, framework: Framework) -> set[tuple[str, str]]:
    """The directed links. The map's `nd_edges` mean "related", and are left out."""
    text = content_of(file).decode("utf-8", "replace")
    try:
        data, _ = json.JSONDecoder().raw_decode(text, text.index("{"))
        codes = _codes_by_id(data, framework)
        pairs = {(codes.get(str(edge["from"])), codes.get(str(edge["to"]))) for edge in data["edges"]}
    except (ValueError, KeyError, TypeError, AttributeError):
        pairs = set()
    # A link between two parts of one standard would be a self-loop.
    links = {(earlier, later) for earlier, later in pairs if earlier and later and earlier != later}
    if not links:
        raise InputError(
            f"{file.place}: no prerequisite links found; this is not a whole copy of the Coherence Map's data.js."
        )
    return links


def _codes_by_id(data: dict[str, Any], framework: Framework) -> dict[str, str]:
    codes = {}
    for key, standard in data["standards"].items():
        cluster = data["clusters"].get(str(standard["ccmathcluster_id"]))
        domain = cluster and data["domains"].get(str(cluster["ccmathdomain_id"]))
        if domain:
            with suppress(NotAStandard):
                codes[key] = framework.parse_code(f"{domain['grade']}.{domain['ordinal']}.{standard['ordinal']}")
    return codes
