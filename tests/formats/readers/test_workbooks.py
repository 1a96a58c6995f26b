import json
import zipfile
from datetime import date, datetime, time, timedelta
from pathlib import Path

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.styles import Font

from mathtag.core import limits
from mathtag.core.errors import InputError
from mathtag.core.settings import Source
from mathtag.formats.markup.text import clean_text
from mathtag.formats.readers.number_formats import show_number
from mathtag.formats.readers.registry import rows_in
from mathtag.formats.readers.stream import InputFile
from mathtag.formats.readers.table import Layout
from mathtag.tasks.ingest.inputs import named_inputs


def records(path):
    tables = named_inputs([str(path)], Source(name="s", path=str(path), kind="problem")).tables()
    return [record for table in tables for record in table.to_pylist()]


def triples(path):
    return [(record["item_id"], clean_text(record["text"]), record["standards"]) for record in records(path)]


def saved(folder, rows, merges=(), **formats):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for place, style in formats.items():
        setattr(book.active[place], "font" if isinstance(style, Font) else "number_format", style)
    for cells in merges:
        book.active.merge_cells(cells)
    book.save(folder / "in.xlsx")
    return folder / "in.xlsx"


def rewritten(path, **changes):
    """Change the parts of these file names, for what openpyxl does not write."""
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in parts.items():
            archive.writestr(name, changes.get(Path(name).stem, str)(text))
    return path


@pytest.mark.parametrize(
    ("value", "code", "shown"),
    [
        (1 / 3, "# ?/?", "1/3"),
        (2.5, r"#\ ?/?", "2 1/2"),
        (-1.75, "# ??/??", "-1 3/4"),
        (-0.75, "# ?/?", "-3/4"),
        (3, "# ?/?", "3"),
        (0, "# ?/?", "0"),
        (0.5, "# ?/8", "4/8"),
        (0.3, "# ??/100", "30/100"),
        (2.5, "?/?", "5/2"),
        (2.5, '# ?/?" cups"', "2 1/2 cups"),
        (0.5, '#" and "?/?" cup"', "1/2 cup"),
        (0.5, '#" "?"/"?', "1/2"),
        (0.5, "0%", "50%"),
        (0.07, "0%", "7%"),
        (0.125, "0.0%", "12.5%"),
        (50, r"0\%", "50%"),
        (12.5, "$0.00", "$12.50"),
        (-12.5, '"$"#,##0.00', "-$12.50"),
        (-12.5, '"$"#,##0.00_);[Red]("$"#,##0.00)', "($12.50)"),
        (1234.5, "#,##0.00 [$€-407]", "1,234.50 €"),
        (1234.5, r'_("$"* #,##0.00_);_("$"* \(#,##0.00\);_("$"* "-"??_);_(@_)', "$1,234.50"),
        (0, r'_("$"* #,##0.00_);_("$"* \(#,##0.00\);_("$"* "-"??_);_(@_)', "0"),
        (1234567, "#,##0", "1,234,567"),
        (1500000, '0.0,,"M"', "1.5M"),
        (7, '"Q"000', "Q007"),
        (7, r"\Q000", "Q007"),
        (7, "Q000", "Q007"),
        (7, '"No. 1-"00', "No. 1-07"),
        (12345, "000-000", "012-345"),
        (5, '0" cm"', "5 cm"),
        (5.25, 'General" m"', "5.25 m"),
        (90, "0°", "90°"),
        (2.675, "0.00", "2.68"),
        (0.5, "#.##", ".5"),
        (0.05, "0.0##", "0.05"),
        (12345, "0.00E+00", "1.23E+04"),
        (0.00012, "0.0E+0", "1.2E-4"),
        (99999, "0.0E+00", "1.0E+05"),
        (12345, "##0.0E+0", "12.3E+3"),
        (-5, "0;[Red]0", "-5"),
        (-5, "0.0;[Red]0", "-5"),
        (-5, "+0;-0", "-5"),
        (-5, '"Q-"0', "-Q-5"),
        (-5, '0" above";0" below"', "5 below"),
        (5, ";;;", "5"),
        (1, '[=1]0" apple";0" apples"', "1 apple"),
        (-2, '[=1]0" apple";0" apples"', "-2 apples"),
        (0.25, "@", "0.25"),
        (123456789012, "General", "123456789012"),
        ("5", '@" cm"', "5 cm"),
        ("five", "0.00", "five"),
        (date(2026, 3, 4), "m/d", "3/4"),
        (date(2026, 3, 4), "m/d;@", "3/4"),
        (date(2026, 3, 4), "d-mmm", "4-Mar"),
        (date(2026, 3, 4), "mm-dd-yy", "3/4/2026"),
        (date(2026, 3, 4), r"dd\.mm\.yyyy", "04.03.2026"),
        (date(2026, 3, 4), r"[$-F800]dddd\,\ mmmm\ dd\,\ yyyy", "Wednesday, March 04, 2026"),
        (datetime(2026, 3, 4), "yyyy-mm-dd h:mm:ss", "2026-03-04"),
        (datetime(2026, 3, 4, 9, 5), "yyyy-mm-dd hh:mm", "2026-03-04 09:05"),
        (time(3, 4), "h:mm", "3:04"),
        (time(15, 30), "h:mm AM/PM", "3:30 PM"),
        (time(0, 2, 5, 500000), "mm:ss.0", "02:05.5"),
        (timedelta(hours=25, minutes=3), "[h]:mm:ss", "25:03:00"),
        (timedelta(hours=25, minutes=3), "[h]:mm", "25:03"),
        (1e12, "m/d", "1000000000000"),
        (True, "General", "TRUE"),
    ],
)
def test_a_cell_is_read_as_its_format_shows_it(tmp_path, value, code, shown):
    assert records(saved(tmp_path, [["id", "text"], [1, value]], B2=code))[0]["text"] == shown


