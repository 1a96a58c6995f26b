import csv
import json

import openpyxl
import pytest

from mathtag.tasks.corpora.build import build_corpora
from mathtag.tasks.training.rows import Corpora
from mathtag.warehouse.lake import Lake

HEADER = ["id", "text", "standards", "split"]
ODD = "HSN.VM.C.12"


def read(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def write(path, rows, encoding="utf-8", **dialect):
    with path.open("w", encoding=encoding, errors="replace", newline="") as file:
        csv.writer(file, **dialect).writerows([list(rows[0]), *(row.values() for row in rows)])
    return path


def sheet(workspace, run, *options):
    done = run(workspace, "review", "export", "--out", workspace.root / "sheet.csv", "--force", *options)
    assert done.json["rows"]
    return read(workspace.root / "sheet.csv")


def decide(workspace, run, rows):
    return run(workspace, "review", "import", write(workspace.root / "back.csv", rows))


def learned(workspace, split="train"):
    lake = Lake(workspace.project)
    corpora = Corpora(lake, build_corpora(lake, lake.manifest()).corpora)
    return {example.text: example.codes for example in corpora.labeled("all", split, None, 0)}


def labels(workspace, item_id):
    query = "select code, label_origin, needs_review from labeled_items where item_id = "
    return workspace.rows(f"{query}'{item_id}'")[0]


@pytest.fixture
def catalog(small, after_shared_run):
    """Sixty training problems without reference labels, whose ids a spreadsheet would mangle."""
    small.catalog = [[f"{n:03}", text, "", "train"] for n, (_, text, _) in enumerate(small.catalog)]
    small.write_csv("a.csv", [HEADER, *small.catalog])
    small.append("[label]\nreview_below = 1\ntop_k = 1")
    return after_shared_run(small, "catalog")


@pytest.mark.usefixtures("few_examples")
def test_the_round_trip_through_a_workbook(catalog, run):
    path = catalog.root / "review.xlsx"
    assert run(catalog, "review", "export", "--out", path, "--limit", 10).json["rows"] == 10
    book = openpyxl.load_workbook(path)
    names, *cells = book["review"].iter_rows()
    rows = [{name.value: cell for name, cell in zip(names, row, strict=True)} for row in cells]
    ids, texts = ([row[name].value for row in rows] for name in ("item_id", "text"))
    assert ids == [item_id for (item_id,) in catalog.rows("select item_id from review_queue limit 10")]
    assert (rows[0]["code_3"].value, rows[0]["candidate_3"].value) in catalog.rows(
        "select code, code || ': ' || description from standards"
    )
    for row, decision in zip(rows, [ODD, "ccss.math.content.5.nf.1, 4.NF.A.1", " None", 2], strict=False):
        row["decision"].value, row["item_id"].value = decision, int(row["item_id"].value)
    book.save(path)
    assert "may hold a reviewer's work" in run(catalog, "review", "export", "--out", path).err

    outcome = run(catalog, "review", "import", path)
    done = outcome.json
    assert "left out" not in outcome.err
    assert (done["imported"], done["blank"], done["unusable"]) == (4, 6, [])
    expected = [(code, "review", False) for code in (ODD, "5.NF.A.1", None, rows[3]["code_2"].value)]
    assert [labels(catalog, item_id) for item_id in ids[:4]] == expected
    accepted = catalog.rows(f"select code from item_standards where item_id in ('{ids[1]}', '{ids[2]}') order by 1")
    assert accepted == [("4.NF.A.1",), ("5.NF.A.1",)]
    [(predicted,)] = catalog.rows("select sum(len(all_codes)) from labeled_items where label_origin = 'prediction'")
    assert catalog.rows("select sum(verified), sum(doubtful) from standard_coverage") == [(4, predicted)]
    assert run(catalog, "status").json["needs_review"] == 56
    assert catalog.rows(f"select cause, old_code, texstr < 1 from label_changes where code = '{ODD}'") == [
        ("review", rows[0]["code_1"].value, True)
    ]
    assert not set(ids[:4]) & {item_id for (item_id,) in catalog.rows("select item_id from review_queue")}

    before = catalog.published()
    again = run(catalog, "review", "import", path).json
    assert (again["imported"], again["unchanged"], catalog.published() == before) == (0, 4, True)

    assert run(catalog, "status").json["unlearned_labels"] == 0  # the model has had more labels than these
    model = run(catalog, "train", "--promote").json["model"]
    assert (model["labeled_rows"], model["classifiers"]["all"]["examples"]["user"]) == (3, 3)
    assert (learned(catalog)[texts[0]], learned(catalog)[texts[1]]) == ((ODD,), ("5.NF.A.1", "4.NF.A.1"))
    (catalog.root / "warehouse.duckdb").unlink()
    assert run(catalog, "rebuild").code == 0
    assert [labels(catalog, item_id) for item_id in ids[:4]] == expected


def test_a_decision_belongs_to_the_raw_text(catalog, run):
    rows = sheet(catalog, run)
    edited, gone, kept, late = ids = [row["item_id"] for row in rows[:4]]
    assert decide(catalog, run, [row | {"decision": ODD} for row in rows[:3]]).json["imported"] == 3
    changed = [
        [one, f"<p>{text}</p>" if one in (edited, late) else text, *rest] for one, text, *rest in catalog.catalog
    ]
    catalog.write_csv("a.csv", [HEADER, *(row for row in changed if row[0] != gone)])
    catalog.append(f"[cleaning]\nphrases = [{json.dumps(rows[2]['text'].split()[0])}]")
    assert run(catalog).code == 0
    assert decide(catalog, run, [rows[3] | {"decision": ODD}]).json["not_counting"] == 1
    states = dict(zip(ids, ["text_changed", "item_gone", "current", "text_changed"], strict=True))
    assert dict(catalog.rows("select item_id, status from reviews")) == states
    assert [labels(catalog, one)[1] for one in (edited, kept, late)] == ["prediction", "review", "prediction"]
    assert list(learned(catalog).values()).count((ODD,)) == 1
    assert catalog.rows(f"select item_id from label_changes where old_code = '{ODD}'") == [(edited,)]

    first = sheet(catalog, run)[:2]
    assert {(row["item_id"], row["earlier_review"]) for row in first} == {(edited, ODD), (late, ODD)}
    assert decide(catalog, run, [row | {"decision": ODD} for row in first]).json["imported"] == 2
    assert labels(catalog, edited) == (ODD, "review", False)

    catalog.edit('name = "a"', 'name = "b"')
    assert run(catalog, "sources", "rename", "a", "b").code == 0
    for note, imported in (("", 1), ("off topic", 1), ("", 0)):
        assert decide(catalog, run, [rows[4] | {"decision": "none", "note": note}]).json["imported"] == imported
    assert catalog.rows("select status, note from reviews where note is not null") == [("current", "off topic")]
    assert catalog.rows("select source, count(*) from reviews where status = 'current' group by 1") == [("b", 4)]
    catalog.edit('name = "b"', 'name = "c"')
    assert run(catalog, "sources", "drop", "b").code == 0
    assert catalog.rows("select count(*) from reviews where status = 'item_gone'") == [(5,)]


def test_samples_test_rows_archives_and_barred_sources_train_nothing(trained, run):
    trained.add_source("barred", [["id", "text", "split"], ["b1", "Fold a paper kite", "train"]], extra="train = false")
    own = [["o1", "Count the marbles", "train"], ["o2", "Weigh the pumpkin", "test"], ["o3", "Spin it", "train"]]
    trained.add_source("own", [["id", "text", "split"], *own])
    trained.add_source("drawn", [["text", "split"], ["Tile a floor", "train"], ["Bake a pie", "train"]])
    trained.write_csv("old.csv", [["id", "text"], ["a1", "Share the apples"]])
    assert run(trained).code == 0
    assert run(trained, "backfill", trained.root / "old.csv", "--source", "old", "--kind", "title").code == 0
    tested, places = len(learned(trained, "test")), [("barred", "b1"), ("own", "o1"), ("own", "o2"), ("old", "a1")]
    own_file = [{"Source": source, "Item ID": item_id, "Decision": ODD} for source, item_id in places]
    assert decide(trained, run, own_file).json["imported"] == 4
    assert trained.rows(f"select count(*) from labeled_items where code = '{ODD}' and label_origin = 'review'") == [
        (4,)
    ]
    assert trained.rows("select cause from label_changes where source = 'old'") == [("review",)]

    drawn = sheet(trained, run, "--sample", 5, "--source", "drawn")
    done = decide(trained, run, [drawn[0] | {"decision": "1"}, drawn[1] | {"decision": "none"}]).json
    [measured] = done["sample_accuracy"]
    assert measured.items() >= {"source": "drawn", "held_out": 2, "acc_at_1": 0.5}.items()
    assert (measured["low"], measured["high"]) == pytest.approx((0.0945, 0.9055), abs=1e-3)
    assert [text for text, codes in learned(trained).items() if text.count(" ") < 4 and ODD in codes] == [own[0][1]]
    assert drawn[0]["text"] not in learned(trained)
    assert (len(learned(trained, "test")), drawn[0]["text"] in learned(trained, "test")) == (tested + 1, True)


def test_a_sample_is_random_and_its_seed_repeats_it(trained, run):
    first, again, other = ([row["key"] for row in sheet(trained, run, "--sample", 30, "--seed", n)] for n in (1, 1, 2))
    assert (first == again, len(set(first)), len(set(first) & set(other)) < 15) == (True, 30, True)


@pytest.mark.parametrize(("encoding", "delimiter"), [("cp1252", ";"), ("utf-16", "\t")])
def test_rows_that_cannot_be_used_are_reported_and_the_others_taken(trained, run, encoding, delimiter):
    rows = sheet(trained, run, "--sample", 7)
    decisions = ["1; 3", "5.NF.A.1; 5.NF.A.99", "maybe", "4", "1", "5.NF.A.1", "5.NF.A.2"]
    rows = [row | {"decision": decision} for row, decision in zip(rows, decisions, strict=True)]
    rows[4]["key"], rows[6]["key"] = rows[4]["key"][:-3], rows[5]["key"]
    back = write(trained.root / "back.csv", rows, encoding, delimiter=delimiter)
    done = run(trained, "review", "import", back).json
    assert trained.rows("select array_to_string(codes, ' ') from reviews") == [("{code_1} {code_3}".format(**rows[0]),)]
    causes = ["no such standard", '"maybe"', '"4"', "its key", "decide differently", "decide differently"]
    assert [row["location"].rpartition(":")[2] for row in done["unusable"]] == list("345678")
    assert [cause in row["reason"] for cause, row in zip(causes, done["unusable"], strict=True)] == [True] * 6


def test_a_file_that_is_no_sheet_of_this_project_changes_nothing(trained, run):
    before = trained.published()
    assert "needs the columns decision and key" in decide(trained, run, [{"text": "Add", "decision": "1"}]).err
    foreign = decide(trained, run, [{"source": "other", "item_id": "1", "decision": "none"}])
    assert (foreign.code, "no such source" in foreign.out, trained.published() == before) == (2, True, True)


def test_a_decision_outlasts_an_edit_of_white_space_with_or_without_ids(small, run):
    def publish(with_ids, without_ids):
        small.write_csv("a.csv", [["id", "text"], *enumerate([*with_ids, *others[:10]])])
        small.write_csv("b.csv", [["text"], *([text] for text in [*without_ids, *others[10:20]])])
        assert run(small).code == 0

    others = [text for _, text, _ in small.catalog]
    small.add_source("b")
    publish(["Add 2 1/2,then 3 + 4 .", "Add 1, 200 and 5"], ["Add 2 1/2", "Add 3 1/2"])
    edited = small.rows("select source, item_id from items where text like 'Add _ 1/2%' or text like 'Add 1, %'")
    assert decide(small, run, [{"source": name, "item_id": key, "decision": ODD} for name, key in edited]).code == 0
    publish([" Add\u00a0 2 1/2,\r\nthen 3+4.\t", "Add 1,200 and 5"], ["Add  2 1 / 2", "Add 31/2"])
    with_ids = "select item_id, status from reviews where source = 'a' order by all"
    assert small.rows(with_ids) == [("0", "current"), ("1", "text_changed")]
    without_ids = "select status, coalesce(text, '') from reviews left join items using (source, item_id)"
    assert small.rows(f"{without_ids} where source = 'b' order by all") == [
        ("current", "Add 2 1 / 2"),
        ("item_gone", ""),
    ]


@pytest.mark.usefixtures("few_examples")
def test_a_sample_counts_the_items_that_the_queue_has_decided(catalog, run):
    def check(workspace, earlier_decision):
        rows = sheet(workspace, run, "--sample", 60)
        rows = [row | {"decision": earlier_decision(row) if row["earlier_review"] else "1"} for row in rows]
        [measured] = decide(workspace, run, rows).json["sample_accuracy"]
        assert (measured["held_out"], measured["acc_at_1"]) == (60, pytest.approx(50 / 60))
        assert decide(workspace, run, rows).json["imported"] == 0

    hard = sheet(catalog, run, "--limit", 10)
    assert decide(catalog, run, [row | {"decision": "2"} for row in hard]).json["imported"] == 10
    retrained = catalog.copy("retrained")
    check(catalog, lambda row: "")
    assert run(retrained, "train", "--promote").code == 0
    check(retrained, lambda row: row["earlier_review"])


def test_earlier_decisions_count_only_as_far_as_the_sample_was_reviewed(catalog, run):
    rows = sheet(catalog, run, "--sample", 6)
    queued = [{"source": "a", "item_id": rows[at]["item_id"], "decision": "none"} for at in (0, 5)]
    assert decide(catalog, run, queued).code == 0
    assert decide(catalog, run, rows).json["sample_accuracy"] == []
    rows[1]["decision"] = "1"
    [measured] = decide(catalog, run, rows).json["sample_accuracy"]
    assert (measured["held_out"], measured["acc_at_1"]) == (2, 0.5)
