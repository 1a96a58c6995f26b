import json
from dataclasses import replace

import pytest

from mathtag.core.codes import NotAStandard
from mathtag.core.errors import InputError
from mathtag.core.grades import years_of
from mathtag.core.project import SAMPLES, Project
from mathtag.core.starter import common_core
from mathtag.model.parts.priors import Priors
from mathtag.tasks.frameworks.reading import framework_of, named_framework
from mathtag.tasks.taxonomy.similarity import similarity_table

COURSES = """code,statement,grade,parent
A.2,Linear functions,Algebra I,
A.2C,Write linear equations,,A.2
A.2D,Direct variation,,A.2
G.5A,Angle patterns,Geometry,Proof
8.4B,Graph proportional relationships,Grade 8,
B.1,Count,K-2,
"""


@pytest.fixture
def framework_in(tmp_path):
    def read(text, name="own.csv"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return named_framework(tmp_path / name)

    return read


def test_the_leaves_are_the_labels_and_inherit_a_grade(framework_in):
    framework = framework_in(COURSES)
    assert framework.codes == ("A.2C", "A.2D", "G.5A", "8.4B", "B.1")
    assert framework.grades == ("Algebra I", "Geometry", "8", "K-2")
    assert (framework["A.2C"].domain_name, framework["G.5A"].cluster) == ("Linear functions", "Proof")
    assert framework_in(COURSES.replace(",,A.2", ",,a.2")).standards == framework.standards


@pytest.mark.parametrize(
    ("cell", "codes", "unusable"),
    [
        ("a.2(c); 8.4b", ["A.2C", "8.4B"], []),
        ("TEKS A.2C and G.5A", ["A.2C", "G.5A"], []),
        ('["A.2D", "A.2C"]', ["A.2D", "A.2C"], []),
        ("A.2, B.1", ["B.1"], ["A.2"]),
        ("A.2C - G.5A", [], ["A.2C - G.5A"]),
        ("8.EE.A.1", [], ["8.EE.A.1"]),
        ("", [], []),
    ],
)
def test_labels_are_read_as_people_write_them(framework_in, cell, codes, unusable):
    labels = framework_in(COURSES).parse_labels(cell)
    assert (list(labels.codes), [written for written, _ in labels.unusable]) == (codes, unusable)


def test_codes_may_be_words_or_differ_only_in_punctuation(framework_in):
    framework = framework_in('code,statement\n"add, subtract and count",Sums\n1.1,Halves\n1-1,Thirds\n')
    assert framework.parse_labels("Add, subtract and count; 1-1").codes == ("add, subtract and count", "1-1")
    with pytest.raises(NotAStandard):
        framework.parse_code("1 1")


@pytest.mark.parametrize(
    ("written", "favored"),
    [("algebra 1", ["A.2C", "A.2D"]), ("10th grade", ["A.2C", "A.2D", "G.5A"]), ("8th", ["8.4B"]), ("1", ["B.1"])],
)
def test_a_hint_favors_a_course_all_of_high_school_or_a_band(framework_in, written, favored):
    framework = framework_in(COURSES)
    scores = Priors(framework).grade_scores(framework.parse_grade(written))
    assert [code for code, score in zip(framework.codes, scores, strict=True) if score == 0] == favored


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name,grade\nAdd,1\n", "no code and statement columns"),
        ("code,statement\nA,Add\nB,Count\nA,Subtract\n", r"own.csv:4: .* another statement at .*own.csv:2"),
        ("code,statement\nA,Add\nB,\n", r'own.csv:3: "B" has no statement'),
        ("code,statement\nA,Add\n,Count\n", r'own.csv:3: "Count" has no code'),
        ("code,statement,parent\nA,Add,B\nB,Count,A\n", "circle"),
        ("code,statement\nA,Add\n", "at least two"),
    ],
)
def test_a_bad_file_is_explained(framework_in, text, message):
    with pytest.raises(InputError, match=message):
        framework_in(text)


@pytest.mark.parametrize(
    ("name", "years"),
    [
        ("Math 6", [6]),
        ("Grades 3-5", [3, 4, 5]),
        ("PK-2", [0, 1, 2]),
        ("Middle School", [6, 7, 8]),
        ("2A", [9]),
        ("Algebra 2 Honors", [9]),
    ],
)
def test_a_grades_name_says_its_years(name, years):
    assert list(years_of(name)) == years


