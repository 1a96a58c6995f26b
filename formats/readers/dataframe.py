"""A pandas DataFrame, read like a file."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from mathtag.formats.readers.table import Block, Finder, Layout

if TYPE_CHECKING:
    import pandas as pd

# Slicing a frame is slow, so its blocks are larger than a file's.
BLOCK_ROWS = 10_000


def frame_blocks(frame: "pd.DataFrame", finder: Finder) -> Iterator[tuple[Block, Layout]]:
    """Yield the columns that have a role. A missing value becomes None, and an array a list."""
    names = list(map(str, frame.columns))
    layout = finder.find(names, "The DataFrame")
    for start in range(0, len(frame), BLOCK_ROWS):
        part = frame.iloc[start : start + BLOCK_ROWS]
        columns = {}
        for name in {name for role in layout.filled for name in layout[role]}:
            column = part.iloc[:, names.index(name)].astype(object)
            values = column.where(column.notna(), None).tolist()
            columns[name] = [value.tolist() if isinstance(value, np.ndarray) else value for value in values]
        block = Block([f"row {start + number}" for number in range(len(part))], columns)
        if start == 0:
            layout.check_text(block)
        yield block, layout
