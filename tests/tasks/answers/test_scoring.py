"""`score-answers` and its function, with the real MiniLM."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import mathtag
from mathtag.model.encoders.onnx_encoder import OnnxEncoder
from mathtag.tasks.answers import vectors
from mathtag.tasks.ingest import answer_rows

pytestmark = pytest.mark.usefixtures("sentence_encoder")


def test_paraphrases_score_high_on_meaning_and_low_on_f1(repository):
    cases = pd.read_csv(repository / "tests/cases/paraphrases.tsv", sep="\t")
    right, wrong = (mathtag.score_answers(cases, columns={"answer": name}) for name in ("right", "wrong"))
    assert (right["exact_match"].max(), right["f1"].max() < 0.2) == (0, True)
    assert right["semantic_score"].mean() > 50
    assert (right["f1"] < wrong["f1"]).all()
    assert right["semantic_score"].mean() > wrong["semantic_score"].mean() + 10


def test_several_references_each_encoded_once(monkeypatch):
    encoded = []
    encode = OnnxEncoder.vectors

    def record(self, texts):
        encoded.extend(texts.as_list())
        return encode(self, texts)

    monkeypatch.setattr(OnnxEncoder, "vectors", record)
    monkeypatch.setattr(answer_rows, "SHARD_ROWS", 2)
    known = ["Opposite sides are parallel", "It has four right angles"]
    references = pd.DataFrame({"question_id": [7, 7], "reference": known})
    given = ["all <b>4</b> corners are right", None, known[0], "I had soup with my aunt", "x"]
    frame = pd.DataFrame({"question_id": [7, 7, 7, 7, 8], "answer": given}, index=list("abcde"))
    scores = mathtag.score_answers(frame, references=references)
    assert [encoded.count(one) for one in known] == [1, 1]
    assert list(scores["closest_reference"].loc[["a", "c"]]) == known[::-1]
    assert list(scores.loc["b", ["exact_match", "f1", "semantic_score"]]) == [0, 0, 0]
    assert list(scores.loc["c", ["exact_match", "f1"]]) == [1, 1]
    assert list(scores["reject_reason"].fillna("")) == ["", "", "", "", "no reference answer"]
    singly = [mathtag.score_answers(frame.assign(reference=one))["semantic_score"][:4] for one in known]
    assert list(scores["semantic_score"][:4]) == pytest.approx(np.mean(singly, 0), abs=0.01)
    assert (scores["semantic_score"].min(), scores["learned_score"].count()) == (0, 0)
    assert list(mathtag.score_answers(frame[:0], references=references)) == list(scores)

    monkeypatch.setattr(vectors, "MAX_CACHED_VECTORS", 1)
    assert mathtag.score_answers(frame, references=references).equals(scores)


def test_references_are_found_by_text_only_where_a_side_has_no_ids():
    references = pd.DataFrame({"question_id": ["1"], "question": "Explain.", "reference": "It doubles"})
    answers = pd.DataFrame({"question_id": ["1", "2", None], "question": "Explain.", "answer": "It doubles"})
    for known, found in ((references, [1, 0, 1]), (references.rename(columns={"question_id": "id"}), [1, 1, 1])):
        assert list(mathtag.score_answers(answers, references=known)["exact_match"].fillna(0)) == found


def test_the_key_is_not_held_against_itself_nor_an_image_against_another():
    frame = pd.DataFrame({"answer": ["4", "<img src=a>", "4"], "student_answer": ["soup", "4", "<img src=b>"]})
    scores = mathtag.score_answers(frame, columns={"reference": "answer"})
    assert list(scores["reject_reason"].fillna("")) == ["", "no reference answer", "only an image"]
    assert scores["exact_match"][0] == 0


def test_the_command_needs_neither_prefect_nor_torch_and_keeps_text_as_text(tmp_path):
    (tmp_path / "a.csv").write_text("ID;Student Answer;Correct Answer;Grade\n007;=1+1;2;A\n8;0.6;1/2;0\n")
    command = [sys.executable, "-X", "importtime", "-m", "mathtag", "score-answers", "a.csv", "--out", "out.csv"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert not {"prefect", "torch"} & {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "2 rows to out.csv: 2 scored" in done.stdout
    assert "0 are equivalent to a reference, 1 are not, and 1 have no verdict" in done.stdout
    assert "Left out 1 mark, such as 'A' at a.csv:2" in done.stderr
    rows = pd.read_csv(tmp_path / "out.csv", dtype=str, keep_default_na=False)
    assert list(rows)[:4] == ["id", "exact_match", "f1", "semantic_score"]
    assert rows[["id", "answer", "numbers_equal"]].values.tolist() == [["007", "'=1+1", "true"], ["8", "0.6", "false"]]


@pytest.mark.parametrize(
    ("header", "flags", "message"),
    [
        ("id,reply,reference", [], 'no answer column among "id", "reply", "reference".\nName it with --answer-column'),
        ("id,answer,key", [], "no reference column"),
        ("id,answer,reference", ["--references", "a.csv"], "no question_id column"),
        ("id,answer,reference", ["--graded", "a.csv"], "fewer than 30 marks"),
        ("id,answer,reference", ["--out", "a.csv"], "is an input file"),
    ],
)
def test_bad_input(cli, tmp_path, monkeypatch, header, flags, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.csv").write_text(f"{header}\n1,4,four\n")
    outcome = cli("score-answers", "a.csv", "--out", "out.csv", *flags)
    assert (outcome.code, message in outcome.err) == (2, True), outcome.err
    assert [path.name for path in tmp_path.iterdir()] == ["a.csv"]


def test_a_learned_score_has_not_seen_its_own_questions_marks(marked_answers):
    first = marked_answers["question_id"] == "q0"
    scores = mathtag.score_answers(marked_answers)["learned_score"]
    assert scores.corr(marked_answers["mark"]) > 0.9
    flipped = marked_answers.assign(mark=marked_answers["mark"].where(~first, 5 - marked_answers["mark"]))
    again = mathtag.score_answers(flipped)["learned_score"]
    assert (list(again[first]), again.equals(scores)) == (list(scores[first]), False)
    new = pd.DataFrame({"answer": ["12", "13", ""], "reference": "twelve"})
    right, wrong, blank = mathtag.score_answers(new, graded=marked_answers)["learned_score"]
    assert 100 > right > 50 > wrong > blank == 0


def test_a_verdict_decides_the_overall_score_and_prose_keeps_its_own(marked_answers):
    given = ["2(x + 3)", "2x + 3", "Double it, then add six", "", "<img src=a>"]
    frame = pd.DataFrame({"answer": given, "reference": "2x + 6"})
    for graded, fallback in ((None, "semantic_score"), (marked_answers, "learned_score")):
        scores = mathtag.score_answers(frame, graded=graded)
        assert list(scores["overall_score"].fillna(-1)) == [100, 0, scores[fallback][2], 0, -1]
        assert list(scores["equivalent"].astype(object).fillna("")) == [True, False, "", "", ""]
    assert scores["semantic_score"][1] > scores["semantic_score"][0]
    assert scores["learned_score"][0] > scores["learned_score"][1]
    assert list(scores["equivalence_reason"][:2]) == ["the same expression", "another expression"]


def test_other_commands_do_not_wait_for_sympy_or_pint():
    check = "import sys, mathtag.api, mathtag.commands.answers; sys.exit(bool({'sympy', 'pint'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", check], check=False).returncode == 0


def test_one_question_with_most_marks_is_folded_by_answer():
    rows = [["q1", "12", 5], ["q1", "soup", 0]] * 20 + [["q2", "12", 5], ["q3", "12", 5]]
    scores = mathtag.score_answers(pd.DataFrame(rows, columns=["question_id", "answer", "mark"]).assign(reference="12"))
    assert ((scores["learned_score"] > 50) == (scores["mark"] == 5)).all()


def test_correlation_with_real_graders(shared_data):
    scores = mathtag.score_answers(pd.read_csv(shared_data / "labeled/answers.csv")[::6])
    assert (len(scores), scores.attrs["head"]["by_question"]) == (379, True)
    assert scores["semantic_score"].corr(scores["mark"]) >= 0.49
    assert scores["learned_score"].corr(scores["mark"]) >= 0.56
