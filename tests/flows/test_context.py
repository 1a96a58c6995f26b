"""An item's title and unit, in a project, in an archive and in `label`."""

import pandas as pd
import pytest

import mathtag
from mathtag.core import starter
from mathtag.tasks.labeling import frames

LABELS = "select item_id, predicted_code, probability, needs_review from labeled_items where source = '{}'"


def lessons(project):
    """Three units of eight lessons, each on one standard. The first lesson alone would narrowly get another."""
    rows = []
    for code in ("4.NF.B.3", "6.RP.A.3", "HSG.SRT.C.8"):
        texts = [one.text for one in starter.examples() if (one.code, one.kind) == (code, "description")][:8]
        titles = [one.text for one in starter.examples() if (one.code, one.kind) == (code, "title")][:8]
        rows += [[f"{code}-{at}", *lesson, f"On {code}"] for at, lesson in enumerate(zip(titles, texts, strict=True))]
    texts = [one.text for one in starter.examples() if one.code.startswith(("3.NF", "4.NF", "5.NF"))][::8]
    alone = mathtag.label(pd.DataFrame({"text": texts}), kind="description", project=project)
    torn = (
        alone.query("code_2 == '4.NF.B.3' and review_reason == 'unsure'").eval("probability_2 / probability_1").idxmax()
    )
    rows[0][1:3] = "", texts[torn]
    return pd.DataFrame(rows, columns=["id", "Name", "text", "Chapter"])


def as_published(labels):
    return sorted(labels[["id", "code_1", "probability_1", "needs_review"]].itertuples(index=False, name=None))


def test_a_project_an_archive_and_label_agree_and_an_edit_moves_only_its_unit(small, run, monkeypatch):
    frame, path = lessons(small.root), small.root / "lessons.csv"
    frame.to_csv(path, index=False)
    small.add_source("lessons", kind="description", extra='columns = { title = "Name", unit = "Chapter" }')
    small.append("[label]\ntop_k = 1")
    assert run(small).code == 0
    before = sorted(small.rows(LABELS.format("lessons")))
    assert small.rows("select item_title, item_unit from labeled_items where item_id = '4.NF.B.3-1'") == [
        (frame["Name"][1], "On 4.NF.B.3")
    ]

    monkeypatch.setattr(frames, "SHARD_ROWS", 5)  # so that units span shards
    options = {"kind": "description", "project": small.root, "title_column": "Name"}
    assert as_published(mathtag.label(frame, unit_column="Chapter", **options)) == before
    assert as_published(mathtag.label(frame, **options)) != before
    flags = ["--kind", "description", "--title-column", "Name", "--unit-column", "Chapter"]
    assert run(small, "backfill", path, "--source", "old", *flags).json["items"] == len(frame)
    assert sorted(small.rows(LABELS.format("old"))) == before

    assert run(small, "review", "export", "--source", "lessons", "--sample", 24, "--out", small.root / "r.csv").json
    sheet = pd.read_csv(small.root / "r.csv")
    assert sorted(zip(sheet["item_id"], sheet["code_1"], strict=True)) == [row[:2] for row in before]

    frame.loc[:6, "Chapter"] = ""  # this leaves the first unit's last lesson alone in it
    frame.to_csv(path, index=False)
    assert run(small).json["last_run"]["texts_labeled"] == 0
    after = sorted(small.rows(LABELS.format("lessons")))
    assert after[8:] == before[8:]
    assert after[:8] == as_published(mathtag.label(frame[:8], **options))
    moved = [(old[0], old[1], new[1], "unit") for old, new in zip(before, after, strict=True) if old[1] != new[1]]
    assert moved
    assert sorted(small.rows("select item_id, old_code, code, cause from label_changes")) == moved


@pytest.mark.parametrize(
    ("title", "text", "read"),
    [
        ("<b>Area</b> &amp; perimeter", "Tile a garden", "Area & perimeter Tile a garden"),
        ("Tile a garden", "Tile a garden", "Tile a garden"),
        ("<img src='a.png'>", "Tile a garden", "Tile a garden"),
        (None, "Tile a garden", "Tile a garden"),
        ("Area and perimeter", " ", "Area and perimeter"),
    ],
)
def test_the_model_reads_a_title_before_the_text(trained_root, title, text, read):
    def labels(**columns):
        frame = pd.DataFrame([columns])
        return mathtag.label(frame, kind="description", project=trained_root).drop(columns=["id", "text"])

    pd.testing.assert_frame_equal(labels(title=title, text=text), labels(text=read))


@pytest.mark.usefixtures("small_published")
def test_a_source_may_gain_a_title_and_a_unit_but_not_lose_them(small, run):
    small.write_csv(
        "a.csv", [["id", "text", "standards", "Title", "Unit"], *([*row, "Sums", 1] for row in small.catalog)]
    )
    assert run(small).code == 0
    assert small.rows("select distinct title, unit, metadata ->> 'Unit' from items") == [("Sums", "1", "1")]
    small.write_csv("a.csv", [["id", "text", "standards"], *small.catalog])
    assert 'Its title column was \\"Title\\", and is now absent' in run(small).out
