import csv
import io
import json
import random
import shutil
from datetime import date

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from mathtag.core import limits
from mathtag.core.errors import InputError
from mathtag.core.project import Project
from mathtag.core.records import RAW
from mathtag.core.settings import Columns, Settings, Source
from mathtag.formats.readers import blocks, delimited, parquet
from mathtag.tasks.ingest import batches, records
from mathtag.tasks.ingest.inputs import named_inputs, source_inputs
from mathtag.tasks.ingest.raw import read_files

NAMES = ["id", "standards", "standard_2", "grade", "split", "channel", "kind", "unit", '100% "é" %s']
USUAL = ["7", "Add 2 and 3", "6.RP.A.3", "K", "title", "a, b; c", 'say "hi"', "é ÷ 😀", "two\nlines", "%s\\"]
ODD = ["", " ", "\xa0", ' ="007" ', "\r", "\r\n", "\t\x1f\u2028", "\ufeff", "text", "x" * 301]
TYPED = [[-3, 2**40, None], [1.0, 0.5, float("nan")], [True, None], [["A", "B"], [], None], [{"x": "y"}, None]]


def inputs_in(root, path, **settings):
    return source_inputs(Project(root, Settings()), Source(**{"name": "s", "path": path, "kind": "problem"} | settings))


def random_file(pick):
    names = ["text", *pick.sample(NAMES, pick.randrange(len(NAMES) + 1))]
    pick.shuffle(names)
    shape, oddness = pick.choice(["csv", "csv", "jsonl", "parquet"]), pick.choice([0, 0.01, 0.2])
    typed = {name: pick.choice(TYPED) for name in names if shape != "csv" and pick.random() < 0.3}

    def odd():
        return pick.random() < oddness

    rows = [{name: pick.choice(typed.get(name, ODD if odd() else USUAL)) for name in names} for _ in range(60)]
    if shape == "parquet":
        pq.write_table(pa.Table.from_pylist([row | {"on": date(2026, 1, 2)} for row in rows]), buffer := io.BytesIO())
        return buffer.getvalue()
    if shape == "jsonl":
        lines = [json.dumps(row | ({pick.choice(NAMES): "\ud800"} if odd() else {})) + "\n" for row in rows]
        strays = ["\n", "{}\n", "[1]\n", '{"text": \n', '{"text": "a", "unit": %s}\n' % ("[" * 102 + "]" * 102)]
    else:
        writer = csv.writer(buffer := io.StringIO(), delimiter=pick.choice(",;\t"), quoting=pick.choice([0, 1]))
        writer.writerows([names, *(row.values() for row in rows)])
        lines = buffer.getvalue().replace("\r\n", pick.choice(["\n", "\r\n", "\r"])).splitlines(keepends=True)
        blank = writer.dialect.delimiter * (len(names) - 1) + " \n"
        strays = ["\n", blank, lines[0], '"open\n', '"a" b,c\n', "short\n", "a," * 12 + "\n", ' "a"' + blank]
    return "".join(line + (pick.choice(strays) if odd() else "") for line in lines).encode()


@pytest.mark.parametrize("seed", range(5))
def test_tables_hold_what_the_rows_give_one_by_one(tmp_path, monkeypatch, capsys, seed):
    pick = random.Random(seed)
    monkeypatch.setattr(limits, "CELL_CHARACTERS", 300)
    monkeypatch.setattr(records, "KEPT_CHARACTERS", 20)
    for _ in range(6):
        (tmp_path / "in").write_bytes(random_file(pick))
        columns = Columns(grade="unit.x") if b'"unit": {' in (tmp_path / "in").read_bytes() else Columns()
        inputs = inputs_in(tmp_path, "in", grade=pick.choice([None, "3"]), columns=columns)
        shard_rows, limit = pick.choice([7, 25, 1000]), pick.choice([0, 25, 30, None, None, None])
        monkeypatch.setattr(records, "SHARD_CHARACTERS", pick.choice([500, 10**6]))
        with monkeypatch.context() as patch:
            patch.setattr(delimited, "_columns", lambda *_: None)
            patch.setattr(blocks, "BLOCK_ROWS", 1)
            rows = list(read_files(inputs.source, inputs.files))
        expected = [pa.Table.from_pylist(shard, RAW) for shard in records.in_shards(rows[:limit], shard_rows)]
        note = capsys.readouterr().err.splitlines()[-1:]
        with monkeypatch.context() as patch:
            for module, name in [(delimited, "BLOCK_ROWS"), (blocks, "BLOCK_ROWS"), (parquet, "BATCH_ROWS")]:
                patch.setattr(module, name, pick.choice([2, 5, 16]))
            assert list(inputs.tables(shard_rows, limit)) == expected
        assert capsys.readouterr().err.splitlines()[-1:] == note or limit is not None


def test_ordinary_rows_are_not_read_one_by_one(tmp_path, monkeypatch):
    monkeypatch.setattr(batches, "to_record", None)
    (tmp_path / "a.csv").write_text("id,text,unit\n" + '1,"a,\nb",u\n' * 600)
    (tmp_path / "b.jsonl").write_text('{"question": "a", "tags": [1]}\n' * 5)
    pq.write_table(pa.table({"ID": range(5), "text": ["a"] * 5, "ccss": [None] * 5}), tmp_path / "c.parquet")
    inputs = inputs_in(tmp_path, ".")
    assert list(map(len, inputs.tables(600))) == [600, 10]
    assert inputs.columns == {"id": ["ID", "id"], "text": ["question", "text"], "standards": ["ccss"]}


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
    (root := tmp_path / "one").mkdir()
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
