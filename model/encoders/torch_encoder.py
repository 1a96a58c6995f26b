"""A Hugging Face encoder in torch, which turns text into one vector."""

import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from transformers import AutoModel, AutoTokenizer

from mathtag.core.errors import MathtagError
from mathtag.core.progress import Advance
from mathtag.model.encoders.onnx_encoder import MOST_CHARACTERS_PER_TOKEN
from mathtag.model.encoders.reading import REVISIONS, Reading, not_loaded
from mathtag.model.texts import Texts

Tokens = list[int]

# Padded tokens in one forward pass, which bounds memory whatever the batch size.
TOKENS_PER_PASS = {"cpu": 1024, "mps": 8192, "cuda": 16384}
# Without gradients and in half precision, a GPU has room for so many times more.
HALF_PRECISION_FACTOR = 4


def load_pretrained(loader: Any, name: str, **options: Any) -> Any:
    """`from_pretrained` without remote code, and with an error that says what to do."""
    try:
        return loader.from_pretrained(name, revision=REVISIONS.get(name, "main"), trust_remote_code=False, **options)
    except Exception as error:  # the hub client, its HTTP library and safetensors share no narrower base
        raise not_loaded(name, error) from error


def load_network(loader: Any, name: str, **options: Any) -> Any:
    # Other weight formats are pickles.
    return load_pretrained(loader, name, use_safetensors=True, dtype=torch.float32, **options)


@dataclass
class Encoder:
    tokenizer: Any
    network: Any
    reading: Reading

    @classmethod
    def load(cls, name: str, reading: Reading, device: torch.device, **options: Any) -> Self:
        network = load_network(AutoModel, name, **options).to(device).eval()
        tokenizer = load_pretrained(AutoTokenizer, name)
        if len(tokenizer) <= len(tokenizer.all_special_ids) or tokenizer.pad_token_id is None:
            raise MathtagError(
                f'The encoder "{name}" has no tokenizer that can pad a batch. '
                "Set train.encoder to a BERT-like encoder, with its tokenizer files."
            )
        positions = getattr(network.config, "max_position_embeddings", reading.max_length)
        max_length = min(reading.max_length, tokenizer.model_max_length, positions)
        return cls(tokenizer, network, reading._replace(max_length=max_length))

    def in_half_precision(self) -> Self:
        self.network.half()
        return self

    @property
    def tokens_per_pass(self) -> int:
        return TOKENS_PER_PASS[self.device.type] * (HALF_PRECISION_FACTOR if self.network.dtype == torch.half else 1)

    def save(self, folder: Path) -> None:
        self.network.save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)
        for weights in folder.glob("model*.safetensors"):  # safetensors leaves them to their owner alone
            shutil.copymode(folder / "config.json", weights)

    @property
    def device(self) -> torch.device:
        return self.network.device

    def tokenize(self, texts: Sequence[str]) -> list[Tokens]:
        if not texts:
            return []
        _, max_length, prefix = self.reading
        heads = [prefix + text[: max_length * MOST_CHARACTERS_PER_TOKEN] for text in texts]
        return self.tokenizer(heads, truncation=True, max_length=max_length)["input_ids"]

    def pad(self, rows: Sequence[Tokens]) -> tuple[torch.Tensor, torch.Tensor]:
        """Token ids and their attention mask."""
        width = max(map(len, rows))
        ids = [row + [self.tokenizer.pad_token_id] * (width - len(row)) for row in rows]
        mask = [[1] * len(row) + [0] * (width - len(row)) for row in rows]
        return torch.tensor(ids, device=self.device), torch.tensor(mask, device=self.device)

    def pool(self, hidden: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        if self.reading.pooling == "cls":
            return hidden[:, 0]
        if self.reading.pooling == "max":
            return hidden.masked_fill(mask.unsqueeze(-1) == 0, -torch.inf).amax(1)
        return (hidden * mask.unsqueeze(-1)).sum(1) / mask.sum(1, keepdim=True)

    def forward(self, rows: Sequence[Tokens]) -> torch.Tensor:
        ids, mask = self.pad(rows)
        return self.pool(self.network(input_ids=ids, attention_mask=mask).last_hidden_state.float(), mask)

    def passes(self, rows: Sequence[Tokens], indexes: Sequence[int] | None = None) -> Iterator[list[int]]:
        """Group rows of like length, so that little of a forward pass is padding."""
        group: list[int] = []
        for index in sorted(range(len(rows)) if indexes is None else indexes, key=lambda index: len(rows[index])):
            if group and (len(group) + 1) * len(rows[index]) > self.tokens_per_pass:
                yield group
                group = []
            group.append(index)
        if group:
            yield group

    @torch.no_grad()
    def embed(self, rows: Sequence[Tokens], advance: Advance | None = None) -> torch.Tensor:
        """A vector for each row, in the rows' order."""
        self.network.eval()
        vectors = torch.empty(len(rows), self.network.config.hidden_size, device=self.device)
        for group in self.passes(rows):
            vectors[group] = self.forward([rows[index] for index in group])
            if advance:
                advance(len(group))
        return vectors

    def vectors(self, texts: Texts) -> np.ndarray:
        return self.embed(self.tokenize(texts.as_list())).cpu().numpy()
