import csv
from pathlib import Path

import pytest

from mathtag.core.starter import common_core

with (Path(__file__).parents[1] / "cases/codes.csv").open() as file:
    CASES = list(csv.DictReader(file))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["written"])
def test_codes_as_people_write_them(case):
    labels = common_core().parse_labels(case["written"])
    assert ";".join(labels.codes) == case["standards"]
    assert ";".join(reason for _, reason in labels.unusable) == case["why_none"]


@pytest.mark.parametrize(
    ("written", "codes"),
    [
        ("['6.RP.A.1', '6.RP.A.2']", "6.RP.A.1 6.RP.A.2"),
        ("6.RP.A.1 6.RP.A.2", "6.RP.A.1 6.RP.A.2"),
        ("6.RP.A.1/6.RP.A.2", "6.RP.A.1 6.RP.A.2"),
        ("6.RP.A.1 and 7.G.4", "6.RP.A.1 7.G.B.4"),
        ("CCSS 8.EE.A.1", "8.EE.A.1"),
        ("CCSS: 8.EE.A.1.", "8.EE.A.1"),
        ("8 EE A 1", "8.EE.A.1"),
        ("8.EE.A.1: Integer exponents", "8.EE.A.1"),
        ("8EE1", "8.EE.A.1"),
        ("8.EE.A1", "8.EE.A.1"),
        ("HS.G-C.A.2", "HSG.C.A.2"),
        ("G-C.2", "HSG.C.A.2"),
        ("N-VM.B.4a (+)", "HSN.VM.B.4"),
        ("S–MD.5", "HSS.MD.B.5"),
        ("K.CC.1", "K.CC.A.1"),
        ("CC.K.CC.1", "K.CC.A.1"),
        ("https://www.thecorestandards.org/Math/Content/HSF/IF/C/7/a/", "HSF.IF.C.7"),
        ("", ""),
    ],
)
def test_more_spellings(written, codes):
    assert common_core().parse_labels(written) == (tuple(codes.split()), ())


def test_a_bad_label_does_not_cost_the_good_one_beside_it():
    for written in ("6.RP.A.1; MP.2", "6.RP.A.1 MP.2"):
        assert common_core().parse_labels(written) == (("6.RP.A.1",), (("MP.2", "a practice, not a content standard"),))


def test_every_code_means_itself_with_or_without_its_cluster():
    for code in common_core().codes:
        first, domain, _, number = code.split(".")
        assert common_core().parse_code(code) == common_core().parse_code(f"{first}.{domain}.{number}".lower()) == code


def test_parts_of_a_code():
    assert [getattr(common_core()["K.MD.A.1"], name) for name in ("grade", "domain", "cluster")] == [
        "K",
        "MD",
        "K.MD.A",
    ]
    assert [getattr(common_core()["HSS.MD.A.1"], name) for name in ("grade", "domain", "cluster")] == [
        "HS",
        "HSS.MD",
        "HSS.MD.A",
    ]
