import pandas as pd
import pytest

import mathtag
from mathtag.core.starter import common_core
from mathtag.model.parts.language import are_foreign
from mathtag.model.parts.priors import Priors
from mathtag.model.texts import Texts

TEXT = "Adding and subtracting word problems"
SPANISH = "Suma de fracciones con distinto denominador"


def test_a_grade_moves_a_vague_text(trained_root):
    codes = [mathtag.suggest(TEXT, kind="title", grade=grade, project=trained_root).code[0] for grade in ("K", 2)]
    assert [code[0] for code in codes] == ["K", "2"]


def test_a_text_can_name_its_grade_or_its_standard():
    def favored(text, kind="title", grade=None):
        [scores] = Priors(common_core()).hint_scores(Texts([text]), [grade], kind)
        return {code for code, score in zip(common_core().codes, scores, strict=True) if score == scores.max()}

    assert {code[0] for code in favored("Area, 3rd grade")} == {"3"}
    assert {code[0] for code in favored("Area, 3rd grade", grade="5")} == {"5"}
    assert len(favored("The 3rd grade class has 24 pupils", "problem")) == 385
    assert favored("Lesson 4 (CCSS.Math.Content.5.NF.B.4a)") == {"5.NF.B.4"}
    assert favored("A-REI.4 review") == {"HSA.REI.B.4"}
    assert len(favored("Section 5.ZZ.9, and 1.5.2")) == 385


def test_a_grade_column_a_source_and_a_flag_give_the_same_hint(trained, cli):
    rows = [["id", "text", "grade"], [1, TEXT, "K"], [2, TEXT, ""], [3, TEXT, "2nd"], [4, TEXT, "6-8"]]
    trained.add_source("new", rows, kind="title", extra="grade = 2")
    assert "gives no hint in 1 row, such as '6-8' at new.csv:5" in cli("run", "--project", trained.root).err
    published = trained.rows("select code, probability from labeled_items where source = 'new' order by item_id")
    assert published[1] == published[2]
    assert len(set(published)) == 3
    options = ["--kind", "title", "--grade", "2", "--project", trained.root, "--out", trained.root / "out.csv"]
    assert cli("label", trained.root / "new.csv", *options).code == 0
    written = pd.read_csv(trained.root / "out.csv")
    assert list(written.code_1) == [code for code, _ in published]
    assert list(written.probability_1) == pytest.approx([chance for _, chance in published], abs=2e-4)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["suggest", "Add", "--grade", "13"], 'no grade "13". Use K, 1 to 12'),
        (["label", "in.csv", "--out", "out.csv", "--grade", "13"], '--grade: there is no grade "13"'),
        (["suggest", "Add", "--target-precision", "80"], "such as 0.9"),
    ],
)
def test_a_bad_grade_or_target_is_refused(cli, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in.csv").write_text("text\nAdd\n")
    outcome = cli(*arguments)
    assert (outcome.code, message in outcome.err) == (2, True)


@pytest.mark.parametrize(
    "text", [SPANISH, "Löse die Gleichung 2x = 8", "Сравните дроби", "小数の計算", "Περίμετρος τριγώνου"]
)
def test_other_languages_are_detected(text):
    assert are_foreign(Texts(["Add", text])).tolist() == [False, True]


def test_formulas_names_and_english_math_are_not_foreign():
    texts = ["3 + 4 = ?", "2πr", "sin θ = cos α", r"\dfrac{1}{2}", "PEMDAS", "José and María share 12 empanadas"]
    assert not are_foreign(Texts([*texts, *[one.summary for one in common_core().standards]])).any()


def test_the_target_precision_moves_review_and_a_flag_outlasts_it(trained, cli):
    def accepted(target):
        trained.edit("target_precision = 0.8", f"target_precision = {target}")
        summary = cli("run", "--project", trained.root, "--json").json
        trained.edit(f"target_precision = {target}", "target_precision = 0.8")
        return summary["last_run"]["texts_labeled"], 392 - summary["needs_review"]

    trained.add_source("new", [["text"], [SPANISH], [r"Find the area of $\mystery{3}{4}$ of the square"]])
    trained.append("[label]\ntarget_precision = 0.8")
    (_, strict), (labeled_again, lax) = accepted(0.9), accepted(0.01)
    assert (labeled_again, strict < lax) == (0, True)
    assert trained.rows("select review_reason, needs_review from labeled_items where source = 'new' order by 1") == [
        ("not_english", True),
        ("unread_formula", True),
    ]
    assert trained.rows("select bool_and(needs_review = (review_reason is not null)) from labeled_items") == [(True,)]
    assert "not in a language that the model reads" in cli("suggest", SPANISH, "--project", trained.root).out
    assert "the starter model's calibration stands in" in cli("evaluate", "--project", trained.root).out

    trained.append("review_below = 0.5")
    refused = cli("status", "--project", trained.root)
    assert (refused.code, "Remove one" in refused.err) == (2, True)


def test_the_language_flag_follows_the_models_languages():
    texts = Texts(
        ["¿Cuántas fichas quedan en la bolsa después del juego?", "Combien coûtent douze cahiers achetés ensemble ?"]
    )
    assert list(are_foreign(texts)) == [True, True]
    assert list(are_foreign(texts, ("en", "es"))) == [False, True]
