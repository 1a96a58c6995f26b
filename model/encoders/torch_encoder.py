"""A Hugging Face encoder in torch, which turns a text into one vector, and its export to ONNX."""

import shutil
import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from transformers import AutoModel, AutoTokenizer

from mathtag.core.checksums import record_checksum
from mathtag.core.errors import MathtagError
from mathtag.core.files import scratch, sync_and_rename
from mathtag.model.encoders.onnx_encoder import GRAPH, WEIGHTS, OnnxEncoder, load_tokenizer
from mathtag.model.encoders.quantize import save_graph
from mathtag.model.encoders.reading import REVISIONS, Reading, not_loaded
from mathtag.model.texts import Texts

Tokens = list[int]

# The padded tokens in one forward pass, which bound the memory whatever the batch size.
TOKENS_PER_PASS = {"cpu": 1024, "mps": 8192, "cuda": 16384}
# Other formats of weights are pickles.
SAFE_WEIGHTS = {"use_safetensors": True, "dtype": torch.float32}


def load_pretrained(loader: Any, name: str, **options: Any) -> Any:
    """Call `from_pretrained` without remote code, and turn a failure into an error that says what to do."""
    try:
        return loader.from_pretrained(name, revision=REVISIONS.get(name, "main"), trust_remote_code=False, **options)
    except Exception as error:  # the Hub's client, its HTTP library and safetensors share no narrower base
        raise not_loaded(name, error) from error


@dataclass
class Encoder:
    tokenizer: Any
    network: Any
    reading: Reading

    @classmethod
    def load(cls, name: str, reading: Reading, device: torch.device | str, **options: Any) -> Self:
        network = load_pretrained(AutoModel, name, **SAFE_WEIGHTS, **options).to(device).eval()
        tokenizer = load_pretrained(AutoTokenizer, name)
        if len(tokenizer) <= len(tokenizer.all_special_ids) or tokenizer.pad_token_id is None:
            raise MathtagError(
                f'The encoder "{name}" has no tokenizer that can pad a batch. '
                "Set train.encoder to a BERT-like encoder, with its tokenizer files."
            )
        positions = getattr(network.config, "max_position_embeddings", reading.max_length)
        max_length = min(reading.max_length, tokenizer.model_max_length, positions)
        return cls(tokenizer, network, reading._replace(max_length=max_length))

    def save(self, folder: Path) -> None:
        self.network.save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)
        for weights in folder.glob("model*.safetensors"):  # safetensors makes them readable by their owner alone
            shutil.copymode(folder / "config.json", weights)

    @property
    def device(self) -> torch.device:
        return self.network.device

    def tokenize(self, texts: Sequence[str]) -> list[Tokens]:
        if not texts:
            return []
        return self.tokenizer(self.reading.inputs(texts), truncation=True, max_length=self.reading.max_length).input_ids

    def pad(self, rows: Sequence[Tokens]) -> tuple[torch.Tensor, torch.Tensor]:
        """Return the padded token ids and their attention mask."""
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

    def passes(self, rows: Sequence[Tokens], indexes: Iterable[int]) -> Iterator[list[int]]:
        """Group the indexes of rows of similar length, so that little of a forward pass is padding."""
        # Half precision serves only labeling, which keeps no gradients, so a GPU then has room for more.
        limit = TOKENS_PER_PASS[self.device.type] * (4 if self.network.dtype == torch.half else 1)
        group: list[int] = []
        for index in sorted(indexes, key=lambda index: len(rows[index])):
            if group and (len(group) + 1) * len(rows[index]) > limit:
                yield group
                group = []
            group.append(index)
        if group:
            yield group

    @torch.no_grad()
    def embed(self, rows: Sequence[Tokens]) -> torch.Tensor:
        """Return a vector for each row, in the rows' order."""
        self.network.eval()
        vectors = torch.empty(len(rows), self.network.config.hidden_size, device=self.device)
        for group in self.passes(rows, range(len(rows))):
            vectors[group] = self.forward([rows[index] for index in group])
        return vectors

    def vectors(self, texts: Texts) -> np.ndarray:
        return self.embed(self.tokenize(texts.as_list())).cpu().numpy()


def export(folder: Path, reading: Reading) -> None:
    """Add the graph to a saved encoder's folder. Raises `ValueError` if it does not give torch's vectors."""
    encoder = Encoder.load(str(folder), reading, "cpu", attn_implementation="eager")
    # These differ in length and count from the example that is traced, and one is long enough to be cut.
    probes = Texts(["Area", "Area", "Area", "Café: ¿is 3/4 ≥ 0.7?", "Solve 2x + 3 = 11 for x. " * 100])
    expected = encoder.vectors(probes)
    example = (torch.tensor(encoder.tokenize(["Add two and three"]) * 2),)
    with scratch(folder) as draft, warnings.catch_warnings(action="ignore"):
        draft.mkdir()
        traced = str(draft / "traced.onnx")
        module = _HiddenStates(encoder.network).eval()
        axes = {"input_ids": {0: "rows", 1: "tokens"}}
        # The tracing exporter takes a sixth of the time of the one that uses dynamo. Without folding, the graph's
        # weights keep their names and shapes, which the starter model relies on.
        options: dict[str, Any] = {"dynamo": False, "do_constant_folding": False}
        torch.onnx.export(module, example, traced, input_names=["input_ids"], dynamic_axes=axes, **options)
        save_graph(Path(traced), draft, in_int8=False)
        vectors = OnnxEncoder(draft / GRAPH, load_tokenizer(folder, reading.max_length), reading).vectors(probes)
        if not np.abs(vectors - expected).max() <= 1e-3 * np.abs(expected).max():
            raise ValueError("the exported graph gives other vectors")
        if reading.in_int8:
            save_graph(Path(traced), draft, in_int8=True)
        for name in (WEIGHTS, GRAPH):  # the graph comes last, since it marks the export as complete
            record_checksum(folder / name, draft / name)
            sync_and_rename(draft / name, folder / name)


class _HiddenStates(torch.nn.Module):
    """The network without an attention mask, since `OnnxEncoder` never pads."""

    def __init__(self, network: torch.nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, input_ids: torch.Tensor) -> torch.Tensor:
        return self.network(input_ids=input_ids).last_hidden_state