@given(st.floats(allow_nan=False, allow_infinity=False), st.text('0#?.,%/ "\\;[]<1E+-ymdhs@_*Q', max_size=12))
def test_any_format_shows_something(value, code):
    assert isinstance(show_number(value, code).text, str)


def test_ids_are_not_rounded_into_one(tmp_path):
    rows = [["id", "text"], [1.1, "a"], [1.2, "b"], [7, "c"], [123456789, "d"]]
    path = saved(tmp_path, rows, A2="0", A3="0", A4='"Q"000', A5="0.00E+00")
    assert [record["item_id"] for record in records(path)] == ["1.1", "1.2", "Q007", "123456789"]


def test_dates_may_count_from_1904(tmp_path):
    path = saved(tmp_path, [["text"], [44623]], A2="m/d/yyyy")
    rewritten(path, workbook=lambda xml: xml.replace("<workbookPr", '<workbookPr date1904="1"', 1))
    assert records(path)[0]["text"] == "3/4/2026"


def test_a_mark_is_the_stored_number(tmp_path):
    class Marks:
        def find(self, names, place):
            return Layout({"mark": ["score"], "text": ["answer"]})

    rows = [["answer", "score"], [1.5, 1.5], [1.5, 1.5], ["a", date(2026, 3, 4)]]
    path = saved(tmp_path, rows, A2="# ?/?", B2="# ?/?", B3='0" points"', B4="m/d")
    values = [tuple(row.values.values()) for row, _ in rows_in(InputFile(path, "in"), Marks())]
    assert values == [("1 1/2", "1.5"), ("1.5", "1.5"), ("a", "3/4")]


def raised(text):
    return TextBlock(InlineFont(vertAlign="superscript"), text)


def lowered(text):
    return TextBlock(InlineFont(vertAlign="subscript"), text)


@pytest.mark.parametrize(
    ("runs", "cleaned"),
    [
        (["Evaluate 4", raised("3")], "Evaluate 4^3"),
        (["a", lowered("1"), " + a", lowered("n+1")], "a_1 + a_(n+1)"),
        (["2", raised("1"), TextBlock(InlineFont(vertAlign="superscript", b=True), "0")], "2^10"),
        (["10", raised("-2 "), "+ 5"], "10^(-2) + 5"),
        (["Is a<b & b<c", raised("2"), " or c>d?"], "Is a<b & b<c^2 or c>d?"),
        (["1", raised("1"), "/", lowered("2")], "1 1/2"),
        (["the 4", raised("th"), " term"], "the 4th term"),
    ],
)
def test_raised_and_lowered_runs_keep_their_meaning(tmp_path, runs, cleaned):
    assert triples(saved(tmp_path, [["id", "text"], [1, CellRichText(runs)]]))[0][1] == cleaned


def test_other_runs_are_joined_as_they_are(tmp_path):
    text = CellRichText(["a < b & ", TextBlock(InlineFont(b=True), "c")])
    assert records(saved(tmp_path, [["text"], [text]]))[0]["text"] == "a < b & c"


