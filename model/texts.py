"""Texts as an Arrow column, cut at their spaces.

No word, token or n-gram of characters spans a space. So Python need read only the distinct pieces between spaces,
which are few, and NumPy puts its findings together for each text.
"""

from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from mathtag.core.columns import distinct, whole

PIECES_REMEMBERED, LONGEST_REMEMBERED = 2**16, 40

Reader = Callable[[str], Sequence[int]]
"""Gives the numbers that a piece stands for."""


def remembering(read: Reader) -> Reader:
    remembered = lru_cache(PIECES_REMEMBERED)(read)
    return lambda piece: remembered(piece) if len(piece) <= LONGEST_REMEMBERED else read(piece)


class Ragged(NamedTuple):
    """Numbers, each with the row that it belongs to."""

    rows: np.ndarray
    values: np.ndarray

    def log_counts(self, shape: tuple[int, int]) -> sparse.csr_array:
        """Rows by numbers: 1 plus the log of how often the row has the number."""
        places = self.rows.astype(np.int32), self.values.astype(np.int32)
        counts = sparse.csr_array((np.ones(len(self.rows), np.float32), places), shape)
        counts.data = 1 + np.log(counts.data)
        return counts

    def first(self, count: int) -> "Ragged":
        """Of each row, if the rows are in order."""
        kept = np.ones(len(self.rows), dtype=bool)
        kept[count:] = self.rows[count:] != self.rows[:-count]
        return Ragged(self.rows[kept], self.values[kept])


def unit_rows(counts: sparse.csr_array, weights: np.ndarray) -> sparse.csr_array:
    """Weigh the columns, and scale each row to length 1, in place."""
    counts.data *= weights[counts.indices]
    rows = np.repeat(np.arange(counts.shape[0]), np.diff(counts.indptr))
    counts.data /= np.sqrt(np.bincount(rows, counts.data**2)).astype(np.float32)[rows]
    return counts


class Texts:
    def __init__(self, texts: Sequence[str] | pa.Array) -> None:
        is_column = isinstance(texts, pa.Array | pa.ChunkedArray)
        self.column = whole(texts) if is_column else pa.array(texts, pa.string())
        self.findings: dict[object, Any] = {}
        """What several parts of a model need of these texts, by whoever made it."""

    def __len__(self) -> int:
        return len(self.column)

    def head(self, characters: int) -> "Texts":
        return self if self._longest <= characters else Texts(pc.utf8_slice_codeunits(self.column, 0, characters))

    def as_list(self) -> list[str]:
        return self.column.to_pylist()

    @cached_property
    def _longest(self) -> int:
        return pc.max(pc.binary_length(self.column)).as_py() or 0

    @cached_property
    def _pieces(self) -> tuple[list[str], Ragged]:
        split = pc.ascii_split_whitespace(self.column)
        pieces, indexes = distinct(split.flatten())
        return pieces, Ragged(pc.list_parent_indices(split).to_numpy(), indexes)

    def piece_counts(self) -> np.ndarray:
        return np.bincount(self._pieces[1].rows, minlength=len(self))

    def sequences(self, read: Reader) -> Ragged:
        """For each text, its pieces' numbers one after another."""
        pieces, (rows, indexes) = self._pieces
        found = list(map(read, pieces))
        sizes = np.fromiter(map(len, found), np.int64, len(found))
        values, taken = np.fromiter(chain.from_iterable(found), np.int64), sizes[indexes]
        shifts = (sizes.cumsum() - sizes)[indexes] - (taken.cumsum() - taken)
        return Ragged(rows.repeat(taken), values[shifts.repeat(taken) + np.arange(taken.sum())])

    def sums(self, read: Reader, width: int) -> list[np.ndarray]:
        """For each of the `width` numbers that a piece has, its sum in each text."""
        pieces, (rows, indexes) = self._pieces
        found = np.fromiter(chain.from_iterable(map(read, pieces)), np.float64).reshape(-1, width)
        return [np.bincount(rows, column[indexes], len(self)) for column in found.T]
