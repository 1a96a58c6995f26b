import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from mathtag.core import limits
from mathtag.core.errors import InputError
from mathtag.formats.readers import parquet
from mathtag.formats.readers.registry import blocks_in
from mathtag.formats.readers.stream import InputFile
from mathtag.formats.readers.table import Layout

LONG = "a" * 20_000
DELTA = {"use_dictionary": False, "column_encoding": "DELTA_BYTE_ARRAY"}


class AnyColumns:
    def find(self, names, place):
        return Layout({"text": names[:1]})


def blocks(folder, values, **options):
    pq.write_table(pa.table({"text": values}), folder / "in.parquet", compression="zstd", **options)
    return [block for block, _ in blocks_in(InputFile(folder / "in.parquet", "in.parquet"), AnyColumns())]


@pytest.fixture(autouse=True)
def low_limit(monkeypatch):
    monkeypatch.setattr(limits, "ALWAYS_UNPACKED_BYTES", 1_000_000)


@pytest.mark.parametrize(
    ("values", "options"),
    [
        ([LONG] * 100, {}),
        ([LONG] * 100, DELTA),
        (pa.array([LONG] * 100).dictionary_encode(), {}),
        (pa.array([LONG] * 100, pa.large_string()), {}),
        (pa.array([LONG] * 100, pa.string_view()), {}),
        (pa.array([f'"{LONG}"'] * 100, pa.json_()), {}),
        (pa.array([LONG.encode()] * 100, pa.binary(len(LONG))), {}),
        ([[LONG] * 100], {}),
        ([{"a": 1, "b": [{"c": LONG}]}] * 100, {}),
        (pa.array([[("key", LONG)]] * 100, pa.map_(pa.string(), pa.string())), {}),
        ([[0] * 100_000], {}),
        (["a"] * 100_000, {}),
    ],
)
def test_values_that_are_stored_once_count_each_time(tmp_path, values, options):
    with pytest.raises(InputError, match="unpacks to more than"):
        blocks(tmp_path, values, **options)


@pytest.mark.parametrize("options", [{}, DELTA, {"row_group_size": 700}, {"dictionary_pagesize_limit": 100}])
def test_one_long_text_among_short_ones_is_read(tmp_path, options):
    texts = [LONG, None, *map(str, range(2000))]
    found = blocks(tmp_path, texts, **options)
    assert [text for block in found for text in block.columns["text"]] == texts
    assert found[-1].locations[-1] == "in.parquet:2002"


def test_long_texts_come_in_small_blocks(tmp_path, monkeypatch):
    monkeypatch.setattr(parquet, "_BATCH_BYTES", 2 * len(LONG))
    assert [len(block.locations) for block in blocks(tmp_path, [LONG] * 6)] == [2, 2, 2]
