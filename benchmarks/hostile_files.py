"""Check that small files which stand for a great deal are read quickly, or refused quickly with the cause.

    python benchmarks/hostile_files.py [PART-OF-A-NAME ...]

Each file is made, then read and cleaned in a process of its own. Exits 1 if one takes over 10 s or 2 GB, or crashes.
"""

import subprocess
import sys
import tempfile
import time
import zipfile
from collections import Counter, deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import psutil
import pyarrow as pa
import pyarrow.parquet as pq

from mathtag.core.errors import InputError
from mathtag.core.settings import Source
from mathtag.formats.markup.boilerplate import DEFAULT_RULES
from mathtag.tasks.ingest.clean_rows import clean_content
from mathtag.tasks.ingest.inputs import named_inputs

MOST_SECONDS, MOST_BYTES = 10, 2e9
ROWS = 2000
LONG_TEXT = "Add 2 and 3. " * 700_000
PARENTHESES = "note" + "()" * 40_000
MARKS = "Add a" + "\u0301\u0316" * 250_000
ENTITIES = '<!ENTITY e0 "Add 2.">' + "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
PASSAGE = f"<presentation_material><material><mattext>{LONG_TEXT}</mattext></material></presentation_material>"
OFFICE = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def text_file(lines: Iterable[str], path: Path) -> None:
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")


def archive(parts: dict[str, str], path: Path) -> None:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as file:
        for name, text in parts.items():
            file.writestr(name, text)


def workbook(path: Path, more: str = "", merge: str = "", text: str = "Add 2 and 3.", third: str = "note") -> None:
    """Every row has an id, the same shared text, and the cells of `more`, with {} for the row's number."""
    header = "".join(f'<c t="s"><v>{index}</v></c>' for index in range(3))
    rows = "".join(
        f'<row><c><v>{row}</v></c><c t="s"><v>3</v></c>{more.format(row)}</row>' for row in range(2, ROWS + 2)
    )
    merges = f'<mergeCells><mergeCell ref="{merge}"/></mergeCells>' if merge else ""
    links = "".join(
        f'<Relationship Id="{kind}" Type="{OFFICE}/{kind}" Target="{kind}.xml"/>'
        for kind in ("worksheet", "sharedStrings", "styles")
    )
    strings = "".join(f"<si><t>{string}</t></si>" for string in ("id", "text", third, text))
    sheet = '<sheet name="a" r:id="worksheet"/>'
    parts = {
        "xl/workbook.xml": f'<workbook xmlns:r="{OFFICE}"><sheets>{sheet}</sheets></workbook>',
        "xl/_rels/workbook.xml.rels": f"<Relationships>{links}</Relationships>",
        "xl/sharedStrings.xml": f"<sst>{strings}</sst>",
        "xl/styles.xml": '<styleSheet><cellXfs><xf/><xf numFmtId="2"/></cellXfs></styleSheet>',
        "xl/worksheet.xml": f"<worksheet><sheetData><row>{header}</row>{rows}</sheetData>{merges}</worksheet>",
    }
    archive(parts, path)


def repeated_sheet(path: Path, rows: int, columns: int) -> None:
    spaces = " ".join(f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in ("table", "text"))
    cell = '<table:table-cell table:number-columns-repeated="{}"><text:p>{}</text:p></table:table-cell>'.format
    content = (
        f'<table:table {spaces} table:name="a"><table:table-row>{cell(1, "text")}</table:table-row>'
        f'<table:table-row table:number-rows-repeated="{rows}">{cell(columns, "Add 2.")}</table:table-row>'
        "</table:table>"
    )
    archive({"mimetype": "application/vnd.oasis.opendocument.spreadsheet", "content.xml": content}, path)


def qti_1(piece: str, count: int, path: Path, opening: str = "", closing: str = "") -> None:
    content = f"<questestinterop><section>{opening}{piece * count}{closing}</section></questestinterop>"
    archive({"bank.xml": content}, path)


def qti_2_items(path: Path, piece: str, count: int, items: int) -> None:
    item = f"<assessmentItem><itemBody>{piece * count}</itemBody></assessmentItem>"
    archive({f"{number}.xml": item for number in range(items)} | {"passage.html": LONG_TEXT}, path)


def repeated(text: str, count: int) -> pa.Array:
    return pa.DictionaryArray.from_arrays(np.zeros(count, np.int8), [text])


def one_list(values: pa.Array) -> pa.Array:
    return pa.ListArray.from_arrays([0, len(values)], values)


def parquet(make_column: Callable[[], pa.Array], path: Path, **options: Any) -> None:
    pq.write_table(pa.table({"text": make_column()}), path, compression="zstd", store_schema=False, **options)


