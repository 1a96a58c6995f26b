"""The views and example queries, against the same answers worked out in pandas from the tables."""

from functools import partial

import duckdb
import networkx as nx
import pandas as pd
import pytest

import mathtag
from mathtag import sql
from mathtag.core.intervals import share_with_interval


@pytest.fixture
def query(trained_root):
    return partial(mathtag.query, project=trained_root)


@pytest.fixture
def items(query):
    return items_of(query)


def items_of(query):
    frame = query(
        "select l.*, reference_codes, split, family from labeled_items as l join items using (source, item_id)"
    )
    frame["codes"] = [
        list(codes) or [first] for codes, first in zip(frame.reference_codes, frame.predicted_code, strict=True)
    ]
    frame["right"] = [
        first in list(codes) for codes, first in zip(frame.reference_codes, frame.predicted_code, strict=True)
    ]
    return frame.assign(
        known=frame.label_origin == "reference", sure=(frame.label_origin == "reference") | ~frame.needs_review
    )


@pytest.fixture
def covered(items):
    return set(items[items.sure].explode("codes").codes)


def test_coverage_has_every_standard_and_counts_every_label(query, items):
    coverage, labels = query("from standard_coverage").set_index(["code", "source", "kind"]), items.explode("codes")
    assert (len(coverage), len(labels) > len(items)) == (385 * 3, True)
    further = query(
        "select source, kind, unnest(all_codes[2:]) as codes from labeled_items where label_origin = 'prediction'"
    )
    labels = pd.concat([labels, further.assign(sure=False, known=False)])
    for column, rows in (("confident", labels.sure), ("doubtful", ~labels.sure), ("verified", labels.known)):
        counts = labels[rows].groupby(["codes", "source", "kind"]).size().to_dict()
        assert coverage[column][coverage[column] > 0].to_dict() == counts
    assert (coverage["items"] == coverage.confident + coverage.doubtful).all()


def test_labeled_items_have_the_standard_and_the_metadata(query):
    same = """select bool_and((standard_grade, standard_domain, standard_description, item_metadata)
        = (standards.grade, domain, description, metadata)) as same
        from labeled_items join standards using (code) join items using (source, item_id)"""
    assert query(same).same[0]


def test_the_queue_has_each_family_with_a_doubt_or_a_dispute_once(trained):
    with duckdb.connect(trained.root / "warehouse.duckdb") as connection:
        middle = "(select median(probability) from labeled_items)"
        connection.execute(f"update predictions set doubt = coalesce(flag, if(probability < {middle}, 'unsure', null))")
        connection.execute("update items set reference_codes = ['HSN.VM.C.12'] where item_id like 'v00%'")
    query = partial(mathtag.query, project=trained.root)
    queue, items = query("from review_queue"), items_of(query)
    wanted = items[(~items.known & items.needs_review) | (items.known & ~items.needs_review & ~items.right)]
    assert queue.set_index("family").family_items.to_dict() == wanted.family.value_counts().to_dict()
    assert (queue.family.is_unique, queue.priority.is_monotonic_decreasing) == (True, True)
    assert {"disputed", "unsure"} <= set(queue.reason)


def test_quality_is_of_held_out_rows_only(query, items):
    held = items[items.known & (items.split == "test")]
    trust = query("trust").set_index("source")
    assert trust.held_out.to_dict() == held.source.value_counts().to_dict()
    assert trust.acc_at_1.to_dict() == pytest.approx(held.groupby("source").right.mean().to_dict())
    evaluated = query("select value from evaluations where (split, kind, metric) = ('test', 'all', 'acc_at_3')").value[
        0
    ]
    assert (trust.acc_at_3 * trust.held_out).sum() / len(held) == pytest.approx(evaluated)
    quality = query("from standard_quality").set_index(["source", "code"])
    assert quality.precision.dropna().to_dict() == held.groupby(["source", "predicted_code"]).right.mean().to_dict()
    assert quality.held_out.sum() == len(held.explode("codes"))
    misses = held[~held.right].assign(first=held.codes.str[0]).groupby(["first", "predicted_code"]).size()
    assert query("confused_pairs").rows.sum() == misses[misses > 1].sum()


def test_the_weakest_standards_have_five_rows_or_more(trained):
    with duckdb.connect(trained.root / "warehouse.duckdb") as connection:
        connection.execute("update predictions set code = '1.G.A.1' where rank = 1 and item_id != 'v001'")
    [(code, rows, *_)] = trained.rows("weakest_standards")
    assert [(code, rows)] == trained.rows("select '1.G.A.1', count(*) from held_out_items where item_id != 'v001'")


