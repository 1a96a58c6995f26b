import pytest

from mathtag.core.codes import NotAStandard
from mathtag.core.framework import Framework, Standard
from mathtag.core.starter import common_core

SKILLS = Framework("Skills", (Standard("Add-1", "Add within ten"), Standard("Clock", "Read a clock")))


def test_each_framework_reads_only_its_own_codes():
    assert SKILLS.parse_labels("add-1; CLOCK, 8.EE.A.1")[:2] == (
        ("Add-1", "Clock"),
        (("8.EE.A.1", "not in your framework"),),
    )
    with pytest.raises(NotAStandard):
        common_core().parse_code("Add-1")


def test_rewording_gives_a_new_value_and_keeps_the_summary_as_a_second_wording():
    reworded = common_core().reworded({"3.G.A.1": {"description": "Sort shapes"}})
    assert reworded != common_core() == common_core().reworded({})
    summary = common_core()["3.G.A.1"].description
    assert [text for code, text in reworded.wordings() if code == "3.G.A.1"] == ["Sort shapes", summary]
