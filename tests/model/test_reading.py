"""An encoder is read with its own pooling and prefix, in training, in labeling and for answers."""

import json
import shutil
from dataclasses import replace
from functools import partial

import huggingface_hub
import numpy as np
import pytest
import torch
from transformers import AutoModel, AutoTokenizer

from mathtag.core.errors import InputError
from mathtag.core.framework import Framework, Standard
from mathtag.core.settings import MINILM
from mathtag.model.encoders import torch_encoder as encoders
from mathtag.model.encoders.reading import own_reading
from mathtag.model.model import Model
from mathtag.model.presets import PRESETS
from mathtag.model.texts import Texts
from mathtag.model.training.train import train_model
from mathtag.tasks.answers.vectors import SentenceEncoder

POOLS = {"cls_token": lambda hidden: hidden[0], "max_tokens": lambda hidden: hidden.amax(0)}


def encoder_with(tiny_encoder, folder, mode, prompts=None):
    (shutil.copytree(tiny_encoder, folder) / "1_Pooling").mkdir()
    settings = {"pooling_mode_mean_tokens": False, f"pooling_mode_{mode}": True, "include_prompt": True}
    (folder / "1_Pooling/config.json").write_text(json.dumps(settings))
    (folder / "config_sentence_transformers.json").write_text(json.dumps({"prompts": prompts or {}}))
    return folder


@torch.no_grad()
def vector(folder, text, mode):
    tokens = AutoTokenizer.from_pretrained(folder)(text, return_tensors="pt")
    return POOLS[mode](AutoModel.from_pretrained(folder)(**tokens).last_hidden_state[0]).numpy()


@pytest.mark.parametrize(
    ("name", "mode", "prompts", "prefix"),
    [("mine", "cls_token", {"query": "find: "}, "find: "), ("e5-small-v2", "max_tokens", None, "query: ")],
)
def test_answers_are_encoded_as_the_encoder_says(tiny_encoder, tmp_path, name, mode, prompts, prefix):
    folder = encoder_with(tiny_encoder, tmp_path / name, mode, prompts)
    [found] = SentenceEncoder(None, str(folder)).load().vectors(Texts(["area of a circle"]))
    assert np.allclose(found, vector(folder, f"{prefix}area of a circle", mode), atol=1e-4)


def test_a_trained_model_keeps_its_encoders_pooling_and_prefix(tiny_encoder, tmp_path):
    folder = encoder_with(tiny_encoder, tmp_path / "mine", "cls_token", {"query": "find: "})
    framework = Framework("Shapes", (Standard("area", "Find an area"), Standard("angle", "Measure an angle")))
    train_model(tmp_path / "model", replace(PRESETS["quick"], encoder=str(folder)), framework)
    [found] = Model.load(tmp_path / "model").classifiers["title"].vectors(Texts(["area of a circle"]))
    assert np.allclose(found, vector(folder, "find: area of a circle", "cls_token"), atol=1e-4)


def test_a_pooling_that_mathtag_lacks_is_refused(tiny_encoder, tmp_path):
    with pytest.raises(InputError, match="pools its tokens by lasttoken"):
        SentenceEncoder(None, str(encoder_with(tiny_encoder, tmp_path / "mine", "lasttoken"))).load()


def test_a_mirror_that_lacks_an_encoders_settings_is_no_failed_download(loopback, tmp_path, monkeypatch):
    download = partial(huggingface_hub.hf_hub_download, endpoint=loopback, cache_dir=tmp_path / "hub")
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    assert own_reading("someone/e5-small-v2", 128) == ("mean", 128, "query: ", False)


def test_the_default_encoder_is_asked_for_by_its_commit():
    class Loader:
        @staticmethod
        def from_pretrained(name, **options):
            return options.get("revision", "main")

    assert len(encoders.load_pretrained(Loader, MINILM)) == 40
