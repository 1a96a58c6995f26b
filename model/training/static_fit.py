"""Fitting a static encoder and a head to the scores that a teacher's encoder leads to."""

import numpy as np
import torch
from scipy import sparse
from torch.nn import Linear
from torch.nn.functional import cross_entropy, embedding_bag, normalize, relu, softmax

from mathtag.core import progress
from mathtag.model.encoders.static_encoder import Bags, StaticEncoder
from mathtag.model.parts.head import Head
from mathtag.model.texts import Texts

WIDTH, HIDDEN = 256, 512
EPOCHS, BATCH, WARM_UP_STEPS = 4, 256, 30
LAYER_RATE, TABLE_RATE = 3e-3, 2e-3
# High, so that the student learns the teacher's order far down the ranks, where the linear model may find its choice.
TEMPERATURE = 4.0
# In texts: how far the first guess at the head is drawn toward 0, and how rare a token can count as being.
RIDGE, RAREST = 1000.0, 20


class _Network(torch.nn.Module):
    def __init__(self, table: torch.Tensor, standards: int) -> None:
        super().__init__()
        self.table, self.scale = torch.nn.Parameter(table), table.shape[1] ** 0.5
        self.direct, self.hidden = Linear(table.shape[1], standards), Linear(table.shape[1], HIDDEN)
        self.out = Linear(HIDDEN, standards)

    def forward(self, features: sparse.csr_array) -> torch.Tensor:
        columns, starts = (torch.from_numpy(one.astype(np.int64)) for one in (features.indices, features.indptr[:-1]))
        weights = torch.from_numpy(features.data)
        summed = embedding_bag(columns, self.table, starts, mode="sum", per_sample_weights=weights, sparse=True)
        summed = self.scale * normalize(summed)
        return self.direct(summed) + self.out(relu(self.hidden(summed)))


def distill(
    bags: Bags,
    texts: Texts,
    shown: np.ndarray,
    vectors: np.ndarray,
    scores: np.ndarray,
    token_vectors: np.ndarray,
    seed: int,
) -> tuple[StaticEncoder, Head]:
    """`shown` has an epoch's texts, by index. The teacher gave the others: for each text, and for each token alone."""
    torch.manual_seed(seed)
    holding = np.bincount(bags.token_counts(texts).indices, minlength=bags.tokens)
    idf = np.log(len(texts) / (holding + RAREST)).clip(0.2).astype(np.float32)
    features, targets = bags.features(texts, idf), torch.from_numpy(scores)
    network = _started(torch.from_numpy(vectors), targets, torch.from_numpy(token_vectors), features.shape[1])
    _train(network, features, targets, shown, np.random.default_rng(seed))
    learned = {name: one.detach().numpy() for name, one in network.named_parameters()}
    # The scale moves into the weights, which leaves the two parts of the encoder's vector of like size.
    scale, hidden = network.scale, (learned["hidden.weight"].T, learned["hidden.bias"] / network.scale)
    encoder = StaticEncoder(bags, idf, learned["table"].astype(np.float16).astype(np.float32), *hidden)
    weight = scale * np.hstack([learned["direct.weight"], learned["out.weight"]])
    return encoder, Head(weight, learned["direct.bias"] + learned["out.bias"], cosine=False)


@torch.no_grad()
def _started(vectors: torch.Tensor, targets: torch.Tensor, tokens: torch.Tensor, features: int) -> _Network:
    """A token starts as the teacher's vector of it, so that a word which no text here has still means something."""
    centered = vectors - vectors.mean(0)
    axes = torch.linalg.eigh(centered.T @ centered).eigenvectors[:, -WIDTH:]
    tokens = (tokens - tokens.mean(0)) @ axes
    table = torch.zeros(features, axes.shape[1])
    table[: len(tokens)] = tokens / tokens.norm(dim=1).mean()
    network = _Network(table, targets.shape[1])
    inputs = torch.cat([network.scale * normalize(centered @ axes), torch.ones(len(vectors), 1)], 1)
    wanted = targets - targets.mean(1, keepdim=True)
    fitted = torch.linalg.solve(inputs.T @ inputs + RIDGE * torch.eye(inputs.shape[1]), inputs.T @ wanted)
    network.direct.weight.copy_(fitted[:-1].T)
    network.direct.bias.copy_(fitted[-1])
    network.out.weight.mul_(0.1)
    return network


def _train(
    network: _Network, features: sparse.csr_array, targets: torch.Tensor, shown: np.ndarray, rng: np.random.Generator
) -> None:
    layers = [one for one in network.parameters() if one is not network.table]
    optimizers = [torch.optim.AdamW(layers, LAYER_RATE), torch.optim.SparseAdam([network.table], TABLE_RATE)]
    order = np.concatenate([rng.permutation(shown) for _ in range(EPOCHS)])
    batches = np.array_split(order, -(-len(order) // BATCH))

    def pace(step: int) -> float:
        return min((step + 1) / WARM_UP_STEPS, 1 - step / len(batches))

    schedules = [torch.optim.lr_scheduler.LambdaLR(optimizer, pace) for optimizer in optimizers]
    with progress.bar("Training the student", len(batches)) as advance:
        for batch in batches:
            cross_entropy(network(features[batch]) / TEMPERATURE, softmax(targets[batch] / TEMPERATURE, 1)).mul(
                TEMPERATURE**2
            ).backward()
            for optimizer, schedule in zip(optimizers, schedules, strict=True):
                optimizer.step()
                optimizer.zero_grad()
                schedule.step()
            advance(1)
