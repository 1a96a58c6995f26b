import csv
import gzip
import io
import json
import zipfile
from contextlib import suppress
from datetime import date, datetime

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from mathtag.core import limits
from mathtag.core.errors import InputError
from mathtag.core.project import Project
from mathtag.core.settings import Columns, Settings, Source
from mathtag.formats.readers import json_document
from mathtag.formats.writers.files import writer_for
from mathtag.tasks.ingest.files import find_files, source_files
from mathtag.tasks.ingest.inputs import Inputs


def read(folder, content, name="in.csv", kind="problem", sheet=None, encoding=None, **columns):
    if content is not None:
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    source = Source(name="s", path=name, kind=kind, sheet=sheet, encoding=encoding, columns=Columns(**columns))
    tables = Inputs(source, find_files(folder, name, source)).tables()
    return [record for table in tables for record in table.to_pylist()]


def workbook(formats=(), **sheets):
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name == "hidden" else "visible"
        for row in rows:
            sheet.append(row)
        for place, number_format in dict(formats).items():
            sheet[place].number_format = number_format
    book.save(buffer)
    return buffer.getvalue()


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
        SEMICOLONS.replace(";", "|"),
        CLEAN.encode("utf-32"),
        CLEAN.replace("\n", "\r").encode("mac_roman"),
        CLEAN.replace("\n", "\n,\n"),
        CLEAN.replace("id,text", "Item ID (required),Question Text*"),
        CLEAN.replace("1.10", "\ufeffid,text\n1.10"),
        CLEAN.replace("007", '="007"'),
        f"Exported by,the catalog\n{CLEAN}",
        f"Catalog;\n;\n{SEMICOLONS}",
        ",\n" * 80 + CLEAN,
        gzip.compress(CLEAN.encode("utf-16"), mtime=0),
    ],
)
def test_csv_as_people_save_it(tmp_path, content):
    assert pairs(read(tmp_path, content)) == EXPECTED


RECORDS = [{"id": item_id, "text": text} for item_id, text in EXPECTED]
FRAME, CELLS = pd.DataFrame(RECORDS), [["id", "text"], *EXPECTED]
OTHER_FORMATS = {
    "unicode.txt": SEMICOLONS.replace(";", "\t").encode("utf-16"),
    "list.json": json.dumps(RECORDS, indent=2).replace('"1.10"', "1.10"),
    "wrapped.json": json.dumps({"page": 1, "links": [{"rel": "next"}], "data": {"items": RECORDS}}),
    "by-id.json": json.dumps({item_id: {"text": text} for item_id, text in EXPECTED}),
    "joined.json": "".join(json.dumps(record, indent=1) for record in RECORDS),
    "columns.json": FRAME.to_json(),
    "split.json": FRAME.to_json(orient="split"),
    "table.json": FRAME.to_json(orient="table", index=False),
    "lists.json": json.dumps(FRAME.to_dict("list")),
    "lines.json": FRAME.to_json(orient="records", lines=True),
    "list.jsonl": json.dumps(RECORDS).encode("utf-16"),
    "lines.JSONL.gz": gzip.compress(FRAME.to_json(orient="records", lines=True).encode()),
    "table.parquet.gz": gzip.compress(FRAME.to_parquet()),
    "book.xlsx": workbook(notes=[["Description"], ["Read me"]], items=[["Catalog"], [], *CELLS, [None]], hidden=CELLS),
    "parts.xlsx": workbook(a=CELLS[:2], b=[CELLS[0], *CELLS[2:]]),
    "numbers.xlsx": workbook({"A2": "000", "A3": "0.00"}, a=[CELLS[0], [7, CELLS[1][1]], [1.1, "NA"], CELLS[3]]),
    "low.xlsx": workbook(a=[[None]] * 80 + CELLS),
    "book.csv": workbook(a=CELLS),
    "text.xls": CLEAN,
}


@pytest.mark.parametrize("name", OTHER_FORMATS)
def test_every_format_gives_the_same_rows(tmp_path, monkeypatch, name):
    monkeypatch.setattr(json_document, "CHUNK_CHARACTERS", 3)
    assert pairs(read(tmp_path, OTHER_FORMATS[name], name)) == EXPECTED


