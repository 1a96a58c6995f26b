"""Texts as an Arrow column, split at their spaces into pieces.

No word or token spans a space. So Python reads only the distinct pieces, which are few, and NumPy assembles the results
for each text.
"""

from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from itertools import chain
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from mathtag.core.columns import distinct, whole

# Turns a piece into numbers, such as the ids of its tokens.
PieceReader = Callable[[str], Sequence[int]]


def cached_reader(read: PieceReader) -> PieceReader:
    """Remember the results for short pieces. Long ones seldom recur, and would fill the memory."""
    cached = lru_cache(2**16)(read)
    return lambda piece: cached(piece) if len(piece) <= 40 else read(piece)


class Ragged(NamedTuple):
    """Rows of different lengths: a flat array of values, and the row that each belongs to."""

    rows: np.ndarray
    values: np.ndarray

    def log_counts(self, shape: tuple[int, int]) -> sparse.csr_array:
        """A matrix with a column for each value, holding 1 plus the log of how often the row has it."""
        places = self.rows.astype(np.int32), self.values.astype(np.int32)
        counts = sparse.csr_array((np.ones(len(self.rows), np.float32), places), shape)
        counts.data = 1 + np.log(counts.data)
        return counts

    def first(self, count: int) -> "Ragged":
        """Keep the first `count` values of each row. The rows must be in order."""
        kept = np.ones(len(self.rows), dtype=bool)
        kept[count:] = self.rows[count:] != self.rows[:-count]
        return Ragged(self.rows[kept], self.values[kept])


def unit_rows(counts: sparse.csr_array, weights: np.ndarray) -> sparse.csr_array:
    """Weigh the columns and scale each row to length 1, in place."""
    counts.data *= weights[counts.indices]
    rows = np.repeat(np.arange(counts.shape[0]), np.diff(counts.indptr))
    counts.data /= np.sqrt(np.bincount(rows, counts.data**2)).astype(np.float32)[rows]
    return counts


class Texts:
    def __init__(self, texts: Sequence[str] | pa.Array) -> None:
        self.column = whole(texts) if isinstance(texts, pa.Array | pa.ChunkedArray) else pa.array(texts, pa.string())
        # A linear model keeps its features here, since a distilled model's encoder reads them too.
        self.features: dict[object, sparse.csr_array] = {}

    def __len__(self) -> int:
        return len(self.column)

    def truncated(self, characters: int) -> "Texts":
        longest = pc.max(pc.binary_length(self.column)).as_py() or 0
        return self if longest <= characters else Texts(pc.utf8_slice_codeunits(self.column, 0, characters))

    def as_list(self) -> list[str]:
        return self.column.to_pylist()

    @cached_property
    def _pieces(self) -> tuple[list[str], Ragged]:
        """The distinct pieces, and each text as indexes into them."""
        split = pc.ascii_split_whitespace(self.column)
        pieces, indexes = distinct(split.flatten())
        return pieces, Ragged(pc.list_parent_indices(split).to_numpy(), indexes)

    def piece_counts(self) -> np.ndarray:
        return np.bincount(self._pieces[1].rows, minlength=len(self))

    def sequences(self, read: PieceReader) -> Ragged:
        """For each text, the numbers of all its pieces, in order."""
        pieces, (rows, indexes) = self._pieces
        numbers = list(map(read, pieces))
        values = np.fromiter(chain.from_iterable(numbers), np.int64)
        sizes = np.fromiter(map(len, numbers), np.int64, len(numbers))
        taken = sizes[indexes]
        # For each use of a piece: where its numbers start in `values`, less where they start in the result.
        shifts = (sizes.cumsum() - sizes)[indexes] - (taken.cumsum() - taken)
        return Ragged(rows.repeat(taken), values[shifts.repeat(taken) + np.arange(taken.sum())])
