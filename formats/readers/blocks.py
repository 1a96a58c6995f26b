"""Gathering a file's ordinary rows into blocks, which become records a column at a time."""

from collections.abc import Collection, Iterable, Iterator
from typing import Any

from mathtag.formats.readers.table import Block, Row

# Larger blocks are slower: they keep the garbage collector busy.
BLOCK_ROWS = 512
BLOCK_CHARACTERS = 2**20

Ordinary = tuple[int, list[str], Collection[Any], int]
"""A row's line, its names, as many values, and its size in characters. Unlike a `Row`, it is cheap to make."""


def in_blocks(rows: Iterable[Ordinary | Row], place: str) -> Iterator[Block | Row]:
    """Ordinary rows with the same names are joined. A `Row` keeps its place between them."""
    lines, names, held, size = list[int](), list[str](), list[Collection[Any]](), 0

    def block() -> Block:
        return Block([f"{place}:{line}" for line in lines], dict(zip(names, zip(*held, strict=True), strict=True)))

    for row in rows:
        if held and (isinstance(row, Row) or row[1] != names or len(held) == BLOCK_ROWS or size > BLOCK_CHARACTERS):
            yield block()
            lines, held, size = [], [], 0
        if isinstance(row, Row):
            yield row
        else:
            line, names, values, characters = row
            lines.append(line)
            held.append(values)
            size += characters
    if held:
        yield block()
