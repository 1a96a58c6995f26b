"""What follows from each row's final candidates: all its standards, its part, and its codes in another framework."""

from collections import defaultdict

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mathtag.core.columns import per_distinct, whole
from mathtag.core.framework import Framework


def all_standards(rows: pa.Table) -> pa.Array:
    """The first candidate and the further standards, joined by semicolons. A second opinion stands alone."""
    first = whole(pc.list_element(rows["codes"], 0))
    further = whole(rows["further_codes"])
    owners = pc.list_parent_indices(further)
    is_kept = pc.not_equal(further.flatten(), first.take(owners))
    if "label_origin" in rows.column_names:
        is_kept = pc.and_(is_kept, whole(pc.equal(rows["label_origin"], "prediction")).take(owners))
    later = pc.binary_join(_filtered(further, is_kept), ";")
    return pc.if_else(pc.equal(later, ""), first, pc.binary_join_element_wise(first, later, ";"))


def first_parts(rows: pa.Table) -> pa.Array:
    """The lettered part of the first candidate, or null."""
    parts = whole(rows["parts"])
    first = whole(pc.list_element(rows["codes"], 0)).take(pc.list_parent_indices(parts))
    own = pc.binary_join(_filtered(parts, pc.equal(pc.utf8_slice_codeunits(parts.flatten(), 0, -1), first)), "")
    return pc.if_else(pc.equal(own, ""), None, own)


def crosswalk_codes(standards: pa.Array, framework: Framework) -> pa.Array:
    """For each row of `all_standards`, the other framework's codes, joined likewise."""
    links = defaultdict(set)
    for code, other_code in framework.crosswalk:
        links[code].add(other_code)

    def linked(joined: str) -> str:
        return ";".join(sorted({other_code for code in joined.split(";") for other_code in links[code]}))

    return per_distinct(standards, linked, pa.string())


def _filtered(lists: pa.ListArray, is_kept: pa.Array) -> pa.ListArray:
    """`is_kept` has an entry for each element of the lists."""
    sizes = np.bincount(pc.list_parent_indices(lists).filter(is_kept), minlength=len(lists))
    return pa.ListArray.from_arrays(np.r_[0, sizes.cumsum()].astype(np.int32), lists.flatten().filter(is_kept))