def test_a_run_without_a_font_has_that_of_its_cell(tmp_path):
    rows = [["text"], [CellRichText(["1", TextBlock(InlineFont(b=True), "/"), lowered("2")])], [3]]
    path = saved(tmp_path, rows, A2=Font(vertAlign="superscript"), A3=Font(vertAlign="superscript"))
    assert [text for _, text, _ in triples(path)] == ["1/2", "^3"]


def test_a_merged_cell_reaches_down_but_not_across(tmp_path):
    rows = [["Problem"], [], ["id", "text", "note", "standard"], [1, "a", None, "4.NF.A.1"], [2, "b"], [3], [4, "d"]]
    path = saved(tmp_path, rows, ["A1:D2", "D4:D6", "B5:C6"])
    assert triples(path) == [("1", "a", "4.NF.A.1"), ("2", "b", "4.NF.A.1"), ("3", "b", "4.NF.A.1"), ("4", "d", "")]
    assert not any(json.loads(record["metadata"] or "{}").get("note") for record in records(path))


def test_tall_headers_and_tall_rows_are_read_once(tmp_path):
    path = saved(tmp_path, [["id", "text"], [], [1, "a"], [], [2, "b"]], ["A1:A2", "B1:B2", "A3:A4", "B3:B4"])
    assert triples(path) == [("1", "a", ""), ("2", "b", "")]


def test_far_cells_and_huge_ranges_make_no_cells(tmp_path):
    path = saved(tmp_path, [["id", "text", "standard"], [1, "a", "K.G.1"], [2, "b"]], ["C2:C3"], XFD2="0.00")
    rewritten(path, sheet1=lambda xml: xml.replace("C2:C3", "C2:XFD1048576"))
    assert triples(path) == [("1", "a", "K.G.1"), ("2", "b", "K.G.1")]


def test_a_text_that_fills_too_many_cells_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "ALWAYS_UNPACKED_BYTES", 0)
    rows = [["id", "text"], [0, "a" * 30_000], *([number] for number in range(1, 200))]
    with pytest.raises(InputError, match="unpacks to more than"):
        records(saved(tmp_path, rows, ["B2:B201"]))


FORMATTED = [("Q007", "Evaluate 4^3 now", "6.EE.A.1"), ("Q008", "1/3", "6.EE.A.1"), ("Q009", "3/4", "6.EE.A.1")]


def test_an_xls_file_is_read_as_it_is_shown():
    assert triples(Path(__file__).with_name("formatted.xls")) == FORMATTED


def test_an_ods_file_is_read_as_it_is_shown(tmp_path):
    def row(*cells):
        return f"<table:table-row>{''.join(cells)}</table:table-row>"

    def cell(text, attributes=""):
        return f"<table:table-cell {attributes}><text:p>{text}</text:p></table:table-cell>"

    rows = [
        row(cell("id"), cell("text"), cell("standard"), '<table:table-cell table:number-columns-repeated="16000"/>'),
        row(
            cell("Q007", 'office:value="7"'),
            cell('Evaluate<text:s/>4<text:span text:style-name="T1">3</text:span> now'),
            cell("6.EE.A.1", 'table:number-rows-spanned="3"'),
        ),
        row(cell("Q008"), cell("1/3", 'office:value="0.333333333333333"'), "<table:covered-table-cell/>"),
        row(cell("Q009"), cell("3/4", 'office:date-value="2026-03-04"'), "<table:covered-table-cell/>"),
        row(cell("10.0", 'office:value="10.0"'), cell("50%", 'office:value="0.5"')),
        row(cell("11", 'office:value="11.25"'), cell("$12.50", 'office:value="12.5"')),
        '<table:table-row table:number-rows-repeated="1048000"><table:table-cell/></table:table-row>',
    ]
    names = ("office", "table", "text", "style")
    spaces = " ".join(f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in names)
    with zipfile.ZipFile(tmp_path / "in.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr(
            "content.xml",
            f"<office:document-content {spaces}>"
            '<style:style style:name="T1"><style:text-properties style:text-position="super 58%"/></style:style>'
            '<style:style style:name="off"><style:table-properties table:display="false"/></style:style>'
            f'<table:table table:name="a">{"".join(rows)}</table:table>'
            f'<table:table table:name="b" table:style-name="off">{"".join(rows)}</table:table>'
            "</office:document-content>",
        )
    assert triples(tmp_path / "in.ods") == [*FORMATTED, ("10", "50%", ""), ("11.25", "$12.50", "")]
