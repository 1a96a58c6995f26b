"""An exported encoder, run by ONNX Runtime on the processor."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from mathtag.model.arithmetic import on_all_cores, open_session
from mathtag.model.encoders.reading import Reading
from mathtag.model.texts import Texts

# The weights have a file of their own, which ONNX Runtime maps into memory instead of parsing it.
GRAPH_FILES = GRAPH, WEIGHTS = "model.onnx", "model.onnx_data"
TOKENIZER = "tokenizer.json"
# Each thread runs its own passes, small enough for their activations to stay in the processor's cache.
TOKENS_PER_PASS = 256


def load_tokenizer(folder: Path, max_length: int) -> Tokenizer:
    tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
    tokenizer.no_padding()
    tokenizer.enable_truncation(max_length)
    return tokenizer


class OnnxEncoder:
    def __init__(self, graph: Path, tokenizer: Tokenizer, reading: Reading) -> None:
        self.session = open_session(graph)
        self.tokenizer = tokenizer
        self.reading = reading

    def vectors(self, texts: Texts) -> np.ndarray:
        rows = [encoding.ids for encoding in self.tokenizer.encode_batch_fast(self.reading.inputs(texts.as_list()))]
        passes = list(_passes(rows))
        inputs = [np.array([rows[index] for index in group], np.int64) for group in passes]
        return on_all_cores(self._run, inputs)[np.concatenate(passes).argsort()]

    def _run(self, ids: np.ndarray) -> np.ndarray:
        # NumPy does the pooling, since the order in which ONNX Runtime adds up a mean depends on the number of rows.
        [hidden] = self.session.run(None, {"input_ids": ids})
        if self.reading.pooling == "cls":
            return hidden[:, 0].copy()
        return hidden.max(1) if self.reading.pooling == "max" else hidden.mean(1)


def _passes(rows: list[list[int]]) -> Iterator[list[int]]:
    """Group the indexes of rows of equal length, so that nothing is padded and no row depends on another."""
    by_length = defaultdict(list)
    for index, row in enumerate(rows):
        by_length[len(row)].append(index)
    for length, indexes in sorted(by_length.items(), reverse=True):
        count = max(1, TOKENS_PER_PASS // max(1, length))
        yield from (indexes[start : start + count] for start in range(0, len(indexes), count))
