"""Reading the published warehouse, and noticing when someone has written to it."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb

from mathtag import sql
from mathtag.core.errors import AuditError, InputError, MathtagError, first_line
from mathtag.core.project import Project, check_format
from mathtag.warehouse.database import Connection, connect_read_only, fetch

_KEEP_YOUR_WORK = (
    "Move the file, with its .wal if there is one, to another name such as mine.duckdb, and run again. "
    "Keep your own work there, and read the labels from it with: ATTACH 'warehouse.duckdb' (READ_ONLY)"
)


@contextmanager
def open_warehouse(project: Project) -> Iterator[Connection]:
    """A read-only connection."""
    path = project.warehouse
    if not path.exists():
        raise InputError(f"{project.root} has no warehouse yet. Build it with `mathtag run`.")
    try:
        connection = connect_read_only(path)
    except duckdb.Error as error:
        if "Could not set lock" in str(error):
            raise MathtagError(
                f"{path} is open for writing in another connection. Close it, and connect read-only next time."
            ) from error
        raise MathtagError(
            f"{path} cannot be opened: {first_line(error)}\nMove it away; `mathtag run` builds it again from the lake."
        ) from error
    with connection:
        try:
            stamps = fetch(connection, "select format_version from warehouse_info")
        except (duckdb.CatalogException, duckdb.BinderException):
            stamps = []
        if not stamps:
            raise AuditError(f"{path} has no format version: it is not as mathtag wrote it.\n{_KEEP_YOUR_WORK}")
        check_format(stamps[0]["format_version"], path)
        yield connection


def inventory(connection: Connection) -> dict[str, str]:
    """Each object in the database, with what would change if someone altered it or added rows to it."""
    return {row["name"]: row["shape"] for row in fetch(connection, sql.read("lake/inventory"))}


def seal(connection: Connection) -> None:
    """Record in a new warehouse what it holds, for `check_untouched` in this or a later release."""
    connection.execute("alter table warehouse_info add column inventory json")
    connection.execute("update warehouse_info set inventory = ?", [json.dumps(inventory(connection))])


def check_untouched(project: Project) -> None:
    """Refuse to replace a warehouse that holds someone's work."""
    path = project.warehouse
    if Path(f"{path}.wal").exists():
        raise AuditError(f"{path}.wal exists: someone has written to the warehouse, or still is.\n{_KEEP_YOUR_WORK}")
    if not path.exists():
        return
    with open_warehouse(project) as connection:
        sealed = json.loads(fetch(connection, "select inventory from warehouse_info")[0]["inventory"])
        changed = [name for name, shape in inventory(connection).items() if sealed.get(name) != shape]
    if changed:
        raise AuditError(
            f"Someone has written to {path} ({', '.join(changed)}), and a publish would erase that.\n{_KEEP_YOUR_WORK}"
        )
