"""The three presets, and how settings override them."""

from dataclasses import dataclass, replace
from typing import Literal

from mathtag.core.settings import MINILM, MULTILINGUAL, CorpusName, TrainSettings


@dataclass(frozen=True)
class Recipe:
    """Everything that decides how a model is trained. The defaults are the `standard` preset."""

    preset: str = "standard"
    encoder: str = MINILM
    languages: tuple[str, ...] = ("en",)
    seed: int = 0
    pooling: Literal["mean", "cls"] = "mean"  # under "mean", an encoder that names another pooling gets its own
    batch_size: int = 32
    max_length: int = 128  # tokens kept of a text
    short_length: int = 128  # tokens kept by a classifier that sees no problems

    tapt_corpus: CorpusName | None = "all"  # None gives each classifier the corpus of its own kind
    tapt_steps: int = 100
    tapt_learning_rate: float = 5e-5
    tapt_sees_held_out: bool = False
    tapt_guard: bool = True  # hold sentence vectors near the original ones, and undo a TAPT that harms them

    classifier_per_kind: bool = False
    tuned_share: float = 1 / 3  # the share of the encoder's layers that are tuned, from the top
    frozen_embeddings: bool = True
    dropout: bool = False
    attention_dropout: bool = False
    cosine_head: bool = True
    epochs: int = 3
    patience: int = 2
    learning_rate: float = 5e-4
    whole_learning_rate: float = 5e-5  # for an encoder whose layers are all tuned
    starter_learning_rate: float = 2e-4  # for an encoder that begins as the starter model's
    head_learning_rate: float = 1e-3
    max_steps: int | None = None
    max_tokens: int | None = 2_000_000  # seen over all epochs; with `max_rows`, it bounds the time on any catalog
    max_encoded_tokens: int | None = 1_000_000  # in the examples that the encoder reads; the linear model reads all
    max_rows: int | None = 20_000  # caps the user's labeled rows, and the TAPT corpus
    family_cap: int | None = 10  # variants of a template that TAPT reads, or that fine-tuning sees with the same labels
    starter_examples: bool = True
    starter_weights: bool = True  # begin as the starter model, where the encoder and the framework are its own
    max_starter_examples: int | None = 16_000  # that the encoder reads; the linear model reads all
    own_repeats: int = 2  # how often an epoch shows each of the user's labeled rows
    linear_blend: bool = True
    prior: bool = True


PRESETS = {
    "standard": Recipe(),
    "quick": Recipe(preset="quick", tapt_steps=0, tuned_share=0, epochs=5, max_tokens=None, max_rows=5_000),
    "paper": Recipe(
        preset="paper",
        encoder="google-bert/bert-base-uncased",
        pooling="cls",
        max_length=512,
        tapt_corpus=None,
        tapt_steps=100_000,
        tapt_learning_rate=2e-5,
        tapt_sees_held_out=True,
        tapt_guard=False,
        classifier_per_kind=True,
        tuned_share=1,
        frozen_embeddings=False,
        dropout=True,
        attention_dropout=True,
        cosine_head=False,
        epochs=25,
        patience=5,
        learning_rate=2e-5,
        whole_learning_rate=2e-5,
        head_learning_rate=2e-5,
        max_tokens=None,
        max_encoded_tokens=None,
        max_rows=None,
        starter_examples=False,
        starter_weights=False,
        own_repeats=1,
        linear_blend=False,
        prior=False,
    ),
}


def recipe_for(settings: TrainSettings) -> Recipe:
    overrides = settings.model_dump(exclude_none=True, exclude={"device"})
    overrides["languages"] = tuple(sorted({"en", *settings.languages}))
    if "es" in settings.languages and not settings.encoder:
        overrides["encoder"] = MULTILINGUAL
    if settings.max_length:
        overrides["short_length"] = settings.max_length
    if settings.epochs or settings.max_steps:
        overrides["max_tokens"] = None  # the user has said how long to train
    if settings.learning_rate:
        overrides |= dict.fromkeys(["whole_learning_rate", "starter_learning_rate"], settings.learning_rate)
    if settings.learning_rate and not PRESETS[settings.preset].tuned_share:
        overrides["head_learning_rate"] = settings.learning_rate
    return replace(PRESETS[settings.preset], **overrides)
