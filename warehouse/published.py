"""Reading the published warehouse, and noticing when someone has written to it."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

from mathtag import sql
from mathtag.core.errors import AuditError, InputError, MathtagError, did_you_mean, first_line
from mathtag.core.files import digest
from mathtag.core.project import Project
from mathtag.core.version import check_format
from mathtag.warehouse.database import Connection, connect_read_only, fetch
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.manifest import Manifest
from mathtag.warehouse.upgrade import upgrade_connection

READING_MEMORY = "1500MB"

# Another release of DuckDB may hash the same values differently, so an inventory records which release made it.
_HASH, _ENGINE = ", hash ", "duckdb"
_KEEP_YOUR_WORK = (
    "Move the file, with its .wal if there is one, to another name such as mine.duckdb, and run again. "
    "Keep your own work there, and read the labels from it with: ATTACH 'warehouse.duckdb' (READ_ONLY)"
)


class DamagedWarehouse(MathtagError):
    def __init__(self, path: Path, error: Exception) -> None:
        super().__init__(f"{path} cannot be read: {first_line(error)}\n`mathtag rebuild` makes it again from the lake.")


@contextmanager
def open_warehouse(project: Project) -> Iterator[Connection]:
    """A read-only connection to the warehouse as it is stored."""
    path = project.warehouse
    if not path.exists():
        if Lake(project).manifest().run_id:
            raise InputError(f"{path} is gone. `mathtag rebuild` makes it again from the lake.")
        raise InputError(f"{project.root} has no warehouse yet. Build it with `mathtag run`.")
    try:
        connection = connect_read_only(path)
    except duckdb.Error as error:
        if "Could not set lock" in str(error):
            raise MathtagError(
                f"{path} is open for writing in another connection. Close it, and connect read-only next time."
            ) from error
        raise DamagedWarehouse(path, error) from error
    with connection:
        try:
            stamps = fetch(connection, "select format_version from warehouse_info")
        except (duckdb.CatalogException, duckdb.BinderException):
            stamps = []
        except duckdb.Error as error:
            raise DamagedWarehouse(path, error) from error
        if not stamps:
            raise AuditError(f"{path} has no format version: it is not as mathtag wrote it.\n{_KEEP_YOUR_WORK}")
        check_format(stamps[0]["format_version"], path)
        yield connection


@contextmanager
def open_current(project: Project, manifest: Manifest | None = None) -> Iterator[Connection]:
    """A read-only connection with today's tables. If a manifest is given, the warehouse must be from the same run.

    It spills to the temporary folder, since its user may not be allowed to write to the project.
    """
    with open_warehouse(project) as connection, TemporaryDirectory(prefix="mathtag-") as spill:
        if manifest:
            check_is_current(connection, project, manifest)
        upgrade_connection(connection, fetch(connection, "from warehouse_info")[0]["format_version"])
        connection.execute("set temp_directory = ?", [spill])
        connection.execute("set memory_limit = ?", [READING_MEMORY])
        yield connection


def check_is_current(connection: Connection, project: Project, manifest: Manifest) -> None:
    if manifest.run_id != fetch(connection, "select run_id from warehouse_info")[0]["run_id"]:
        raise InputError(f"{project.warehouse} is from before the last run. `mathtag rebuild` renews it.")


def inventory(connection: Connection, with_hashes: bool = True, with_macros: bool = True) -> dict[str, str]:
    """Each object in the database, with what would change if someone altered it or its rows."""
    shapes = {}
    objects = connection.execute(sql.read("lake/inventory"), {"with_macros": with_macros}).fetchall()
    for name, shape, table, definition in objects:
        fingerprint = definition and digest(definition)
        if table:
            values = "hash(*columns(lambda name: name != 'inventory'))" if with_hashes else "0"
            query = f"select count(*), sum({values}::hugeint) from query_table(?)"
            [(rows, fingerprint)] = connection.execute(query, [table]).fetchall()
            shape = f"{shape}, {rows} rows"
        shapes[name] = f"{shape}{_HASH}{fingerprint}" if with_hashes else shape
    return shapes


def seal(connection: Connection) -> None:
    """Record in a new warehouse what it holds, for `check_untouched` in this or a later release."""
    # A publish stores no macro, and DuckDB is slow to list them.
    sealed = inventory(connection, with_macros=False) | {_ENGINE: duckdb.__version__}
    connection.execute("update warehouse_info set inventory = ?", [json.dumps(sealed)])


def _sealed(connection: Connection) -> dict[str, str]:
    return json.loads(fetch(connection, "select inventory from warehouse_info")[0]["inventory"])


def has_comparable_hashes(project: Project) -> bool:
    with open_warehouse(project) as connection:
        return _sealed(connection).get(_ENGINE) == duckdb.__version__


def check_untouched(project: Project) -> None:
    """Refuse to replace a warehouse that holds someone's work."""
    path = project.warehouse
    if Path(f"{path}.wal").exists():
        raise AuditError(f"{path}.wal exists: someone has written to the warehouse, or still is.\n{_KEEP_YOUR_WORK}")
    if not path.exists():
        return
    with open_warehouse(project) as connection:
        try:
            sealed = _sealed(connection)
            with_hashes = sealed.get(_ENGINE) == duckdb.__version__
            if not with_hashes:
                sealed = {name: shape.partition(_HASH)[0] for name, shape in sealed.items()}
            changed = [name for name, shape in inventory(connection, with_hashes).items() if sealed.get(name) != shape]
        except duckdb.Error as error:
            raise DamagedWarehouse(path, error) from error
    if changed:
        raise AuditError(
            f"Someone has written to {path} ({', '.join(changed)}), and a publish would erase that.\n{_KEEP_YOUR_WORK}"
        )


def chosen_sources(connection: Connection, wanted: Sequence[str], also_known: Sequence[str] = ()) -> list[str]:
    """The sources that --source names, or else all of them."""
    names = [name for (name,) in connection.execute("select source from sources").fetchall()]
    names = sorted({*names, *also_known})
    for name in wanted:
        if name not in names:
            raise InputError(f'The tables have no source "{name}". {did_you_mean(name, names)}')
    return list(wanted) or names
