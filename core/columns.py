"""Applying Python functions to Arrow columns with as few calls as possible."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc


def whole(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    return column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column


def distinct(column: pa.Array) -> tuple[list[Any], np.ndarray]:
    """The column's distinct values, null included, and each row's index into them."""
    encoded = whole(column).dictionary_encode(null_encoding="encode")
    return encoded.dictionary.to_pylist(), encoded.indices.to_numpy()


def per_distinct(column: pa.Array, function: Callable[[Any], Any], result: pa.DataType) -> pa.Array:
    """Call the function once for each distinct value. Nulls stay null."""
    values, indexes = distinct(column)
    return pa.array([None if value is None else function(value) for value in values], result).take(indexes)


def matching(column: pa.Array, pattern: str) -> np.ndarray:
    """Whether each text contains the pattern. It is an RE2 pattern, in which `\\w`, `\\d` and `\\s` know only ASCII."""
    return pc.match_substring_regex(whole(column), pattern).fill_null(False).to_numpy(zero_copy_only=False)


def with_rows(column: pa.Array, chosen: np.ndarray, values: list[Any]) -> pa.Array:
    """A copy of the column with `values` in the rows where `chosen` is true."""
    return pc.replace_with_mask(whole(column), pa.array(chosen), pa.array(values, column.type)) if values else column
