import random
from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
import torch
from transformers import AutoConfig, AutoModel

from mathtag.core.framework import Framework
from mathtag.core.records import KINDS
from mathtag.core.settings import MULTILINGUAL, TrainSettings
from mathtag.core.starter import common_core
from mathtag.model.encoders.reading import Reading
from mathtag.model.encoders.torch_encoder import Encoder
from mathtag.model.examples import (
    OwnRows,
    best_ranks,
    label_matrix,
    spanish_examples,
    starter_examples,
    texts_of,
    wording_examples,
)
from mathtag.model.presets import MINILM, PRESETS, recipe_for
from mathtag.model.training.data import TrainingData, training_data
from mathtag.model.training.finetune import TrainableHead, TunedEncoder, finetune, planned_steps
from mathtag.model.training.loop import shuffled_batches
from mathtag.model.training.tapt import adapt, mask_tokens
from mathtag.model.training.train import train_classifier

WORDING, EXAMPLES = wording_examples(common_core()), starter_examples()[::4]
# A real encoder is slow, so it gets a sixth of the standards.
SMALL = Framework("Small", common_core().standards[::6])
SMALL_WORDING = wording_examples(SMALL)
TITLES = [example for example in EXAMPLES if example.kind == "title" and example.codes[0] in SMALL.positions]


def load(name):
    torch.manual_seed(0)
    return Encoder.load(str(name), Reading("mean", 64), torch.device("cpu"))


def data_of(framework, train, validation=()):
    return TrainingData(framework, ["title"], wording_examples(framework), [], train, list(validation), "all", [])


def snapshot(network):
    return {name: tensor.clone() for name, tensor in network.state_dict().items()}


def same_weights(first, second):
    return all(torch.equal(first[name], second[name]) for name in first)


def test_masking_follows_bert(tiny_encoder):
    tokenizer = load(tiny_encoder).tokenizer
    ids = torch.tensor([[tokenizer.cls_token_id, *[50] * 100, tokenizer.sep_token_id, tokenizer.pad_token_id]] * 500)
    masked, chosen = mask_tokens(ids, tokenizer, torch.Generator().manual_seed(0))
    assert not chosen[:, [0, -2, -1]].any()
    assert torch.equal(masked[~chosen], ids[~chosen])
    assert chosen.sum() / 50_000 == pytest.approx(0.15, abs=0.01)
    shares = [float((masked[chosen] == token).float().mean()) for token in (tokenizer.mask_token_id, 50)]
    assert shares == pytest.approx([0.8, 0.1], abs=0.02)


@pytest.mark.long
def test_tapt_teaches_a_real_sentence_encoder_without_harming_it():
    encoder = load(MINILM)
    before = snapshot(encoder.network)
    titles = [example.text for example in EXAMPLES if example.kind == "title"]
    corpus = titles[::200] * 200  # so few texts that a short run shows a gain beyond noise
    report = adapt(encoder, corpus, SMALL, TITLES[::5], replace(PRESETS["standard"], tapt_steps=25))
    assert report.head_warm_up_steps > 0
    assert report.mlm_accuracy_after > report.mlm_accuracy_before + 0.02
    assert report.kept
    assert not same_weights(before, snapshot(encoder.network))


def test_a_tapt_that_harms_the_encoder_is_undone():
    encoder = load(MINILM)
    before = snapshot(encoder.network)
    recipe = replace(PRESETS["standard"], tapt_steps=3, tapt_learning_rate=0.02)
    report = adapt(encoder, texts_of(TITLES[::20]), SMALL, TITLES[::20], recipe)
    assert report.probe_after < report.probe_before / 2
    assert not report.kept
    assert same_weights(before, snapshot(encoder.network))


def test_an_untrained_head_of_either_kind_knows_standards_by_their_wording():
    encoder, rows = load(MINILM), TITLES[::20]
    wording, vectors = (encoder.embed(encoder.tokenize(texts_of(examples))) for examples in (SMALL_WORDING, rows))
    for cosine in (True, False):
        head = TrainableHead.at_means(wording, SMALL_WORDING, SMALL, cosine)
        scores = head.finished().scores(vectors.numpy())
        assert scores == pytest.approx(head(vectors).detach().numpy(), abs=1e-4)
        assert (best_ranks(scores, label_matrix(rows, SMALL)) <= 3).mean() > 0.5


def test_early_stopping_keeps_the_best_epoch(tiny_encoder):
    encoder, validation = load(tiny_encoder), WORDING[:100]
    misleading = [
        example._replace(codes=other.codes) for example, other in zip(validation, WORDING[100:], strict=False)
    ]
    recipe = replace(PRESETS["standard"], epochs=40, learning_rate=0.01, head_learning_rate=0.01, patience=2)
    head, report, *_ = finetune(encoder, data_of(common_core(), misleading * 5, validation), recipe)
    assert report.epochs == report.kept_epoch + 2 < 40
    scores = head(encoder.embed(encoder.tokenize(texts_of(validation)))).detach().numpy()
    assert (1 / best_ranks(scores, label_matrix(validation, common_core()))).mean() == pytest.approx(
        max(report.validation_mrr), 0.01
    )
    assert report.validation_mrr[-1] < max(report.validation_mrr)


