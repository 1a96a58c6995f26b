"""Fine-tuning an encoder and its head on labeled examples, with early stopping."""

import math
import random
from bisect import bisect
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple, Self

import numpy as np
import torch
from torch.nn.functional import cross_entropy, linear, normalize
from torch.nn.utils.rnn import pad_sequence

from mathtag.core import progress
from mathtag.core.framework import Framework
from mathtag.model.encoders.torch_encoder import Encoder, Tokens
from mathtag.model.examples import Example, best_ranks, label_matrix, label_shares, texts_of
from mathtag.model.parts.dense import COSINE_SCALE, Head
from mathtag.model.presets import Recipe
from mathtag.model.training.checkpoints import NO_CHECKPOINTS, Checkpoints
from mathtag.model.training.data import TrainingData
from mathtag.model.training.loop import Loop, mixed_precision, speed_up_attention, trainable

# With fewer validation rows than this, their score is noise, and every epoch is run.
MIN_ROWS_TO_STOP_ON = 50
HEAD_START_ROWS = 5000
# These architectures keep their layers in `encoder.layer`, and each layer takes the hidden states and a mask.
_SPLITTABLE = ("bert", "roberta", "xlm-roberta")


class TunedEncoder:
    """Gives the vectors of fixed rows, by their indexes, while the recipe's share of the encoder's layers learns.

    The other layers run once, and their output is kept. An encoder that cannot be split is tuned whole.
    """

    def __init__(self, encoder: Encoder, rows: Sequence[Tokens], recipe: Recipe) -> None:
        self.encoder = encoder
        self.rows = rows
        self.parameters: list[torch.nn.Parameter] = []
        self.learning_rate = recipe.learning_rate
        self._vectors: torch.Tensor | None = None  # kept if no layer is tuned
        self._hidden: dict[int, torch.Tensor] = {}  # the lower layers' output, kept if only the upper ones are
        config = encoder.network.config
        if recipe.tuned_share == 0:
            self._vectors = self.embed(range(len(rows)), "Encoding examples")
        elif recipe.tuned_share < 1 and config.model_type in _SPLITTABLE:
            count = math.ceil(recipe.tuned_share * config.num_hidden_layers - 1e-9)
            self._upper_layers = encoder.network.encoder.layer[-count:].requires_grad_(True)
            self.parameters = list(self._upper_layers.parameters())
            self._run_lower_layers(count)
        else:
            self.parameters = trainable(encoder.network, recipe.frozen_embeddings)
            self.learning_rate = recipe.whole_learning_rate

    @torch.no_grad()
    def _run_lower_layers(self, skipped: int) -> None:
        stack = self.encoder.network.eval().encoder
        all_layers = stack.layer
        stack.layer = all_layers[:-skipped]
        with progress.bar("Encoding examples", sum(map(len, self.rows))) as advance:
            for group in self.passes(range(len(self.rows))):
                ids, mask = self.encoder.pad([self.rows[index] for index in group])
                hidden = self.encoder.network(input_ids=ids, attention_mask=mask).last_hidden_state.half()
                for index, states in zip(group, hidden, strict=True):
                    self._hidden[index] = states[: len(self.rows[index])]
                advance(int(mask.sum()))
        stack.layer = all_layers

    def passes(self, indexes: Sequence[int]) -> Iterable[list[int]]:
        return self.encoder.passes(self.rows, indexes) if self._vectors is None else [list(indexes)]

    def forward(self, group: list[int]) -> torch.Tensor:
        if self._vectors is not None:
            return self._vectors[group]
        rows = [self.rows[index] for index in group]
        if not self._hidden:
            return self.encoder.forward(rows)
        _, mask = self.encoder.pad(rows)
        additive_mask = torch.where(mask.bool(), 0.0, -1e4)[:, None, None, :]
        hidden = pad_sequence([self._hidden[index] for index in group], batch_first=True).float()
        for layer in self._upper_layers:
            hidden = layer(hidden, additive_mask)
        return self.encoder.pool(hidden, mask)

    @torch.no_grad()
    def embed(self, indexes: range, description: str) -> torch.Tensor:
        self.encoder.network.eval()
        vectors = torch.empty(len(self.rows), self.encoder.network.config.hidden_size, device=self.encoder.device)
        with progress.bar(description, sum(len(self.rows[index]) for index in indexes)) as advance:
            for group in self.passes(indexes):
                vectors[group] = self.forward(group)
                advance(sum(len(self.rows[index]) for index in group))
        return vectors[indexes.start : indexes.stop]


