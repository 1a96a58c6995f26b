"""What a training has done so far, kept so that a killed one can go on to the same weights.

Each classifier has a folder, with a safetensors file for each stage. A file's header holds JSON and a checksum.
"""

import json
import time
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from mathtag.core import progress
from mathtag.core.errors import first_line
from mathtag.core.files import atomic, remove
from mathtag.model.training.loop import Optimizer, assign

EVERY_SECONDS = 60
MOST_WRITING_SHARE = 0.05

# In order, each with the stages that it makes needless.
STAGES = {
    "mlm-head": (),
    "tapt": (),
    "adapted": ("mlm-head", "tapt"),
    "finetuning": (),
    "tuned": ("finetuning",),
    "classifier": ("adapted", "tuned"),
}

State = dict[str, Any]
"""What JSON can hold, with tensors anywhere in it."""


@dataclass(frozen=True)
class Checkpoints:
    folder: Path | None = None
    """None: nothing is kept."""
    started: float = 0
    """On the monotonic clock, set back by the time that the kept work took."""

    @classmethod
    def resume(cls, folder: Path | None, classifiers: Sequence[str]) -> Self:
        """Discard what is damaged or half written, and say where training goes on."""
        started, position, seconds = time.monotonic(), None, 0.0
        if not folder:
            return cls(None, started)
        for name in classifiers:
            files = [file for stage in STAGES if (file := folder / name / f"{stage}.safetensors").exists()]
            for half_written in set((folder / name).glob("*")) - set(files):
                remove(half_written)
            try:
                headers = [_checked_header(file) for file in files]
            except (OSError, SafetensorError, ValueError):
                progress.note(f'A checkpoint of classifier "{name}" is damaged, so its training starts over.')
                remove(folder / name)
                continue
            if headers:
                position = headers[-1]["position"] + (f' (classifier "{name}")' if len(classifiers) > 1 else "")
                seconds = headers[-1]["seconds"]
        if position:
            progress.note(f"Resuming {position}.")
        return cls(folder, started - seconds)

    def of(self, classifier: str) -> Self:
        return replace(self, folder=self.folder and self.folder / classifier)

    def save(self, stage: str, position: str, state: State) -> None:
        """`position` ends a sentence that begins with "Resuming"."""
        if not self.folder:
            return
        arrays: dict[str, np.ndarray] = {}

        def set_aside(tensor: torch.Tensor) -> State:
            arrays[key := str(len(arrays))] = tensor.detach().cpu().contiguous().numpy()
            return {"$tensor": key}

        header = {"position": position, "seconds": time.monotonic() - self.started, "state": state}
        text = json.dumps(header, default=set_aside)
        try:
            with atomic(self.folder / f"{stage}.safetensors") as temporary:
                save_file(arrays, temporary, {"json": text, "crc32": _checksum(text, arrays.values())})
        except (OSError, SafetensorError) as error:
            progress.note(f"Training goes on, but a checkpoint could not be written: {first_line(error)}")
            return
        for needless in STAGES[stage]:
            remove(self.folder / f"{needless}.safetensors")

    def load(self, stage: str) -> State | None:
        if not self.folder or not (path := self.folder / f"{stage}.safetensors").exists():
            return None
        with safe_open(path, "numpy") as file:

            def put_back(value: State) -> Any:
                return torch.tensor(file.get_tensor(value["$tensor"])) if "$tensor" in value else value

            return json.loads(file.metadata()["json"], object_hook=put_back)["state"]

    def save_classifier(self, folder: Path, report: dict[str, Any]) -> None:
        if self.folder:
            paths = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*") if path.is_file()}
            files = {name: torch.from_numpy(np.fromfile(path, np.uint8)) for name, path in paths.items()}
            self.save("classifier", "after a finished classifier", {"files": files, "report": report})

    def restore_classifier(self, folder: Path) -> dict[str, Any] | None:
        """Write a finished classifier's files to the folder, and return its report."""
        if not (saved := self.load("classifier")):
            return None
        for name, content in saved["files"].items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            content.numpy().tofile(folder / name)
        return saved["report"]


NO_CHECKPOINTS = Checkpoints()


class Steps:
    """The steps of one loop that are still to do. What the loop puts in `extra` is saved and restored too."""

    def __init__(self, checkpoints: Checkpoints, stage: str, name: str, optimizer: Optimizer, total: int) -> None:
        self.checkpoints, self.stage, self.name = checkpoints, stage, name
        self.optimizer, self.total, self.device = optimizer, total, optimizer.parameters[0].device
        self.extra: State = {}
        self.done, self.due = 0, time.monotonic() + EVERY_SECONDS
        if saved := checkpoints.load(stage):
            self.done, self.total, self.extra = saved["done"], saved["total"], saved["extra"]
            assign(optimizer.parameters, saved["weights"])
            if saved["optimizer"]:
                optimizer.restore(saved["optimizer"])
            restore_random_state(saved["random"], self.device)

    def over(self, batches: Iterator[list[int]]) -> Iterator[list[int]]:
        """The batches that are done are drawn again and passed over, which restores what shuffles them."""
        for batch in islice(batches, self.done, self.total):
            self.done += 1
            yield batch
            if self.done < self.total and time.monotonic() >= self.due:
                self._save(self.optimizer.state())

    def finish(self) -> None:
        self.total = self.done
        self._save(None)

    def _save(self, optimizer: State | None) -> None:
        began = time.monotonic()
        state = {
            "done": self.done,
            "total": self.total,
            "weights": self.optimizer.parameters,
            "optimizer": optimizer,
            "random": random_state(self.device),
            "extra": self.extra,
        }
        self.checkpoints.save(self.stage, f"{self.name} at step {self.done:,} of {self.total:,}", state)
        now = time.monotonic()
        self.due = now + max(EVERY_SECONDS, (now - began) / MOST_WRITING_SHARE)


def random_state(device: torch.device) -> State:
    """Dropout draws from the device's generator."""
    return {kind: _generator(kind).get_rng_state() for kind in ("cpu", device.type)}


def restore_random_state(state: State, device: torch.device) -> None:
    for kind in state.keys() & {"cpu", device.type}:
        _generator(kind).set_rng_state(state[kind])


def _generator(kind: str) -> Any:
    return torch if kind == "cpu" else torch.get_device_module(kind)


def _checksum(text: str, arrays: Iterable[np.ndarray]) -> str:
    checksum = zlib.crc32(text.encode())
    for array in arrays:
        checksum = zlib.crc32(array.data, checksum)
    return str(checksum)


def is_whole(path: Path) -> bool:
    try:
        return bool(_checked_header(path))
    except (OSError, SafetensorError, ValueError):
        return False


def _checked_header(path: Path) -> State:
    with safe_open(path, "numpy") as file:
        metadata, arrays = file.metadata() or {}, map(file.get_tensor, sorted(file.keys(), key=int))
        if metadata.get("crc32") != _checksum(metadata.get("json", ""), arrays):
            raise ValueError(f"{path} does not match its checksum")
        return json.loads(metadata["json"])
