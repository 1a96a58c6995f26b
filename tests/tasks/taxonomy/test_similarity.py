from dataclasses import replace

import pytest

from mathtag.core.framework import Framework, Link
from mathtag.core.project import Project
from mathtag.core.settings import Settings, TaxonomySettings
from mathtag.core.starter import common_core
from mathtag.tasks.taxonomy.places import read_graph, read_standards
from mathtag.tasks.taxonomy.similarity import similarity_table


def pairs_of(taxonomy):
    return similarity_table(taxonomy).to_pandas().set_index(["reference_code", "code"])


@pytest.mark.parametrize("official", [False, True])
def test_texstr_tells_linked_standards_from_the_rest(official, request):
    taxonomy = common_core()
    if official:
        files = TaxonomySettings(standards="standards/official.xml", graph="standards/coherence-map.data.js")
        project = Project(request.getfixturevalue("shared_data"), Settings(taxonomy=files))
        taxonomy = replace(read_standards(project).framework, links=read_graph(project).framework.links)
    pairs = pairs_of(taxonomy)
    near = (pairs["semantic"] + pairs["structural"]) / 2 > 0.5
    assert near.mean() < 0.2
    assert near[[link[:2] for link in taxonomy.links]].mean() > 0.7
    assert pairs[["semantic", "structural"]].stack().between(0, 1).all()


def test_order_in_the_graph_and_standards_without_links():
    chain = [Link("6.EE.A.1", "8.EE.A.1", "test"), Link("8.EE.A.1", "HSN.RN.A.1", "test")]
    standards = [standard for standard in common_core().standards if standard.domain in ("EE", "HSN.RN")]
    taxonomy = Framework("Expressions", tuple(standards), tuple(chain))
    pairs = pairs_of(taxonomy)
    assert set(pairs.index[pairs["is_subsequent"]]) == {chain[0][:2], chain[1][:2], ("6.EE.A.1", "HSN.RN.A.1")}
    unlinked = pairs.loc["8.EE.A.2"]
    assert not unlinked["has_links"].any()
    assert (unlinked["structural"] == unlinked["semantic"]).all()
    assert unlinked.loc["8.EE.A.2", "semantic"] == 1
    assert pairs.equals(pairs_of(taxonomy))
