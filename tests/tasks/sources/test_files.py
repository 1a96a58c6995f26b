import csv
import io
import json
from datetime import date

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mathtag.core.errors import InputError
from mathtag.core.project import Project
from mathtag.core.settings import Columns, Settings, Source
from mathtag.tasks.sources import files
from mathtag.tasks.sources.columns import ColumnFinder


def read(folder, content, name="in.csv", kind="problem", **columns):
    if content is not None:
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return list(files.read_files({name: folder / name}, ColumnFinder(Columns(**columns), kind)))


def pairs(records):
    return [(record["item_id"], record["text"]) for record in records]


CLEAN = 'id,text\n007,"Café, 2 ÷ 3"\n1.10,NA\nNA,None\n'
EXPECTED = [("007", "Café, 2 ÷ 3"), ("1.10", "NA"), ("NA", "None")]
SEMICOLONS = "id;text\n007;Café, 2 ÷ 3\n1.10;NA\nNA;None\n"


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("utf-16-le"),
        CLEAN.encode("cp1252"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\n\n"),
        CLEAN.replace("id,text", " Problem ID ,Problem Body"),
        f"Problem\n\n{CLEAN}",
        SEMICOLONS,
        f"sep=;\n{SEMICOLONS}",
        SEMICOLONS.replace(";", "\t"),
    ],
)
def test_csv_as_people_save_it(tmp_path, content):
    assert pairs(read(tmp_path, content)) == EXPECTED


def test_json_lines_keep_the_spelling_of_numbers_and_find_late_keys(tmp_path):
    lines = ['{"id": 1.10, "text": "a", "tags": [1, "x"]}'] * 2000 + ['{"text": "\\ud800b", "standards": ["A", "B"]}']
    records = read(tmp_path, "\n".join(lines), "in.jsonl")
    assert (records[0]["item_id"], json.loads(records[0]["metadata"])) == ("1.10", {"tags": ["1", "x"]})
    assert (records[-1]["text"], records[-1]["standards"]) == ("\ufffdb", "A;B")


def test_parquet_values_become_text(tmp_path):
    columns = {"id": [7.0, None], "text": ["a", "b"], "standards": [["A", "B"], None], "on": [date(2026, 1, 2)] * 2}
    pq.write_table(pa.table(columns), tmp_path / "in.parquet")
    first, second = read(tmp_path, None, "in.parquet")
    assert (first["item_id"], first["standards"], first["metadata"]) == ("7", "A;B", '{"on": "2026-01-02"}')
    assert (second["location"], len(second["item_id"])) == ("in.parquet:2", 32)


def test_a_broken_row_costs_only_itself(tmp_path):
    content = 'id,text\n1,"two\nlines"\n2,"never closed\n3,fine\n4,one,too many\n5,"Big" numbers\n6,"last"\n'
    records = read(tmp_path, content)
    assert [(record["location"], record["text"], bool(record["problem"])) for record in records] == [
        ("in.csv:2", "two\nlines", False),
        ("in.csv:4", '2,"never closed', True),
        ("in.csv:5", "fine", False),
        ("in.csv:6", "4,one,too many", True),
        ("in.csv:7", "Big numbers", False),
        ("in.csv:8", "last", False),
    ]


def test_a_broken_cell_of_several_lines_is_one_reject(tmp_path):
    broken, fine = read(tmp_path, 'id,text,unit\n1,"One\nsay "hi" 2,3\nthree",u\n2,fine,u\n')
    assert (broken["text"], bool(broken["problem"])) == ('1,"One\nsay "hi" 2,3\nthree",u', True)
    assert (fine["location"], fine["text"]) == ("in.csv:5", "fine")


def test_one_column_keeps_its_commas_and_no_row_is_taken_for_the_header(tmp_path):
    texts = ["Find the mean of 12, 150", "Read it, problem, code", "Add 5"]
    assert [record["text"] for record in read(tmp_path, "\n".join(["question", *texts]))] == texts


