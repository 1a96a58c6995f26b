"""What TAPT and fine-tuning share: shuffled batches of like length, and the optimizer."""

import random
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch
from torch.nn import Dropout
from transformers import get_linear_schedule_with_warmup

from mathtag.core.environment import set_defaults

BATCHES_SORTED_TOGETHER = 50
WARMUP_SHARE = 0.1

# oneDNN keeps a kernel for each shape of batch. At its default of 1,024, they take 1.5 GB and gain nothing.
set_defaults({"ONEDNN_PRIMITIVE_CACHE_CAPACITY": "64", "LRU_CACHE_CAPACITY": "64"})


def epoch_batches(lengths: Sequence[int], batch_size: int, rng: random.Random) -> list[list[int]]:
    """Every row once. Rows are sorted within random pools, which keeps padding low and batches varied."""
    order = rng.sample(range(len(lengths)), len(lengths))
    pool_size = batch_size * BATCHES_SORTED_TOGETHER
    batches = []
    for start in range(0, len(order), pool_size):
        pool = sorted(order[start : start + pool_size], key=lengths.__getitem__)
        batches += [pool[first : first + batch_size] for first in range(0, len(pool), batch_size)]
    rng.shuffle(batches)
    return batches


def endless_batches(lengths: Sequence[int], batch_size: int, rng: random.Random) -> Iterator[list[int]]:
    while True:
        yield from epoch_batches(lengths, batch_size, rng)


def trainable(network: Any, frozen_embeddings: bool) -> list[torch.nn.Parameter]:
    """Word embeddings are half of a small encoder's weights, and a small corpus would move only a few of them."""
    network.requires_grad_(True)
    network.get_input_embeddings().requires_grad_(not frozen_embeddings)
    return [parameter for parameter in network.parameters() if parameter.requires_grad]


def native_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    capabilities = torch.cpu.get_capabilities()
    return device.type == "cpu" and bool(capabilities.get("avx512_bf16") or capabilities.get("amx_bf16"))


def mixed_precision(device: torch.device) -> AbstractContextManager[object]:
    """Multiply in bfloat16 while training, where the hardware has it. Weights, validation and labeling stay 32-bit."""
    return torch.autocast(device.type, torch.bfloat16) if native_bfloat16(device) else nullcontext()


def drop_attention_dropout(network: torch.nn.Module) -> None:
    """On a CPU, it rules out the fused attention kernel: a third of the time on long texts, and much memory."""
    for module in network.modules():
        if type(module).__name__.endswith("SelfAttention") and isinstance(getattr(module, "dropout", None), Dropout):
            module.dropout = Dropout(0.0)


class Optimizer:
    """BERT's: AdamW with a linear warm-up and decay, and gradients clipped at 1."""

    def __init__(self, groups: Sequence[tuple[Sequence[torch.nn.Parameter], float]], steps: int) -> None:
        self.parameters = [parameter for parameters, _ in groups for parameter in parameters]
        self.adam = torch.optim.AdamW(
            [{"params": parameters, "lr": rate} for parameters, rate in groups if parameters], fused=True
        )
        self.schedule = get_linear_schedule_with_warmup(self.adam, int(steps * WARMUP_SHARE), steps)

    def step(self) -> None:
        torch.nn.utils.clip_grad_norm_(self.parameters, 1.0)
        self.adam.step()
        self.schedule.step()
        self.adam.zero_grad()

    def state(self) -> dict[str, Any]:
        return {"adam": self.adam.state_dict(), "schedule": self.schedule.state_dict()}

    def restore(self, state: dict[str, Any]) -> None:
        moments = {int(index): one for index, one in state["adam"]["state"].items()}  # JSON's keys are strings
        self.adam.load_state_dict(state["adam"] | {"state": moments})
        self.schedule.load_state_dict(state["schedule"])


@torch.no_grad()
def assign(parameters: Sequence[torch.nn.Parameter], weights: Sequence[torch.Tensor]) -> None:
    for parameter, weight in zip(parameters, weights, strict=True):
        parameter.copy_(weight)


def trained_weights(module: torch.nn.Module, optimizer: Optimizer) -> dict[str, torch.Tensor]:
    trained = set(map(id, optimizer.parameters))
    return {name: parameter for name, parameter in module.named_parameters() if id(parameter) in trained}


def snapshot(module: torch.nn.Module) -> dict[str, torch.Tensor]:
    return {name: tensor.to("cpu", copy=True) for name, tensor in module.state_dict().items()}
