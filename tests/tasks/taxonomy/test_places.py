import json
import re
from difflib import SequenceMatcher
from xml.sax.saxutils import escape

import pytest

from mathtag.core.errors import InputError, MathtagError
from mathtag.core.project import SAMPLES
from mathtag.core.starter import common_core

STATEMENTS = {
    "CCSS.Math.Content.8.EE.A.1": "Use powers like 3<sup>2</sup> well.<sup>1</sup>",
    "CCSS.Math.Content.HSF-IF.C.7b": "Then curves.",
    "CCSS.Math.Content.HSF-IF.C.7": "Draw graphs.<sup>★</sup>",
    "CCSS.Math.Content.HSF-IF.C.7a": "First lines.",
    "CCSS.Math.Practice.MP1": "Keep trying.",
}
XML = "<LearningStandards>{}</LearningStandards>".format(
    "".join(
        f"<LearningStandardItem><StatementCodes><StatementCode>{code}</StatementCode></StatementCodes>"
        f"<Statements><Statement>{escape(statement)}</Statement></Statements></LearningStandardItem>"
        for code, statement in STATEMENTS.items()
    )
)
MAP = {
    "domains": {"1": {"grade": "8", "ordinal": "EE"}, "2": {"grade": "HS", "ordinal": "F-IF"}},
    "clusters": {"1": {"ccmathdomain_id": "1"}, "2": {"ccmathdomain_id": "2"}},
    "standards": {
        key: {"ccmathcluster_id": cluster, "ordinal": ordinal}
        for key, cluster, ordinal in [("1", "1", "1"), ("2", "2", "7.a"), ("3", "2", "7.b"), ("4", "1", "2")]
    },
    "edges": [{"from": a, "to": b} for a, b in ["12", "13", "23", "19"]],
    "nd_edges": [{"from": "1", "to": "4"}],
}


def texts(standard):
    return standard.origin, standard.statement, standard.examples, standard.notes


def test_official_wording_replaces_the_summaries_that_it_covers(load, tmp_path):
    (tmp_path / "math.xml").write_text(XML, encoding="utf-8")
    standards = {one.code: [one.description, one.origin] for one in load(standards="math.xml").standards}
    assert len(standards) == 385
    assert standards["8.EE.A.1"] == ["Use powers like 3^2 well.", "official-xml"]
    assert standards["HSF.IF.C.7"] == ["Draw graphs. First lines. Then curves.", "official-xml"]
    assert standards["K.CC.A.1"] == [common_core()["K.CC.A.1"].summary, "builtin"]


def test_the_map_from_a_url_gives_directed_links_between_whole_standards(load, tmp_path, loopback):
    (tmp_path / "data.js").write_text(f"window.cc = {json.dumps(MAP)};")
    assert load(graph=f"{loopback}/data.js").links == (("8.EE.A.1", "HSF.IF.C.7", "coherence-map"),)
    with pytest.raises(MathtagError, match=r"gone\.js could not be fetched.*404"):
        load(graph=f"{loopback}/gone.js")


@pytest.mark.parametrize("setting", ["standards", "graph"])
@pytest.mark.parametrize("content", [None, "", "<html/>", 'window.cc = {"standards": 3}', XML[:200]])
def test_a_wrong_file_names_its_setting(load, tmp_path, setting, content):
    if content is not None:
        (tmp_path / "wrong").write_text(content)
    with pytest.raises(InputError, match=rf"wrong.*\n.*taxonomy\.{setting}"):
        load(**{setting: "wrong"})


def test_a_folder_of_pages_in_both_markups(wording, capsys):
    found = wording(SAMPLES / "standards")
    assert list(found) == ["3.G.A.1", "3.G.A.2", "8.EE.A.1", "8.EE.C.7"]
    assert "381 keep their built-in summary" in capsys.readouterr().err
    assert found["3.G.A.2"].examples == ("For example, each of 6 equal strips of a flag is 1/6 of it.",)
    statement = "Rewrite products, quotients and powers of powers by the exponent rules."
    example = "For example, 2^5 × 2^(-7) is 1/4."
    note = "An exponent here may be zero or negative, but not a fraction."
    assert texts(found["8.EE.A.1"]) == ("pages", statement, (example,), (note,))
    assert found["8.EE.A.1"].description == f"{statement} {example}"
    assert found["8.EE.C.7"].statement == (
        "Find the unknown in a linear equation. Tell whether one number, every number or no number makes it true. "
        "Clear parentheses and fractions, and gather x terms from both sides."
    )


