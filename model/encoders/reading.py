"""How an encoder is meant to read a text, according to its sentence-transformers settings."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import huggingface_hub

from mathtag.core.errors import InputError, MathtagError, first_line
from mathtag.core.settings import MINILM

# The default encoder is pinned, so that it is the same on every machine whatever its makers upload later.
REVISIONS = {MINILM: "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"}

# sentence-transformers' older names for the poolings.
_OLD_NAMES = {"mean_tokens": "mean", "mean_sqrt_len_tokens": "mean", "cls_token": "cls", "max_tokens": "max"}
# The E5 models need a prefix, and say so only in their README.
_E5 = re.compile(r"(?:^|[/\\_-])e5-(?:small|base|large)", re.IGNORECASE)


class Reading(NamedTuple):
    pooling: str  # how the tokens' vectors become one: "mean", "cls" or "max"
    max_length: int  # in tokens
    prefix: str = ""
    in_int8: bool = False  # whether its ONNX graph multiplies in 8 bits

    @property
    def max_characters(self) -> int:
        """Tokens average under 20 characters, so the rest of a huge text need not be tokenized."""
        return 20 * self.max_length

    def inputs(self, texts: Sequence[str]) -> list[str]:
        return [self.prefix + text[: self.max_characters] for text in texts]


def own_reading(name: str, max_length: int) -> Reading:
    """Read the settings of a pretrained encoder. One that has none is pooled by the mean."""
    if name == MINILM:
        return Reading("mean", max_length)
    return Reading(_pooling(name), max_length, _prefix(name))


def _pooling(name: str) -> str:
    settings = _settings(name, "1_Pooling/config.json")
    flags = [key.removeprefix("pooling_mode_") for key, value in settings.items() if value is True]
    modes = settings.get("pooling_mode") or [flag for flag in flags if flag != "include_prompt"] or "mean"
    mode = modes if isinstance(modes, str) else " and ".join(modes)
    if mode not in ("mean", "cls", "max", *_OLD_NAMES):
        raise InputError(
            f'The encoder "{name}" pools its tokens by {mode}, which mathtag does not do.\n'
            "Choose an encoder that takes their mean, their maximum or the first one."
        )
    return _OLD_NAMES.get(mode, mode)


def _prefix(name: str) -> str:
    settings = _settings(name, "config_sentence_transformers.json")
    prompts = settings.get("prompts") or {}
    for prompt in (settings.get("default_prompt_name"), "classification", "query"):
        if prompts.get(prompt):
            return str(prompts[prompt])
    return "query: " if _E5.search(Path(name).name) else ""


def _settings(name: str, file: str) -> dict[str, Any]:
    """Read a JSON file of the encoder's, from its folder or the Hub. A file that it lacks counts as empty."""
    try:
        path = Path(name, file) if Path(name).is_dir() else Path(huggingface_hub.hf_hub_download(name, file))
    except Exception as error:  # the Hub's client and its HTTP library share no narrower base
        # The client wraps a mirror's 404, which lacks the Hub's own headers, in an error about the connection.
        responses = [getattr(cause, "response", None) for cause in (error, error.__cause__)]
        if any(getattr(response, "status_code", None) == 404 for response in responses):
            return {}
        if isinstance(error, FileNotFoundError) and huggingface_hub.try_to_load_from_cache(name, file):
            return {}  # offline, and an earlier download found that there is no such file
        raise not_loaded(name, error) from error
    return json.loads(path.read_text(encoding="utf-8")) if path.is_file() else {}


def download(name: str, file: str) -> Path:
    """A file of a pinned encoder, from the Hub's cache if it is there."""
    try:
        return Path(huggingface_hub.hf_hub_download(name, file, revision=REVISIONS[name]))
    except Exception as error:  # the Hub's client and its HTTP library share no narrower base
        raise not_loaded(name, error) from error


def not_loaded(name: str, error: Exception) -> MathtagError:
    action = "loaded" if Path(name).is_dir() else "downloaded"
    return MathtagError(
        f'The encoder "{name}" could not be {action}: {first_line(error)}\n'
        "Check the name and the connection to huggingface.co, or set train.encoder in mathtag.toml to a folder "
        "with a copy of the model. Its weights must be safetensors."
    )
