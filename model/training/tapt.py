"""Task-adaptive pre-training (TAPT): more masked language modeling (MLM), on the user's own text."""

import random
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import torch
from torch.nn.functional import cosine_similarity, cross_entropy
from transformers import AutoModelForMaskedLM

from mathtag.core.errors import InputError
from mathtag.core.framework import Framework
from mathtag.model.encoders.torch_encoder import SAFE_WEIGHTS, Encoder, Tokens, load_pretrained
from mathtag.model.examples import Example, texts_of, wording_examples
from mathtag.model.presets import Recipe
from mathtag.model.training import loop
from mathtag.model.training.checkpoints import NO_CHECKPOINTS, Checkpoints, State
from mathtag.model.training.finetune import TrainableHead

HELD_OUT_SHARE, MAX_HELD_OUT = 0.05, 500
MAX_HEAD_STEPS, HEAD_LEARNING_RATE = 60, 2e-3
ANCHOR_WEIGHT = 10.0
PROBE_ROWS = 1000
# A drop in the probe's mean reciprocal rank that is more than noise.
HARM_TOLERANCE = 0.01


@dataclass(frozen=True)
class TaptReport:
    texts: int
    held_out_texts: int
    steps: int
    head_warm_up_steps: int
    mlm_accuracy_before: float | None  # measured after a new head's warm-up, so that any gain is the encoder's
    mlm_accuracy_after: float | None
    probe_before: float | None
    probe_after: float | None
    kept: bool


def adapt(
    encoder: Encoder,
    corpus: Sequence[str],
    framework: Framework,
    probe: Sequence[Example],
    recipe: Recipe,
    checkpoints: Checkpoints = NO_CHECKPOINTS,
) -> TaptReport:
    """Adapt the encoder in place, unless that harms how it ranks the labeled examples in `probe`."""
    if encoder.tokenizer.mask_token_id is None:
        raise InputError(f'The encoder "{recipe.encoder}" has no mask token for TAPT. Set train.tapt_steps = 0.')
    state = checkpoints.load("adapted")
    if not state:
        state = _adapt_copy(MaskedModel(encoder, recipe), corpus, framework, probe, checkpoints)
        checkpoints.save("adapted", "after TAPT", state, replaces=["mlm-head", "tapt"])
    encoder.network.load_state_dict(state["weights"], strict=False)
    loop.restore_random_state(state["random"], encoder.device)
    return TaptReport(**state["report"])


def _adapt_copy(
    model: "MaskedModel", corpus: Sequence[str], framework: Framework, probe: Sequence[Example], saved: Checkpoints
) -> State:
    recipe = model.recipe
    rng = random.Random(recipe.seed)
    rows = model.original.tokenize(corpus)
    rng.shuffle(rows)
    cut = min(MAX_HELD_OUT, int(len(rows) * HELD_OUT_SHARE))
    held_out, rows = rows[:cut], rows[cut:]
    probe = rng.sample(probe, min(PROBE_ROWS, len(probe)))

    warm_up = min(MAX_HEAD_STEPS, recipe.tapt_steps) if model.head_is_new else 0
    if warm_up:  # the gradients of a random head would wreck the encoder, so the head first learns alone
        model.start_head(rows)
        model.body.requires_grad_(False)
        model.train(loop.Loop("mlm-head", [(model.head, HEAD_LEARNING_RATE)], warm_up, saved), rows, rng, False)
    before = model.accuracy(held_out)
    head_rate = HEAD_LEARNING_RATE / 4 if model.head_is_new else recipe.tapt_learning_rate
    body = loop.trainable(model.body, recipe.frozen_embeddings)
    groups = [(body, recipe.tapt_learning_rate), (model.head, head_rate)]
    model.train(loop.Loop("tapt", groups, recipe.tapt_steps, saved), rows, rng, recipe.tapt_guard and model.head_is_new)
    after = model.accuracy(held_out)

    probe_before = _probe_quality(model.original, framework, probe)
    probe_after = _probe_quality(replace(model.original, network=model.body), framework, probe)
    kept = not recipe.tapt_guard or (probe_after or 0) >= (probe_before or 0) - HARM_TOLERANCE
    report = TaptReport(len(rows), cut, recipe.tapt_steps, warm_up, before, after, probe_before, probe_after, kept)
    weights = {name: weight for name, weight in model.body.named_parameters() if kept and weight.requires_grad}
    return {"weights": weights, "random": loop.random_state(model.original.device), "report": asdict(report)}


