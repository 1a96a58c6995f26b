import pytest

from mathtag.warehouse.database import borrowed_connection

NOTHING_LEFT = "select count(*) from duckdb_tables() union all select count(*) from duckdb_databases() where path != ''"
SPILLING = "create temp table large as select md5(range::text) as text from range(1500000)"


def test_borrowed_connections_share_nothing(tmp_path):
    with borrowed_connection(tmp_path / "first") as first:
        first.execute("create temp table mine as select 1")
        with borrowed_connection(tmp_path / "second") as second:
            assert second.sql(NOTHING_LEFT).fetchall() == [(0,), (0,)]
    with pytest.raises(ZeroDivisionError), borrowed_connection(tmp_path / "failing") as failing:
        failing.execute(f"attach '{tmp_path}/half.duckdb'; create table half.rows as select 1")
        raise ZeroDivisionError
    with borrowed_connection(tmp_path / "last") as last:
        assert last.sql(NOTHING_LEFT).fetchall() == [(0,), (0,)]


def test_each_borrowed_connection_spills_into_its_own_folder(tmp_path):
    for folder in (tmp_path / "first", tmp_path / "second"):
        with borrowed_connection(folder, memory_limit="30MB", threads="1") as connection:
            connection.execute(SPILLING)
            assert any(folder.iterdir())
