"""A distilled model's encoder and head while they learn."""

import math
from typing import Self

import numpy as np
import torch
from scipy import sparse
from torch.nn.functional import cross_entropy, embedding_bag, normalize, relu, softmax

from mathtag.core import progress
from mathtag.model.encoders.static_encoder import StaticEncoder
from mathtag.model.parts.dense import Head
from mathtag.model.starter import DISTILLED_ARRAYS, shipped_arrays, shipped_terms

WIDTH, HIDDEN = 256, 512
STEP_ROWS, WARM_UP_STEPS = 256, 30
LAYER_RATE, TABLE_RATE = 3e-3, 2e-3
# High, so that the full model's order is learned far down the ranks, where the linear model may find its choice.
TEMPERATURE = 4.0
# How strongly the first guess at the head is drawn toward 0, counted in texts.
RIDGE = 1000.0


class StaticNetwork(torch.nn.Module):
    def __init__(self, table: torch.Tensor, standards: int) -> None:
        super().__init__()
        width = table.shape[1]
        self.scale = width**0.5
        self.table = torch.nn.Parameter(table)
        self.direct = torch.nn.Linear(width, standards)
        self.hidden = torch.nn.Linear(width, HIDDEN)
        self.out = torch.nn.Linear(HIDDEN, standards)

    @classmethod
    @torch.no_grad()
    def from_full_model(cls, vectors: torch.Tensor, targets: torch.Tensor, tokens: torch.Tensor, terms: int) -> Self:
        """Start from the full model's `vectors` and `targets` for the texts, and its vectors for the `tokens` alone."""
        centered = vectors - vectors.mean(0)
        axes = torch.linalg.eigh(centered.T @ centered).eigenvectors[:, -WIDTH:]
        width = axes.shape[1]
        # A token starts as the full model's vector of it, so that a word which no text here has still means something.
        tokens = (tokens - tokens.mean(0)) @ axes
        network = cls(torch.cat([tokens / tokens.norm(dim=1).mean(), torch.zeros(terms, width)]), targets.shape[1])
        network.out.weight.mul_(0.1)
        # The direct layer starts as a ridge regression.
        inputs = torch.cat([network.scale * normalize(centered @ axes), torch.ones(len(vectors), 1)], 1)
        outputs = targets - targets.mean(1, keepdim=True)
        fitted = torch.linalg.solve(inputs.T @ inputs + RIDGE * torch.eye(width + 1), inputs.T @ outputs)
        network.direct.weight.copy_(fitted[:-1].T)
        network.direct.bias.copy_(fitted[-1])
        return network

    @classmethod
    def as_starter(cls, encoder: StaticEncoder) -> Self:
        """Start as the distilled starter model, and give the encoder its `idf`. A term that it lacks starts at 0."""
        arrays, head = shipped_arrays("encoder", DISTILLED_ARRAYS), shipped_arrays("head", DISTILLED_ARRAYS)
        encoder.arrays["idf"], tokens = arrays["idf"], len(arrays["idf"])
        known = {term: row for row, term in enumerate(shipped_terms(), tokens)}
        rows = [*range(tokens), *(known.get(term, -1) for term in (encoder.linear.terms if encoder.linear else []))]
        network = cls(torch.tensor(np.pad(arrays["table"], ((0, 1), (0, 0)))[rows]), len(head["bias"]))
        direct, out = np.hsplit(head["weight"] / network.scale, [arrays["table"].shape[1]])
        weights = {
            "direct.weight": direct,
            "direct.bias": head["bias"],
            "out.weight": out,
            "out.bias": 0 * head["bias"],
        }
        weights |= {"hidden.weight": arrays["weight"].T, "hidden.bias": arrays["bias"] * network.scale}
        network.load_state_dict({name: torch.tensor(weight) for name, weight in weights.items()}, strict=False)
        return network

    def forward(self, features: sparse.csr_array) -> torch.Tensor:
        columns, starts = torch.from_numpy(features.indices).long(), torch.from_numpy(features.indptr[:-1]).long()
        weights = torch.from_numpy(features.data)
        summed = embedding_bag(columns, self.table, starts, mode="sum", per_sample_weights=weights, sparse=True)
        summed = self.scale * normalize(summed)
        return self.direct(summed) + self.out(relu(self.hidden(summed)))

    def fit(
        self, features: sparse.csr_array, targets: torch.Tensor, epoch_rows: list[int], epochs: int, seed: int
    ) -> None:
        layers = [parameter for parameter in self.parameters() if parameter is not self.table]
        optimizers = [torch.optim.AdamW(layers, LAYER_RATE), torch.optim.SparseAdam([self.table], TABLE_RATE)]
        rng = np.random.default_rng(seed)
        order = np.concatenate([rng.permutation(epoch_rows) for _ in range(epochs)])
        batches = np.array_split(order, math.ceil(len(order) / STEP_ROWS))
        with progress.bar("Training the distilled model", len(batches)) as advance:
            for step, batch in enumerate(batches):
                loss = cross_entropy(self(features[batch]) / TEMPERATURE, softmax(targets[batch] / TEMPERATURE, 1))
                (loss * TEMPERATURE**2).backward()
                pace = min((step + 1) / WARM_UP_STEPS, 1 - step / len(batches))
                for optimizer in optimizers:
                    optimizer.param_groups[0]["lr"] = pace * optimizer.defaults["lr"]
                    optimizer.step()
                    optimizer.zero_grad()
                advance(1)

    def finish(self, encoder: StaticEncoder) -> Head:
        """Give the encoder its weights, and return its head, which takes over the scale."""
        learned = {name: parameter.detach().numpy() for name, parameter in self.named_parameters()}
        encoder.arrays["table"] = learned["table"].astype(np.float16).astype(np.float32)  # as it will be stored
        encoder.arrays |= {"weight": learned["hidden.weight"].T, "bias": learned["hidden.bias"] / self.scale}
        weight = self.scale * np.hstack([learned["direct.weight"], learned["out.weight"]])
        return Head(weight, learned["direct.bias"] + learned["out.bias"], cosine=False)
