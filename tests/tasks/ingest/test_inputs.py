import json
import shutil

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from mathtag.core.errors import InputError
from mathtag.core.project import Project
from mathtag.core.settings import Columns, Settings, Source
from mathtag.formats.readers.dataframe import frame_blocks
from mathtag.tasks.ingest import records
from mathtag.tasks.ingest.columns import ColumnFinder
from mathtag.tasks.ingest.inputs import named_inputs, source_inputs


def inputs_in(root, path, **settings):
    return source_inputs(Project(root, Settings()), Source(**{"name": "s", "path": path, "kind": "problem"} | settings))


def test_tables_are_bounded_by_rows_and_by_size_and_number_their_rows(tmp_path, monkeypatch):
    (tmp_path / "a.csv").write_text("text\n" + f"{'a' * 98}\n" * 1500)
    tables = list(inputs_in(tmp_path, "a.csv").tables(400, limit=1100))
    assert list(map(len, tables)) == [400, 400, 300]
    assert pa.concat_tables(tables)["position"].to_pylist() == list(range(1, 1101))
    monkeypatch.setattr(records, "SHARD_CHARACTERS", 100_000)
    assert list(map(len, inputs_in(tmp_path, "a.csv").tables())) == [1024, 476]


def test_metadata_is_spelled_as_json_spells_it(tmp_path):
    values = ['say "hi"', "é ÷ 😀", "two\nlines\\", "\x1f\u2028", None, True, ["A", {"b": "%s"}]]
    others = [{'100% "é"': value, "unit": "u"} for value in values]
    (tmp_path / "a.jsonl").write_text("".join(json.dumps({"text": "a"} | row) + "\n" for row in others))
    [table] = inputs_in(tmp_path, "a.jsonl").tables()
    assert table["metadata"].to_pylist() == [json.dumps(row, ensure_ascii=False) for row in others]


def test_a_blank_grade_is_the_sources_and_an_unknown_one_is_reported(tmp_path, capsys):
    (tmp_path / "a.csv").write_text("text,grade\na,K\nb, \nc,tall\nd,tall\n")
    [table] = inputs_in(tmp_path, "a.csv", grade="3").tables()
    assert table["grade"].to_pylist() == ["K", "3", "tall", "tall"]
    assert "gives no hint in 2 rows, such as 'tall' at a.csv:4" in capsys.readouterr().err


def test_a_data_frame_is_read_like_a_file():
    frame = pd.DataFrame({"id": [7.0, None], "text": ["a", pd.NA], "ccss": [np.array(["A", "B"]), None]})
    [batch] = records.to_batches(frame_blocks(frame, ColumnFinder(Columns(), "title")), "title")
    assert (batch["item_id"][0], batch["text"], batch["standards"]) == ("7", ["a", ""], ["A;B", ""])


def test_files_of_several_formats_share_tables_and_report_their_columns(tmp_path):
    (tmp_path / "a.csv").write_text("id,text,unit\n" + '1,"a,\nb",u\n' * 600)
    (tmp_path / "b.jsonl").write_text('{"question": "a", "tags": [1]}\n' * 5)
    pq.write_table(pa.table({"ID": range(5), "text": ["a"] * 5, "ccss": [None] * 5}), tmp_path / "c.parquet")
    inputs = inputs_in(tmp_path, ".")
    assert list(map(len, inputs.tables(600))) == [600, 10]
    assert inputs.columns == {"id": ["ID", "id"], "text": ["question", "text"], "standards": ["ccss"], "unit": ["unit"]}


def test_a_limit_and_a_check_do_not_read_on(tmp_path):
    (tmp_path / "a.csv").write_text("text\na\nb\n")
    (tmp_path / "b.csv").write_text("Key,Stem\n1,a\n")
    inputs = inputs_in(tmp_path, ".")
    inputs.check()
    assert list(map(len, inputs.tables(limit=2))) == [2]
    with pytest.raises(InputError, match=r"columns\.text"):
        list(inputs.tables(limit=3))
    with pytest.raises(InputError, match="--text-column"):
        named_inputs([str(tmp_path / "b.csv")], inputs.source).check()


def test_a_fingerprint_follows_what_decides_the_records_and_nothing_else(tmp_path):
    root = tmp_path / "one"
    root.mkdir()
    (root / "Problems.csv").write_text("problem_id,body\n1,Add\n")

    def fingerprint(root=root, path="Problems.csv", **settings):
        return inputs_in(root, path, type="assistments", **settings).fingerprint()

    seen = [fingerprint(), fingerprint(grade="3"), fingerprint(columns=Columns(text="body"))]
    for name, content in [
        ("Skills.csv", "problem_id,node_code\n1,1.OA.A.1\n"),
        ("Skills.csv", "problem_id,node_code\n1,1.OA.A.2\n"),
        ("Problems.csv", "problem_id,body\n1,Sum\n"),
    ]:
        (root / name).write_text(content)
        seen.append(fingerprint())
    moved = shutil.copytree(root, tmp_path / "two", copy_function=shutil.copy)
    assert fingerprint(moved, name="other", train=False) == seen[-1]
    (moved / "Problems.csv").rename(moved / "Items.csv")
    assert len({*seen, fingerprint(moved, "Items.csv")}) == 7


def test_a_youtube_source_without_a_file_has_no_rows(tmp_path):
    inputs = inputs_in(tmp_path, "https://www.youtube.com/@sums", type="youtube")
    inputs.check()
    assert (inputs.files, list(inputs.tables())) == ([], [])
