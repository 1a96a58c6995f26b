"""Sentence vectors: a pretrained encoder's hidden states, pooled as its makers say."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path

import numpy as np

from mathtag.core import progress
from mathtag.core.checksums import is_intact, record_checksums
from mathtag.core.errors import MathtagError
from mathtag.core.files import atomic, cache_folder, digest, locked, model_digest, remove, write_json
from mathtag.core.project import Project
from mathtag.core.settings import MINILM, AnswerSettings
from mathtag.model.arithmetic import normalize
from mathtag.model.encoders.devices import choose_device
from mathtag.model.encoders.reading import Reading, own_reading
from mathtag.model.encoders.runtime import Embedder, ensure_exported, load_encoder
from mathtag.model.texts import Texts

# What MiniLM's makers read of a text.
MOST_TOKENS = 256
_READING = "reading.json"


class SentenceEncoder:
    """It is loaded when first needed. A project's own model will not do: it is tuned to tell standards apart."""

    def __init__(self, project: Project | None, named: str | None = None) -> None:
        name = named or (project.settings.answers if project else AnswerSettings()).encoder
        folder = project.resolve(name) if project and not named else Path(name).expanduser()
        self.name = str(folder.resolve()) if folder.is_dir() else name
        self.device = project.settings.train.device if project else "auto"
        # Of all that decides a text's vector. Another encoder's own settings count too.
        self.key = model_digest(self.name) if self.name == MINILM else digest(model_digest(self.name), _READING)

    def load(self) -> Embedder:
        folder = cache_folder() / f"encoder-{self.key[:12]}"
        if not self._is_prepared(folder):
            with locked(folder.with_name("encoder.lock")):
                if not self._is_prepared(folder):
                    remove(folder)
                    self._prepare(folder)
        reading = Reading(*json.loads((folder / _READING).read_text(encoding="utf-8")))
        return load_encoder(folder, reading, choose_device(self.device))

    def _is_prepared(self, folder: Path) -> bool:
        return (folder / _READING).exists() and is_intact(folder)

    def _prepare(self, folder: Path) -> None:
        progress.note(f"Preparing the encoder {self.name}, once. It is kept in {folder.parent}.")
        import torch

        from mathtag.model.encoders.torch_encoder import Encoder

        try:
            encoder = Encoder.load(self.name, own_reading(self.name, MOST_TOKENS), torch.device("cpu"))
        except MathtagError as error:
            raise type(error)(str(error).replace("train.encoder", "--encoder, or answers.encoder")) from error
        with atomic(folder) as temporary:
            encoder.save(temporary)
            ensure_exported(temporary, encoder.reading)
            write_json(temporary / _READING, encoder.reading)
            record_checksums(temporary)


class Vectors:
    """Unit vectors by text. That of an empty text is zero."""

    def __init__(self, encoder: SentenceEncoder, store: sqlite3.Connection) -> None:
        self._load, self._store = cache(encoder.load), store
        self.kept_texts = 0
        store.execute("create table vectors (key text primary key, vector blob)")

    def of(self, texts: Sequence[str]) -> dict[str, np.ndarray]:
        if not (distinct := list(dict.fromkeys(texts))):
            return {}
        found = normalize(self._load().vectors(Texts(distinct)).astype(np.float32))
        return {text: vector * bool(text) for text, vector in zip(distinct, found, strict=True)}

    def kept(self, texts: Sequence[str]) -> dict[str, np.ndarray]:
        """Likewise, but each text is encoded only once. The vectors wait on disk, so any number of them fit."""
        query, distinct = "select vector from vectors where key = ?", dict.fromkeys(texts)
        rows = {text: self._store.execute(query, [digest(text)]).fetchone() for text in distinct}
        new = self.of([text for text, row in rows.items() if not row])
        self._store.executemany("insert into vectors values (?, ?)", [(digest(one), new[one].tobytes()) for one in new])
        self.kept_texts += len(new.keys() - {""})
        return {text: np.frombuffer(row[0], np.float32) for text, row in rows.items() if row} | new


@contextmanager
def vectors_by(encoder: SentenceEncoder) -> Iterator[Vectors]:
    with closing(sqlite3.connect("")) as store:  # a temporary file, which goes however the process ends
        yield Vectors(encoder, store)
