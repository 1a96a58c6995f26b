"""Choosing what runs a stored encoder: ONNX Runtime on a processor, torch in half precision on a GPU.

torch serves the GPU because a plain install has it with CUDA, while ONNX Runtime's GPU build is another package that
cannot be installed beside the usual one.
"""

import errno
from pathlib import Path
from typing import Protocol

import numpy as np

from mathtag.core import progress
from mathtag.core.checksums import is_intact
from mathtag.core.errors import first_line
from mathtag.model.encoders import onnx_encoder
from mathtag.model.encoders.onnx_encoder import OnnxEncoder, load_tokenizer
from mathtag.model.encoders.reading import Reading
from mathtag.model.texts import Texts

# In the place of a device: torch in full precision on the processor, as in training.
REFERENCE = "torch"
# In an encoder's folder, with the cause. Delete it to have the export tried again.
NOT_EXPORTED = "not-exported.txt"


class Embedder(Protocol):
    def vectors(self, texts: Texts) -> np.ndarray: ...


def load_encoder(folder: Path, reading: Reading, device: str) -> Embedder:
    if device == "cpu" and ensure_exported(folder, reading):
        return OnnxEncoder(folder / onnx_encoder.FILE, load_tokenizer(folder, reading.max_length), reading)
    import torch

    from mathtag.model.encoders.torch_encoder import Encoder

    on_processor = device in ("cpu", REFERENCE)
    encoder = Encoder.load(str(folder), reading, torch.device("cpu" if on_processor else device))
    return encoder if on_processor else encoder.in_half_precision()


def ensure_exported(folder: Path, reading: Reading) -> bool:
    """Whether the encoder has a graph. One whose graph is missing or damaged gets it here."""
    if all(is_intact(folder / name) for name in onnx_encoder.FILES):
        return True
    if not (folder / NOT_EXPORTED).exists():
        from mathtag.model.encoders.export import NotExportable, export

        try:
            with progress.bar("Exporting the encoder to ONNX", None):
                export(folder, reading)
            return True
        except NotExportable as error:
            (folder / NOT_EXPORTED).write_text(f"{error}\n", encoding="utf-8")
            cause = f"It cannot be exported to ONNX: {error}"
        except OSError as error:
            if error.errno not in (errno.EACCES, errno.EROFS, errno.EPERM):
                raise
            cause = f"Its ONNX graph cannot be written to {folder}: {first_line(error)}"
        progress.note(f"The encoder runs in torch, which is slower. {cause}")
    return False
