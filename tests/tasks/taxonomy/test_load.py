import json
from xml.sax.saxutils import escape

import pytest

from mathtag.core import starter
from mathtag.core.errors import InputError, MathtagError
from mathtag.core.project import Project
from mathtag.core.settings import Settings, TaxonomySettings
from mathtag.tasks.taxonomy.load import load_taxonomy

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


def load(folder, **places):
    return load_taxonomy(Project(folder, Settings(taxonomy=TaxonomySettings(**places))))


def test_official_wording_replaces_the_summaries_that_it_covers(tmp_path):
    (tmp_path / "math.xml").write_text(XML, encoding="utf-8")
    standards = {code: rest for code, *rest in load(tmp_path, standards="math.xml").standards}
    assert len(standards) == 385
    assert standards["8.EE.A.1"] == ["Use powers like 3^2 well.", "official-xml"]
    assert standards["HSF.IF.C.7"] == ["Draw graphs. First lines. Then curves.", "official-xml"]
    assert standards["K.CC.A.1"] == [starter.summaries()["K.CC.A.1"], "builtin"]


def test_the_map_from_a_url_gives_directed_links_between_whole_standards(tmp_path, loopback):
    (tmp_path / "data.js").write_text(f"window.cc = {json.dumps(MAP)};")
    assert load(tmp_path, graph=f"{loopback}/data.js").links == [("8.EE.A.1", "HSF.IF.C.7", "coherence-map")]
    with pytest.raises(MathtagError, match=r"gone\.js could not be fetched.*404"):
        load(tmp_path, graph=f"{loopback}/gone.js")


@pytest.mark.parametrize("setting", ["standards", "graph"])
@pytest.mark.parametrize("content", [None, "", "<html/>", 'window.cc = {"standards": 3}', XML[:200]])
def test_a_wrong_file_names_its_setting(tmp_path, setting, content):
    if content is not None:
        (tmp_path / "wrong").write_text(content)
    with pytest.raises(InputError, match=rf"wrong: .*\n.*taxonomy\.{setting}"):
        load(tmp_path, **{setting: "wrong"})


def test_the_real_files(shared_data):
    taxonomy = load(shared_data / "standards", standards="official.xml", graph="coherence-map.data.js")
    assert [standard.origin for standard in taxonomy.standards] == ["official-xml"] * 385
    assert "3^2 × 3^(" in {code: text for code, text, _ in taxonomy.standards}["8.EE.A.1"]
    assert len({code for link in taxonomy.links for code in link[:2]}) == 354
