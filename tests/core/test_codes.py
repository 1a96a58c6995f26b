import csv
from pathlib import Path

import pytest

from mathtag.core.starter import common_core


def cases(name):
    with (Path(__file__).parents[1] / "cases" / name).open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize("case", cases("codes.csv"), ids=lambda case: case["written"])
def test_codes_as_people_write_them(case):
    labels = common_core().parse_labels(case["written"])
    assert ";".join(labels.codes) == case["standards"]
    assert ";".join(reason for _, reason in labels.unusable) == case["why_none"]


@pytest.mark.parametrize("case", cases("more-codes.csv"), ids=lambda case: case["written"])
def test_ranges_lists_and_other_states_codes(case):
    labels = common_core().parse_labels(case["written"])
    assert ";".join(labels.codes) == case["standards"]
    assert labels.unusable or not case["why_none"]


@pytest.mark.parametrize(
    ("written", "codes", "refused"),
    [
        ("VA SOL 7.NS.1, 7.NS.2", "", ["VA SOL 7.NS.1", "7.NS.2"]),
        ("6.NS.3, 6.NS.4 (Indiana)", "", ["6.NS.3", "6.NS.4 (Indiana)"]),
        ("Virginia: 6.NS.1; 6.NS.2; CCSS: 7.G.4", "7.G.B.4", ["Virginia: 6.NS.1", "6.NS.2"]),
        ("8.EE.3, TEKS 8.2C", "8.EE.A.3", ["TEKS 8.2C"]),
        ("IN.6.NS.1; 7.G.4", "7.G.B.4", ["IN.6.NS.1"]),
        ("sol 7.ns.1", "", ["sol 7.ns.1"]),
        ("3.OA.4 - 3.OA.1", "", ["3.OA.4 - 3.OA.1"]),
        ("3.OA.8 to 3.NBT.2", "", ["3.OA.8 to 3.NBT.2"]),
        ("5.NF.1-12", "", ["5.NF.1-12"]),
        ("Standards 5.NF.1 - 12", "", ["5.NF.1 - 12"]),
        ("4.NBT.1, 9", "4.NBT.A.1", ["9"]),
        ("1.OA.1: add 1, 2, 3", "1.OA.A.1", ["2", "3"]),
    ],
)
def test_what_is_not_surely_a_standard_is_refused_by_name(written, codes, refused):
    labels = common_core().parse_labels(written)
    assert (labels.codes, [label for label, _ in labels.unusable]) == (tuple(codes.split()), refused)


@pytest.mark.parametrize(
    ("written", "codes"),
    [
        ("4.NBT.1, 3-5", "4.NBT.A.1 4.NBT.A.3 4.NBT.B.4 4.NBT.B.5"),
        ("4.NBT.1-2, 6 (place value)", "4.NBT.A.1 4.NBT.A.2 4.NBT.B.6"),
        ("4.NBT.A.3-B.4", "4.NBT.A.3 4.NBT.B.4"),
        ("4.NBT.A.1, B.4", "4.NBT.A.1 4.NBT.B.4"),
        ("CCSS 3.OA.1 thru 3.OA.3: multiplication", "3.OA.A.1 3.OA.A.2 3.OA.A.3"),
        ("Standards 3.OA.1 - 3 (multiplication)", "3.OA.A.1 3.OA.A.2 3.OA.A.3"),
        ("CCSS.Math.Content.5.NF.B.3-CCSS.Math.Content.5.NF.B.5", "5.NF.B.3 5.NF.B.4 5.NF.B.5"),
        ("HSF-IF.A.1 — HSF-IF.A.3", "HSF.IF.A.1 HSF.IF.A.2 HSF.IF.A.3"),
        ("G-CO.9–11", "HSG.CO.C.9 HSG.CO.C.10 HSG.CO.C.11"),
        ("2.MD.1-2 2.G.1", "2.MD.A.1 2.MD.A.2 2.G.A.1"),
        ("7.EE.B.3/4", "7.EE.B.3 7.EE.B.4"),
        ("4.NF.3a, b, and c", "4.NF.B.3"),
        ("4.NF.3a-4.NF.3d", "4.NF.B.3"),
        ("7.EE.1 - 2 step equations", "7.EE.A.1"),
        ("1.NBT.1 to 120", "1.NBT.A.1"),
        ("K.CC.1 count to 100", "K.CC.A.1"),
        ("MGSE9-12.A.REI.3", "HSA.REI.B.3"),
        ("MAFS.912.A-REI.2.3", "HSA.REI.B.3"),
        ("MAFS.K.CC.1.1; NC.3.OA.1; NC.M1.F-IF.1", "K.CC.A.1 3.OA.A.1 HSF.IF.A.1"),
        ("MGSEK.CC.1-2", "K.CC.A.1 K.CC.A.2"),
        ("AI-A.REI.3", "HSA.REI.B.3"),
        ("CA CCSS 6.NS.1", "6.NS.A.1"),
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
    assert common_core().parse_labels(written)[:2] == (tuple(codes.split()), ())


def test_a_bad_label_does_not_cost_the_good_one_beside_it():
    for written in ("6.RP.A.1; MP.2", "6.RP.A.1 MP.2"):
        assert common_core().parse_labels(written)[:2] == (
            ("6.RP.A.1",),
            (("MP.2", "a practice, not a content standard"),),
        )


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