class TrainableHead(torch.nn.Module):
    """A `Head` while it learns."""

    def __init__(self, head: Head, framework: Framework, device: torch.device) -> None:
        super().__init__()
        self.weight = torch.nn.Parameter(torch.tensor(head.weight, device=device))
        self.bias = torch.nn.Parameter(torch.tensor(head.bias, device=device))
        self.framework = framework
        self.cosine = head.cosine

    @classmethod
    def at_means(cls, vectors: torch.Tensor, examples: Sequence[Example], framework: Framework, cosine: bool) -> Self:
        """Start each standard's row at the mean of its examples' vectors. So each needs an example."""
        shares = torch.tensor(label_shares(examples, framework), device=vectors.device)
        means = shares.T @ vectors / shares.sum(0).unsqueeze(1)
        weight = normalize(means if cosine else means - means.mean(0))
        bias = means.new_zeros(len(means)) if cosine else -weight @ means.mean(0)
        return cls(Head(weight.cpu().numpy(), bias.cpu().numpy(), cosine), framework, vectors.device)

    def forward(self, vectors: torch.Tensor) -> torch.Tensor:
        if self.cosine:
            return linear(COSINE_SCALE * normalize(vectors), normalize(self.weight), self.bias)
        return linear(vectors, self.weight, self.bias)

    def mean_reciprocal_rank(self, vectors: torch.Tensor, examples: Sequence[Example]) -> float:
        ranks = best_ranks(self(vectors).detach().cpu().numpy(), label_matrix(examples, self.framework))
        return float((1 / ranks).mean())

    def finished(self) -> Head:
        return Head(self.weight.detach().cpu().numpy(), self.bias.detach().cpu().numpy(), self.cosine)


@dataclass(frozen=True)
class FinetuneReport:
    examples: int
    steps: int
    epochs: int
    kept_epoch: int
    validation_mrr: list[float]  # the mean reciprocal rank after each epoch, if there were enough rows to stop on


class Known(NamedTuple):
    """What a classifier that begins as the starter model is to keep."""

    head: Head
    probabilities: np.ndarray  # the starter model's for each of `TrainingData.starter`, in place of their labels


class Tuned(NamedTuple):
    head: TrainableHead
    report: FinetuneReport
    validation_vectors: np.ndarray


def planned_steps(lengths: Sequence[int], recipe: Recipe) -> int:
    """How many steps to train for, given the length in tokens of each row of an epoch."""
    epochs = min(recipe.epochs, (recipe.max_tokens or math.inf) / sum(lengths))
    steps = math.ceil(epochs * math.ceil(len(lengths) / recipe.batch_size))
    return min(steps, recipe.max_steps or steps)


def finetune(
    encoder: Encoder,
    data: TrainingData,
    recipe: Recipe,
    checkpoints: Checkpoints = NO_CHECKPOINTS,
    known: Known | None = None,
) -> Tuned:
    """Train the encoder in place, and leave it with the weights of the epoch that did best on validation."""
    rows = encoder.tokenize(texts_of(data.examples))
    count = bisect(list(accumulate(map(len, rows))), recipe.max_encoded_tokens or math.inf)
    train = data.examples[:count]
    rows = rows[:count] + encoder.tokenize(texts_of(data.validation))
    tuned = TunedEncoder(encoder, rows, recipe)
    targets = torch.tensor(label_shares(train, data.framework), device=encoder.device)
    if known:
        head = TrainableHead(known.head, data.framework, encoder.device)
        targets[len(data.wording) :][: len(data.starter)] = torch.tensor(known.probabilities)
    else:
        first = train[: len(data.wording) + (HEAD_START_ROWS if recipe.cosine_head else 0)]
        vectors = tuned.embed(range(len(first)), "Starting the head")
        head = TrainableHead.at_means(vectors, first, data.framework, recipe.cosine_head)
    if not recipe.attention_dropout:
        speed_up_attention(encoder.network)

    epoch_rows = np.repeat(np.arange(count), data.repeats(recipe.own_repeats)[:count])
    lengths = [len(rows[row]) for row in epoch_rows]
    epoch_steps = math.ceil(len(lengths) / recipe.batch_size)
    rate = recipe.starter_learning_rate if known else tuned.learning_rate
    groups = [(tuned.parameters, rate), (list(head.parameters()), recipe.head_learning_rate)]
    loop = Loop("finetuning", groups, planned_steps(lengths, recipe), checkpoints)
    scores = loop.extra.setdefault("scores", [])
    for batch in loop.batches(lengths, recipe.batch_size, random.Random(recipe.seed)):
        encoder.network.train(recipe.dropout)
        for group in tuned.passes(epoch_rows[batch].tolist()):
            with mixed_precision(encoder.device):
                vectors = tuned.forward(group)
            loss = cross_entropy(head(vectors.float()), targets[group], reduction="sum")
            (loss / len(batch)).backward()
        loop.step()
        if len(data.validation) >= MIN_ROWS_TO_STOP_ON and (loop.done % epoch_steps == 0 or loop.done == loop.total):
            vectors = tuned.embed(range(count, len(rows)), "Validating")
            scores.append(head.mean_reciprocal_rank(vectors, data.validation))
            epochs_without_gain = len(scores) - 1 - np.argmax(scores)
            if epochs_without_gain == 0:
                loop.extra["best_weights"] = [weight.detach().to("cpu", copy=True) for weight in loop.parameters]
            if epochs_without_gain >= recipe.patience:
                loop.total = loop.done

    kept_epoch = epochs = math.ceil(loop.done / epoch_steps)
    if scores:
        loop.set_weights(loop.extra["best_weights"])
        kept_epoch = int(np.argmax(scores)) + 1
    validation = tuned.embed(range(count, len(rows)), "Validating").cpu().numpy()
    return Tuned(head, FinetuneReport(count, loop.done, epochs, kept_epoch, scores), validation)
