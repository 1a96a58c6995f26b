import os

import pytest

from mathtag.core.errors import InputError
from mathtag.core.project import Project
from mathtag.core.settings import Settings, Source
from mathtag.tasks.ingest.inputs import source_inputs


def latest(root, names, path="2030-01-01 v2", **settings):
    """The first name is the one modified last."""
    for age, name in enumerate(names):
        (file := root / "2030-01-01 v2" / f"{name}.csv").parent.mkdir(parents=True, exist_ok=True)
        file.touch()
        os.utime(file, (0, 1000 - age))
    inputs = source_inputs(Project(root, Settings()), Source(name="s", path=path, mode="latest", **settings))
    return [file.place.partition("/")[2].removesuffix(".csv") for file in inputs.files]


@pytest.mark.parametrize(
    ("older", "newest"),
    [
        (["z-2025-12-31", "notes", "v99"], ["a-2026-01-31"]),
        (["20260130", "2026_1_4"], ["2026_1_31"]),
        (["c_20260131T0200", "c_2026-01-31"], ["c_20260131_140000"]),
        (["2026013102", "20260130235959"], ["2026013114"]),
        (["2026-01-31 at 11.05.00 AM"], ["2026-01-31 at 2.05.00 PM"]),
        (["2026-01-31T09-10-11"], ["2026-01-31T10-09-08"]),
        (["2026-01-30/a", "2026-01-30/c"], ["2026-01-31/a", "2026-01-31/b_2020-01-01"]),
        (["2025/12/31/a"], ["2026/1/2/a", "2026/1/2/b"]),
        (["year=2025/month=12/day=31/a"], ["year=2026/month=1/day=2/a1", "year=2026/month=1/day=2/a2"]),
        (["c-2026-01-30-3"], ["c-2026-01-31-1", "c-2026-01-31-2"]),
        (["c-2026-01-30-03"], ["c-2026-01-31-01", "c-2026-01-31-02"]),
        (["c-20260130_0003"], ["c-20260131_0001", "c-20260131_0002"]),
        (["12-31-2025", "01-02-2026"], ["02-01-2026"]),
        (["31.12.2025", "02.01.2026"], ["01.02.2026"]),
        (["01-02-2025"], ["02-01-2026"]),
        (["12312025"], ["01022026"]),
        (["12-31-25"], ["01-02-26"]),
        (["31 Dec 2025", "Jan 5, 2026", "2026-Jan-09", "03-Jan-26"], ["1st February 2026"]),
        (["Dec-2025", "12-2025"], ["Jan-2026"]),
        (["Q4 2025"], ["Q1 2026"]),
        (["dump-9", "dump"], ["dump-10"]),
        (["dump-000009"], ["dump-000010"]),
        (["1769731200"], ["1769817600"]),
        (["dump-9/part-3"], ["dump-10/part-1", "dump-10/part-2"]),
        ([], ["a-00000-of-00002", "a-00001-of-00002"]),
    ],
)
def test_names_tell_the_newest_dump(tmp_path, older, newest):
    assert latest(tmp_path, older + newest) == newest


def test_modification_times_decide_only_without_numbers(tmp_path, capsys):
    assert latest(tmp_path, ["m/a", "z/a", "a", "m/b"], "2030-01-01 v2/**/*.csv") == ["m/a", "m/b"]
    assert "newest dump, by its modification time: 2030-01-01 v2/m/a.csv, " in capsys.readouterr().err


def test_skills_go_with_the_newest_problems(tmp_path):
    newest = ["problems_20260131T020007", "skills_20260131T020001"]
    assert latest(tmp_path, ["problems_20260130", "skills_20260130", *newest], type="assistments") == newest


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["01-02-2026", "02-01-2026"], "depending on the order of day, month and year"),
        (["26-01-31", "25-02-28", "27-01-02"], "depending on the order"),
        (["123125", "010226"], "depending on the order"),
        (["13-01-2026", "01-14-2026"], "in different orders"),
        (["2026-31-01", "2026-01-30"], "31-01.csv.*no calendar has"),
    ],
)
def test_unclear_dates_are_refused(tmp_path, names, message):
    with pytest.raises(InputError, match=f"{message}.*\n.*2026-01-31"):
        latest(tmp_path, names)