def test_an_opendocument_sheet(tmp_path):
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    rows = "".join(f"<table:table-row>{''.join(map(cell.format, row))}</table:table-row>" for row in CELLS)
    with zipfile.ZipFile(tmp_path / "in.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<office:body><table:table table:name="a">{rows}</table:table></office:body>')
    assert pairs(read(tmp_path, None, "in.ods")) == EXPECTED


def test_a_named_sheet_and_the_text_of_its_numbers_and_dates(tmp_path):
    rows = [["id", "text", "on", "share"], [], [12.0, "a_x000D_b", datetime(2026, 1, 2), 0.1 + 0.2]]
    [record] = read(tmp_path, workbook(a=CELLS, hidden=rows), "in.xlsx", sheet="hidden")
    assert (record["location"], *pairs([record])[0]) == ("in.xlsx[hidden]:3", "12", "a\rb")
    assert json.loads(record["metadata"]) == {"on": "2026-01-02", "share": "0.3"}


@pytest.mark.parametrize(
    ("text", "saved", "named"),
    [
        ("Österreich", "cp1252", None),
        ("It’s 3 × 4", "cp1252", None),
        ("½ café é", "cp850", None),
        ("It’s 12 ÷ 4", "mac_roman", None),
        ("Adição de frações", "cp1252", None),
        ("«mo»×«/mo»", "cp1252", None),
        ("If x ¤ y is 7 ¤ 7", "cp1252", None),
        ("AnnÃ¢â¬â¢s sum", "cp1252", None),
        ("Łódź", *["cp1250"] * 2),
    ],
)
def test_short_files_in_legacy_encodings(tmp_path, text, saved, named):
    assert read(tmp_path, f"text\n{text}\n".encode(saved), encoding=named)[0]["text"] == text


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_first_sign_beyond_ascii_may_come_late_and_a_guess_is_reported(tmp_path, capsys, encoding):
    content = "text\n" + f"{'Add 2 and 3. ' * 100}\n" * 2000 + "12 ÷ 4\n"
    assert read(tmp_path, content.encode(encoding), "late.csv")[-1]["text"] == "12 ÷ 4"
    assert ("late.csv is not UTF-8, and is read as cp1252" in capsys.readouterr().err) == (encoding == "cp1252")


@pytest.mark.parametrize(
    ("content", "encoding"),
    [
        ("text\nСложение дробей\n".encode("cp1251"), None),
        ("text\n分数の足し算\n".encode("shift_jis"), None),
        ('[{"text": "8 ÷ 2"}]'.encode("cp1252"), "utf-8"),
    ],
    ids=["russian", "japanese", "misnamed"],
)
def test_bytes_that_fit_no_encoding_are_refused_and_not_replaced(tmp_path, content, encoding):
    with pytest.raises(InputError, match=r"in.csv is not utf-8 text: the bytes after .*\n.*--encoding"):
        read(tmp_path, content, encoding=encoding)


def test_a_dump_may_mix_rows_in_utf_8_and_windows_1252(tmp_path):
    rows = read(tmp_path, "text\n6 ÷ 2\n".encode() + "8 ÷ 2\n".encode("cp1252"))
    assert [row["text"] for row in rows] == ["6 ÷ 2", "8 ÷ 2"]


@pytest.mark.parametrize("header", ["Video ID,Title", "Content,Video title", "video-id,VIDEO TITLE (Original)"])
def test_headers_of_title_files(tmp_path, header):
    assert pairs(read(tmp_path, f"{header}\n-x1,Ratios\n", kind="title")) == [("-x1", "Ratios")]


def test_a_title_above_a_single_column(tmp_path):
    assert [record["text"] for record in read(tmp_path, "Our videos\nTitle\nRatios\n", kind="title")] == ["Ratios"]


def test_json_reaches_into_objects_and_bears_nan(tmp_path):
    content = '{"items": [{"id": "v", "snippet": {"title": "Ratios"}, "views": NaN}, 3]}'
    video, number = read(tmp_path, content, "in.json", text="snippet.title")
    assert (video["text"], number["location"], number["problem"]) == ("Ratios", "in.json[items]:2", "not a JSON object")


def test_a_lone_json_record_is_not_taken_for_its_choices(tmp_path):
    content = '{"id": "q", "text": "Pick", "choices": [{"text": "2"}, {"text": "3"}]}'
    assert pairs(read(tmp_path, content, "in.json")) == [("q", "Pick")]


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


@pytest.mark.parametrize(
    "content",
    [
        'id,text\n1,Add\n2,"Find the area\nof the sha',
        "id,text,grade\n" + "1,Add,1\n" * 10 + "30,Ad",
        'id,text\n1,"Add\n2, and 3"\n2,"Find the area,\nin feet, of\n',
        'id,text\n1,"Add\n2"\n2,"Find the area.\n\n',
        '{"id": 1, "text": "Add"}\n{"id": 2, "text": "Hal',
    ],
    ids=["in quotes", "short of cells", "at a line break in a cell", "at an empty line in a cell", "json lines"],
)
def test_the_last_row_of_a_file_that_is_cut_off_says_so(tmp_path, content):
    *whole, last = (record["problem"] for record in read(tmp_path, content))
    assert (set(whole), last) == ({None}, "the file ends in the middle of this row")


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


def test_a_row_past_a_limit_is_rejected_and_the_next_is_read(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "CELL_CHARACTERS", 300_000)
    huge, fine = read(tmp_path, f"id,text\n1,{'x' * (limits.CELL_CHARACTERS + 1)}\n2,Add\n")
    assert (huge["item_id"], huge["problem"]) == ("1", "a cell of more than 300,000 characters")
    assert (len(huge["text"]), fine["text"]) == (1000, "Add")
    lines = [f'{{"text": "a", "x": {"[" * depth}{"]" * depth}}}' for depth in (100, 102, 100_000)]
    problems = [record["problem"] for record in read(tmp_path, "\n".join(lines), "in.jsonl")]
    assert problems == [None, limits.TOO_DEEP, limits.TOO_DEEP]


def test_a_file_past_a_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "ALWAYS_UNPACKED_BYTES", 100_000)
    monkeypatch.setattr(limits, "LINE_CHARACTERS", 200_000)
    buffer = io.BytesIO(workbook(a=CELLS))
    with zipfile.ZipFile(buffer, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("padding", " " * 10**7)
    pq.write_table(pa.table({"text": ["a" * 10**7]}), tmp_path / "in.parquet", compression="zstd")
    for name, content, message in [
        ("in.csv.gz", gzip.compress(b"text\n" + b"a\n" * 10**6), "unpacks to more than"),
        ("in.xlsx", buffer.getvalue(), "unpacks to more than"),
        ("in.parquet", None, "unpacks to more than"),
        ("in.csv", "text\n" + "a" * 200_001, "in.csv:2: a line of more than 200,000"),
        ("in.json", json.dumps(["a" * 10**6]), "a value of more than 200,000"),
    ]:
        with pytest.raises(InputError, match=message):
            read(tmp_path, content, name)


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("Key,Stem,Notes\n1,a,b\n", {}, 'no text column among "Key", "Stem", "Notes".\n.*columns.text = "Stem"'),
        ("Stem,kind\nAdd,problem\n", {}, 'no text column among "Stem", "kind"'),
        ("id,Standards,grade,Stem\n1,K.CC.1,K,a\n", {}, 'no text column.*\n.*columns.text = "Stem"'),
        ("Name\nAdding\nRatios | Summary\nArea\nVolume | Part 1\n", {}, 'no text column among "Name"'),
        ("title,summary\na,b\n", {}, "several columns could be the text"),
        ("id,text\n1,a\n", {"standards": "CCSS"}, 'no column "CCSS" among "id", "text"'),
        ("id,text\n1,a\n", {"kind": None}, "no kind is set"),
        ("id,text\n", {}, "no rows"),
        ("", {}, "no rows"),
        (b"PK\x03\x04", {}, "cannot be read as a workbook"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-9], {}, "cut short or damaged"),
        (OTHER_FORMATS["parts.xlsx"], {"sheet": "c"}, 'has no sheet "c"'),
        ("Adding fractions\nArea\n", {}, '\n.*put a header line "text" above it'),
        ("[[1, 2]]", {"name": "in.json"}, "in.json: its list holds no objects"),
        ("id,text,text\n1,a,b\n", {}, '2 columns are named "text"'),
        ("Text (en),Text (es)\na,b\n", {}, "several columns could be the text"),
        ('[\n{"text": "a"},\n{"text": a}]', {"name": "in.json"}, "3: not valid JSON"),
        ('[{"text": "a"}', {"name": "in.json"}, "1: not valid JSON"),
        ("id,text\n1,a\n", {"name": "in.parquet"}, "cannot be read as Parquet"),
        ("text\na\n", {"name": "in.jsonl"}, "one object a line"),
        ("%PDF-1.7", {"name": "in.pdf"}, "does not read this kind of file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_errors_name_the_file_and_the_cause(tmp_path, content, options, message):
    with pytest.raises(InputError, match=rf"^in\.\w+.*{message}" if "object" not in message else message):
        read(tmp_path, content, **options)


TEXTS = st.lists(
    st.text(st.sampled_from('ab1 ,;"\n\t|é÷\\{}[]:'), min_size=1).map("x{}".format), min_size=1, max_size=5
)


@settings(max_examples=30)
@given(TEXTS, st.sampled_from(",;\t|"), st.sampled_from(["utf-8-sig", "utf-16", "utf-16-be", "cp1252"]), st.booleans())
def test_any_dialect_and_encoding_is_read_back(tmp_path_factory, texts, separator, encoding, packed):
    # In a TSV, a cell with tabs and line breaks may be spelled just like several rows with stray quotes.
    assume(separator != "\t" or not any("\t" in text and "\n" in text for text in texts))
    rows, buffer = [(f"{number:03}", text) for number, text in enumerate(texts)], io.StringIO()
    csv.writer(buffer, delimiter=separator).writerows([("ID", "Problem Text"), *rows])
    content = buffer.getvalue().encode(encoding)
    assert pairs(read(tmp_path_factory.getbasetemp(), gzip.compress(content) if packed else content)) == rows


@settings(max_examples=30)
@given(TEXTS, st.sampled_from(["xlsx", "json", "wrapped"]), st.integers(1, 40))
def test_any_workbook_or_document_is_read_back(tmp_path_factory, texts, shape, chunk):
    rows = [(f"{number}.10", text) for number, text in enumerate(texts)]
    objects = [{"id": item_id, "text": text} for item_id, text in rows]
    document = json.dumps({"n": 1.5e30, "rows": objects} if shape == "wrapped" else objects, indent=chunk % 2 or None)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_document, "CHUNK_CHARACTERS", chunk)
        content = workbook(a=[("id", "text"), *rows]) if shape == "xlsx" else document
        assert pairs(read(tmp_path_factory.getbasetemp(), content, "in.json")) == rows


