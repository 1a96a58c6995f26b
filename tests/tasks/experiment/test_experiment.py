import csv
import json

import openpyxl
import pytest

from mathtag.tasks.experiment.plan import Plan
from mathtag.tasks.experiment.request import METHODS, Request
from mathtag.tasks.experiment.study import Job, open_study
from mathtag.warehouse.lake import Lake

TITLES = ["experiment", "--kinds", "title"]


def outcomes(workspace):
    return {path: path.stat().st_mtime_ns for path in workspace.root.glob("lake/experiments/*/jobs/*.json")}


@pytest.mark.long
@pytest.mark.usefixtures("few_examples")
def test_a_killed_study_goes_on_to_its_tables_and_ratings(trained, run, cli, killed):
    before, models = trained.tables(), sorted(trained.root.glob("models/**/*"))
    killed(trained, TITLES, "/jobs/", skip=3)
    finished = outcomes(trained)
    assert len(finished) == 3

    done = run(trained, *TITLES)
    assert "should take" in done.err.partition("Job 1 ")[0]
    assert outcomes(trained).items() > finished.items()
    assert done.json["jobs_run"] == len(outcomes(trained)) - 3
    rows = trained.rows("select method, tapt_corpus, acc_at_1, acc_at_3, mlm_accuracy, steps from experiment_results")
    assert sorted(row[0] for row in rows) == sorted([*METHODS, "tapt"])
    assert all(0 <= row[2] <= row[3] <= 1 for row in rows)
    assert trained.rows("select acc_at_3 > 0.5 from experiment_results where method = 'svm'") == [(True,)]
    assert trained.rows("select tapt_corpus, tapt_steps from experiment_results where method = 'tapt'") == [
        ("all", 10),
        ("t", 10),
    ]
    [(lead, difference)] = trained.rows(
        "select difference, (select sum(if(method = 'default', 1, -1) * acc_at_1) from experiment_results "
        "where method in ('default', 'svm')) from experiment_comparisons "
        "where (method, against, metric) = ('default', 'svm', 'acc_at_1')"
    )
    assert lead == pytest.approx(difference)
    assert [table["title"][:7] for table in done.json["tables"]] == ["Table 3", "Table 4", "Table 5"]
    assert all("10 steps of TAPT" in " ".join(table["notes"]) for table in done.json["tables"])
    assert (trained.tables(), sorted(trained.root.glob("models/**/*"))) == (before, models)
    assert not list(trained.root.glob("lake/experiments/*/work"))

    more = run(trained, *TITLES, "--methods", "svm", "--seeds", 2).json
    assert (more["jobs_run"], len(more["results"])) == (1, 10)
    assert " ± " in more["tables"][0]["rows"][0][1]
    check_ratings(trained, run)
    assert run(trained, "rebuild").code == 0
    shown = cli("experiment", "show", "--project", trained.root).out
    assert run(trained, "report").code == 0
    for part in ("skip-gram network", "Table 6", "kappa is 0.479"):
        assert part in shown
        assert part in (trained.root / "report.html").read_text(encoding="utf-8")


