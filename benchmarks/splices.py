"""Any number of distinct texts that are as long as real ones."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from public_data import LABELED, read_rows

SPARE = 1.5


def spliced(data: Path, name: str, count: int, seed: int = 0) -> pa.Table:
    """The first half of one text of a labeled set and the second half of another, cut at a word near the middle.

    Problems are from held-out rows, since on those that it knows a distilled model would seldom ask the full one.
    """
    rows = [row for row in read_rows(data / LABELED[name][0]) if name != "problems" or row["split"] != "train"]
    texts = [row["text"].split(" ") for row in rows if " " in row["text"]]
    for reach in range(4):
        shifts = range(-reach, reach + 1)
        cuts = [(words, len(words) // 2 + shift) for words in texts for shift in shifts]
        cuts = [(words, at) for words, at in cuts if 0 < at < len(words)]
        heads = pa.array(sorted({" ".join(words[:at]) for words, at in cuts}), pa.large_string())
        tails = pa.array(sorted({" ".join(words[at:]) for words, at in cuts}), pa.large_string())
        if len(heads) * len(tails) >= SPARE * count:
            break
    pairs = np.random.default_rng(seed).choice(len(heads) * len(tails), int(SPARE * count), replace=False)
    halves = heads.take(pairs // len(tails)), tails.take(pairs % len(tails))
    joined = pc.binary_join_element_wise(*halves, pa.scalar(" ", pa.large_string())).unique()
    return pa.table({"id": pa.arange(0, count), "text": joined[:count]})


def write_csv(table: pa.Table, path: Path) -> Path:
    pyarrow.csv.write_csv(table, path)
    return path