@given(st.sampled_from(sorted(OTHER_FORMATS)), st.floats(0, 1), st.integers(0, 30), st.binary(max_size=4))
def test_a_damaged_file_gives_rows_or_a_clear_error(tmp_path_factory, name, where, cut, junk):
    content = OTHER_FORMATS[name] if isinstance(OTHER_FORMATS[name], bytes) else OTHER_FORMATS[name].encode()
    at = int(where * len(content))
    with suppress(InputError):
        found = read(tmp_path_factory.getbasetemp(), content[:at] + junk + content[at + cut :], name)
        assert all(record["item_id"] and record["location"].startswith(name) for record in found)


def test_folders_and_patterns_skip_hidden_files_and_the_lake(tmp_path):
    root = tmp_path / "a[1]"
    for name in (
        "in/b.csv",
        "in/a.jsonl",
        "in/.c.csv",
        "in/notes.md",
        "in/README.txt",
        "in/~$b.xlsx",
        "lake/x.parquet",
    ):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()

    def found(path):
        return [file.place for file in source_files(Project(root, Settings()), Source(name="s", path=path), path)]

    assert found(".") == found("in") == ["in/a.jsonl", "in/b.csv"]
    assert found("in/*.csv") == ["in/b.csv"]


def texts_of(records):
    """The text of each row, or None for a reject."""
    return [None if record["problem"] else record["text"] for record in records]


