"""Fine-tuning an encoder and its head on labeled examples, with early stopping."""

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch.nn.functional import cross_entropy, normalize

from mathtag.core import progress
from mathtag.tasks.labeling.encoder import Encoder, Tokens
from mathtag.tasks.labeling.head import Head
from mathtag.tasks.training.examples import Example, best_ranks, label_matrix, texts_of
from mathtag.tasks.training.loop import (
    Optimizer,
    drop_attention_dropout,
    epoch_batches,
    mixed_precision,
    snapshot,
    trainable,
)
from mathtag.tasks.training.presets import Recipe

# With fewer validation rows than this, their score is noise, and every epoch is run.
FEWEST_TO_STOP_ON = 50


@dataclass(frozen=True)
class FinetuneReport:
    examples: int
    steps: int
    epochs: int
    kept_epoch: int
    validation_mrr: list[float]
    """Mean reciprocal rank after each epoch; empty where there were too few rows to stop on."""


def head_from_wording(encoder: Encoder, wording: Sequence[Example], cosine: bool) -> Head:
    """A head whose row for each standard points at that standard's wording, so none needs a labeled row."""
    vectors = encoder.embed(encoder.tokenize(texts_of(wording)))
    labels = torch.tensor(label_matrix(wording), dtype=vectors.dtype, device=vectors.device)
    means = labels.T @ vectors / labels.sum(0).unsqueeze(1)
    if cosine:
        return Head(normalize(means), means.new_zeros(len(means)), cosine=True)
    center = means.mean(0)
    weight = normalize(means - center)
    return Head(weight, -weight @ center, cosine=False)


class EarlyStopping:
    def __init__(self, module: torch.nn.Module, patience: int) -> None:
        self.module, self.patience = module, patience
        self.scores: list[float] = []
        self.best_epoch = 0

    def should_stop(self, score: float) -> bool:
        if score > max(self.scores, default=-math.inf):
            self.best_epoch, self.best_weights = len(self.scores) + 1, snapshot(self.module)
        self.scores.append(score)
        return len(self.scores) - self.best_epoch >= self.patience

    def restore_best(self) -> None:
        if self.scores:
            self.module.load_state_dict(self.best_weights)


def planned_steps(rows: Sequence[Tokens], recipe: Recipe) -> int:
    epochs = min(recipe.epochs, (recipe.max_tokens or math.inf) / sum(map(len, rows)))
    steps = math.ceil(epochs * math.ceil(len(rows) / recipe.batch_size))
    return min(steps, recipe.max_steps or steps)


def finetune(
    encoder: Encoder, head: Head, train: Sequence[Example], validation: Sequence[Example], recipe: Recipe
) -> FinetuneReport:
    """Train in place, and leave the weights of the epoch that did best on validation."""
    rng = random.Random(recipe.seed)
    rows, validation_rows = encoder.tokenize(texts_of(train)), encoder.tokenize(texts_of(validation))
    labels = torch.tensor(label_matrix(train), device=encoder.device)
    lengths, steps = [len(row) for row in rows], planned_steps(rows, recipe)
    if recipe.frozen_encoder:
        with progress.bar("Encoding examples", len(rows) + len(validation_rows)) as advance:
            frozen, frozen_validation = encoder.embed(rows, advance), encoder.embed(validation_rows, advance)
    if not recipe.attention_dropout:
        drop_attention_dropout(encoder.network)
    body = [] if recipe.frozen_encoder else trainable(encoder.network, recipe.frozen_embeddings)
    optimizer = Optimizer([(body, recipe.learning_rate), (list(head.parameters()), recipe.head_learning_rate)], steps)
    stopping = EarlyStopping(torch.nn.ModuleList([encoder.network, head]), recipe.patience)

    done = epochs = 0
    with progress.bar("Fine-tuning", steps) as advance:
        while done < steps:
            encoder.network.train()
            for batch in epoch_batches(lengths, recipe.batch_size, rng)[: steps - done]:
                for group in [batch] if recipe.frozen_encoder else encoder.passes(rows, batch):
                    with mixed_precision(encoder.device):
                        vectors = frozen[group] if recipe.frozen_encoder else encoder.forward([rows[i] for i in group])
                    (_loss(head(vectors.float()), labels[group]) / len(batch)).backward()
                optimizer.step()
                done += 1
                advance(1)
            epochs += 1
            if len(validation) >= FEWEST_TO_STOP_ON:
                vectors = frozen_validation if recipe.frozen_encoder else encoder.embed(validation_rows)
                ranks = best_ranks(head(vectors).detach().cpu().numpy(), label_matrix(validation))
                if stopping.should_stop(float((1 / ranks).mean())):
                    break
    stopping.restore_best()
    return FinetuneReport(len(train), done, epochs, stopping.best_epoch or epochs, stopping.scores)


def _loss(scores: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
    """An example with several labels shares its weight among them."""
    return cross_entropy(scores, labels / labels.sum(1, keepdim=True), reduction="sum")
