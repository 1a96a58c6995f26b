"""Turning an exported encoder's matrix products into products of 8-bit integers, which take half the time.

Each token's activations get a scale of their own, and integer sums are exact. So a text's vector is the same in
any batch, which it would not be with ONNX Runtime's own quantization, where a whole batch shares one scale.
"""

import shutil
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import onnx
from onnx import NodeProto, helper, numpy_helper

from mathtag.model.encoders.onnx_encoder import GRAPH, WEIGHTS

# Without VNNI, a processor adds two products in 16 bits. With weights of 7 bits, that sum cannot overflow.
LARGEST_WEIGHT, LARGEST_ACTIVATION, ZERO = 63, 127, 128
_CONSTANTS = {"int8_zero": np.uint8(ZERO), "int8_step": np.float32(1 / LARGEST_ACTIVATION), "int8_axis": np.array([-1])}


def save_graph(source: Path, folder: Path, in_int8: bool) -> None:
    """Write the graph at `source` to a folder, with its weights in a file of their own."""
    model = onnx.load(source)
    if in_int8:
        _quantize(model)
    (folder / WEIGHTS).unlink(missing_ok=True)  # or onnx would append to it
    onnx.save(model, folder / GRAPH, save_as_external_data=True, location=WEIGHTS)
    shutil.copymode(folder / GRAPH, folder / WEIGHTS)  # onnx makes it readable by its owner alone


def _quantize(model: onnx.ModelProto) -> None:
    """In place. A linear layer is a product with a transposed weight, since the export folds no constants."""
    graph = model.graph
    stored = {tensor.name: tensor for tensor in graph.initializer}
    transposed = {node.output[0]: node.input[0] for node in graph.node if node.op_type == "Transpose"}
    arrays = {name: np.asarray(value) for name, value in _CONSTANTS.items()}
    nodes: list[NodeProto] = []
    quantized = set()
    for node in graph.node:
        if node.op_type != "MatMul" or transposed.get(node.input[1]) not in stored:
            nodes.append(node)
            continue
        rows, result = node.input[0], node.output[0]
        weight = numpy_helper.to_array(stored[transposed[node.input[1]]])
        steps = np.abs(weight).max(1).clip(1e-12) / LARGEST_WEIGHT
        arrays |= {f"{result}.weight": np.round(weight.T / steps).astype(np.int8), f"{result}.steps": steps}
        if rows not in quantized:  # the query, the key and the value share theirs
            quantized.add(rows)
            nodes += _quantizing(rows)
        inputs = [f"{rows}.int8", f"{result}.weight", "int8_step", f"{result}.steps", "int8_zero"]
        nodes.append(helper.make_node("MatMulIntegerToFloat", inputs, [f"{result}.unscaled"], domain="com.microsoft"))
        nodes.append(helper.make_node("Mul", [f"{result}.unscaled", f"{rows}.largest"], [result]))

    needed = {name for node in nodes for name in node.input}
    nodes = [node for node in nodes if node.output[0] in needed or node.output[0] not in transposed]
    needed = {name for node in nodes for name in node.input}
    tensors = [tensor for tensor in stored.values() if tensor.name in needed]
    tensors += [numpy_helper.from_array(array, name) for name, array in arrays.items()]
    graph.CopyFrom(helper.make_graph(nodes, graph.name, graph.input, graph.output, tensors))
    model.opset_import.append(helper.make_opsetid("com.microsoft", 1))


def _quantizing(rows: str) -> Iterator[NodeProto]:
    yield helper.make_node("Abs", [rows], [f"{rows}.sizes"])
    yield helper.make_node("ReduceMax", [f"{rows}.sizes", "int8_axis"], [f"{rows}.largest"])
    yield helper.make_node("Div", [rows, f"{rows}.largest"], [f"{rows}.shares"])
    yield helper.make_node("QuantizeLinear", [f"{rows}.shares", "int8_step", "int8_zero"], [f"{rows}.int8"])
