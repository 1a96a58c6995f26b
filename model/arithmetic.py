"""Matrix arithmetic in which a row's result, to the last bit, does not depend on the other rows in its batch.

Matrices are multiplied in ONNX Runtime, which adds up every row's products in one order. NumPy's OpenBLAS does not:
on a processor with AVX2 but no AVX-512, the order depends on the row's position.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

import numpy as np
import onnxruntime
from safetensors.numpy import save

from mathtag.core.parallel import threads

# The shapes decide the kernel, and so the order of adding. It therefore always gets this many rows.
BLOCK_ROWS = 512
# Importing onnx would slow every command's start, so this is what `onnx.parser.parse_model` makes of:
#   <ir_version: 8, opset_import: ["": 13]> g (float[] a, float[] b) => (float[] c) { c = MatMul(a, b) }
_MATMUL_GRAPH = (
    b'\x08\x08:9\n\x13\n\x01a\n\x01b\x12\x01c"\x06MatMul:\x00\x12\x01g'
    b"Z\t\n\x01a\x12\x04\n\x02\x08\x01Z\t\n\x01b\x12\x04\n\x02\x08\x01b\t\n\x01c\x12\x04\n\x02\x08\x01B\x04\n\x00\x10\r"
)


def open_session(graph: Path | bytes) -> onnxruntime.InferenceSession:
    """Load an ONNX graph to run on the calling thread."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    options.enable_mem_pattern = False  # it would keep a plan for each shape
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


_matmul_session = cache(lambda: open_session(_MATMUL_GRAPH))


def multiply(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    inputs = {"a": np.ascontiguousarray(left, np.float32), "b": np.ascontiguousarray(right, np.float32)}
    return _matmul_session().run(None, inputs)[0]


def on_all_cores(function: Callable[[np.ndarray], np.ndarray], blocks: list[np.ndarray]) -> np.ndarray:
    """Apply a function to each block, and concatenate the results."""
    if len(blocks) == 1 or threads() == 1:
        return np.concatenate(list(map(function, blocks)))
    with ThreadPoolExecutor(threads()) as pool:
        return np.concatenate(list(pool.map(function, blocks)))


def by_blocks(function: Callable[[np.ndarray], np.ndarray], rows: np.ndarray, size: int = BLOCK_ROWS) -> np.ndarray:
    """Apply a function to blocks of `size` rows. The last block is padded with zeros."""
    padding = -len(rows) % size if len(rows) else size
    blocks = (np.pad(rows, ((0, padding), (0, 0))) if padding else rows).reshape(-1, size, rows.shape[1])
    return on_all_cores(function, list(blocks))[: len(rows)]


def product(rows: np.ndarray, matrix: np.ndarray, bias: np.ndarray | None = None) -> np.ndarray:
    """Compute `rows @ matrix + bias`."""
    matrix = np.ascontiguousarray(matrix, np.float32)
    result = by_blocks(lambda block: multiply(block, matrix), rows)
    return result if bias is None else np.add(result, bias, out=result)


def lengths(rows: np.ndarray) -> np.ndarray:
    return np.maximum(np.sqrt(np.einsum("ij,ij->i", rows, rows)), 1e-12)


def normalize(rows: np.ndarray) -> np.ndarray:
    return rows / lengths(rows)[:, None]


def save_arrays(path: Path, **arrays: np.ndarray) -> None:
    """Write a safetensors file. The library's own `save_file` would make it readable by its owner alone."""
    path.write_bytes(save({name: np.ascontiguousarray(array) for name, array in arrays.items()}))
