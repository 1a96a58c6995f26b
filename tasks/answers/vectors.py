"""Sentence vectors from a pretrained encoder. A project's model would not do: it is tuned to tell standards apart."""

import json
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from mathtag.core import progress
from mathtag.core.checksums import record_checksums
from mathtag.core.errors import MathtagError
from mathtag.core.files import atomic, cache_folder, digest, made_once, model_digest, write_json
from mathtag.core.project import Project
from mathtag.core.settings import MINILM, AnswerSettings
from mathtag.model.arithmetic import normalize
from mathtag.model.encoders.devices import choose_device
from mathtag.model.encoders.reading import Reading, own_reading
from mathtag.model.encoders.runtime import Embedder, ensure_exported, load_encoder
from mathtag.model.texts import Texts

MAX_TOKENS = 256  # as MiniLM's makers use it
MAX_CACHED_VECTORS = 50_000  # under 100 MB of MiniLM's
_READING = "reading.json"


class SentenceEncoder:
    """The encoder that is named, else the project's, else MiniLM. It is loaded when a text first needs it."""

    def __init__(self, project: Project | None, named: str | None = None) -> None:
        name = named or (project.settings.answers if project else AnswerSettings()).encoder
        folder = project.resolve(name) if project and not named else Path(name).expanduser()
        self.name = str(folder.resolve()) if folder.is_dir() else name
        self.device = project.settings.train.device if project else "auto"
        # Stored measures and heads are valid only for this key. Other encoders than MiniLM bring their own pooling.
        self.key = model_digest(self.name) if self.name == MINILM else digest(model_digest(self.name), _READING)
        self.cache_misses = 0
        self._cache: dict[str, np.ndarray] = {}
        self._embedder: Embedder | None = None

    def vectors(self, texts: Sequence[str]) -> dict[str, np.ndarray]:
        """Unit vectors by text. An empty text gets zeros."""
        distinct = list(dict.fromkeys(texts))
        if not distinct:
            return {}
        self._embedder = self._embedder or self.load()
        vectors = normalize(self._embedder.vectors(Texts(distinct)).astype(np.float32))
        return {text: vector * bool(text) for text, vector in zip(distinct, vectors, strict=True)}

    def cached_vectors(self, texts: Sequence[str]) -> dict[str, np.ndarray]:
        """`vectors` for references and questions, which come again with each answer."""
        if len(self._cache) > MAX_CACHED_VECTORS:
            self._cache.clear()
        new = self.vectors([text for text in texts if text not in self._cache])
        self._cache |= new
        self.cache_misses += len(new.keys() - {""})
        return {text: self._cache[text] for text in texts}

    def load(self) -> Embedder:
        """Load the encoder's ONNX export from the cache folder. Only making that export, once, needs torch."""
        folder = made_once(cache_folder() / f"sentence-encoder-{self.key[:12]}", partial(_export, self.name))
        reading = Reading(*json.loads((folder / _READING).read_text(encoding="utf-8")))
        return load_encoder(folder, reading, choose_device(self.device))


def _export(name: str, folder: Path) -> None:
    progress.note(f"Preparing the encoder {name}, once. It is kept in {folder.parent}.")
    from mathtag.model.encoders.torch_encoder import Encoder  # noqa: PLC0415 - it imports torch

    try:
        encoder = Encoder.load(name, own_reading(name, MAX_TOKENS), "cpu")
    except MathtagError as error:
        raise type(error)(str(error).replace("train.encoder", "--encoder, or answers.encoder")) from error
    with atomic(folder) as temporary:
        encoder.save(temporary)
        ensure_exported(temporary, encoder.reading)
        write_json(temporary / _READING, encoder.reading)
        record_checksums(temporary)