@pytest.mark.parametrize("number", ["Problem #", "Problem#", "Question No.", "Problem (ID)", "Problem (No.)", "Text №"])
def test_a_column_of_numbers_is_not_the_text(tmp_path, number):
    assert texts_of(read(tmp_path, f"{number},Question,Answer\n1,Add 2 and 3,5\n")) == ["Add 2 and 3"]
    with pytest.raises(InputError, match=r'no text column.*\n.*columns.text = "Stem"'):
        read(tmp_path, f"{number},Stem\n1,Add 2 and 3\n")


def test_a_guessed_text_that_only_numbers_the_rows_is_refused(tmp_path):
    content = "Problem,Question\n1,Add\n2a,Halve\n"
    with pytest.raises(InputError, match=r'"Problem" holds numbers.*\n.*columns.text = "Question"'):
        read(tmp_path, content)
    assert texts_of(read(tmp_path, content, text="Problem")) == ["1", "2a"]


PROBLEMS = [["id", "question"], ["1", "Add"]]
LEGEND = [["id", "code", "description", "grade"], ["1", "4.NF.A.1", "Explain fractions", "4"]]


@pytest.mark.parametrize(
    ("sheets", "kind", "expected"),
    [
        ({"a": LEGEND, "b": PROBLEMS}, "problem", ["Add"]),
        ({"Legend": LEGEND, "b": PROBLEMS}, "description", ["Add"]),
        ({"a": LEGEND, "b": [["objective"], ["Add"]]}, "description", ["Add"]),
        ({"Answer key": [["id", "text", "grade"], ["1", "5", "4"]], "b": PROBLEMS}, "problem", ["Add"]),
        ({"a": PROBLEMS, "b": [["ID", " Question (required)", "Grade"], ["2", "Halve"]]}, "problem", ["Add", "Halve"]),
        ({"a": LEGEND, "b": PROBLEMS}, "title", None),
        ({"a": LEGEND, "b": [["id", "stem"], ["1", "Add"]]}, "problem", None),
        ({"a": LEGEND, "b": [["id", "description"], ["1", "Add"]]}, "description", None),
        ({"a": PROBLEMS, "b": [["id", "text"], ["2", "Halve"]]}, "problem", None),
    ],
)
def test_the_sheets_of_content_are_read_or_asked_for(tmp_path, sheets, kind, expected):
    if expected:
        assert texts_of(read(tmp_path, workbook(**sheets), "in.xlsx", kind)) == expected
    else:
        with pytest.raises(InputError, match=r'any of "[ab]", "[ab]" could hold the content.\n.*--sheet'):
            read(tmp_path, workbook(**sheets), "in.xlsx", kind)


