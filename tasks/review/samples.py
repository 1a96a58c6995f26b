"""The rows of a random sample that a reviewer leaves empty, because their items have been decided before."""

from itertools import groupby

from mathtag.tasks.review.keys import SOURCE_DIGITS, Key, hashed
from mathtag.tasks.review.reading import Blank, Decision, Unusable
from mathtag.warehouse.database import Connection, fetch

_CURRENT = "select source, item_id, codes, reviewer from reviews where status = 'current'"


def earlier_decisions_in_samples(connection: Connection, rows: list[Decision | Unusable | Blank]) -> list[Decision]:
    """Those items came from the queue, so they are the hard ones, and a sample without them would flatter.

    They count as far as the reviewer has got in each sheet. Beyond that, they would be the only ones counted.
    """
    current = fetch(connection, _CURRENT)
    decided = {(hashed(row["source"], SOURCE_DIGITS), hashed(row["item_id"])): row for row in current}

    def is_decided(key: Key | None) -> bool:
        return key is not None and key.is_sample and (key.source, key.item) in decided

    found = []
    for _, grouped in groupby(rows, lambda row: row.location.rpartition(":")[0]):
        sheet = list(grouped)
        filled = [number for number, row in enumerate(sheet) if not isinstance(row, Blank)]
        open_rows = [number for number, row in enumerate(sheet) if isinstance(row, Blank) and not is_decided(row.key)]
        if open_rows and not filled:
            continue
        reached = min((number for number in open_rows if number > filled[-1]), default=len(sheet))
        for row in sheet[:reached]:
            if isinstance(row, Blank) and row.key and is_decided(row.key):
                earlier = decided[row.key.source, row.key.item]
                found.append(Decision(row.location, row.key, earlier["codes"], "", earlier["reviewer"], None))
    return found
