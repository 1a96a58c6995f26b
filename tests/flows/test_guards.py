"""Exports that are cut off, shrunken, half written, piled up or renamed do not replace good rows."""

import json

import pytest

from mathtag.tasks.ingest.inputs import Inputs

HEADER = ["id", "text", "standards"]
ITEMS = "select source, item_id, text from items order by all"


def held_back(workspace, run):
    """The message of a run that must keep the rows as they are."""
    before, outcome = workspace.rows(ITEMS), run(workspace)
    assert (outcome.code, workspace.rows(ITEMS)) == (4, before), outcome.err
    return json.loads(outcome.out)["sources"][0]["message"]


def test_a_file_that_is_cut_off_keeps_its_last_good_rows_until_it_is_accepted(small, run):
    small.write_csv("a.csv", [HEADER, *small.catalog, ["x", "Add 2, then 3", ""], ["y", "Halve 18", "3.OA.A.2"]])
    assert run(small).code == 0
    whole = (small.root / "a.csv").read_bytes()
    for end in (b"y,Halve 18,3.OA", b'x,"Add 2, th', b"y,Halve 1"):
        (small.root / "a.csv").write_bytes(whole[: whole.index(end) + len(end)])
        assert "looks cut off at a.csv:6" in held_back(small, run), end
    assert run(small, "run", "--accept", "a").code == run(small).code == 0
    assert small.rows("select reason from rejects") == [("the file ends in the middle of this row",)]
    small.edit("p1,", "p1,Now: ", "a.csv")
    assert run(small).code == 0

    (small.root / "a.csv").write_bytes(whole.rstrip())
    assert run(small).json["sources"][0]["items"] == 62
    (small.root / "a.csv").write_bytes(whole.rstrip().removesuffix(b"3.OA.A.2"))
    assert run(small).code == 0


def test_a_new_source_or_an_archive_that_is_cut_off_is_refused(trained, run):
    (trained.root / "new.csv").write_text('id,text\n1,Add\n2,"Find the area\nof the sha')
    before = trained.published()
    archive = run(trained, "backfill", trained.root / "new.csv", "--source", "old", "--kind", "title")
    trained.append('[[sources]]\nname = "new"\npath = "new.csv"\nkind = "title"')
    for outcome in (archive, run(trained)):
        assert (outcome.code, "looks cut off" in outcome.err) == (2, True), outcome.err
    assert trained.published() == before


@pytest.mark.usefixtures("small_published")
def test_a_source_may_lose_a_tenth_of_its_items_and_no_more(small, run):
    small.write_csv("a.csv", [HEADER, *small.catalog[7:]])
    assert "shrunk from 60 items to 53" in held_back(small, run)
    small.write_csv("a.csv", [HEADER, *small.catalog[7:], *([f"n{n}", f"Add {n}", ""] for n in range(7))])
    assert "Only 53 of its 60 ids" in held_back(small, run)
    small.write_csv("a.csv", [HEADER, *small.catalog[6:]])
    assert run(small).json["last_run"]["items_removed"] == 6


@pytest.mark.usefixtures("small_published")
def test_a_file_that_is_rewritten_during_the_read_is_not_published_short(small, run, monkeypatch):
    rows, tables = [HEADER, *small.catalog, ["x", "Halve 18", ""]], Inputs.tables

    def read_while_it_is_written(*arguments, **named):
        small.write_csv("a.csv", rows[:-3])
        read = list(tables(*arguments, **named))
        small.write_csv("a.csv", rows)
        yield from read

    small.write_csv("a.csv", rows)
    with monkeypatch.context() as patch:
        patch.setattr(Inputs, "tables", read_while_it_is_written)
        assert "changed while it was read" in held_back(small, run)
    small.write_csv("a.csv", rows)
    assert run(small).json["sources"][0]["items"] == 61


@pytest.mark.parametrize("names", [("2026-01-30", "2026-01-31"), ("old", "new")])
def test_dumps_of_one_catalog_are_not_taken_for_its_parts(small, run, names):
    small.edit('"a.csv"', '"dump-*.csv"')
    small.write_csv(f"dump-{names[0]}.csv", [HEADER, *small.catalog])
    assert run(small).code == 0
    small.write_csv(f"dump-{names[1]}.csv", [HEADER, ["p1", "Halve 18", ""], *small.catalog[2:]])
    assert 'mode = "latest"' in held_back(small, run)
    small.append('mode = "latest"')
    assert run(small).code == 0
    assert small.rows("select item_id, text from items where item_id in ('p0', 'p1')") == [("p1", "Halve 18")]


def test_dated_files_of_different_items_are_parts(small, run):
    small.edit('"a.csv"', '"added-*.csv"')
    small.write_csv("added-2026-01-30.csv", [HEADER, *small.catalog[:31]])
    small.write_csv("added-2026-01-31.csv", [HEADER, *small.catalog[30:]])
    assert run(small).json["sources"][0]["items"] == 60


@pytest.mark.parametrize("path", ["a.csv", "moved.csv"])
@pytest.mark.usefixtures("small_published")
def test_a_source_that_is_renamed_only_in_the_settings_is_not_published_twice(small, run, path):
    before = small.published()
    small.edit('name = "a"', 'name = "b"')
    small.edit("a.csv", (small.root / "a.csv").rename(small.root / path).name)
    for outcome in (run(small, "run", "--dry-run"), run(small)):
        assert (outcome.code, "mathtag sources rename a b" in outcome.err) == (2, True)
    assert small.published() == before
    assert run(small, "sources", "rename", "a", "b").code == run(small).code == 0
    assert small.rows("select source, items from sources") == [("b", 60)]


@pytest.mark.parametrize("setting", ["standards", "graph"])
def test_a_dry_run_refuses_the_taxonomy_file_that_a_run_would(empty, run, setting):
    empty.write_csv("wrong.csv", [["name", "age"], ["Ada", "9"]])
    empty.append(f'[taxonomy]\n{setting} = "wrong.csv"')
    empty.add_source("a", [["text"], ["Add 2"]])
    dry, real = run(empty, "run", "--dry-run"), run(empty)
    assert (dry.code, dry.out) == (2, real.out)
