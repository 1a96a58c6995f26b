"""Choosing what runs a stored encoder: ONNX Runtime on a processor, or torch in half precision on a GPU.

torch serves the GPU because a plain install has it with CUDA, while ONNX Runtime's GPU build is another package that
cannot be installed beside the usual one.
"""

import errno
from pathlib import Path
from typing import Protocol

import numpy as np

from mathtag.core import progress
from mathtag.core.checksums import is_intact
from mathtag.core.errors import MathtagError, first_line
from mathtag.model.encoders.onnx_encoder import GRAPH, GRAPH_FILES, OnnxEncoder, load_tokenizer
from mathtag.model.encoders.reading import Reading
from mathtag.model.texts import Texts

# Marks an encoder that could not be exported, and holds the cause. Delete it to have the export tried again.
NOT_EXPORTED = "not-exported.txt"


class Embedder(Protocol):
    def vectors(self, texts: Texts) -> np.ndarray: ...


def load_encoder(folder: Path, reading: Reading, device: str) -> Embedder:
    if device == "cpu" and ensure_exported(folder, reading):
        return OnnxEncoder(folder / GRAPH, load_tokenizer(folder, reading.max_length), reading)
    from mathtag.model.encoders.torch_encoder import Encoder  # noqa: PLC0415 - it imports torch

    encoder = Encoder.load(str(folder), reading, device)
    if device != "cpu":
        encoder.network.half()
    return encoder


def ensure_exported(folder: Path, reading: Reading) -> bool:
    """Export the encoder if its graph is missing or damaged. Returns whether it now has one."""
    if all(is_intact(folder / name) for name in GRAPH_FILES):
        return True
    if (folder / NOT_EXPORTED).exists():
        return False
    from mathtag.model.encoders.torch_encoder import export  # noqa: PLC0415 - it imports torch

    try:
        with progress.bar("Exporting the encoder to ONNX", None):
            export(folder, reading)
        return True
    except (MathtagError, MemoryError):
        raise
    except Exception as error:  # the exporter, ONNX Runtime and tokenizers share no narrower base
        if not isinstance(error, OSError):
            (folder / NOT_EXPORTED).write_text(f"{first_line(error)}\n", encoding="utf-8")
        elif error.errno not in (errno.EACCES, errno.EROFS, errno.EPERM):  # a read-only folder still serves
            raise
        progress.note(f"The encoder runs in torch, which is slower. It cannot be exported to ONNX: {first_line(error)}")
        return False
