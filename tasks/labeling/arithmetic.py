"""Arithmetic on rows whose result, to the last bit, does not depend on the rows beside them."""

import numpy as np

# BLAS picks its kernel, and so its order of adding, by the shapes. It is always given this many rows.
BLOCK_ROWS = 128


def blocks(rows: np.ndarray) -> np.ndarray:
    """The rows in blocks of one shape, with zeros after the last."""
    padded = np.zeros((-(-len(rows) // BLOCK_ROWS), BLOCK_ROWS, rows.shape[1]), np.float32)
    padded.reshape(-1, rows.shape[1])[: len(rows)] = rows
    return padded


def product(rows: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    return (blocks(rows) @ matrix).reshape(-1, matrix.shape[1])[: len(rows)]


def normalize(rows: np.ndarray) -> np.ndarray:
    return rows / np.maximum(np.sqrt((rows * rows).sum(1, keepdims=True)), 1e-12)
