"""Whole runs on the standards site, YouTube and an ASSISTments export."""

import os
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from mathtag.core.project import SAMPLES, Project

CHANNEL = '[[sources]]\nname = "channel"\ntype = "youtube"\npath = "@sums"'


def without_fractions(table):
    """They hold no text, and are slow to print."""
    return table.drop_columns([field.name for field in table.schema if pa.types.is_floating(field.type)])


def holding(text, *folders):
    """The files that have the text in them, compressed or not."""

    def content(path):
        if path.suffix != ".parquet":
            return path.read_bytes()
        with path.open("rb") as file:
            return str(without_fractions(pq.read_table(file)).to_pydict()).encode()

    return [
        path for folder in folders for path in folder.rglob("*") if path.is_file() and text.encode() in content(path)
    ]


@pytest.mark.usefixtures("few_examples")
def test_a_project_with_all_three_sources(empty, cli, site, youtube, tiny_encoder, monkeypatch):
    site.pages = {"/Math/": '<a href="8/">8</a><a href="3/">3</a>'}
    site.pages |= {f"/Math/{name[0]}/": (SAMPLES / f"standards/{name}.html").read_text() for name in ("3-G", "8-EE")}
    uploads, found = youtube.add(3), youtube.add(30, "elsewhere")
    youtube.titles |= {one: f"Powers, part q{chr(97 + n % 26)}{chr(97 + n // 26)}q" for n, one in enumerate(found)}
    youtube.titles |= {uploads[0]: "Long division | Sums Club", found[0]: "A held-out title"}
    del youtube.titles[uploads[1]]
    youtube.searches["8.EE.A.1 common core math"] = found
    empty.append(
        f"[taxonomy]\nstandards = '{site.url}/Math/'\npause_seconds = 0\n{CHANNEL}\nsearch_standards = ['8.EE.A.1']\n"
        f"[[sources]]\nname = 'problems'\ntype = 'assistments'\npath = '{SAMPLES / 'assistments/Problems.csv'}'\n"
        f"[train]\nencoder = '{tiny_encoder}'\ntapt_steps = 2\nmax_steps = 2\nlinear_blend = false"
    )
    empty.add_source("gold", [["text", "standards", "split"], ["A held-out title", "8.EE.A.2", "test"]], kind="title")
    outcome = cli("run", "--project", empty.root, "--json", "--debug")

    assert empty.rows("select source, rows_read, items, repeats, rejects, labeled, with_images from sources") == [
        ("channel", 33, 32, 0, 1, 0, 0),
        ("gold", 1, 1, 0, 0, 1, 0),
        ("problems", 123, 121, 1, 1, 100, 1),
    ]
    assert outcome.json["standards"] == {"builtin": 381, "pages": 4}
    assert empty.rows(f"select text from items where item_id = '{uploads[0]}'") == [("Long division",)]
    assert empty.rows("select split, count(*) from items where weak_codes = ['8.EE.A.1'] group by 1") == [("train", 30)]
    assert outcome.json["model"]["classifiers"]["all"]["examples"]["weak"] == 29
    assert empty.rows("select distinct label_origin from labeled_items where source = 'channel'") == [("prediction",)]
    assert empty.rows("select distinct split, n from evaluations where kind = 'title' and metric = 'acc_at_1'") == [
        ("test", 1)
    ]

    monkeypatch.setenv("YOUTUBE_API_KEY", "revoked-key-99")
    failed = cli("run", "--project", empty.root, "--debug")
    assert (failed.code, "keeps its last good rows. YouTube refused the key" in failed.out) == (4, True)
    assert empty.rows("select count(*) from labeled_items where source = 'channel'") == [(32,)]
    for key in (youtube.KEY, "revoked-key-99"):
        assert key not in outcome.out + outcome.err + failed.out + failed.err
        assert holding(key, empty.root, Path(os.environ["PREFECT_HOME"])) == []


@pytest.mark.usefixtures("few_examples")
def test_youtube_data_leaves_every_file_when_it_is_gone_or_too_old(trained, cli, youtube):
    def run():
        return cli("run", "--project", trained.root).code

    gone, renamed, stale = youtube.add(3)
    youtube.titles = {gone: "Withdrawn", renamed: "Misnamed", stale: "Neglected"}
    trained.append(f"max_steps = 2\nlinear_blend = false\n{CHANNEL}")
    assert run() == 0
    assert {path.relative_to(trained.root).parts[:2] for path in holding("Withdrawn", trained.root)} >= {
        ("lake", "corpora"),
        ("lake", "raw"),
    }

    youtube.days, youtube.titles[renamed], youtube.playlists["UUuploads"] = 15, "Mended", [renamed, stale]
    assert run() == 0
    assert [holding(text, trained.root) for text in ("Withdrawn", "Misnamed", gone)] == [[], [], []]

    # A run that fails for another cause removes it too, and leaves the rest.
    youtube.days = 15 + 29
    trained.add_source("missing")
    assert run() == 2
    assert [holding(text, trained.root) for text in ("Neglected", stale)] == [[], []]
    assert trained.rows("select count(*) from labeled_items") == [(391,)]

    trained.write_csv("missing.csv", [["text"], ["Add 2"]])
    assert run() == 0
    assert trained.rows("select text from labeled_items where source = 'channel' order by text") == [
        ("Mended",),
        ("Neglected",),
    ]


def test_ingest_lists_leftover_phrases_until_a_rule_removes_them(empty, cli):
    topics = ["area", "volume", "slope", "mean", "median", "perimeter"]
    variants = ([f"Think of a number. Add {number}."] for number in range(20))
    empty.add_source("a", [["text"], *([f"Find the {topic}. Ask your study buddy!"] for topic in topics), *variants])
    empty.add_source("b", [["text"], *([f"{topic} | Sums Club"] for topic in topics)], kind="title")
    found = cli("ingest", "--project", empty.root, "--json").json["leftover_phrases"]
    assert [(row["phrase"], row["families"]) for row in found] == [("Ask your study buddy", 6), ("Sums Club", 6)]
    empty.append(f"[cleaning]\nphrases = {[row['phrase'] for row in found]}")
    assert cli("ingest", "--project", empty.root, "--json").json["leftover_phrases"] == []
    assert empty.rows("select text from items where text like '%area%'") == [("Find the area.",), ("area",)]


@pytest.mark.parametrize(("key", "sources"), [("", 3), ("a-key", 4)])
def test_the_demo_asks_youtube_only_when_there_is_a_key(tmp_path, monkeypatch, key, sources):
    monkeypatch.setenv("YOUTUBE_API_KEY", key)
    Project.create_demo(tmp_path)
    assert len(Project.create_demo(tmp_path).settings.sources) == sources
