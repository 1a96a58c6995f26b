import csv
import json
import shutil

import openpyxl
import pytest
from playwright.sync_api import sync_playwright

# The cleaner undoes five levels of escaping, so this is markup once it is cleaned.
MARKUP = '<img src="http://127.0.0.1:9/x" onerror="document.title=1"><script>document.title=2</script>'
ESCAPED = MARKUP.replace("<", "&amp;amp;amp;amp;lt;")
FORMULA, SQL = '=HYPERLINK("x","Add")', "'); drop table items; -- {{ 7 * 7 }}"
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    if not chromium:
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def visit(browser):
    """Opens a page, and at the end checks that it asked for nothing else and logged no error."""
    context, noise = browser.new_context(), []

    def open_page(path):
        page = context.new_page()
        page.on("request", lambda request: request.is_navigation_request() or noise.append(request.url))
        page.on("console", lambda message: noise.append(message.text))
        page.goto(path.as_uri())
        return page

    yield open_page
    context.close()
    assert noise == []


def report(workspace, *, cli):
    assert cli("report", "--project", workspace.root).code == 0
    return workspace.root / "report.html"


def test_the_map_opens_onto_standards_and_items_wide_and_narrow(trained, cli, visit):
    page = visit(report(trained, cli=cli))
    assert page.locator(".squares i").count() == 385
    assert page.locator(".squares .confident").count() == 385 - len(trained.rows("gaps"))
    [(text,)] = trained.rows(
        "select min(text) from labeled_items where code = '5.NF.A.1' and label_origin = 'reference'"
    )
    for width in (1280, 360):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.locator("article:visible").count() == 0
        page.click("a[href='#5-NF']")
        assert page.locator("article:visible").count() == 7
        assert text[:40] in page.locator("article:visible").first.inner_text()
        page.click(".close:visible")
    shown = page.inner_text("main")
    for part in ("right when sure", "By grade", "only an image", "published", "Nothing has changed"):
        assert part in shown
    assert "no measured accuracy" not in shown
    [(doubtful,)] = trained.rows("select count(*) from labeled_items where needs_review")
    assert page.inner_text("dt:has-text('need review') + dd").split()[0] == str(doubtful)


def test_hostile_text_stays_text_everywhere(small, run, cli, visit):
    def catalog(code):
        rows = [[text, raw, code, text] for text, raw in ((MARKUP, ESCAPED), (FORMULA, FORMULA), (SQL, SQL))]
        small.write_csv(
            "a.csv",
            [
                ["id", "text", "standards", "note", "split"],
                *([*row, "train"] for row in rows),
                ["x", "Add", "", "", MARKUP],
            ],
        )

    for code in ("1.G.A.1", "K.CC.A.1"):
        catalog(code)
        assert run(small).code == 0
    texts = sorted([MARKUP, FORMULA, SQL])
    stored = "select item_id, text, item_metadata ->> 'note' as note from labeled_items order by 1"
    assert small.rows(stored) == [(text, text, text) for text in texts]

    small.edit("a.csv", "<b>gone.csv")
    assert run(small).code == 4
    small.edit("<b>gone.csv", "a.csv")
    page = visit(report(small, cli=cli))
    page.click("a[href='#K-CC']")
    assert sorted(page.locator("article:visible li > bdi").all_inner_texts()) == texts
    assert (page.locator("img, script").count(), page.title().endswith("labels")) == (0, True)
    shown = page.inner_text("body")
    for part in ("There is no measured accuracy", "<b>gone.csv", "could not be brought up to date", 'the split "<img'):
        assert part in shown

    for words in (["query", stored], ["export"], ["review", "export", "--sample", 3, "--force"]):
        for ending in ("csv", "xlsx"):
            assert run(small, *words, "--out", small.root / f"out.{ending}").code == 0
        with (small.root / "out.csv").open(encoding="utf-8-sig", newline="") as file:
            rows = list(csv.DictReader(file))
        assert {row["text"] for row in rows} == {row["item_id"] for row in rows} == {MARKUP, f"'{FORMULA}", SQL}
        assert not [cell for row in rows for cell in row.values() if cell.startswith("=")]
        cells = [cell for row in openpyxl.load_workbook(small.root / "out.xlsx").active.iter_rows() for cell in row]
        assert ({cell.value for cell in cells} >= set(texts), "f" in {cell.data_type for cell in cells}) == (
            True,
            False,
        )
    assert run(small, "export", "--out", small.root / "out.json").code == 0
    assert sorted(row["metadata"]["note"] for row in json.loads((small.root / "out.json").read_text())) == texts

    small.write_csv("back.csv", [["key", "decision", "note"], *([row["key"], "none", SQL] for row in rows)])
    assert run(small, "review", "import", small.root / "back.csv").json["imported"] == 3
    assert small.rows("select item_id, note from reviews order by 1") == [(text, SQL) for text in texts]
    history = run(small, "query", "item_history", "--param", "source=a", "--param", f"item_id={SQL}").json
    assert [row["cause"] for row in history] == ["reference", "review"]


def test_a_project_without_a_model_has_a_report_too(empty, run, cli):
    empty.add_source("a", [["text"], ["Add 2"]])
    assert run(empty, "ingest").code == 0
    page = report(empty, cli=cli).read_text(encoding="utf-8")
    assert "There is no measured accuracy" in page
    assert "predictions that need review</dt><dd><small>no model yet</small>" in page
    assert empty.rows("select count(*), sum(items) from standard_coverage") == [(385, 0)]
    assert "Nothing is labeled yet" in run(empty, "review", "export").err
    assert run(empty, "report", "--out", empty.root / "mathtag.toml").code == 2


def test_a_narrowed_report_shows_one_grade_with_its_units_and_links(small, run, visit):
    rows = [
        ["a", "Round 467 to the nearest ten.", "3", "Unit 10", "https://lessons.example/a?x=1&y=2", "3.NBT.A.1"],
        ["b", "Round 82 to the nearest ten.", "3", "Unit 9", "javascript:document.title=1", "3.NBT.A.1"],
        ["c", "List the factors of 36.", "4", "Unit 1", "", "4.OA.B.4"],
    ]
    small.write_csv("a.csv", [["id", "text", "grade", "unit", "Lesson URL", "standards"], *rows])
    assert run(small).code == 0

    def report(*flags):
        assert run(small, "report", *flags).code == 0
        return visit(small.root / "report.html")

    assert report().locator(".grade h3").all_inner_texts() == ["Grade 3", "Grade 4"]
    assert report("--all-grades").locator(".grade h3").count() == 10
    page = report("--grade", "3")
    assert page.locator(".grade h3").all_inner_texts() == ["Grade 3"]
    assert page.locator(".figures dd").all_inner_texts()[:2] == ["2", "1 of 25"]
    assert page.locator("#units td:first-child").all_inner_texts() == ["Unit 9", "Unit 10"]
    page.click('a[href="#3-NBT"]')
    links = page.locator(".panel:target li a")
    assert [link.get_attribute("href") for link in links.all()] == [rows[0][4]]
    assert "factors of 36" not in page.content()