def test_the_examples_on_gaps(query, items, covered):
    codes = query("select code from standards order by position").code.tolist()
    assert query("gaps").code.tolist() == [code for code in codes if code not in covered]
    by_grade = query("coverage_by_grade")
    assert ("".join(by_grade.grade), by_grade.standards.sum(), by_grade.covered.sum()) == (
        "K12345678HS",
        385,
        len(covered),
    )
    problems, videos = (
        set(items[items.sure & (items.kind == one)].explode("codes").codes) for one in ("problem", "title")
    )
    assert set(query("problems_without_videos").code) == problems - videos
    graph = nx.DiGraph(query("select to_code, from_code from prerequisites").to_numpy().tolist())
    steps = {code: n for code, n in nx.shortest_path_length(graph, "8.EE.C.8").items() if n and code not in covered}
    found = query("missing_prerequisites", {"code": "ccss.math.content.8.ee.8"})
    assert (found.set_index("code").steps_back.to_dict(), len(steps) > 3) == (steps, True)


def test_the_examples_on_items(query, items):
    labels = items.explode("codes")
    videos = labels[labels.kind == "title"]
    problem = labels[(labels.kind == "problem") & labels.codes.isin(videos.codes)].iloc[0]
    wanted = videos[videos.codes.isin(labels.codes[labels.item_id == problem.item_id])]
    assert sorted(query("videos_for_problem", [problem.source, problem.item_id]).item_id) == sorted(wanted.item_id)
    content = query("content_for_standard", [problem.codes])
    assert sorted(content.item_id) == sorted(labels.item_id[labels.codes == problem.codes])
    assert query("rejects_by_reason").rows.sum() == len(query("from rejects")) > 0
    assert query("recent_runs").outcome.tolist() == ["published"]


def test_the_examples_on_changes(trained, run):
    assert trained.rows("last_night") == []
    [(text, old)] = trained.rows("select text, code from labeled_items where item_id = 'v001'")
    trained.edit(old, "HSN.VM.C.12", "content/titles.csv")
    run_id = run(trained).json["run_id"]
    [(source, *change, texstr, shown, _, _)] = trained.rows("last_night")
    assert (change, shown) == (["v001", old, "HSN.VM.C.12", "reference"], text)
    assert [(texstr,)] == trained.rows(
        f"select texstr from standard_similarity where (reference_code, code) = {old, 'HSN.VM.C.12'}"
    )
    history = run(trained, "query", "item-history", "--param", f"source={source}", "--param", "item_id=v001").json
    assert [row["run_id"] for row in history] == [run_id]


def test_the_examples_are_listed_and_in_the_manual(cli, repository):
    names = [one["name"] for one in cli("query", "--list", "--json").json["examples"]]
    manual = (repository / "docs/guides/querying.md").read_text(encoding="utf-8")
    assert (names, [name for name in names if f"`{name}`" not in manual]) == (sql.names("examples"), [])


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["gap"], 'Did you mean "gaps"?'),
        (["content_for_standard"], "takes --param code=..."),
        (["gaps", "--param", "code=1"], "takes no --param"),
        (["content_for_standard", "--param", "code=5.NF"], "a domain, not a standard"),
        (["content_for_standard", "--param", "5.NF.1"], "NAME=VALUE"),
        (["item_history", "--param", "source=videos", "--param", "item_id=' or 1=1"], "no "),
    ],
)
def test_a_wrong_name_or_parameter_is_explained(cli, trained_root, words, message):
    outcome = cli("query", *words, "--project", trained_root)
    assert (outcome.code, message in outcome.err) == (2, True)


def test_a_sources_interval_counts_variants_of_one_template_together(trained):
    with duckdb.connect(trained.root / "warehouse.duckdb") as connection:
        misses = "select item_id from held_out_items where not hit_at_1"
        connection.execute(f"update items set family = 'one' where item_id in ({misses})")
    query = partial(mathtag.query, project=trained.root)
    rows = query("from held_out_items join items using (source, item_id) where source = 'videos'")
    expected = share_with_interval(rows.hit_at_1, rows.family)
    found = query("select low, high from source_quality where source = 'videos'").iloc[0]
    assert list(found) == pytest.approx([expected.low, expected.high], abs=1e-3)