INNER = [{"id": "1", "text": "Add 2"}, {"id": "2", "text": "Halve 4"}]
UNIT = {"id": "u", "title": "Fractions", "problems": INNER}


@pytest.mark.parametrize(
    "documents",
    [
        [{"units": [UNIT]}],
        [[UNIT]],
        [UNIT],
        [UNIT | {"problems": INNER[:1]}, UNIT | {"problems": INNER[1:]}],
        [UNIT | {"problems": ["Add 2", "Halve 4"]}],
        [UNIT | {"problems": [{"question": "Add 2"}, {"question": "Halve 4"}]}],
        [{"units": [{"title": "Numbers", "lessons": [UNIT]}]}],
        [{"units": {"a": UNIT | {"problems": INNER[:1]}, "b": UNIT | {"problems": INNER[1:]}}}],
        [[{"name": "Numbers", "quiz": {"questions": {"1": {"text": "Add 2"}, "2": {"text": "Halve 4"}}}}]],
        [[problem | {"choices": [{"id": "a", "text": "3"}], "parts": [{"text": "Why?"}]} for problem in INNER]],
        [[{"description": problem["text"], "hints": [{"text": "Count"}]} for problem in INNER]],
    ],
)
def test_problems_are_found_at_their_level(tmp_path, documents):
    assert texts_of(read(tmp_path, "\n".join(map(json.dumps, documents)), "in.json")) == ["Add 2", "Halve 4"]


