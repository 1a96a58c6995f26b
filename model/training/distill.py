"""Distilling a full model into the small model of the cascade and the fast profile.

The distilled model keeps the linear model, prior and hints, which are cheap. A static encoder and a head stand in for
the transformer and its head.
"""

import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from mathtag.core import progress
from mathtag.model.classifier import Classifier
from mathtag.model.distilled import write_distilled
from mathtag.model.encoders.static_encoder import StaticEncoder
from mathtag.model.examples import NO_OWN_ROWS, Example, OwnRows, texts_of
from mathtag.model.handover import Handover
from mathtag.model.model import Model
from mathtag.model.parts.blend import Blend
from mathtag.model.texts import Texts
from mathtag.model.training.calibrate import MIN_ROWS, fit_sharpness
from mathtag.model.training.parts import fit_not_math_detector
from mathtag.model.training.static_network import StaticNetwork
from mathtag.model.training.transfer import TransferTexts

BATCH_SIZE = 2048
# Added to the number of texts that have a token, which limits how rare it can count as being.
IDF_SMOOTHING = 20
# Built-in examples to read, and epochs. A model that begins as the distilled starter model knows those examples.
FROM_SCRATCH, FROM_STARTER = (20_000, 4), (6_000, 3)


def distill_model(full: Model, handover: Handover, own: OwnRows = NO_OWN_ROWS, sources: Sequence[str] = ()) -> Path:
    """Write a distilled model beside the full one, and return its folder. The caller holds a lock."""
    started = time.monotonic()
    classifiers, reports = {}, {}
    for name, report in full.card["classifiers"].items():
        effort = FROM_STARTER if report.get("from_starter") else FROM_SCRATCH
        classifiers[name], reports[name] = distill_classifier(full, name, own, *effort)
    facts = {"training_seconds": round(time.monotonic() - started), "own_texts": len(own.texts), "classifiers": reports}
    return write_distilled(
        full, classifiers, facts | {"sources": sorted({*sources, *full.card.get("sources", [])})}, handover
    )


def distill_classifier(
    full: Model, name: str, own: OwnRows, built_in: int, epochs: int
) -> tuple[Classifier, dict[str, Any]]:
    """Returns the distilled classifier, and its part of the card."""
    report, seed = full.card["classifiers"][name], full.card["recipe"]["seed"]
    original = full.classifiers[report["kinds"][0]]
    transfer = TransferTexts(full.framework, own, seed, full.languages, built_in)
    distilled, texts = _distill(original, full.folder / name, transfer, seed, epochs, bool(report.get("from_starter")))
    held_out = {kind: _calibrate(distilled, original, transfer.held_out(kind, MIN_ROWS)) for kind in original.blends}
    blends = {kind: blend._asdict() for kind, blend in distilled.blends.items()}
    copied = {name: report[name] for name in ("kinds", "calibration")}
    return distilled, copied | {"blends": blends, "held_out": held_out, "texts": texts}


def _distill(
    full: Classifier, folder: Path, transfer: TransferTexts, seed: int, epochs: int, from_starter: bool
) -> tuple[Classifier, int]:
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
    torch.manual_seed(seed)
    if from_starter:
        network = StaticNetwork.as_starter(encoder)
    else:
        tokens = encoder.tokenizer.decode_batch([[token] for token in range(encoder.tokenizer.get_vocab_size())])
        of_tokens = _encode(full, [token.removeprefix("##") for token in tokens], "Encoding its vocabulary")
        counts = np.bincount(encoder.token_counts(Texts(texts), len(tokens)).indices, minlength=len(tokens))
        encoder.arrays["idf"] = np.log(len(texts) / (counts + IDF_SMOOTHING)).clip(0.2).astype(np.float32)
        terms = len(full.linear.terms) if full.linear else 0
        network = StaticNetwork.from_full_model(torch.from_numpy(vectors), targets, torch.from_numpy(of_tokens), terms)
    features = encoder.features(Texts(texts))
    rows = {text: row for row, text in enumerate(texts)}
    network.fit(features, targets, [rows[text] for text in epoch], epochs, seed)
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