@pytest.mark.parametrize(
    "page",
    [
        "<ul><li><a>{0}</a> Is x &lt; y²?<ul><li><a>{0}a</a> Then cm<sup>2</sup>.</li></ul></li></ul>",
        "<ul><li><a>{0}</a> Is x &lt; y²?</li><ul><li><a>{0}a</a> Then cm<sup>2</sup>.<sup>3</sup></li></ul></ul>",
        '<div class="standard"><a>{0}</a><br>Is <i>x</i> &lt; y²?<div class="substandard"><a>{0}.a</a><br>Then cm².',
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_a_sub_standard_joins_its_parent_once_however_it_is_nested(wording, tmp_path, page, encoding):
    for name in ("a.html", "copy.htm"):
        declared = '<meta charset="windows-1252">'
        (tmp_path / name).write_text(declared + page.format("CCSS.Math.Content.5.NF.B.4"), encoding=encoding)
    assert wording(".")["5.NF.B.4"].description == "Is x < y^2? Then cm^2."


def test_a_case_package_from_a_url(wording, tmp_path, loopback):
    items = [
        {"humanCodingScheme": "HSA-REI.B.4.a", "fullStatement": "By squares. <em>Example: x².</em>", "notes": "Real."},
        {"humanCodingScheme": "HSA-REI.B.4", "fullStatement": "Solve them."},
        {"humanCodingScheme": "HSA-REI.B", "fullStatement": "A cluster."},
        {"fullStatement": "A grade."},
    ]
    (tmp_path / "package").write_text(json.dumps({"CFItems": items}))
    [found] = wording(f"{loopback}/package").values()
    assert texts(found) == ("case", "Solve them. By squares.", ("Example: x^2.",), ("Real.",))


def test_links_from_a_csv_leave_out_related_pairs_and_name_bad_codes(load, tmp_path, capsys):
    rows = ["From;To;Relation", "4.NBT.1;5.nbt.a.1;", "4.OA.1;4.OA.2;related", "6.RP.3a;6.RP.3b;", "4.OA.1;4.OA.99;"]
    (tmp_path / "links.csv").write_text("\n".join(rows))
    assert load(graph="links.csv").links == (("4.NBT.A.1", "5.NBT.A.1", "csv"),)
    assert 'links.csv:5: "4.OA.99" is no such standard' in capsys.readouterr().err


# What really differs between the statements, as the first words of (the XML's passage, the other source's).
REAL_DIFFERENCES = {
    "pages": {},
    "case.json": {
        "K.NBT.A.1": [("such as", "e g")],
        "HSN.VM.C.12": [("a", "")],
        # A sentence on scope is a note in one source, and part of the statement in the other.
        "HSA.CED.A.1": [("", "include equations")],
        "HSG.CO.D.12": [("", "copying a")],
        "HSS.ID.B.6": [("use given", "")],
    },
}


@pytest.mark.parametrize(("other", "count"), [("pages", 16), ("case.json", 385)])
def test_the_real_sources_agree(wording, shared_data, other, count):
    def words(standard):
        return re.findall(r"[a-z]+|\d+|[+×÷=<>/^]", standard.statement.lower().removeprefix("(+)"))

    def differences(first, second):
        changes = SequenceMatcher(None, first, second, autojunk=False).get_opcodes()
        return [
            (" ".join(first[a:b][:2]), " ".join(second[c:d][:2])) for change, a, b, c, d in changes if change != "equal"
        ]

    xml = wording(shared_data / "standards/official.xml")
    found = wording(shared_data / "standards" / other)
    differing = {code: differences(words(xml[code]), words(standard)) for code, standard in found.items()}
    assert len(found) == count
    assert {code: changes for code, changes in differing.items() if changes} == REAL_DIFFERENCES[other]


def test_the_papers_tables(load, shared_data):
    folder = shared_data / "standards"
    taxonomy = load(standards=f"{folder}/paper-descriptions.csv", graph=f"{folder}/paper-edges.csv")
    assert sum(standard.origin == "csv" for standard in taxonomy.standards) == 135
    assert 200 < len(taxonomy.links) <= 232


def test_the_real_files(load, shared_data):
    folder = shared_data / "standards"
    taxonomy = load(standards=f"{folder}/official.xml", graph=f"{folder}/coherence-map.data.js")
    assert [standard.origin for standard in taxonomy.standards] == ["official-xml"] * 385
    assert "3^2 × 3^(" in taxonomy["8.EE.A.1"].description
    assert len({code for link in taxonomy.links for code in link[:2]}) == 354
