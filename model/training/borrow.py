"""A model for a user's framework. It borrows a Common Core model's encoder as it is, and so is made in seconds."""

import shutil
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from mathtag.core.families import family_of
from mathtag.core.files import atomic
from mathtag.core.framework import Framework
from mathtag.core.records import KINDS
from mathtag.core.version import VERSION
from mathtag.model.arithmetic import normalize
from mathtag.model.calibration import public_calibration
from mathtag.model.card import TRAINED_ON, finish_folder
from mathtag.model.classifier import LAYOUT, Classifier
from mathtag.model.examples import NO_OWN_ROWS, OwnRows, texts_of
from mathtag.model.model import Model
from mathtag.model.parts import bridge, letters, linear
from mathtag.model.parts.blend import Blend
from mathtag.model.parts.dense import Head
from mathtag.model.parts.further import labeled_together
from mathtag.model.parts.memory import MOST_ROWS
from mathtag.model.parts.priors import Priors
from mathtag.model.texts import Texts
from mathtag.model.training.calibrate import calibrate_classifier
from mathtag.model.training.remember import memory_of, memory_weight, vectors_of

# How much a parent's statement counts beside a standard's own.
PARENT_SHARE = 0.18
# The files of a classifier's folder that are not its encoder's.
_PART_FILES = (LAYOUT, "head.safetensors", linear.TERMS, linear.WEIGHTS, letters.FILE, bridge.FILE)


def borrow_model(folder: Path, lender: Model, framework: Framework, own: OwnRows = NO_OWN_ROWS, **facts: Any) -> None:
    """Write a model for the framework, from a Common Core model and any labeled rows. `facts` go into its card."""
    started = time.monotonic()
    classifier = _borrowed(lender.classifiers["title"], framework)
    rows = [*own.train, *own.weak][:MOST_ROWS]
    classifier.together = labeled_together(own.train, framework)
    classifier.memories = {"memory": memory_of(classifier, rows)} if rows else {}
    vectors = vectors_of(classifier, texts_of(own.validation), "Reading the validation rows")
    weight = memory_weight(classifier, rows) if rows else 0.0
    report = {
        "kinds": list(KINDS),
        "examples": {"user": len(own.train), "weak": len(own.weak), "starter": 0, "wording": len(framework.codes)},
        "remembered_rows": len(rows),
        "tapt": None,
        **calibrate_classifier(classifier, KINDS, own.validation, vectors, "borrowed", weight),
    }
    card = {name: lender.card[name] for name in ("recipe", "encoder_revision", "cleaning")}
    card |= {"borrowed_from": lender.model_id, "classifiers": {"all": report}} | facts
    card["training_seconds"] = round(time.monotonic() - started)
    _write(folder, lender, classifier, card, {family_of(row.text) for row in rows})


def _borrowed(lender: Classifier, framework: Framework) -> Classifier:
    assert lender.linear
    statements = [standard.description for standard in framework.standards]
    parents = [standard.domain_name or standard.description for standard in framework.standards]
    vectors, of_parents = np.split(vectors_of(lender, statements + parents, "Reading the statements"), 2)
    weight = normalize(vectors) + PARENT_SHARE * normalize(of_parents)
    return replace(
        lender,
        priors=Priors(framework),
        head=Head(weight, np.zeros(len(weight), np.float32), cosine=True),
        bridge=bridge.Bridge.fit(framework, Texts(statements), vectors, lender.head, lender.linear),
        is_borrowed=True,
        prior=None,
        letters=None,
        blends={kind: Blend(**blend) for kind, blend in public_calibration("borrowed")["blends"].items()},
        confidences={},
    )


def _write(folder: Path, origin: Model, classifier: Classifier, card: dict[str, Any], families: set[str]) -> None:
    with atomic(folder) as temporary:
        not_the_encoders = shutil.ignore_patterns(".*", *_PART_FILES)
        shutil.copytree(origin.folder / "all", temporary / "all", ignore=not_the_encoders)
        classifier.save_without_encoder(temporary / "all")
        pq.write_table(pa.table({"family": pa.array(sorted(families), pa.string())}), temporary / TRAINED_ON)
        own = {"model_id": folder.name, "versions": {"mathtag": VERSION}}
        finish_folder(temporary, card | own, classifier.priors.framework)