def test_every_column_of_standards_is_read_and_a_vague_one_only_alone(tmp_path):
    assert read(tmp_path, "text,Common Core Standard,standard_2,code\na,A,B,C\n")[0]["standards"] == "A;B"
    assert read(tmp_path, "text,code,code_1\na,A,B\n")[0]["standards"] == "A"


def test_broken_json_lines_are_rows_too(tmp_path):
    records = read(tmp_path, '{"text": "a"},\n{"text": \n[1]\n', "in.jsonl")
    assert [record["problem"] for record in records] == [None, "not valid JSON", "not a JSON object"]


def test_without_ids_an_id_follows_the_text_and_not_the_row(tmp_path):
    assert sorted(pairs(read(tmp_path, "text\na\nb, c\n"))) == sorted(pairs(read(tmp_path, "text\nb, c\na\n")))


def test_named_columns_and_several_text_columns(tmp_path):
    [record] = read(tmp_path, "Key,Stem,Choices,Unit\nk,Pick,1 or 2,u3\n", id="Key", text=["Stem", "choices"])
    assert (record["item_id"], record["text"], record["metadata"]) == ("k", "Pick\n1 or 2", '{"Unit": "u3"}')


def test_a_huge_cell(tmp_path):
    assert len(read(tmp_path, f"id,text\n1,{'x' * 5_000_000}\n")[0]["text"]) == 5_000_000


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("Key,Stem,Notes\n1,a,b\n", {}, 'no text column among "Key", "Stem", "Notes".\n.*columns.text = "Stem"'),
        ("Stem,kind\nAdd,problem\n", {}, 'no text column among "Stem", "kind"'),
        ("Name\nAdding\nRatios | Summary\nArea\nVolume | Part 1\n", {}, 'no text column among "Name"'),
        ("title,summary\na,b\n", {}, "several columns could be the text"),
        ("id,text\n1,a\n", {"standards": "CCSS"}, 'no column "CCSS" among "id", "text"'),
        ("id,text\n1,a\n", {"kind": None}, "no kind is set"),
        ("id,text\n", {}, "no rows"),
        ("", {}, "no rows"),
        (b"PK\x03\x04", {}, "Excel workbook"),
        ("id,text\n1,a\n", {"name": "in.parquet"}, "cannot be read as Parquet"),
        ('[\n{"text":\n"a"}]', {"name": "in.jsonl"}, "one object a line"),
        ("x", {"name": "in.docx"}, "does not read this kind of file"),
    ],
)
def test_errors_name_the_file_and_the_cause(tmp_path, content, options, message):
    with pytest.raises(InputError, match=rf"^in\.\w+.*{message}" if "object" not in message else message):
        read(tmp_path, content, **options)


@given(st.lists(st.text(st.sampled_from('ab1 ,;"\n\t|é'), min_size=1).map("x{}".format), min_size=1, max_size=8))
def test_whatever_the_csv_module_writes_is_read_back(tmp_path_factory, texts):
    rows, buffer = [(str(number), text) for number, text in enumerate(texts)], io.StringIO()
    csv.writer(buffer).writerows([("id", "text"), *rows])
    assert pairs(read(tmp_path_factory.getbasetemp(), buffer.getvalue())) == rows


def test_folders_and_patterns_skip_hidden_files_and_the_lake(tmp_path):
    root = tmp_path / "a[1]"
    for name in ("in/b.csv", "in/a.jsonl", "in/.c.csv", "in/notes.md", "lake/x.parquet"):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()

    def found(path):
        return list(files.find_files(Project(root, Settings()), Source(name="s", path=path)))

    assert found(".") == found("in") == ["in/a.jsonl", "in/b.csv"]
    assert found("in/*.csv") == ["in/b.csv"]


def test_shards_are_bounded_by_rows_and_by_size(monkeypatch):
    monkeypatch.setattr(files, "SHARD_ROWS", 3)
    monkeypatch.setattr(files, "SHARD_CHARACTERS", 10)
    records = [{"text": text, "metadata": ""} for text in ["a", "a", "a", "a" * 10, "a"]]
    assert list(map(len, files.in_shards(records))) == [3, 1, 1]