def test_the_standard_preset_caps_its_work_unless_told_otherwise():
    lengths = [250] * 20_000
    standard = recipe_for(TrainSettings())
    assert planned_steps(lengths, standard) * 32 * 250 == pytest.approx(standard.max_tokens, rel=0.01)
    assert planned_steps(lengths, recipe_for(TrainSettings(epochs=2))) == 1250
    assert planned_steps(lengths, recipe_for(TrainSettings(max_steps=7))) == 7


def test_an_epoch_has_every_row_once_with_little_padding():
    lengths = random.Random(0).choices(range(1, 200), k=3200)
    batches = list(islice(shuffled_batches(lengths, 32, random.Random(0)), 100))
    assert sorted(row for batch in batches for row in batch) == list(range(3200))
    assert sum(max(lengths[row] for row in batch) * len(batch) for batch in batches) < 1.05 * sum(lengths)


def test_the_upper_layers_give_what_the_whole_encoder_gives_and_only_they_learn():
    encoder, rows = load(MINILM), TITLES[::40]
    tokens, before = encoder.tokenize(texts_of(rows)), snapshot(encoder.network)
    upper = TunedEncoder(encoder, tokens, PRESETS["standard"])
    assert torch.allclose(upper.embed(range(len(rows)), ""), encoder.embed(tokens), atol=2e-3)
    tuned = finetune(encoder, data_of(SMALL, rows, rows), replace(PRESETS["standard"], max_steps=2))
    changed = {name for name, now in snapshot(encoder.network).items() if not torch.equal(now, before[name])}
    assert {name[: len("encoder.layer.4")] for name in changed} == {"encoder.layer.4", "encoder.layer.5"}
    assert np.allclose(tuned.validation_vectors, encoder.embed(tokens), atol=2e-3)


@pytest.mark.parametrize(("architecture", "split"), [("roberta", True), ("xlm-roberta", True), ("mpnet", False)])
def test_other_encoders_are_tuned_too_and_in_bfloat16(tiny_encoder, monkeypatch, architecture, split):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_bf16": True})
    encoder = load(tiny_encoder)
    shape = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 16}
    config = AutoConfig.for_model(architecture, vocab_size=len(encoder.tokenizer), pad_token_id=0, **shape)
    encoder.network = AutoModel.from_config(config)
    before = snapshot(encoder.network)
    tuned = finetune(encoder, data_of(SMALL, [], SMALL_WORDING[:40]), replace(PRESETS["standard"], max_steps=2))
    changed = {name for name, now in snapshot(encoder.network).items() if not torch.equal(now, before[name])}
    assert [any(f"layer.{layer}." in name for name in changed) for layer in (0, 1)] == [not split, True]
    assert np.allclose(
        tuned.validation_vectors, encoder.embed(encoder.tokenize(texts_of(SMALL_WORDING[:40]))), atol=5e-3
    )


def test_only_a_kind_with_enough_validation_rows_is_calibrated_on_them(tiny_encoder):
    titles = [example for example in EXAMPLES if example.kind == "title"]
    data = replace(data_of(common_core(), titles[::20], [*titles[1::60][:62], EXAMPLES[0]]), kinds=KINDS)
    recipe = replace(PRESETS["standard"], encoder=str(tiny_encoder), tapt_steps=0, max_steps=2)
    _, report = train_classifier(data, recipe, torch.device("cpu"))
    found = {kind: (one["calibrated_on"], one["validation_rows"]) for kind, one in report["calibration"].items()}
    assert found == {"title": ("validation", 62), "description": ("starter", 1), "problem": ("starter", 0)}


def test_the_encoder_reads_no_more_tokens_than_its_cap(tiny_encoder):
    encoder = load(tiny_encoder)
    most = sum(map(len, encoder.tokenize(texts_of(WORDING + EXAMPLES[:10]))))
    recipe = replace(PRESETS["standard"], max_steps=1, max_encoded_tokens=most)
    tuned = finetune(encoder, data_of(common_core(), EXAMPLES[:20]), recipe)
    assert tuned.report.examples == len(WORDING) + 10


def test_spanish_takes_a_multilingual_encoder_that_reads_every_spanish_example():
    recipe = recipe_for(TrainSettings(languages=["en", "es"]))
    data = training_data("all", common_core(), OwnRows(), recipe)
    assert (recipe.encoder, data.from_starter) == (MULTILINGUAL, False)
    assert {example.codes[0] for example in spanish_examples()} == set(common_core().codes)
    assert set(spanish_examples()) < set(data.starter)
    assert recipe_for(TrainSettings(languages=["es"], encoder="mine")).encoder == "mine"
