"""Prerequisite links, from the `data.js` of Student Achievement Partners' Coherence Map."""

import json
from typing import Any

from mathtag.core.codes import NotAStandard
from mathtag.core.errors import InputError
from mathtag.core.starter import common_core

ORIGIN = "coherence-map"


def read_links(content: bytes, place: str) -> list[tuple[str, str]]:
    """Directed links between standards. The map's `nd_edges` mean "related", and are left out."""
    text = content.decode("utf-8", "replace")
    try:
        data, _ = json.JSONDecoder().raw_decode(text, text.index("{"))
        codes = _codes_by_id(data)
        pairs = {(codes.get(str(edge["from"])), codes.get(str(edge["to"]))) for edge in data["edges"]}
    except (ValueError, KeyError, TypeError, AttributeError):
        pairs = set()
    # A link between two parts of one standard would be a self-loop.
    links = sorted((earlier, later) for earlier, later in pairs if earlier and later and earlier != later)
    if not links:
        raise InputError(
            f"{place}: no prerequisite links found; this is not a whole copy of the Coherence Map's data.js."
        )
    return links


def _codes_by_id(data: dict[str, Any]) -> dict[str, str]:
    codes = {}
    for key, standard in data["standards"].items():
        cluster = data["clusters"].get(str(standard["ccmathcluster_id"]))
        domain = cluster and data["domains"].get(str(cluster["ccmathdomain_id"]))
        if not domain:
            continue
        try:
            codes[key] = common_core().parse_code(f"{domain['grade']}.{domain['ordinal']}.{standard['ordinal']}")
        except NotAStandard:
            continue
    return codes
