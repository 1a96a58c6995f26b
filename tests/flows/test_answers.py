import shutil
import tarfile

import pytest

import mathtag
from mathtag.tasks.answers import source

SOURCE = '[[sources]]\nname = "quiz"\ntype = "answers"\npath = "quiz.csv"\n'

pytestmark = pytest.mark.usefixtures("sentence_encoder")


@pytest.fixture
def measured(monkeypatch):
    seen, measure = [], source.measure_table
    monkeypatch.setattr(
        source, "measure_table", lambda rows, vectors: seen.extend(rows["answer"].to_pylist()) or measure(rows, vectors)
    )
    return seen


def test_answers_are_scored_each_night_and_join_their_questions_standards(small, run, marked_answers, measured):
    frame = marked_answers.assign(question_id=marked_answers["question_id"].str.replace("q", "p"))
    rows = [list(frame), *frame.values.tolist()]
    odd = [rows[1], [*rows[2][:3], "other", 5], ["lost", "p1", "", "7", ""]]
    small.write_csv("quiz.csv", rows + odd)
    small.append(f'{SOURCE}questions = "a"')
    assert run(small).code == 0
    assert small.rows("select rows_read, items, repeats, rejects from sources where type = 'answers'") == [
        (63, 60, 1, 2)
    ]
    reasons = small.rows("select item_id, left(reason, 12) from rejects where source = 'quiz'")
    assert reasons == [(rows[2][0], "duplicate id"), ("lost", "no reference")]
    assert small.rows("select count(*) from items") == [(60,)]

    by_standard = small.rows("answers_by_standard")
    labels = small.rows("select distinct code from labeled_items where regexp_full_match(item_id, 'p\\d')")
    assert (sorted(row[:1] for row in by_standard), sum(row[2] for row in by_standard)) == (sorted(labels), 60)
    assert [row[3] for row in by_standard] == sorted(row[3] for row in by_standard)
    found = {row["score"]: row for row in run(small, "evaluate").json["answers"]}
    table = mathtag.query("from answer_scores order by id", project=small.root)
    for score in ("overall_score", "exact_match", "f1", "semantic_score", "learned_score"):
        for method in ("pearson", "spearman"):
            assert found[score][method] == pytest.approx(table[score].corr(table["mark"], method))
    assert (found["equivalent"]["n"], found["equivalent"]["pearson"]) == (50, pytest.approx(1))
    direct = mathtag.score_answers(frame).sort_values("id")
    for score in ("overall_score", "equivalence_reason", "f1", "semantic_score", "learned_score"):
        assert list(table[score]) == list(direct[score])
    assert mathtag.score_answers(frame[:1].drop(columns="mark"), project=small.root).attrs["head"]["from"] == "project"

    measured.clear()
    rows[5][3] = "'); drop table items; --"
    small.write_csv("quiz.csv", [rows[0], *reversed(rows[2:])])
    plan = run(small, "run", "--dry-run").json
    assert (plan["answers_to_score"], [plan["sources"][1][name] for name in ("edited", "removed")]) == (1, [1, 1])
    assert run(small).code == 0
    assert (measured, small.rows("select count(*) from answer_scores")) == ([rows[5][3]], [(59,)])

    small.write_csv("quiz.csv", rows[:9])
    night = run(small)
    assert (night.code, "shrunk from 59 answers to 8" in night.out) == (4, True)
    small.edit('name = "quiz"', 'name = "it\'s"')
    assert run(small, "sources", "rename", "quiz", "it's").json["items"] == 59
    assert small.rows("select source, count(*) from answer_scores group by 1") == [("it's", 59)]
    assert run(small, "report").code == 0
    assert "100% of 49" in (small.root / "report.html").read_text(encoding="utf-8")


def test_a_project_of_answers_alone_trains_no_model(empty, run, cli):
    empty.write_csv(
        "quiz.csv", [["id", "question", "Reply", "mark"], ["s", "q", "4", ""], ["s", "r", "", ""], ["s", "q", "5", 1]]
    )
    empty.write_csv("key.csv", [["question", "reference"], ["q", "four"], ["q", "2 + 2"], ["r", "6"]])
    empty.append(f'{SOURCE}references = "key.csv"\ncolumns.answer = "Reply"')
    assert run(empty).json["model_id"] is None
    scores = "select id, numbers_equal is true, semantic_score > 0, learned_score is null from answer_scores"
    assert empty.rows(scores) == [("s", True, True, True), ("s", False, False, True)]
    assert "No answer has a mark" in cli("evaluate", "--project", empty.root).out

    before = empty.rows(scores)
    empty.append("[answers]\nencoder = '.'")
    night = run(empty)
    assert (night.code, "answers.encoder" in night.out, empty.rows(scores)) == (4, True, before)


def test_scores_and_the_head_of_format_5_outlast_the_upgrade(unpack, repository, trained_root, run, marked_answers):
    """The second archive adds the demo's answers to the project, as the release of format 5 scored them."""
    old = unpack(5)
    shutil.copytree(trained_root / "lake/taxonomy", old.root / "lake/taxonomy", dirs_exist_ok=True)
    assert (old.rows("answers_by_standard"), run(old, "report").code) == ([], 0)
    with tarfile.open(repository / "tests/cases/format-5-answers.tar.xz") as archive:
        archive.extractall(old.root.parent, filter="data")
    scores = mathtag.score_answers(marked_answers.drop(columns="mark"), project=old.root)
    assert (scores.attrs["head"]["marks"], scores["learned_score"].count()) == (39, 60)

    counts = "select count(*) filter (overall_score = learned_score), count(numbers_equal), count(equivalent)"
    assert run(old, "rebuild").code == 0
    assert old.rows(f"{counts} from answer_scores") == [(40, 27, 0)]
    assert run(old, "evaluate").json["answers"][0]["score"] == "overall_score"
    assert run(old).code == 0
    assert old.rows("select count(*), count(equivalent) > 27 from answer_scores") == [(40, True)]
