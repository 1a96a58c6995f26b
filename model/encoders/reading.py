"""How an encoder is meant to read a text: what goes before it, how much of it, and how its tokens become one vector."""

import json
import re
from pathlib import Path
from typing import Any, Literal, NamedTuple

from mathtag.core.errors import InputError, MathtagError, first_line
from mathtag.core.settings import MINILM

Pooling = Literal["mean", "cls", "max"]

# The default encoder is the same on every machine, whatever its makers upload later.
REVISIONS = {MINILM: "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"}

# By the names in sentence-transformers' settings, old and new.
_POOLINGS: dict[str, Pooling] = {
    **dict.fromkeys(["mean", "mean_tokens", "mean_sqrt_len_tokens"], "mean"),
    **dict.fromkeys(["cls", "cls_token"], "cls"),
    **dict.fromkeys(["max", "max_tokens"], "max"),
}
# The E5 models need a prefix, and say so only in their README.
_E5 = re.compile(r"(?:^|[/\\_-])e5-(?:small|base|large)", re.IGNORECASE)


class Reading(NamedTuple):
    pooling: Pooling
    max_length: int
    prefix: str = ""


def own_reading(name: str, max_length: int) -> Reading:
    """As the encoder's sentence-transformers settings say. One that has none is read by the mean of its tokens."""
    if name == MINILM:
        return Reading("mean", max_length)
    return Reading(_pooling(name), max_length, _prefix(name))


def _pooling(name: str) -> Pooling:
    settings = _settings(name, "1_Pooling/config.json")
    flags = [key.removeprefix("pooling_mode_") for key, value in settings.items() if value is True]
    modes = settings.get("pooling_mode") or [flag for flag in flags if flag != "include_prompt"] or "mean"
    mode = modes if isinstance(modes, str) else " and ".join(modes)
    if mode not in _POOLINGS:
        raise InputError(
            f'The encoder "{name}" pools its tokens by {mode}, which mathtag does not do.\n'
            "Choose an encoder that takes their mean, their maximum or the first one."
        )
    return _POOLINGS[mode]


def _prefix(name: str) -> str:
    settings = _settings(name, "config_sentence_transformers.json")
    prompts = settings.get("prompts") or {}
    for prompt in (settings.get("default_prompt_name"), "classification", "query"):
        if prompts.get(prompt):
            return str(prompts[prompt])
    return "query: " if _E5.search(Path(name).name) else ""


def _settings(name: str, file: str) -> dict[str, Any]:
    """Empty if the encoder has no such file."""
    path = Path(name, file) if Path(name).is_dir() else _downloaded(name, file)
    return json.loads(path.read_text(encoding="utf-8")) if path and path.is_file() else {}


def _downloaded(name: str, file: str) -> Path | None:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache  # labeling never needs the Hub's client

    try:
        return Path(hf_hub_download(name, file))
    except Exception as error:  # the Hub's client and its HTTP library share no narrower base
        # The client wraps a mirror's 404, which lacks the Hub's own headers, in an error about the connection.
        responses = [getattr(one, "response", None) for one in (error, error.__cause__)]
        if any(getattr(response, "status_code", None) == 404 for response in responses):
            return None
        if isinstance(error, FileNotFoundError) and try_to_load_from_cache(name, file):
            return None  # offline, and an earlier download found that there is none
        raise not_loaded(name, error) from error


def not_loaded(name: str, error: Exception) -> MathtagError:
    action = "loaded" if Path(name).is_dir() else "downloaded"
    return MathtagError(
        f'The encoder "{name}" could not be {action}: {first_line(error)}\n'
        "Check the name and the connection to huggingface.co, or set train.encoder in mathtag.toml to a folder "
        "with a copy of the model. Its weights must be safetensors."
    )
