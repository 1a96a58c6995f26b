"""The rows of a query on a database, streamed like a file's."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from hashlib import blake2b
from pathlib import Path
from typing import Any

from mathtag.core.errors import InputError
from mathtag.core.settings import Source
from mathtag.formats.readers.registry import OnLayout
from mathtag.formats.readers.table import BLOCK_ROWS, Block, Finder, Layout


@dataclass(frozen=True)
class Query:
    source: Source
    folder: Path
    """Where a relative path in its URL starts."""

    @property
    def place(self) -> str:
        return self.source.shown_address

    @contextmanager
    def _result(self) -> Iterator[Any]:
        from mathtag.core.databases import transaction  # noqa: PLC0415 - SQLAlchemy is slow to import

        with transaction(self.source, self.folder, writes=False) as connection:
            # The query goes to the driver as it is written, so that a colon or a percent sign in it is no parameter.
            streaming = connection.execution_options(yield_per=BLOCK_ROWS, no_parameters=True)
            with streaming.exec_driver_sql(str(self.source.query)) as result:
                yield result

    def blocks(self, finder: Finder, on_layout: OnLayout = None) -> Iterator[tuple[Block, Layout]]:
        count = 0
        with self._result() as result:
            names = list(result.keys())
            for name in {name for name in names if names.count(name) > 1}:
                raise InputError(f'{self.place}: the query gives two columns named "{name}". Rename one with "as".')
            layout = finder.find(names, self.place)
            for rows in result.partitions(BLOCK_ROWS):
                locations = [f"{self.place}:{number}" for number in range(count + 1, count + len(rows) + 1)]
                block = Block(locations, dict(zip(names, zip(*rows, strict=True), strict=True)))
                if not count:
                    layout.check_text(block)
                    if on_layout:
                        on_layout(layout)
                count += len(rows)
                yield block, layout
        if not count:
            raise InputError(f"{self.place}: the query gives no rows.\nCheck the query, and the tables that it reads.")

    def content_digest(self) -> str:
        """Of its rows, in whatever order they come."""
        with self._result() as result:
            return str(sum(int(blake2b(repr(tuple(row)).encode(), digest_size=16).hexdigest(), 16) for row in result))
