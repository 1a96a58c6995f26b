import pytest

from mathtag.core.errors import MathtagError
from mathtag.warehouse.database import borrowed_connection
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.manifest import SourceState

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


@pytest.mark.parametrize(("rows", "limit"), [(60, "476.8 MiB"), (4_000_000, "1.8 GiB")])
def test_the_memory_for_queries_grows_with_the_sources(empty, rows, limit):
    lake = Lake(empty.project)
    lake.commit(lake.manifest().but(sources=[SourceState(name="a", path="a.csv", train=False, rows_read=rows)]))
    with lake.session() as connection:
        assert connection.sql("select current_setting('memory_limit')").fetchall() == [(limit,)]


def test_a_query_that_lacks_memory_names_the_setting_that_lets_it_pass(empty):
    def longest_list():
        with Lake(empty.project).session() as connection:
            return connection.sql("select len(list(range)) from range(8000000)").fetchall()

    empty.append("[run]\nquery_memory_mb = 50")
    with pytest.raises(MathtagError, match=r"Set run\.query_memory_mb = 100 in"):
        longest_list()
    empty.edit("= 50", "= 500")
    assert longest_list() == [(8_000_000,)]
