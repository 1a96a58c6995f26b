"""Bringing every destination up to date after a publish. One that fails is reported, and catches up with the next."""

import time
from contextlib import suppress

from pydantic import BaseModel, RootModel

from mathtag.core import progress
from mathtag.core.errors import cause_of
from mathtag.core.files import write_json
from mathtag.core.settings import Destination
from mathtag.warehouse.lake import Lake

FILE = "deliveries.json"


class Delivery(BaseModel):
    """How the last write to a destination ended."""

    database: str
    table: str
    inserted: int = 0
    updated: int = 0
    deleted: int = 0
    seconds: float = 0
    error: str | None = None


def deliver(lake: Lake) -> None:
    """The caller holds the writer's lock."""
    destinations = lake.project.settings.destinations
    if destinations:
        write_json(lake.path(FILE), [_delivered(lake, destination).model_dump() for destination in destinations])


def _delivered(lake: Lake, destination: Destination) -> Delivery:
    from mathtag.warehouse.destinations.writing import write_changes  # noqa: PLC0415 - SQLAlchemy is slow to import

    delivery = Delivery(database=destination.shown_address, table=destination.table)
    started = time.monotonic()
    try:
        counts = write_changes(lake, destination)
        return delivery.model_copy(update={**counts, "seconds": round(time.monotonic() - started, 2)})
    except Exception as error:  # the publish stands, whatever a driver raises
        delivery.error = cause_of(error)
        progress.note(failure(delivery))
        return delivery


def failure(delivery: Delivery) -> str:
    return f'The destination "{delivery.table}" keeps its old rows, and catches up at the next run. {delivery.error}'


def last_deliveries(lake: Lake) -> list[Delivery]:
    """To the destinations that the settings still name."""
    named = {(destination.shown_address, destination.table) for destination in lake.project.settings.destinations}
    with suppress(OSError, ValueError):  # the next publish writes it again
        deliveries = RootModel[list[Delivery]].model_validate_json(lake.path(FILE).read_bytes()).root
        return [delivery for delivery in deliveries if (delivery.database, delivery.table) in named]
    return []
