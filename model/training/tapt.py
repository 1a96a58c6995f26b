"""Task-adaptive pre-training: more masked language modeling, on the project's own text."""

import random
from collections.abc import Sequence
from dataclasses import asdict, dataclass

import torch
from torch.nn.functional import cosine_similarity, cross_entropy

from mathtag.core import progress
from mathtag.core.errors import InputError
from mathtag.core.framework import Framework
from mathtag.model.encoders.torch_encoder import Encoder, Tokens
from mathtag.model.examples import Example, best_ranks, label_matrix, texts_of, wording_examples
from mathtag.model.presets import Recipe
from mathtag.model.training.checkpoints import NO_CHECKPOINTS, Checkpoints, Steps, random_state, restore_random_state
from mathtag.model.training.finetune import head_from
from mathtag.model.training.loop import (
    Optimizer,
    drop_attention_dropout,
    endless_batches,
    mixed_precision,
    snapshot,
    trainable,
    trained_weights,
)
from mathtag.model.training.masking import MaskedModel

HELD_OUT_SHARE, MOST_HELD_OUT = 0.05, 500
MOST_HEAD_STEPS, HEAD_LEARNING_RATE = 60, 2e-3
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
    mlm_accuracy_before: float | None
    """Taken after a new head's warm-up, so that the gain is the encoder's."""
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
    """Adapt the encoder in place. `probe` is labeled training text, on which the guard looks for harm."""
    if encoder.tokenizer.mask_token_id is None:
        raise InputError(f'The encoder "{recipe.encoder}" has no mask token for TAPT. Set train.tapt_steps = 0.')
    if saved := checkpoints.load("adapted"):
        encoder.network.load_state_dict(saved["weights"], strict=False)
        restore_random_state(saved["random"], encoder.device)
        return TaptReport(**saved["report"])
    rng = random.Random(recipe.seed)
    rows = encoder.tokenize(corpus)
    rng.shuffle(rows)
    cut = min(MOST_HELD_OUT, int(len(rows) * HELD_OUT_SHARE))
    held_out, rows = rows[:cut], rows[cut:]
    probe = rng.sample(probe, min(PROBE_ROWS, len(probe)))
    probe_before = probe_quality(encoder, framework, probe) if probe else None

    model = MaskedModel(recipe.encoder, encoder)
    if not recipe.attention_dropout:
        drop_attention_dropout(model.network)
    warm_up = min(MOST_HEAD_STEPS, recipe.tapt_steps) if model.head_is_new else 0
    if warm_up:
        # The gradients of a random head would wreck the encoder, so the head first learns alone.
        model.start_head(rows)
        model.body.requires_grad_(False)
        optimizer = Optimizer([(model.head_parameters, HEAD_LEARNING_RATE)], warm_up)
        steps = Steps(checkpoints, "mlm-head", "the MLM head's training", optimizer, warm_up)
        _train(model, rows, steps, recipe, rng, "Training an MLM head", anchored=False)
    accuracy_before = model.accuracy(held_out, recipe.seed)

    head_rate = HEAD_LEARNING_RATE / 4 if model.head_is_new else recipe.tapt_learning_rate
    body = trainable(model.body, recipe.frozen_embeddings)
    optimizer = Optimizer([(body, recipe.tapt_learning_rate), (model.head_parameters, head_rate)], recipe.tapt_steps)
    anchored = recipe.tapt_guard and model.head_is_new
    steps = Steps(checkpoints, "tapt", "TAPT", optimizer, recipe.tapt_steps)
    _train(model, rows, steps, recipe, rng, "TAPT", anchored=anchored)
    accuracy_after = model.accuracy(held_out, recipe.seed)

    original = snapshot(encoder.network)
    encoder.network.load_state_dict(model.body.state_dict(), strict=False)  # an MLM has no pooler
    probe_after = probe_quality(encoder, framework, probe) if probe else None
    kept = not recipe.tapt_guard or (probe_after or 0) >= (probe_before or 0) - HARM_TOLERANCE
    if not kept:
        encoder.network.load_state_dict(original)
    report = TaptReport(
        len(rows), cut, recipe.tapt_steps, warm_up, accuracy_before, accuracy_after, probe_before, probe_after, kept
    )
    weights = trained_weights(model.body, optimizer) if kept else {}
    state = {"weights": weights, "random": random_state(encoder.device), "report": asdict(report)}
    checkpoints.save("adapted", "after TAPT", state)
    return report


@torch.no_grad()
def probe_quality(encoder: Encoder, framework: Framework, probe: Sequence[Example]) -> float:
    """Mean reciprocal rank of the right standard, when standards are ranked by their wording's nearness."""
    wording = wording_examples(framework)
    head = head_from(encoder.embed(encoder.tokenize(texts_of(wording))), wording, framework, cosine=True)
    scores = head(encoder.embed(encoder.tokenize(texts_of(probe)))).cpu().numpy()
    return float((1 / best_ranks(scores, label_matrix(probe, framework))).mean())


def _train(
    model: MaskedModel,
    rows: Sequence[Tokens],
    steps: Steps,
    recipe: Recipe,
    rng: random.Random,
    description: str,
    anchored: bool,
) -> None:
    """With `anchored`, each text's sentence vector is also pulled toward the one that the original encoder gives."""
    model.network.train()
    generator = torch.Generator().manual_seed(rng.getrandbits(32))
    if steps.done:
        generator.set_state(steps.extra["masking"])
    with progress.bar(description, steps.total) as advance:
        advance(steps.done)
        for batch in steps.over(endless_batches([len(row) for row in rows], recipe.batch_size, rng)):
            for group in model.encoder.passes(rows, batch):
                part = [rows[index] for index in group]
                with mixed_precision(model.encoder.device):
                    logits, targets, vectors = model.guess(part, generator)
                    loss = cross_entropy(logits, targets, reduction="sum") / max(1, len(targets))
                    if anchored:
                        loss = loss + ANCHOR_WEIGHT * (1 - cosine_similarity(vectors, model.encoder.embed(part))).mean()
                (loss * len(group) / len(batch)).backward()
            steps.optimizer.step()
            steps.extra["masking"] = generator.get_state()
            advance(1)
    steps.finish()
