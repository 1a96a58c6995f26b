"""Choosing the device that runs an encoder, without importing torch unless the machine may have a GPU."""

import ctypes
import platform
import sys
from pathlib import Path

from mathtag.core.errors import InputError


def choose_device(wanted: str = "auto") -> str:
    """Returns "cuda", "mps" or "cpu"."""
    if wanted == "cpu" or (wanted == "auto" and not may_have_gpu()):
        return "cpu"
    import torch  # noqa: PLC0415 - labeling on a processor never needs torch

    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    if wanted == "auto":
        return next(name for name in present if present[name])
    if not present[wanted]:
        raise InputError(f'train.device is "{wanted}", but PyTorch sees no such device. Set it to "auto".')
    return wanted


def may_have_gpu() -> bool:
    """Whether the machine has Apple silicon, or a driver from AMD or NVIDIA."""
    if sys.platform == "darwin":
        return platform.machine() == "arm64"
    if sys.platform == "linux" and Path("/dev/kfd").exists():
        return True
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    return True
