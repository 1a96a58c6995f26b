"""Checkpoints, from which a killed training goes on to the same weights.

Each classifier has a folder, with a safetensors file for each stage. A file's header holds JSON and a checksum.
"""

import json
import time
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from mathtag.core import progress
from mathtag.core.errors import first_line
from mathtag.core.files import atomic, remove

# In the order of training. "adapted" is the result of TAPT, and replaces the two stages before it.
STAGES = ("mlm-head", "tapt", "adapted", "finetuning")

# Anything that JSON can hold, with tensors anywhere in it.
State = dict[str, Any]


@dataclass(frozen=True)
class Checkpoints:
    folder: Path | None = None  # with None, nothing is kept
    started: float = 0  # on the monotonic clock, set back by the time that the kept work took

    @classmethod
    def resume(cls, folder: Path | None, classifiers: Sequence[str]) -> Self:
        """Discard what is damaged or half written, and say where the training goes on."""
        if not folder:
            return cls(None, time.monotonic())
        latest = None
        for name in classifiers:
            files = [folder / name / f"{stage}.safetensors" for stage in STAGES]
            for half_written in set((folder / name).glob("*")) - set(files):
                remove(half_written)
            for file in filter(Path.exists, files):
                if not is_whole(file):
                    progress.note(f'A checkpoint of classifier "{name}" is damaged, so its training starts over.')
                    remove(folder / name)
            for file in filter(Path.exists, files):
                latest = file
        if not latest:
            return cls(folder, time.monotonic())
        with safe_open(latest, "numpy") as opened:
            header = json.loads(opened.metadata()["json"])
        classifier = f' (classifier "{latest.parent.name}")' if len(classifiers) > 1 else ""
        progress.note(f"Resuming {header['position']}{classifier}.")
        return cls(folder, time.monotonic() - header["seconds"])

    def of(self, classifier: str) -> Self:
        return replace(self, folder=self.folder / classifier) if self.folder else self

    def save(self, stage: str, position: str, state: State, replaces: Sequence[str] = ()) -> None:
        """Save a stage. `position` ends a sentence that begins with "Resuming"."""
        if not self.folder:
            return
        arrays: dict[str, np.ndarray] = {}

        def set_aside(tensor: torch.Tensor) -> State:
            key = str(len(arrays))
            arrays[key] = tensor.detach().cpu().contiguous().numpy()
            return {"$tensor": key}

        header = {"position": position, "seconds": time.monotonic() - self.started, "state": state}
        text = json.dumps(header, default=set_aside)
        try:
            with atomic(self.folder / f"{stage}.safetensors") as temporary:
                save_file(arrays, temporary, {"json": text, "crc32": _checksum(text, arrays.values())})
        except (OSError, SafetensorError) as error:
            progress.note(f"Training goes on, but a checkpoint could not be written: {first_line(error)}")
            return
        for earlier in replaces:
            remove(self.folder / f"{earlier}.safetensors")

    def load(self, stage: str) -> State | None:
        if not self.folder or not (self.folder / f"{stage}.safetensors").exists():
            return None
        with safe_open(self.folder / f"{stage}.safetensors", "numpy") as file:

            def put_back(value: State) -> Any:
                return torch.tensor(file.get_tensor(value["$tensor"])) if "$tensor" in value else value

            return json.loads(file.metadata()["json"], object_hook=put_back)["state"]


NO_CHECKPOINTS = Checkpoints()


def is_whole(path: Path) -> bool:
    """Whether a checkpoint can be read and matches its checksum."""
    try:
        with safe_open(path, "numpy") as file:
            metadata = file.metadata() or {}
            arrays = map(file.get_tensor, sorted(file.keys(), key=int))
            return metadata.get("crc32") == _checksum(metadata.get("json", ""), arrays)
    except (OSError, SafetensorError, ValueError):
        return False


def _checksum(text: str, arrays: Iterable[np.ndarray]) -> str:
    checksum = zlib.crc32(text.encode())
    for array in arrays:
        checksum = zlib.crc32(array.data, checksum)
    return str(checksum)
