"""Arithmetic on rows whose result, to the last bit, does not depend on the rows beside them.

Matrices are multiplied in ONNX Runtime, which adds up every row's products in one order. numpy's OpenBLAS does not:
on a processor with AVX2 but no AVX-512, the order depends on the row's place.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np
import onnxruntime

from mathtag.core.parallel import threads

# The kernel, and so the order of adding, is picked by the shapes. It is always given this many rows.
BLOCK_ROWS = 512
# What `onnx.parser.parse_model` makes of this, since importing onnx would slow every command's start:
#   <ir_version: 8, opset_import: ["": 13]> g (float[] a, float[] b) => (float[] c) { c = MatMul(a, b) }
_GRAPH = (
    b'\x08\x08:9\n\x13\n\x01a\n\x01b\x12\x01c"\x06MatMul:\x00\x12\x01g'
    b"Z\t\n\x01a\x12\x04\n\x02\x08\x01Z\t\n\x01b\x12\x04\n\x02\x08\x01b\t\n\x01c\x12\x04\n\x02\x08\x01B\x04\n\x00\x10\r"
)


@cache
def _session() -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    return onnxruntime.InferenceSession(_GRAPH, options, providers=["CPUExecutionProvider"])


def multiply(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return _session().run(None, {"a": _dense(left), "b": _dense(right)})[0]


def _dense(matrix: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(matrix, np.float32)


def by_blocks(function: Callable[[np.ndarray], np.ndarray], rows: np.ndarray, count: int = BLOCK_ROWS) -> np.ndarray:
    """The function's row for each row. It is given blocks of one shape, with zeros after the last row."""
    missing = -len(rows) % count if len(rows) else count
    blocks = (np.pad(rows, ((0, missing), (0, 0))) if missing else rows).reshape(-1, count, rows.shape[1])
    if len(blocks) == 1 or threads() == 1:
        return np.concatenate(list(map(function, blocks)))[: len(rows)]
    with ThreadPoolExecutor(threads()) as pool:
        return np.concatenate(list(pool.map(function, blocks)))[: len(rows)]


def product(rows: np.ndarray, matrix: np.ndarray, bias: np.ndarray | None = None) -> np.ndarray:
    matrix = _dense(matrix)
    result = by_blocks(lambda block: multiply(block, matrix), rows)
    return result if bias is None else np.add(result, bias, out=result)


def lengths(rows: np.ndarray) -> np.ndarray:
    return np.maximum(np.sqrt(np.einsum("ij,ij->i", rows, rows)), 1e-12)


def normalize(rows: np.ndarray) -> np.ndarray:
    return rows / lengths(rows)[:, None]
