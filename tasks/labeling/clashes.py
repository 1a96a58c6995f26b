"""Noticing an id that has two different texts, in a stream of any length."""

from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import TemporaryDirectory
from typing import Any

import pyarrow as pa

from mathtag.warehouse.database import Connection, connect, fetch


class Clashes:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        connection.execute("create table seen (item_id text, text_hash ubigint, position bigint, location text)")

    def add(self, cleaned: pa.Table) -> None:
        self.connection.register("shard", cleaned)
        self.connection.execute("insert into seen select item_id, hash(text), position, location from shard")

    def report(self) -> dict[str, Any]:
        """How many ids clash, and the places of the first."""
        found = fetch(
            self.connection,
            """select count(*) over () as ids, item_id as id from seen group by item_id
            having min(text_hash) != max(text_hash) order by min(position) limit 1""",
        )
        if not found:
            return {"clashing_ids": 0, "first_clash": None}
        places = fetch(
            self.connection,
            """select arg_min(location, position) as location from seen where item_id = $id
            group by text_hash order by min(position) limit 2""",
            id=found[0]["id"],
        )
        first = {"id": found[0]["id"], "locations": [place["location"] for place in places]}
        return {"clashing_ids": found[0]["ids"], "first_clash": first}


@contextmanager
def watching_ids() -> Iterator[Clashes]:
    with TemporaryDirectory() as spill, connect(memory_limit="300MB", temp_directory=spill, threads="1") as connection:
        yield Clashes(connection)