def test_numbered_codes_stay_apart_and_a_parent_may_be_an_id(framework_in):
    framework = framework_in("id,code,statement,parent_id\n7,FR,Fractions,\n8,1,Add,7\n9,2,Halve,7\n10,1.2,Compare,7\n")
    assert framework.codes == ("1", "2", "1.2")
    assert framework.parse_labels("1, 2").codes == framework.parse_labels("1;2").codes == ("1", "2")


def test_a_case_package_leaves_out_prose_and_takes_grades_from_headings(framework_in):
    items = [
        ("course", "Course", "C1", "Algebra I, Adopted 2012", None),
        ("intro", "Introduction", "C1.a", "Why this course matters", "course"),
        ("one", "Benchmark", "A.1", "Solve equations", "course"),
        ("remark", "Remark", "", "Use small numbers", "one"),
        ("two", "Course Standard", "A.2", "Graph lines", "course"),
    ]
    package = {
        "CFDocument": {"title": "Our standards"},
        "CFItems": [
            {"identifier": key, "CFItemType": kind, "humanCodingScheme": code, "fullStatement": text}
            for key, kind, code, text, _ in items
        ],
        "CFAssociations": [
            {"associationType": "isChildOf", "originNodeURI": {"identifier": item[0]}}
            | {"destinationNodeURI": {"identifier": item[-1] or "document"}}
            for item in items
        ],
    }
    framework = framework_in(json.dumps(package), "own.json")
    assert (framework.name, framework.codes, framework.grades) == ("Our standards", ("A.1", "A.2"), ("Algebra I",))
    with pytest.raises(InputError, match="not a whole CASE package"):
        framework_in(json.dumps(package)[:-9], "own.json")


def test_the_teks_read_alike_from_their_csv_and_their_case_package(shared_data):
    flat, case = (named_framework(shared_data / "frameworks" / name) for name in ("teks.csv", "teks.case.json"))
    assert {one.description for one in flat.standards} <= {one.description for one in case.standards}
    assert len(case.codes) - len(flat.codes) < 12  # the package goes one level deeper in places
    assert case["111.39.c.2.C"].grade == "Algebra I"


@pytest.mark.parametrize("header", ["skill,ccss", "id,ccss,skill"])
def test_a_crosswalk_is_read_from_either_side(tmp_path, header):
    links = [{"skill": "FR4", "ccss": "5.NF.1; 5.NF.A.2"}, {"skill": "ME2", "ccss": "3.MD.C.7b"}]
    links = [link | {"id": str(number)} for number, link in enumerate(links)]
    lines = [header, *(",".join(link[name] for name in header.split(",")) for link in links)]
    (tmp_path / "links.csv").write_text("\n".join(lines))
    expected = (("FR4", "5.NF.A.1"), ("FR4", "5.NF.A.2"), ("ME2", "3.MD.C.7"))
    (tmp_path / "mathtag.toml").write_text("[taxonomy]\ncrosswalk = 'links.csv'\n")
    assert framework_of(Project.open(tmp_path)).crosswalk == tuple(pair[::-1] for pair in expected)
    (tmp_path / "mathtag.toml").write_text(f"[taxonomy]\ncrosswalk = 'links.csv'\nframework = '{SAMPLES}/skills.csv'")
    assert framework_of(Project.open(tmp_path)).crosswalk == expected


def test_without_links_texstr_follows_the_hierarchy():
    framework = named_framework(SAMPLES / "skills.csv")
    pairs = {(row["reference_code"], row["code"]): row for row in similarity_table(framework).to_pylist()}
    assert [round(pairs["ME2", code]["structural"], 2) for code in ("ME2", "ME3", "NU1", "FR4")] == [1, 0.67, 0.33, 0]
    flat = replace(framework, standards=tuple(replace(one, ancestors=()) for one in framework.standards))
    assert similarity_table(flat)["structural"] == similarity_table(flat)["semantic"]


@pytest.mark.parametrize(
    ("cell", "letters"),
    [
        ("4.NF.B.3c", "c"),
        ("CCSS.Math.Content.4.NF.B.3.C", "c"),
        ("4.NF.3a, d", "ad"),
        ("4.NF.B.3a-c", "abc"),
        ("4.NF.3b-4.NF.3d", "bcd"),
        ("4.NF.B.3", ""),
        ("4.NF.B.3f", ""),
    ],
)
def test_a_lettered_part_is_kept_beside_its_parent(cell, letters):
    labels = common_core().parse_labels(cell)
    assert (labels.codes, labels.parts) == (("4.NF.B.3",), tuple(f"4.NF.B.3{letter}" for letter in letters))