FILES: dict[str, Callable[[Path], None]] = {
    "one text in every row.parquet": partial(parquet, lambda: repeated(LONG_TEXT, ROWS)),
    "one text all through a list.parquet": partial(parquet, lambda: one_list(repeated(LONG_TEXT, ROWS))),
    "each text coded by the last.parquet": partial(
        parquet,
        lambda: pa.chunked_array([pa.array([LONG_TEXT])] * 200),
        use_dictionary=False,
        column_encoding="DELTA_BYTE_ARRAY",
    ),
    "a long list.parquet": partial(parquet, lambda: one_list(repeated("a", 20_000_000))),
    "a long run of rows.parquet": partial(parquet, lambda: repeated("Add 2 and 3.", 20_000_000)),
    "a formatted last column.xlsx": partial(workbook, more='<c r="XFD{}" s="1"/>'),
    "a filled last column.xlsx": partial(workbook, more='<c r="XFD{}"><v>1</v></c>'),
    "a huge merged range.xlsx": partial(workbook, more="<c><v>1</v></c>", merge="C2:XFD1048576"),
    "one text in every row.xlsx": partial(workbook, text=LONG_TEXT),
    "parentheses in a header.xlsx": partial(workbook, third=PARENTHESES),
    "a shorter text in every row.xlsx": partial(workbook, text=MARKS),
    "repeated rows.ods": partial(repeated_sheet, rows=10**9, columns=1),
    "repeated cells.ods": partial(repeated_sheet, rows=10**6, columns=16_000),
    "bank of spaces.zip": partial(qti_1, " " * 1000, 300_000),
    "bank of empty items.zip": partial(qti_1, "<item/>", 30_000_000),
    "bank with one huge item.zip": partial(qti_1, "<flow/>", 3_000_000, opening="<item>", closing="</item>"),
    "bank of comments.zip": partial(qti_1, "<!---->", 30_000_000),
    "bank with one passage for all.zip": partial(qti_1, "<item/>", ROWS, opening=PASSAGE),
    "bank with one passage included often.zip": partial(
        qti_2_items, piece='<include href="passage.html"/>', count=ROWS, items=1
    ),
    "bank of long items.zip": partial(qti_2_items, piece="<br/>", count=190_000, items=200),
    "bank of long sloppy items.zip": partial(qti_2_items, piece="<br>", count=190_000, items=200),
    "bank with nested entities.xml": partial(
        text_file, [f"<!DOCTYPE quiz [{ENTITIES}]>", '<quiz><question type="&e10;">&e10;</question></quiz>']
    ),
    "parentheses in a header.csv": partial(text_file, [f"id,text,{PARENTHESES}", "1,Add 2 and 3.,a"]),
    "combining marks.csv": partial(text_file, ["id,text", f"1,{MARKS}"]),
    "stray quotes.csv": partial(text_file, ["id,text,note", *(f'{row},A board is 12","long' for row in range(10_000))]),
    "many columns.csv": partial(
        text_file, ["id,text," + ",".join(f"c{column}" for column in range(20_000)), "1,Add 2 and 3." + ",a" * 20_000]
    ),
    "deep fractions.csv": partial(text_file, ["id,text", "1,$" + r"\frac{" * 5000 + "1" + "}{2}" * 5000 + "$"]),
    "deep bare fractions.csv": partial(text_file, ["id,text", "1," + r"\frac{1}{" * 5000 + "2" + "}" * 5000]),
}


def outcome(path: str) -> str:
    reasons: Counter[str | None] = Counter()
    inputs = named_inputs([path], Source(name="s", path=path, kind="problem"))
    try:
        deque(inputs.tables(), maxlen=0)  # a run reads all of a source before it cleans any
        for table in inputs.tables():
            reasons.update(clean_content(table, DEFAULT_RULES, inputs.framework)["reason"].to_pylist())
    except InputError as error:
        return "refused: " + str(error).splitlines()[0].replace(path, "it")
    return "; ".join(f"{count:,} {f'rejected: {reason}' if reason else 'read'}" for reason, count in reasons.items())


def check(path: Path) -> bool:
    """Read a file in a child process, which is killed at either limit."""
    start = time.monotonic()
    peak = 0
    command = [sys.executable, __file__, "--read", str(path)]
    with psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as child:
        while child.poll() is None and time.monotonic() - start <= MOST_SECONDS and peak <= MOST_BYTES:
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, child.memory_info().rss)
            time.sleep(0.02)
        seconds = time.monotonic() - start
        is_over = child.poll() is None
        if is_over:
            child.kill()
        result = child.communicate()[0].strip() or ("killed" if is_over else "crashed")
    passed = not is_over and child.returncode == 0
    size = f"{path.stat().st_size / 1000:,.1f} KB"
    print("ok    " if passed else "MISSED", f"{path.name} ({size}): {seconds:.1f} s, {peak / 1e6:,.0f} MB, {result}")
    return passed


def main(wanted: list[str]) -> int:
    passed = []
    with tempfile.TemporaryDirectory() as folder:
        for name, write in FILES.items():
            if not wanted or any(part in name for part in wanted):
                write(Path(folder, name))
                passed.append(check(Path(folder, name)))
    return 0 if all(passed) else 1


if __name__ == "__main__":
    if sys.argv[1:2] == ["--read"]:
        print(outcome(sys.argv[2])[:200])
    else:
        sys.exit(main(sys.argv[1:]))