def _probe_quality(encoder: Encoder, framework: Framework, probe: Sequence[Example]) -> float | None:
    """The mean reciprocal rank of the right standard, when standards are ranked by the nearness of their wording."""
    if not probe:
        return None
    wording = wording_examples(framework)
    head = TrainableHead.at_means(encoder.embed(encoder.tokenize(texts_of(wording))), wording, framework, cosine=True)
    return head.mean_reciprocal_rank(encoder.embed(encoder.tokenize(texts_of(probe))), probe)


def mask_tokens(ids: torch.Tensor, tokenizer: Any, generator: torch.Generator) -> tuple[torch.Tensor, torch.Tensor]:
    """Mask as BERT does: choose 15% of the tokens, then hide 80% of those, swap 10% and leave 10%."""
    chance, fate = torch.rand((2, *ids.shape), generator=generator).to(ids.device)
    swaps = torch.randint(len(tokenizer), ids.shape, generator=generator).to(ids.device)
    chosen = (chance < 0.15) & ~torch.isin(ids, torch.tensor(tokenizer.all_special_ids, device=ids.device))
    masked = torch.where(chosen & (fate < 0.8), tokenizer.mask_token_id, ids)
    return torch.where(chosen & (fate >= 0.9), swaps, masked), chosen


class MaskedModel:
    """A copy of the encoder, the `body`, with an MLM head. A sentence encoder's head is new."""

    def __init__(self, original: Encoder, recipe: Recipe) -> None:
        self.original = original
        self.recipe = recipe
        network, loading = load_pretrained(
            AutoModelForMaskedLM, recipe.encoder, output_loading_info=True, **SAFE_WEIGHTS
        )
        self.network = network.to(original.device)
        self.body = network.base_model
        self.body.load_state_dict(original.network.state_dict(), strict=False)  # which may be the starter model's
        in_body = set(self.body.parameters())
        self.head = [parameter for parameter in network.parameters() if parameter not in in_body]
        self.head_is_new = bool(loading["missing_keys"])
        if not recipe.attention_dropout:
            loop.speed_up_attention(network)

    @torch.no_grad()
    def start_head(self, rows: Sequence[Tokens]) -> None:
        """Make a new head guess by word frequency, so that its first steps need not learn that."""
        bias = self.network.get_output_embeddings().bias
        if bias is not None:
            counts = torch.bincount(torch.tensor([token for row in rows for token in row]), minlength=len(bias))
            bias.copy_(((counts + 0.01) / counts.sum()).log())

    def guess(self, rows: Sequence[Tokens], generator: torch.Generator) -> tuple[torch.Tensor, ...]:
        """Mask the rows. Returns the logits for the masked tokens, their true ids, and each row's sentence vector."""
        ids, attention = self.original.pad(rows)
        masked, chosen = mask_tokens(ids, self.original.tokenizer, generator)
        # Scoring the vocabulary at every position would cost as much as a small encoder itself.
        with self.network.get_output_embeddings().register_forward_pre_hook(lambda _, inputs: (inputs[0][chosen],)):
            output = self.network(input_ids=masked, attention_mask=attention, output_hidden_states=True)
        return output.logits, ids[chosen], self.original.pool(output.hidden_states[-1], attention)

    def train(self, steps: loop.Loop, rows: Sequence[Tokens], rng: random.Random, anchored: bool) -> None:
        """With `anchored`, each sentence vector is also pulled toward the one that the original encoder gives."""
        self.network.train()
        generator = torch.Generator().manual_seed(rng.getrandbits(32))
        if steps.done:
            generator.set_state(steps.extra["masking"])
        for batch in steps.batches([len(row) for row in rows], self.recipe.batch_size, rng):
            for group in self.original.passes(rows, batch):
                part = [rows[index] for index in group]
                with loop.mixed_precision(self.original.device):
                    logits, targets, vectors = self.guess(part, generator)
                    loss = cross_entropy(logits, targets, reduction="sum") / max(1, len(targets))
                    if anchored:
                        loss = loss + ANCHOR_WEIGHT * (1 - cosine_similarity(vectors, self.original.embed(part))).mean()
                (loss * len(group) / len(batch)).backward()
            steps.step()
            steps.extra["masking"] = generator.get_state()

    @torch.no_grad()
    def accuracy(self, rows: Sequence[Tokens]) -> float | None:
        """The share of masked tokens that are guessed right. Every call masks the same ones."""
        self.network.eval()
        generator = torch.Generator().manual_seed(self.recipe.seed)
        hits = []
        for group in self.original.passes(rows, range(len(rows))):
            logits, targets, _ = self.guess([rows[index] for index in group], generator)
            hits += (logits.argmax(1) == targets).tolist()
        return sum(hits) / len(hits) if hits else None