def check_ratings(trained, run):
    export = ["experiment", "export-ratings", "--method", "skip_gram", "--out"]
    ann, bo = trained.root / "r.first.xlsx", trained.root / "r.csv"
    count = run(trained, *export, ann).json["rows"]
    assert (count > 3, run(trained, *export, bo).code, run(trained, *export, bo).code) == (True, 0, 2)
    book = openpyxl.load_workbook(ann)
    assert [cell.value for cell in book.active[1]] == ["row", "text", "code", "wording", "rating", "rater", "key"]
    book.active["E2"], book.active["E3"], book.active["E4"] = 5, "2", 7
    book.save(ann)
    with bo.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.reader(file))
    rows[1][4], rows[2][4], rows[3][4], rows[3][6] = "5.0", "2", "1", "r-0"
    rows[1][5] = "second"
    trained.write_csv(bo.name, rows)

    done = run(trained, "experiment", "import-ratings", ann, bo).json
    assert (done["imported"], done["tables"][0]["fleiss_kappa"]) == (4, 1)
    assert [row["reason"][:16] for row in done["unusable"]] == ['the rating is "7', "its key is none "]
    ratings = "select rater, rating from experiment_ratings where texstr >= 0.5 order by all"
    assert trained.rows(ratings) == [("r.first", 2), ("r.first", 5), ("second", 2), ("second", 5)]
    published = trained.published()
    assert run(trained, "experiment", "import-ratings", bo).json["unchanged"] == 2
    assert trained.published() == published

    trained.write_csv("both.csv", [["key", "rating", "rating_2", "rater"], [rows[1][6], 4, 4, "second"]])
    done = run(trained, "experiment", "import-ratings", trained.root / "both.csv").json
    assert (done["imported"], done["replaced"]) == (2, {"second": 1})
    assert trained.rows("select rater from experiment_ratings where rating = 4 order by all") == [
        ("rating_2",),
        ("second",),
    ]


def test_the_search_chooses_on_validation_and_an_unfinished_study_keeps_its_rows(trained):
    request, lake = Request(methods=["base", "tapt"], kinds=["title"], search=True), Lake(trained.project)
    budget, cell = request.budget_for(trained.project), Job("tapt", "title", "t", 0)
    with open_study(lake, budget, fresh=False) as study:
        plan, rows = Plan.of(study, request), study.rows("title", "train")
        trials = plan.trials(cell)
        study.begin()
        assert (len(trials), plan.tuning_jobs()[2:]) == (4, trials)
        for trial, score in zip(trials, [0.2, 0.4, 0.4, 0.1], strict=True):
            study.save_outcome(trial, {"kinds": {"title": {"validation_mrr": score}}})
        assert [(job.method, job.settings) for job in plan.final_jobs()] == [("tapt", trials[1].settings)] * 2
        assert {row.text for row in rows}.isdisjoint(row.text for row in study.rows("title", "test"))

    lake.commit(lake.manifest().replacing("objectives", None))
    with open_study(lake, budget, fresh=False) as later:
        assert (later.experiment_id, bool(later.rows("description", "train"))) == (study.experiment_id, True)
    with open_study(lake, budget, fresh=True) as fresh:
        assert (fresh.rows("title", "train"), fresh.rows("description", "train")) == (rows, [])
    assert not study.work.exists()
    lake.commit(lake.manifest().replacing("videos", None))
    with open_study(lake, budget, fresh=False) as newest:  # the one before never began
        assert (newest.rows("title", "train"), fresh.work.exists()) == ([], False)


def test_a_dry_run_estimates_and_leaves_nothing(trained, run):
    files = sorted(trained.root.rglob("*"))
    plan = run(trained, "experiment", "--budget", "small", "--methods", "svm,tapt", "--dry-run").json
    assert (plan["cells"], [one["jobs"] for one in plan["methods"]]) == (9 + 9 + 18, [15, 13 + 27])
    assert plan["seconds"] > 0
    assert sorted(trained.root.rglob("*")) == files


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--methods", "svm,xgbost"], 'Did you mean "xgboost"?'),
        (["--methods", "svm", "--corpora", "d"], "Add tapt to --methods"),
        (["--kinds", "title", "--dry-run"], "has no labeled titles in both its train and its test split"),
        (["show"], "No experiment has finished"),
        (["--seeds", "2", "show"], 'Flags go after "show"'),
    ],
)
def test_wrong_usage(trained, run, words, message):
    lake = Lake(trained.project)
    lake.commit(lake.manifest().replacing("videos", None))
    outcome = run(trained, "experiment", *words)
    assert (outcome.code, message in json.loads(outcome.out)["error"]) == (2, True), outcome.err
