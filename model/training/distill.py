"""Distilling a full model into the fast profile's model.

The distilled model keeps the linear model, prior and hints, which are cheap. A static encoder and a head stand in for
the transformer and its head.
"""

import math
import shutil
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch.nn.functional import cross_entropy, embedding_bag, normalize, relu, softmax

from mathtag.core import progress
from mathtag.core.files import digest, file_digest, remove, sync_and_rename
from mathtag.core.version import VERSION
from mathtag.model.card import TRAINED_ON, base_id, distilled_id, finish_folder
from mathtag.model.classifier import Classifier
from mathtag.model.encoders.static_encoder import FILE, StaticEncoder
from mathtag.model.examples import NO_OWN_ROWS, Example, OwnRows, texts_of
from mathtag.model.model import Model
from mathtag.model.parts.blend import Blend
from mathtag.model.parts.dense import Head
from mathtag.model.texts import Texts
from mathtag.model.training.calibrate import MIN_ROWS, fit_sharpness
from mathtag.model.training.parts import fit_not_math_detector
from mathtag.model.training.transfer import TransferTexts

BATCH_SIZE = 2048
WIDTH, HIDDEN = 256, 512
EPOCHS, STEP_ROWS, WARM_UP_STEPS = 4, 256, 30
LAYER_RATE, TABLE_RATE = 3e-3, 2e-3
# High, so that the full model's order is learned far down the ranks, where the linear model may find its choice.
TEMPERATURE = 4.0
# How strongly the first guess at the head is drawn toward 0, counted in texts.
RIDGE = 1000.0
# Added to the number of texts that have a token, which limits how rare it can count as being.
IDF_SMOOTHING = 20
# The full model is asked when the first probability leads the second by less than this. On titles the distilled model
# is nearly as often right as the full one, and on the other kinds it is not.
DOUBT_MARGINS = {"description": 0.08, "problem": 0.06}


def distill_model(full: Model, asks_full_model: bool, own: OwnRows = NO_OWN_ROWS, sources: Sequence[str] = ()) -> Path:
    """Write a whole distilled model beside the full one, or nothing, and return its folder. The caller holds a lock."""
    started = time.monotonic()
    seed = full.card["recipe"]["seed"]
    temporary = full.folder.with_name(".distilling")  # a run would clear away the usual temporary name
    remove(temporary)
    reports = {}
    for name, report in full.card["classifiers"].items():
        original = full.classifiers[report["kinds"][0]]
        transfer = TransferTexts(full.framework, own, seed, full.languages)
        distilled, text_count = _distill(original, full.folder / name, transfer, seed)
        held_out = {
            kind: _calibrate(distilled, original, transfer.held_out(kind, MIN_ROWS)) for kind in original.blends
        }
        distilled.save(temporary / name)
        reports[name] = {
            "kinds": report["kinds"],
            "blends": {kind: blend._asdict() for kind, blend in distilled.blends.items()},
            "calibration": report["calibration"],
            "held_out": held_out,
            "texts": text_count,
        }
    weights_digest = digest(*(file_digest(temporary / name / FILE) for name in reports))
    folder = full.folder.with_name(distilled_id(full.folder.name, asks_full_model, weights_digest))
    card = {
        "model_id": folder.name,
        "teacher_id": full.folder.name,
        "base_id": base_id(full.card),
        "training_seconds": round(time.monotonic() - started),
        "versions": {"mathtag": VERSION},
        "recipe": full.card["recipe"],
        "labeled_rows": full.card.get("labeled_rows", 0),
        "cleaning": full.cleaning.model_dump(),
        "own_texts": len(own.texts),
        "sources": sorted({*sources, *full.card.get("sources", [])}),
        "doubt_margins": DOUBT_MARGINS if asks_full_model else {},
        "classifiers": reports,
    }
    if (full.folder / TRAINED_ON).exists():  # the starter model, which is never evaluated, has none
        shutil.copyfile(full.folder / TRAINED_ON, temporary / TRAINED_ON)
    finish_folder(temporary, card, full.framework)
    remove(folder)  # a damaged one, or one with these weights and an outdated card
    sync_and_rename(temporary, folder)
    return folder


