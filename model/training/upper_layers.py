"""Running only the layers that are tuned. What the others make of each row is computed once, and kept."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import torch
from torch.nn.utils.rnn import pad_sequence

from mathtag.core import progress
from mathtag.model.encoders.torch_encoder import Encoder, Tokens
from mathtag.model.training.loop import trainable

# Their layers are `encoder.layer`, and take the hidden states and a mask.
_SPLITTABLE = ("bert", "roberta", "xlm-roberta")


class WholeEncoder:
    """Gives the vectors of rows, by index, through every layer."""

    def __init__(self, encoder: Encoder, rows: Sequence[Tokens], frozen_embeddings: bool = True) -> None:
        self.encoder, self.rows, self.frozen_embeddings = encoder, rows, frozen_embeddings

    def parameters(self) -> list[torch.nn.Parameter]:
        return trainable(self.encoder.network, self.frozen_embeddings)

    def forward(self, group: Sequence[int]) -> torch.Tensor:
        return self.encoder.forward([self.rows[index] for index in group])

    def passes(self, indexes: Sequence[int]) -> Iterator[list[int]]:
        return self.encoder.passes(self.rows, indexes)

    @torch.no_grad()
    def embed(self, indexes: range, description: str) -> torch.Tensor:
        self.encoder.network.eval()
        vectors = torch.empty(len(self.rows), self.encoder.network.config.hidden_size, device=self.encoder.device)
        with progress.bar(description, sum(len(self.rows[index]) for index in indexes)) as advance:
            for group in self.passes(indexes):
                vectors[group] = self.forward(group)
                advance(sum(len(self.rows[index]) for index in group))
        return vectors[indexes.start : indexes.stop]


class FrozenEncoder(WholeEncoder):
    def __init__(self, encoder: Encoder, rows: Sequence[Tokens]) -> None:
        super().__init__(encoder, rows)
        self.vectors = WholeEncoder(encoder, rows).embed(range(len(rows)), "Encoding examples")

    def parameters(self) -> list[torch.nn.Parameter]:
        return []

    def forward(self, group: Sequence[int]) -> torch.Tensor:
        return self.vectors[list(group)]

    def passes(self, indexes: Sequence[int]) -> Iterator[list[int]]:
        yield list(indexes)

    def embed(self, indexes: range, description: str) -> torch.Tensor:
        return self.vectors[indexes.start : indexes.stop]


class UpperLayers(WholeEncoder):
    def __init__(self, encoder: Encoder, rows: Sequence[Tokens], tuned: int) -> None:
        super().__init__(encoder, rows)
        self.layers = encoder.network.encoder.layer[-tuned:]
        self.states: dict[int, torch.Tensor] = {}
        bar = progress.bar("Encoding examples", sum(map(len, rows)))
        with torch.no_grad(), _without_top(encoder, tuned), bar as advance:
            for group in encoder.passes(rows):
                ids, mask = encoder.pad([rows[index] for index in group])
                hidden = encoder.network(input_ids=ids, attention_mask=mask).last_hidden_state.half()
                self.states |= {index: one[: len(rows[index])] for index, one in zip(group, hidden, strict=True)}
                advance(int(mask.sum()))

    def parameters(self) -> list[torch.nn.Parameter]:
        return list(self.layers.requires_grad_(True).parameters())

    def forward(self, group: Sequence[int]) -> torch.Tensor:
        hidden = pad_sequence([self.states[index] for index in group], batch_first=True).float()
        _, mask = self.encoder.pad([self.rows[index] for index in group])
        unseen = torch.where(mask.bool(), 0.0, -1e4)[:, None, None, :]
        for layer in self.layers:
            hidden = layer(hidden, unseen)
        return self.encoder.pool(hidden, mask)


@contextmanager
def _without_top(encoder: Encoder, count: int) -> Iterator[None]:
    stack = encoder.network.eval().encoder
    layers, stack.layer = stack.layer, stack.layer[:-count]
    try:
        yield
    finally:
        stack.layer = layers


def tuned_part(encoder: Encoder, rows: Sequence[Tokens], share: float, frozen_embeddings: bool) -> WholeEncoder:
    """The top `share` of the layers. An encoder of another architecture is tuned whole."""
    config = encoder.network.config
    if share == 0:
        return FrozenEncoder(encoder, rows)
    if share < 1 and config.model_type in _SPLITTABLE:
        return UpperLayers(encoder, rows, math.ceil(share * config.num_hidden_layers - 1e-9))
    return WholeEncoder(encoder, rows, frozen_embeddings)
