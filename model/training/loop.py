"""The training loop that TAPT and fine-tuning share: batches, the optimizer, and checkpoints along the way."""

import random
import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from itertools import islice
from typing import Any

import torch
from torch.nn import Dropout, Parameter
from transformers import get_linear_schedule_with_warmup

from mathtag.core import progress
from mathtag.core.environment import set_defaults
from mathtag.model.training.checkpoints import Checkpoints, State

BATCHES_SORTED_TOGETHER = 50
WARMUP_SHARE = 0.1
# Checkpoints are this far apart, or further if writing them would take over this share of the time.
CHECKPOINT_SECONDS, MAX_WRITING_SHARE = 60, 0.05
STAGE_NAMES = {"mlm-head": "the MLM head's training", "tapt": "TAPT", "finetuning": "fine-tuning"}

# oneDNN keeps a kernel for each shape of batch. At its default of 1,024, they take 1.5 GB and gain nothing.
set_defaults({"ONEDNN_PRIMITIVE_CACHE_CAPACITY": "64", "LRU_CACHE_CAPACITY": "64"})


class Loop:
    """Trains groups of parameters, each at its learning rate, as BERT does: AdamW with a linear warm-up and decay.

    It starts from the stage's checkpoint if there is one. What the caller puts in `extra` is saved and restored too.
    """

    def __init__(
        self, stage: str, groups: Sequence[tuple[list[Parameter], float]], steps: int, checkpoints: Checkpoints
    ) -> None:
        self.stage = stage
        self.checkpoints = checkpoints
        self.parameters = [parameter for parameters, _ in groups for parameter in parameters]
        self.adam = torch.optim.AdamW([{"params": group, "lr": rate} for group, rate in groups if group], fused=True)
        self.schedule = get_linear_schedule_with_warmup(self.adam, int(steps * WARMUP_SHARE), steps)
        state = checkpoints.load(stage) or {"done": 0, "total": steps, "extra": {}}
        self.done, self.total, self.extra = state["done"], state["total"], state["extra"]
        if self.done:
            self.set_weights(state["weights"])
            restore_random_state(state["random"], self.parameters[0].device)
        if 0 < self.done < self.total:
            adam = state["optimizer"]["adam"]
            moments = {int(index): value for index, value in adam["state"].items()}  # JSON's keys are strings
            self.adam.load_state_dict(adam | {"state": moments})
            self.schedule.load_state_dict(state["optimizer"]["schedule"])

    def batches(self, lengths: Sequence[int], batch_size: int, rng: random.Random) -> Iterator[list[int]]:
        """Yield the batches that are still to do. The caller calls `step` after each."""
        name = STAGE_NAMES[self.stage]
        batches = shuffled_batches(lengths, batch_size, rng)
        list(islice(batches, self.done))  # drawing the finished batches again restores the state of `rng`
        due = time.monotonic() + CHECKPOINT_SECONDS
        with progress.bar(name[0].upper() + name[1:], self.total) as advance:
            advance(self.done)
            while self.done < self.total:
                yield next(batches)
                advance(1)
                began = time.monotonic()
                if self.done == self.total:
                    self._save(f"after {name}", None)
                elif began >= due:
                    optimizer = {"adam": self.adam.state_dict(), "schedule": self.schedule.state_dict()}
                    self._save(f"{name} at step {self.done:,} of {self.total:,}", optimizer)
                    due = time.monotonic() + max(CHECKPOINT_SECONDS, (time.monotonic() - began) / MAX_WRITING_SHARE)

    def step(self) -> None:
        torch.nn.utils.clip_grad_norm_(self.parameters, 1.0)
        self.adam.step()
        self.schedule.step()
        self.adam.zero_grad()
        self.done += 1

    @torch.no_grad()
    def set_weights(self, weights: Sequence[torch.Tensor]) -> None:
        for parameter, weight in zip(self.parameters, weights, strict=True):
            parameter.copy_(weight)

    def _save(self, position: str, optimizer: State | None) -> None:
        state = {"done": self.done, "total": self.total, "extra": self.extra, "weights": self.parameters}
        state |= {"optimizer": optimizer, "random": random_state(self.parameters[0].device)}
        self.checkpoints.save(self.stage, position, state)


def shuffled_batches(lengths: Sequence[int], batch_size: int, rng: random.Random) -> Iterator[list[int]]:
    """Yield epoch after epoch. Rows are sorted within random pools, for varied batches with little padding."""
    pool_size = batch_size * BATCHES_SORTED_TOGETHER
    while lengths:
        order = rng.sample(range(len(lengths)), len(lengths))
        batches = []
        for start in range(0, len(order), pool_size):
            pool = sorted(order[start : start + pool_size], key=lengths.__getitem__)
            batches += [pool[first : first + batch_size] for first in range(0, len(pool), batch_size)]
        rng.shuffle(batches)
        yield from batches


def random_state(device: torch.device) -> State:
    """The state of the generators that dropout draws from."""
    return {kind: _generator(kind).get_rng_state() for kind in ("cpu", device.type)}


def restore_random_state(state: State, device: torch.device) -> None:
    for kind in state.keys() & {"cpu", device.type}:
        _generator(kind).set_rng_state(state[kind])


def _generator(kind: str) -> Any:
    return torch if kind == "cpu" else torch.get_device_module(kind)


def trainable(network: Any, frozen_embeddings: bool) -> list[Parameter]:
    """Word embeddings may stay frozen: they are half of a small encoder, and a small corpus would move only a few."""
    network.requires_grad_(True)
    network.get_input_embeddings().requires_grad_(not frozen_embeddings)
    return [parameter for parameter in network.parameters() if parameter.requires_grad]


def mixed_precision(device: torch.device) -> AbstractContextManager[object]:
    """Multiply in bfloat16 while training, where the hardware has it. Weights, validation and labeling stay 32-bit."""
    return torch.autocast(device.type, torch.bfloat16) if _has_bfloat16(device) else nullcontext()


def _has_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and any(map(torch.cpu.get_capabilities().get, ["avx512_bf16", "amx_bf16"]))


def speed_up_attention(network: Any) -> None:
    """Turn off attention dropout, which rules out the fused kernel and costs a third of the time.

    In bfloat16 on a CPU that kernel is slow on short texts, and plain matrix products train twice as fast.
    """
    if network.device.type == "cpu" and _has_bfloat16(network.device):
        network.set_attn_implementation("eager")
    for module in network.modules():
        if type(module).__name__.endswith("SelfAttention") and isinstance(getattr(module, "dropout", None), Dropout):
            module.dropout = Dropout(0.0)
