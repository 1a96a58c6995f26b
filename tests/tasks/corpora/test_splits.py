from collections import Counter
from itertools import product
from string import ascii_lowercase

import pandas as pd
import pytest

from mathtag.core.records import CORPORA
from mathtag.core.settings import TrainSettings
from mathtag.model.examples import Example, starter_examples, texts_of
from mathtag.model.presets import recipe_for
from mathtag.model.training.data import training_data
from mathtag.tasks.training.rows import Corpora
from mathtag.warehouse.frameworks import stored_framework
from mathtag.warehouse.lake import Lake

WORDS = ["q" + "".join(letters) + "q" for letters in product(ascii_lowercase, repeat=3)][:3000]


def sides(workspace):
    return dict(workspace.rows("select item_id, split from items"))


def corpora(workspace):
    lake = Lake(workspace.project)
    return Corpora(lake, lake.manifest().corpora)


def data_of(stored, settings):
    recipe, framework = recipe_for(settings), stored_framework(stored.lake, stored.lake.manifest().taxonomy)
    return training_data("all", framework, stored.own_rows(recipe), recipe)


def test_shares_are_72_8_20_and_variants_stay_together_across_sources(empty, cli):
    empty.add_source("a", [["text"], *([f"Add {n} {word}"] for word in WORDS for n in (1, 25))])
    empty.add_source("b", [["text"], *([f"<p>ADD 7.5 {word}!</p>"] for word in WORDS)], kind="title")
    assert cli("ingest", "--project", empty.root).code == 0
    shares = dict(empty.rows("select split, count(*) / 9000 from items group by 1"))
    assert shares == pytest.approx({"train": 0.72, "validation": 0.08, "test": 0.20}, abs=0.025)
    per_word = "select count(distinct split) n from items group by regexp_extract(lower(text), ' ([a-z]{5})', 1)"
    assert empty.rows(f"select max(n), count(*) from ({per_word})") == [(1, 3000)]


def test_an_item_keeps_its_side_when_it_is_edited_or_comes_back(empty, cli):
    empty.add_source("a", [["id", "text"], *([word, f"Add {word}"] for word in WORDS[:60])])
    cli("ingest", "--project", empty.root)
    first = sides(empty)
    assert len(set(first.values())) == 3
    for rows in ([["new", "Other"]], [[word, f"Edited {word}"] for word in WORDS[:60]]):
        empty.write_csv("a.csv", [["id", "text"], *rows])
        assert cli("ingest", "--accept", "a", "--project", empty.root).code == 0
    assert sides(empty) == first


def test_held_out_text_reaches_no_training_but_the_papers_tapt(empty, cli):
    header = ["id", "text", "standards", "split"]
    rows = [
        ["t", "Secret 1", "K.CC.A.1", "test"],
        ["v", "Hidden", "K.CC.A.1", "val"],
        ["a", "Open", "K.CC.A.2", "train"],
    ]
    empty.add_source("a", [header, *rows, ["edited", "Other", "K.CC.A.3", "train"]])
    empty.add_source("twins", [["id", "text"], ["twin", "secret 2"]])
    empty.add_source("archive", [header, ["x", "Private", "K.CC.A.1", "train"]], extra="train = false")
    cli("ingest", "--project", empty.root)
    empty.write_csv("a.csv", [header, *rows, ["edited", "Secret 3", "K.CC.A.3", ""]])
    assert cli("ingest", "--project", empty.root).code == 0

    assert sides(empty) == {
        "t": "test",
        "v": "validation",
        "a": "train",
        "edited": "train",
        "twin": "test",
        "x": "train",
    }
    assert corpora(empty).labeled("all", "train", None, 0) == [Example("Open", "problem", ("K.CC.A.2",), None)]
    assert texts_of(corpora(empty).texts("all", recipe_for(TrainSettings()))) == ["Open"]
    papers = texts_of(corpora(empty).texts("p", recipe_for(TrainSettings(preset="paper"))))
    assert sorted(papers) == ["Hidden", "Open", "Secret 1", "Secret 3", "secret 2"]


def test_the_seven_corpora_and_their_statistics(trained):
    folder = trained.root / "lake" / corpora(trained).folder
    statistics = {name: rest for name, *rest in trained.rows("select corpus, labels, texts, tokens, test from corpora")}
    assert list(statistics) == ["d", "t", "p", "d+t", "d+p", "t+p", "all"]
    for name, kinds in CORPORA.items():
        with (folder / f"{name}.parquet").open("rb") as file:
            corpus = pd.read_parquet(file)
        assert set(corpus["kind"]) == set(kinds)
        tested = (corpus["split"] == "test") & (corpus["reference_codes"].map(len) > 0)
        words = corpus["text"].str.split().map(len).sum()
        assert statistics[name] == [corpus["reference_codes"].explode().nunique(), len(corpus), words, tested.sum()]


def test_a_family_is_capped_in_training_for_each_of_its_labels(empty, cli):
    rows = [[f"What is {n}% of 80?", "6.RP.A.3" if n < 30 else "7.RP.A.3", "train"] for n in range(33)]
    empty.add_source("a", [["text", "standards", "split"], *rows, ["Halve 8", "3.OA.A.2", "train"]])
    assert cli("ingest", "--project", empty.root).code == 0
    data = data_of(corpora(empty), TrainSettings(family_cap=5))
    assert Counter(example.codes[0] for example in data.train) == {"6.RP.A.3": 5, "7.RP.A.3": 3, "3.OA.A.2": 1}
    assert sum(text in {row[0] for row in rows} for text in data.tapt_texts) == 5
    assert empty.rows("select count(*), count(distinct family) from items") == [(34, 2)]


def test_ingested_wording_is_in_the_description_corpus_and_learned_once(trained):
    [(wording,)] = trained.rows("select description from standards where code = '8.EE.A.1'")
    recipe, stored = recipe_for(TrainSettings()), corpora(trained)
    assert [wording in texts_of(stored.texts(corpus, recipe)) for corpus in ("d", "t+p")] == [True, False]
    data = data_of(stored, TrainSettings())
    assert [example.codes for example in data.examples if example.text == wording] == [("8.EE.A.1",)]


def test_a_built_in_example_that_is_a_users_test_row_is_not_learned(empty, cli):
    first, second = starter_examples()[:2]
    empty.add_source("a", [["text", "split"], [first.text.upper(), "test"], [second.text, "train"]])
    assert cli("ingest", "--project", empty.root).code == 0
    data = data_of(corpora(empty), TrainSettings())
    assert (first in data.all_examples, first.text in data.tapt_texts, second in data.all_examples) == (
        False,
        False,
        True,
    )
