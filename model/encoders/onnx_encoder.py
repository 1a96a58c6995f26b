"""An exported encoder in ONNX Runtime, on the processor."""

from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnxruntime
from tokenizers import Tokenizer

from mathtag.core.parallel import threads
from mathtag.model.encoders.reading import Reading
from mathtag.model.texts import Texts

# The weights lie beside the graph, since ONNX Runtime maps such a file instead of parsing it.
FILES = FILE, WEIGHTS = "model.onnx", "model.onnx_data"
TOKENIZER = "tokenizer.json"
# Each thread runs passes of its own, small enough for their activations to stay in the cache.
TOKENS_PER_PASS = 256
# No tokenizer makes fewer tokens than this of a text, so a huge cell need not be tokenized whole.
MOST_CHARACTERS_PER_TOKEN = 20


def load_tokenizer(folder: Path, max_length: int) -> Tokenizer:
    tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
    tokenizer.no_padding()
    tokenizer.enable_truncation(max_length)
    return tokenizer


class OnnxEncoder:
    def __init__(self, graph: Path, tokenizer: Tokenizer, reading: Reading) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 4
        options.enable_mem_pattern = False  # it would keep a plan for each shape
        self.session = onnxruntime.InferenceSession(str(graph), options, providers=["CPUExecutionProvider"])
        self.tokenizer, self.reading = tokenizer, reading

    def vectors(self, texts: Texts) -> np.ndarray:
        _, max_length, prefix = self.reading
        heads = [prefix + text for text in texts.head(max_length * MOST_CHARACTERS_PER_TOKEN).as_list()]
        rows = [encoding.ids for encoding in self.tokenizer.encode_batch_fast(heads)]
        passes = list(_passes(rows))
        with ThreadPoolExecutor(threads() if len(passes) > 1 else 1) as pool:
            found = list(pool.map(self._run, (np.array([rows[at] for at in group], np.int64) for group in passes)))
        return np.concatenate(found)[np.concatenate(passes).argsort()]

    def _run(self, ids: np.ndarray) -> np.ndarray:
        # Pooled here, since the order in which ONNX Runtime adds up a mean depends on the number of rows.
        [hidden] = self.session.run(None, {"input_ids": ids})
        if self.reading.pooling == "cls":
            return hidden[:, 0].copy()
        return hidden.max(1) if self.reading.pooling == "max" else hidden.mean(1)


def _passes(rows: list[list[int]]) -> Iterator[list[int]]:
    """Rows of just the same length. So nothing is padded, and no row depends on another."""
    by_length = defaultdict(list)
    for index, row in enumerate(rows):
        by_length[len(row)].append(index)
    for length, indexes in sorted(by_length.items(), reverse=True):
        count = max(1, TOKENS_PER_PASS // max(1, length))
        yield from (indexes[start : start + count] for start in range(0, len(indexes), count))