@pytest.mark.parametrize(
    ("document", "outer", "inner"),
    [
        ({"units": [{"text": "Fractions", "questions": INNER}]}, "units", "units.questions"),
        ([{"title": "Fractions", "entries": INNER}], ".", "entries"),
    ],
)
def test_where_two_levels_fit_the_setting_chooses(tmp_path, document, outer, inner):
    with pytest.raises(InputError, match=f'any of "{inner}", "{outer}" could'):
        read(tmp_path, json.dumps(document), "in.json")
    assert texts_of(read(tmp_path, None, "in.json", sheet=outer)) == ["Fractions"]
    assert texts_of(read(tmp_path, None, "in.json", sheet=inner)) == ["Add 2", "Halve 4"]


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ({"stem": "Add", "answer": "5", "author": {"email": "a@example.org"}}, "Add"),
        ({"choices": [{"label": "A", "text": "4", "correct": True}, "5"], "Prompt": "Add", "key": "A"}, "Add\n4\n5"),
        ({"stem": {"html": "<p>Add</p>", "text": "Add"}, "options": {"A": 4, "B": 5}}, "Add\n4\n5"),
        ({"wording": "Add", "answer": "5"}, None),
    ],
)
def test_a_question_that_is_an_object_gives_what_a_student_sees(tmp_path, question, expected):
    assert texts_of(read(tmp_path, json.dumps([{"id": 1, "question": question}]), "in.json")) == [expected]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ('id\ttext\n1\t"Big sums\n2\tAdd\n3\tIt is 12"\n4\tEnd\n', ['"Big sums', "Add", 'It is 12"', "End"]),
        ('text\tid\n"Big sums\t1\nIt is 12"\t2\n', ['"Big sums', 'It is 12"']),
        ('id\ttext\n1\t"3"4\n2\t"Half" of 12"\n3\t"Open\n4\tEnd\n', ['"3"4', '"Half" of 12"', '"Open', "End"]),
        ('id\ttext\n1\t"Two\nlines"\n2\t"Fill in\nx\ty\n1\t2"\n', ["Two\nlines", "Fill in\nx\ty\n1\t2"]),
        ('id,text\n1,"Big sums\n2,Add\n3,It is 12"\n', [None, "Add", 'It is 12"']),
        ('id,text\n1,"Round\n1,200 to the nearest 100"\n', ["Round\n1,200 to the nearest 100"]),
        ("id,text,ccss,grade\n1,Add 1,200 and 300,4.NBT.B.4,\n", [None]),
        ("id,text,ccss,grade\n1,Add, then halve,4.NBT.B.4,\n", [None]),
        ("id,text,answer\n1,Add,5\n2,Plot (1,2),\n3,Add 1,200,\n4,Halve,6,\n", ["Add", None, None, "Halve"]),
        ("id,text,grade\n1,Add 2,4,\n2,Add 1,200 and 3,,\n3,Halve,5,\n", ["Add 2", None, "Halve"]),
        ("id,text\n1,Add 2,\n2,Halve\n", ["Add 2", "Halve"]),
    ],
)
def test_stray_quotes_and_separators_change_no_text(tmp_path, content, expected):
    assert texts_of(read(tmp_path, content)) == expected


@pytest.mark.parametrize("name", ["out.csv", "out.tsv", "out.xlsx"])
def test_what_is_escaped_for_spreadsheets_is_read_back(tmp_path, name):
    values = ["=1+1", "-7a", "@a", "+3", "-7", "'-7", "'=1", "''=1", "'+' means add", "'tis", "=f'(x)", "-3, 4"]
    writer_for(tmp_path / name)(tmp_path / name, [pa.table({"id": values, "text": values})])
    assert pairs(read(tmp_path, None, name)) == list(zip(values, values, strict=True))


@pytest.mark.parametrize("encoding", ["cp1252", "mac_roman", "cp850"])
@pytest.mark.parametrize(
    "text",
    [
        *("12 ÷ 4", "12÷4", "3 × 4", "2×½", "Add ½ cup", "1¼ + ¾", "x² + 1", "8 cm³", "90°", "32°F", "5 ± 2", "3·4"),
        *("x ≤ 5", "x≥5", "x ≠ 0", "2πr", "√2", "It’s “half”", "5 – 3", "Café", "¿Cuántos años?", "Größe", "£5"),
    ],
)
def test_math_signs_in_a_code_page_are_read_right_or_asked_about(tmp_path, text, encoding):
    content = f"text\r\n{text}\r\n".encode(encoding, "replace")
    try:
        assert texts_of(read(tmp_path, content)) == [content.decode(encoding).split("\r\n")[1]]
    except InputError as error:
        assert (encoding != "cp1252", "--encoding" in str(error)) == (True, True)


def test_a_header_that_is_too_long_is_refused_as_such(tmp_path):
    assert texts_of(read(tmp_path, f"text,{'()' * 40_000}x\nAdd,1\n")) == ["Add"]
    with pytest.raises(InputError, match="too many columns"):
        read(tmp_path, ",".join(f"column {number}" for number in range(20_000)) + ",text\n")
