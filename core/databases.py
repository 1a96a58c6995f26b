"""Connecting to a user's database. No error from here shows a password."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import sqlalchemy
from sqlalchemy.exc import ArgumentError, NoSuchModuleError, SQLAlchemyError

from mathtag.core.errors import InputError, MathtagError, Transient
from mathtag.core.settings import DatabaseAddress

CONNECT_SECONDS, LOCK_SECONDS = 30, 60
_EXAMPLES = "postgresql://user:password@host/catalog or sqlite:///catalog.db"
# The package to install, by the module that is missing.
_PACKAGES = {"MySQLdb": "mysqlclient", "psycopg2": "psycopg2-binary", "mysql": "mysql-connector-python"}
# And for dialects that SQLAlchemy does not have itself.
_DIALECTS = {"duckdb": "duckdb-engine", "snowflake": "snowflake-sqlalchemy", "databricks": "databricks-sqlalchemy"}


@contextmanager
def transaction(address: DatabaseAddress, folder: Path, writes: bool) -> Iterator[sqlalchemy.Connection]:
    """One transaction, which is committed only if it `writes`. A relative SQLite file starts from the folder."""
    url = _url(address, folder, writes)
    engine, connected = _engine(url, address.shown_address), False
    try:
        with engine.connect() as connection:
            connected = True
            if engine.dialect.name == "sqlite":  # whose driver would commit each change of a table's columns at once
                connection.exec_driver_sql("begin immediate" if writes else "pragma query_only = true")
            elif engine.dialect.name == "postgresql":
                connection.exec_driver_sql(f"set lock_timeout = '{LOCK_SECONDS}s'")
                connection.exec_driver_sql(f"set transaction read {'write' if writes else 'only'}")
            yield connection
            if writes:
                connection.commit()
    except SQLAlchemyError as error:
        cause = _without_secrets(str(getattr(error, "orig", None) or error).strip().partition("\n")[0], url)
        if not connected or getattr(error, "connection_invalidated", False):
            remedy = "Check that it is running, and the address, user and password."
            raise Transient(f"The database {address.shown_address} cannot be reached: {cause}\n{remedy}") from None
        if writes:
            raise MathtagError(f"The database {address.shown_address} refused the write: {cause}") from None
        raise InputError(f"The query on {address.shown_address} failed: {cause}\nCorrect the query.") from None
    finally:
        engine.dispose()


def _url(address: DatabaseAddress, folder: Path, writes: bool) -> sqlalchemy.URL:
    written = address.url or os.environ.get(str(address.url_env), "").strip()
    if not written:
        raise InputError(f"The variable {address.url_env} is not set. Set it to a URL such as {_EXAMPLES}.")
    try:
        url = sqlalchemy.make_url(written)
    except (ArgumentError, ValueError):
        raise InputError(f"{address.shown_address} is no database URL. Give one such as {_EXAMPLES}.") from None
    if "@" in f"{url.host}{url.database}" and url.get_backend_name() != "sqlite":
        raise InputError(f"The URL {address.shown_address} has an @ in its password. Write that as %40.")
    if url.drivername in ("postgres", "postgresql"):
        url = url.set(drivername="postgresql+psycopg")
    if url.get_backend_name() == "postgresql":
        return url.update_query_dict({"connect_timeout": str(CONNECT_SECONDS), **url.query})
    if url.get_backend_name() == "sqlite":
        path = folder / Path(url.database or "").expanduser()
        if not (path.is_file() or (writes and url.database)):
            raise InputError(f"{path}: there is no such SQLite file. Correct the URL, as in sqlite:///catalog.db.")
        return url.set(database=str(path)).update_query_dict({"timeout": str(LOCK_SECONDS), **url.query})
    return url


def _engine(url: sqlalchemy.URL, shown: str) -> sqlalchemy.Engine:
    try:
        return sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool, hide_parameters=True)
    except ImportError as error:
        package = _PACKAGES.get(str(error.name), error.name)
    except NoSuchModuleError:
        package = _DIALECTS.get(url.get_backend_name(), f"sqlalchemy-{url.get_backend_name()}")
    raise InputError(f"{shown} needs a driver for {url.drivername}. Install it, usually with: pip install {package}")


def _without_secrets(message: str, url: sqlalchemy.URL) -> str:
    secrets = [url.password, *(value for name, value in url.query.items() if "pass" in name or "pwd" in name)]
    for secret in filter(None, secrets):
        message = message.replace(str(secret), "...")
    return message
