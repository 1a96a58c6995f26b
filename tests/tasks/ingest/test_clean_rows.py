import csv
import json

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mathtag.core.errors import UnusableText
from mathtag.core.files import digest
from mathtag.core.records import CLEANED, RAW
from mathtag.core.settings import CleaningSettings
from mathtag.core.starter import common_core
from mathtag.formats.markup.boilerplate import DEFAULT_RULES, rules_for
from mathtag.formats.markup.text import usable_text
from mathtag.tasks.ingest import clean_rows as table

RULES = [
    DEFAULT_RULES,
    rules_for(CleaningSettings(phrases=["Try it"], patterns=["Sums Add"])),
    rules_for(CleaningSettings(builtin_rules=False)),
    rules_for(
        CleaningSettings(phrases=["Try it"], channels=["Ms. Sum", "Café"], patterns=[r"^\d+\."], variables=["@x"])
    ),
]
BITS = [
    *"  ||<>&;$\\{}()[]#-_^%.:\t\n\x1b\x7fé²’·",
    *[" - ", " | ", "Add", "12", "amp;", "&lt;", "<b>", "%v{x}", "{{n}}", "[Image]", "@x", "try IT", "1.", " #math"],
    *["KHAN academy", "Ms Sum", "Own", "x.COM", "Show your work.", "All rights reserved", "Select the best answer:"],
    ";base64," + "A" * 100,
]


def raw(rows):
    blank = dict.fromkeys(RAW.names, "") | {"kind": "title", "problem": None}
    return pa.Table.from_pylist([blank | {"position": at} | row for at, row in enumerate(rows)], RAW)


def check_against_the_cleaner(rows, rules):
    found = table.clean_content(raw(rows), rules, common_core()).to_pylist()
    for row, cleaned in zip(rows, found, strict=True):
        try:
            expected = usable_text(row["text"], row["kind"], rules, row.get("channel", "")), None
        except UnusableText as error:
            expected = None, str(error)
        assert (cleaned["text"], cleaned["reason"]) == expected, row


@pytest.mark.parametrize("rules", RULES)
@settings(max_examples=25)
@given(random=st.randoms(use_true_random=True))
def test_a_text_that_skips_the_cleaner_would_not_have_changed(rules, random):
    texts = ["".join(random.choices(["Sums", *BITS], [9] + [1] * len(BITS), k=random.randrange(5))) for _ in range(200)]
    kinds, channels = ["title", "title", "problem"], ["", "own"]
    rows = [{"text": text, "kind": random.choice(kinds), "channel": random.choice(channels)} for text in texts]
    check_against_the_cleaner(rows, rules)


def test_the_cases_come_out_the_same_by_column(repository):
    cases = map(json.loads, (repository / "tests/cases/cleaning.jsonl").read_text(encoding="utf-8").splitlines())
    texts = [text for case in cases for text in case.values() if isinstance(text, str)]
    check_against_the_cleaner([{"text": text, "kind": "problem"} for text in texts], DEFAULT_RULES)


def test_real_titles_come_out_the_same_by_column(shared_data):
    with (shared_data / "labeled/titles.csv").open(encoding="utf-8", newline="") as file:
        check_against_the_cleaner([{"text": row["text"], "kind": "title"} for row in csv.DictReader(file)], RULES[0])


def test_plain_text_never_reaches_the_cleaner(monkeypatch):
    seen = []
    monkeypatch.setattr(table, "usable_text", lambda text, *rest: seen.append(text) or usable_text(text, *rest))
    texts = [" Area  | Part 2 ", "<p>Area</p>", "Sums & products | Khan Academy"]
    cleaned = table.clean_content(raw([{"text": text} for text in texts]), DEFAULT_RULES, common_core())
    assert (cleaned["text"].to_pylist(), seen) == (["Area | Part 2", "Area", "Sums & products"], ["<p>Area</p>"])


def test_each_row_gets_its_columns_or_its_reason():
    good = {"text": "See [Image]", "kind": "Problems", "grade": "3rd", "split": " Dev", "standards": "3.OA.1; 9.X"}
    bad = [{"problem": "too long"}, {"text": " "}, {"kind": None}, {"kind": "quiz"}, {"split": "spare"}]
    cleaned = table.clean_table(raw([good, *(good | one for one in bad)]), DEFAULT_RULES, common_core())
    first, *others = cleaned.to_pylist()
    assert cleaned.schema == CLEANED
    assert first.items() >= {"kind": "problem", "grade": "3", "given_split": "validation", "reason": None}.items()
    assert (first["reference_codes"], first["unusable_labels"][0]["label"]) == (["3.OA.A.1"], "9.X")
    assert (first["content_key"], first["depends_on_image"]) == (digest("See [Image]", "problem", "3"), True)
    reasons = ["too long", "empty text", 'the kind ""', 'the kind "quiz"', 'the split "spare"']
    assert [row["reason"].partition(" is none")[0] for row in others] == reasons
    kept = {name for row in others for name, value in row.items() if value is not None}
    assert kept == {"position", "location", "item_id", "metadata", "reason", "raw_text"}
