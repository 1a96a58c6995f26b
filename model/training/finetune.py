"""Fine-tuning an encoder and its head on labeled examples, with early stopping."""

import math
import random
from bisect import bisect
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from itertools import accumulate
from typing import NamedTuple

import numpy as np
import torch
from torch.nn.functional import cross_entropy, normalize

from mathtag.core import progress
from mathtag.core.framework import Framework
from mathtag.model.encoders.torch_encoder import Encoder, Tokens
from mathtag.model.examples import Example, best_ranks, label_matrix, label_shares, texts_of
from mathtag.model.presets import Recipe
from mathtag.model.training.checkpoints import NO_CHECKPOINTS, Checkpoints, State, Steps
from mathtag.model.training.data import TrainingData
from mathtag.model.training.head import Head
from mathtag.model.training.loop import (
    Optimizer,
    assign,
    drop_attention_dropout,
    endless_batches,
    mixed_precision,
    trained_weights,
)
from mathtag.model.training.upper_layers import UpperLayers, tuned_part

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


class Tuned(NamedTuple):
    head: Head
    report: FinetuneReport
    vectors: np.ndarray
    """Of the examples that the encoder read, which are the first ones."""
    validation_vectors: np.ndarray


def head_from(vectors: torch.Tensor, examples: Sequence[Example], framework: Framework, cosine: bool) -> Head:
    """A head whose row for each standard points at its examples. With the wording among them, each has one."""
    shares = torch.tensor(label_shares(examples, framework), device=vectors.device)
    means = shares.T @ vectors / shares.sum(0).unsqueeze(1)
    if cosine:
        return Head(normalize(means), means.new_zeros(len(means)), cosine=True)
    center = means.mean(0)
    weight = normalize(means - center)
    return Head(weight, -weight @ center, cosine=False)


@dataclass
class EarlyStopping:
    parameters: Sequence[torch.nn.Parameter]
    patience: int
    scores: list[float] = field(default_factory=list)
    best_epoch: int = 0
    best_weights: Sequence[torch.Tensor] = ()

    def should_stop(self, score: float) -> bool:
        if score > max(self.scores, default=-math.inf):
            self.best_epoch = len(self.scores) + 1
            self.best_weights = [parameter.detach().to("cpu", copy=True) for parameter in self.parameters]
        self.scores.append(score)
        return len(self.scores) - self.best_epoch >= self.patience

    def restore_best(self) -> None:
        if self.best_weights:
            assign(self.parameters, self.best_weights)

    def state(self) -> State:
        return {"scores": self.scores, "best_epoch": self.best_epoch, "best_weights": self.best_weights}


def planned_steps(rows: Sequence[Tokens], recipe: Recipe) -> int:
    epochs = min(recipe.epochs, (recipe.max_tokens or math.inf) / sum(map(len, rows)))
    steps = math.ceil(epochs * math.ceil(len(rows) / recipe.batch_size))
    return min(steps, recipe.max_steps or steps)


def finetune(encoder: Encoder, data: TrainingData, recipe: Recipe, checkpoints: Checkpoints = NO_CHECKPOINTS) -> Tuned:
    """Train in place, and leave the weights of the epoch that did best on validation."""
    if state := checkpoints.load("tuned"):
        encoder.network.load_state_dict(state["weights"], strict=False)
    else:
        checkpoints.save("tuned", "after fine-tuning", state := _tune(encoder, data, recipe, checkpoints))
    head, report = Head(**state["head"], cosine=recipe.cosine_head), FinetuneReport(**state["report"])
    vectors, validation_vectors = np.split(state["vectors"].numpy(), [report.examples])
    return Tuned(head.to(encoder.device), report, vectors, validation_vectors)


def _tune(encoder: Encoder, data: TrainingData, recipe: Recipe, checkpoints: Checkpoints) -> State:
    rows = _within(encoder.tokenize(texts_of(data.examples)), recipe.max_encoded_tokens)
    train, validation = data.examples[: len(rows)], data.validation
    learned, held_out = range(len(rows)), range(len(rows), len(rows) + len(validation))
    part = tuned_part(
        encoder, rows + encoder.tokenize(texts_of(validation)), recipe.tuned_share, recipe.frozen_embeddings
    )
    untuned = part.embed(range(len(train) if recipe.cosine_head else len(data.wording)), "Starting the head")
    head = head_from(untuned, train[: len(untuned)], data.framework, recipe.cosine_head)

    shown = [row for row, times in zip(learned, data.repeats(recipe.own_repeats), strict=False) for _ in range(times)]
    lengths, planned = [len(rows[row]) for row in shown], planned_steps([rows[row] for row in shown], recipe)
    shares = torch.tensor(label_shares(train, data.framework), device=encoder.device)
    if not recipe.attention_dropout:
        drop_attention_dropout(encoder.network)
    rate = recipe.learning_rate if isinstance(part, UpperLayers) else recipe.whole_learning_rate
    groups = [(part.parameters(), rate), (list(head.parameters()), recipe.head_learning_rate)]
    optimizer, rng = Optimizer(groups, planned), random.Random(recipe.seed)
    steps = Steps(checkpoints, "finetuning", "fine-tuning", optimizer, planned)
    stopping = EarlyStopping(optimizer.parameters, recipe.patience, **steps.extra)

    steps_an_epoch = math.ceil(len(shown) / recipe.batch_size)
    with progress.bar("Fine-tuning", planned) as advance:
        advance(steps.done)
        for batch in steps.over(endless_batches(lengths, recipe.batch_size, rng)):
            encoder.network.train(recipe.dropout)
            for group in part.passes([shown[index] for index in batch]):
                with mixed_precision(encoder.device):
                    vectors = part.forward(group)
                loss = cross_entropy(head(vectors.float()), shares[group], reduction="sum")
                (loss / len(batch)).backward()
            optimizer.step()
            advance(1)
            if len(validation) >= FEWEST_TO_STOP_ON and (steps.done % steps_an_epoch == 0 or steps.done == planned):
                scores = head(part.embed(held_out, "Validating")).detach().cpu().numpy()
                stop = stopping.should_stop(
                    float((1 / best_ranks(scores, label_matrix(validation, data.framework))).mean())
                )
                steps.extra = stopping.state()
                if stop:
                    break
    steps.finish()
    stopping.restore_best()
    epochs = math.ceil(steps.done / steps_an_epoch)
    report = FinetuneReport(len(train), steps.done, epochs, stopping.best_epoch or epochs, stopping.scores)
    return {
        "weights": trained_weights(encoder.network, optimizer),
        "head": head.state_dict(),
        "report": asdict(report),
        "vectors": part.embed(range(held_out.stop), "Indexing examples").cpu(),
    }


def _within(rows: list[Tokens], most_tokens: int | None) -> list[Tokens]:
    return rows[: bisect(list(accumulate(map(len, rows))), most_tokens)] if most_tokens else rows
