"""Making the fast profile's model from a trained one, into its folder.

A student keeps its teacher's linear model, prior and hints, which are cheap. A static encoder and a head stand in for
the transformer, its head and the neighbors.
"""

import shutil
import time
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np

from mathtag.core import progress, starter
from mathtag.core.checksums import record_checksums
from mathtag.core.files import digest, file_digest, remove, settle, write_json
from mathtag.core.version import FORMAT_VERSION, VERSION
from mathtag.model.calibration import calibrations_of
from mathtag.model.card import CARD, TRAINED_ON, distilled_id, write_framework
from mathtag.model.card_text import distilled_markdown
from mathtag.model.classifier import Classifier
from mathtag.model.encoders.onnx_encoder import load_tokenizer
from mathtag.model.encoders.static_encoder import FILE, Bags
from mathtag.model.examples import NO_OWN_ROWS, Example, OwnRows, texts_of
from mathtag.model.model import Model
from mathtag.model.parts.blend import Blend
from mathtag.model.texts import Texts
from mathtag.model.training.calibrate import FEWEST_ROWS, fit_sharpness
from mathtag.model.training.parts import fit_gate
from mathtag.model.training.static_fit import distill
from mathtag.model.training.transfer import Variations, material_for

TEXTS_PER_CALL = 2048
# The teacher is asked when the student's first probability is less than this much above its second. On titles the
# student is nearly as often right as the teacher, and on the other kinds it is not.
DOUBT_MARGINS = {"description": 0.08, "problem": 0.06}


def distill_model(teacher: Model, asks_teacher: bool, own: OwnRows = NO_OWN_ROWS, sources: Sequence[str] = ()) -> Path:
    """Write a whole student beside its teacher's folder, or nothing. The caller holds a lock for that."""
    started, folder, material = time.monotonic(), teacher.folder, material_for(teacher.framework, own)
    # Not under the usual temporary name, which a run would clear away.
    remove(temporary := folder.with_name(".student"))
    reports = {}
    for name, report in teacher.card["classifiers"].items():
        full, variations = teacher.classifiers[report["kinds"][0]], Variations(material, teacher.card["recipe"]["seed"])
        student, texts = _learn(full, folder / name, variations, teacher.card["recipe"]["seed"])
        reports[name] = _calibrate(student, full, variations, calibrations_of(teacher.card)) | {"texts": texts}
        student.save(temporary / name)
    model_id = distilled_id(
        folder.name, asks_teacher, digest(*(file_digest(temporary / name / FILE) for name in reports))
    )
    card = {
        "format_version": FORMAT_VERSION,
        "model_id": model_id,
        "teacher_id": teacher.model_id,
        "created_at": datetime.now(UTC).isoformat(timespec="seconds"),
        "training_seconds": round(time.monotonic() - started),
        "versions": {"mathtag": VERSION},
        "recipe": teacher.card["recipe"],
        "labeled_rows": teacher.card.get("labeled_rows", 0),
        "cleaning": teacher.cleaning.model_dump(),
        "own_texts": len(material.own),
        "sources": sorted({*sources, *teacher.card.get("sources", [])}),
        "doubt_margins": DOUBT_MARGINS if asks_teacher else {},
        "classifiers": reports,
    }
    write_json(temporary / CARD, card)
    (temporary / "README.md").write_text(distilled_markdown(card), encoding="utf-8")
    write_framework(temporary, teacher.framework)
    shutil.copyfile(folder / TRAINED_ON, temporary / TRAINED_ON)
    record_checksums(temporary)
    remove(folder.with_name(model_id))  # a damaged one, or one with these weights and an outdated card
    settle(temporary, folder.with_name(model_id))
    return folder.with_name(model_id)


def _learn(teacher: Classifier, folder: Path, variations: Variations, seed: int) -> tuple[Classifier, int]:
    """The student, with its teacher's blends, and how many texts it read."""
    length = teacher.encoder.reading.max_length
    bags, lessons = Bags(load_tokenizer(folder, length), length, teacher.linear), variations.lessons()
    texts = sorted(dict.fromkeys(lessons), key=len)
    tokens = bags.tokenizer.decode_batch([[token] for token in range(bags.tokens)])
    # One mix of the two parts serves every kind, whose blends differ mostly in scale.
    mix = Blend(*np.mean(list(teacher.blends.values()), 0))
    vectors = _read(teacher, texts, "The teacher reads")
    parts = np.array_split(vectors, -(-len(vectors) // TEXTS_PER_CALL))
    scores = np.concatenate([mix.total(teacher.encoder_scores(part)) for part in parts])
    token_vectors = _read(teacher, [token.removeprefix("##") for token in tokens], "The teacher reads its vocabulary")
    place = {text: index for index, text in enumerate(texts)}
    shown = np.array([place[text] for text in lessons])
    encoder, head = distill(bags, Texts(texts), shown, vectors, scores, token_vectors, seed)
    math = Texts(texts_of([*variations.material.built_in, *variations.material.own]))
    gate = fit_gate(encoder.vectors(math), encoder.vectors(Texts(starter.not_math()))) if teacher.gate else None
    blends = {
        kind: blend._replace(neural=(blend.neural + blend.neighbors) / (mix.neural + mix.neighbors), neighbors=0.0)
        for kind, blend in teacher.blends.items()
    }
    return replace(teacher, encoder=encoder, head=head, neighbors=None, gate=gate, blends=blends), len(texts)


def _read(teacher: Classifier, texts: list[str], doing: str) -> np.ndarray:
    vectors = []
    with progress.bar(doing, sum(map(len, texts))) as advance:
        for start in range(0, len(texts), TEXTS_PER_CALL):
            vectors.append(teacher.vectors(Texts(part := texts[start : start + TEXTS_PER_CALL])))
            advance(sum(map(len, part)))
    return np.concatenate(vectors)


def _calibrate(
    student: Classifier, teacher: Classifier, variations: Variations, calibrations: dict[str, Any]
) -> dict[str, Any]:
    """Set the student's blends, and give its part of the card.

    Its probability for its first label is fitted to the teacher's for that label, which needs no labeled row. The
    teacher's confidence and bounds then serve it too.
    """
    calibration, held_out = {kind: calibrations[kind] for kind in teacher.blends}, {}
    for kind in teacher.blends:
        rows = variations.held_out(kind, FEWEST_ROWS)
        theirs, scores = teacher.blends[kind].probabilities(_scores(teacher, rows)), _scores(student, rows)
        choices = student.blends[kind].probabilities(scores).argmax(1)
        chances = theirs[np.arange(len(rows)), choices]
        student.blends[kind] = fit_sharpness(scores, chances, np.ones(len(rows)), student.blends[kind])
        held_out[kind] = {"n": len(rows), "agreement": float((choices == theirs.argmax(1)).mean())}
    blends = {kind: blend._asdict() for kind, blend in student.blends.items()}
    return {"kinds": list(blends), "blends": blends, "calibration": calibration, "held_out": held_out}


def _scores(classifier: Classifier, rows: list[Example]) -> dict[str, np.ndarray]:
    texts = Texts(texts_of(rows))
    return classifier.scores(texts, classifier.vectors(texts), rows[0].kind, [row.grade for row in rows])
