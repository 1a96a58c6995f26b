import pytest

from mathtag.core.files import atomic, digest


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    (path := tmp_path / "file").write_text("old")
    with pytest.raises(RuntimeError), atomic(path) as temporary:
        temporary.write_text("half")
        raise RuntimeError
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_the_hash_that_stored_ids_depend_on_is_pinned():
    assert digest("Add 2 and 3") == "08f7d753193765f393eedf17c7f867c2"
    assert digest("ab", "c") != digest("a", "bc")
