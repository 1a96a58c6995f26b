"""Arithmetic on rows whose result, to the last bit, does not depend on the rows beside them."""

import numpy as np

# BLAS picks its kernel, and so its order of adding, by the shapes. It is always given this many rows.
BLOCK_ROWS = 512


def blocks(rows: np.ndarray, count: int = BLOCK_ROWS) -> np.ndarray:
    """The rows in blocks of one shape, with zeros after the last."""
    if missing := -len(rows) % count:
        rows = np.pad(rows, ((0, missing), (0, 0)))
    return np.ascontiguousarray(rows, np.float32).reshape(-1, count, rows.shape[1])


def product(rows: np.ndarray, matrix: np.ndarray, bias: np.ndarray | None = None) -> np.ndarray:
    result = (blocks(rows) @ matrix).reshape(-1, matrix.shape[1])[: len(rows)]
    return result if bias is None else np.add(result, bias, out=result)


def lengths(rows: np.ndarray) -> np.ndarray:
    return np.maximum(np.sqrt(np.einsum("ij,ij->i", rows, rows)), 1e-12)


def normalize(rows: np.ndarray) -> np.ndarray:
    return rows / lengths(rows)[:, None]