def _distill(full: Classifier, folder: Path, transfer: TransferTexts, seed: int) -> tuple[Classifier, int]:
    """Returns the distilled classifier, and how many distinct texts it learned from."""
    encoder = StaticEncoder(folder, full.encoder.reading.max_length, full.linear)
    epoch = transfer.epoch()
    texts = sorted(dict.fromkeys(epoch), key=len)
    vectors = _encode(full, texts, "Running the full model")
    # One mix of the parts serves every kind, since their blends differ mostly in scale.
    mix = Blend(*np.mean(list(full.blends.values()), 0))
    batches = [slice(start, start + BATCH_SIZE) for start in range(0, len(texts), BATCH_SIZE)]
    scores = [mix.total(full.dense_scores(Texts(texts[batch]), vectors[batch])) for batch in batches]
    targets = torch.from_numpy(np.concatenate(scores))
    tokens = encoder.tokenizer.decode_batch([[token] for token in range(encoder.tokenizer.get_vocab_size())])
    token_vectors = _encode(full, [token.removeprefix("##") for token in tokens], "Encoding its vocabulary")

    token_counts = np.bincount(encoder.token_counts(Texts(texts), len(tokens)).indices, minlength=len(tokens))
    encoder.arrays["idf"] = np.log(len(texts) / (token_counts + IDF_SMOOTHING)).clip(0.2).astype(np.float32)
    features = encoder.features(Texts(texts))
    torch.manual_seed(seed)
    network = StaticNetwork(torch.from_numpy(vectors), targets, torch.from_numpy(token_vectors), features.shape[1])
    rows = {text: row for row, text in enumerate(texts)}
    network.fit(features, targets, [rows[text] for text in epoch], seed)
    head = network.finish(encoder)

    math_texts = Texts(texts_of([*transfer.built_in, *transfer.own.texts]))
    gate = (
        fit_not_math_detector(encoder.vectors(math_texts), encoder.vectors(Texts(transfer.not_math)))
        if full.gate
        else None
    )
    blends = {
        kind: blend._replace(neural=(blend.neural + blend.neighbors) / (mix.neural + mix.neighbors), neighbors=0.0)
        for kind, blend in full.blends.items()
    }
    memories = {name: memory.of_wording_alone() for name, memory in full.memories.items()}  # the head has the rest
    distilled = replace(full, encoder=encoder, head=head, gate=gate, blends=blends, memories=memories)
    return replace(distilled, neighbors=None, bridge=None), len(texts)


def _encode(full: Classifier, texts: list[str], description: str) -> np.ndarray:
    vectors = []
    with progress.bar(description, sum(map(len, texts))) as advance:
        for start in range(0, len(texts), BATCH_SIZE):
            batch = texts[start : start + BATCH_SIZE]
            vectors.append(full.vectors(Texts(batch)))
            advance(sum(map(len, batch)))
    return np.concatenate(vectors)


def _calibrate(distilled: Classifier, full: Classifier, rows: list[Example]) -> dict[str, Any]:
    """Fit the blend for the rows' kind, so that a first label's probability matches the full model's for that label.

    This needs no labels, and lets the full model's confidence and bounds serve both. Returns how often they agree.
    """
    kind = rows[0].kind
    texts = Texts(texts_of(rows))
    grades = [row.grade for row in rows]
    expected = full.blends[kind].probabilities(full.scores(texts, full.vectors(texts), kind, grades))
    scores = distilled.scores(texts, distilled.vectors(texts), kind, grades)
    choices = distilled.blends[kind].probabilities(scores).argmax(1)
    chances = expected[np.arange(len(rows)), choices]
    distilled.blends[kind] = fit_sharpness(scores, chances, np.ones(len(rows)), distilled.blends[kind])
    return {"n": len(rows), "agreement": float((choices == expected.argmax(1)).mean())}


class StaticNetwork(torch.nn.Module):
    """A `StaticEncoder` and its head while they learn."""

    @torch.no_grad()
    def __init__(self, vectors: torch.Tensor, targets: torch.Tensor, tokens: torch.Tensor, features: int) -> None:
        """Start from the full model's `vectors` and `targets` for the texts, and its vectors for the `tokens` alone."""
        super().__init__()
        centered = vectors - vectors.mean(0)
        axes = torch.linalg.eigh(centered.T @ centered).eigenvectors[:, -WIDTH:]
        width = axes.shape[1]
        self.scale = width**0.5
        # A token starts as the full model's vector of it, so that a word which no text here has still means something.
        tokens = (tokens - tokens.mean(0)) @ axes
        self.table = torch.nn.Parameter(torch.zeros(features, width))
        self.table[: len(tokens)] = tokens / tokens.norm(dim=1).mean()
        self.direct = torch.nn.Linear(width, targets.shape[1])
        self.hidden = torch.nn.Linear(width, HIDDEN)
        self.out = torch.nn.Linear(HIDDEN, targets.shape[1])
        self.out.weight.mul_(0.1)
        # The direct layer starts as a ridge regression.
        inputs = torch.cat([self.scale * normalize(centered @ axes), torch.ones(len(vectors), 1)], 1)
        outputs = targets - targets.mean(1, keepdim=True)
        fitted = torch.linalg.solve(inputs.T @ inputs + RIDGE * torch.eye(width + 1), inputs.T @ outputs)
        self.direct.weight.copy_(fitted[:-1].T)
        self.direct.bias.copy_(fitted[-1])

    def forward(self, features: sparse.csr_array) -> torch.Tensor:
        columns, starts = torch.from_numpy(features.indices).long(), torch.from_numpy(features.indptr[:-1]).long()
        weights = torch.from_numpy(features.data)
        summed = embedding_bag(columns, self.table, starts, mode="sum", per_sample_weights=weights, sparse=True)
        summed = self.scale * normalize(summed)
        return self.direct(summed) + self.out(relu(self.hidden(summed)))

    def fit(self, features: sparse.csr_array, targets: torch.Tensor, epoch_rows: list[int], seed: int) -> None:
        layers = [parameter for parameter in self.parameters() if parameter is not self.table]
        optimizers = [torch.optim.AdamW(layers, LAYER_RATE), torch.optim.SparseAdam([self.table], TABLE_RATE)]
        rng = np.random.default_rng(seed)
        order = np.concatenate([rng.permutation(epoch_rows) for _ in range(EPOCHS)])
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
