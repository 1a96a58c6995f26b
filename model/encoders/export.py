"""Exporting an encoder to ONNX."""

import logging
import shutil
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch

from mathtag.core.checksums import record_checksum
from mathtag.core.errors import MathtagError, first_line
from mathtag.core.files import scratch, settle
from mathtag.model.encoders.onnx_encoder import FILE, WEIGHTS, OnnxEncoder, load_tokenizer
from mathtag.model.encoders.reading import Reading
from mathtag.model.encoders.torch_encoder import Encoder
from mathtag.model.texts import Texts

# The tracing exporter takes a sixth of the time. The other one serves where it fails, or once torch drops it.
DYNAMO = (False, True)
# Of the largest number in the vectors.
TOLERANCE = 1e-3
# Of other lengths and counts than the export sees, and one that is cut.
_PROBES = Texts(["Area", "Area", "Area", "Café: ¿is 3/4 ≥ 0.7?", "Solve 2x + 3 = 11 for x. " * 100])


class NotExportable(MathtagError):
    pass


class _HiddenStates(torch.nn.Module):
    """Without a mask: the rows of a pass are never padded."""

    def __init__(self, network: Any) -> None:
        super().__init__()
        self.network = network

    def forward(self, input_ids: torch.Tensor) -> torch.Tensor:
        return self.network(input_ids=input_ids).last_hidden_state


def export(folder: Path, reading: Reading) -> None:
    """Add the graph to a saved encoder's folder, provided that it gives the vectors that torch gives."""
    encoder = Encoder.load(str(folder), reading, torch.device("cpu"), attn_implementation="eager")
    expected, cause = encoder.vectors(_PROBES), ""
    for dynamo in DYNAMO:
        try:
            with scratch(folder) as draft:
                draft.mkdir()
                _write(encoder, graph := draft / FILE, dynamo)
                found = OnnxEncoder(graph, load_tokenizer(folder, reading.max_length), reading).vectors(_PROBES)
                if not np.abs(found - expected).max() <= TOLERANCE * np.abs(expected).max():
                    raise ValueError("the exported graph gives other vectors")
                for name in (WEIGHTS, FILE):  # the graph marks the export as whole
                    record_checksum(folder / name, draft / name)
                    settle(draft / name, folder / name)
            return
        except OSError:
            raise
        except Exception as error:  # the exporters, ONNX Runtime and tokenizers share no narrower base
            cause = first_line(error)
    raise NotExportable(cause)


def _write(encoder: Encoder, graph: Path, dynamo: bool) -> None:
    example = torch.tensor(encoder.tokenize(["Add two and three"]) * 2)
    axes = {0: "rows", 1: "tokens"}
    shapes: dict[str, Any] = {"dynamic_shapes": (axes,)} if dynamo else {"dynamic_axes": {"input_ids": axes}}
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        module, whole = _HiddenStates(encoder.network).eval(), str(graph.with_name("whole.onnx"))
        torch.onnx.export(module, (example,), whole, input_names=["input_ids"], dynamo=dynamo, verbose=False, **shapes)
    onnx.save(onnx.load(whole), graph, save_as_external_data=True, location=WEIGHTS)
    shutil.copymode(graph, graph.with_name(WEIGHTS))  # onnx leaves it to its owner alone
