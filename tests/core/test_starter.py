from collections import Counter

import networkx as nx

from mathtag.core import starter
from mathtag.core.grades import GRADES
from mathtag.core.records import KINDS
from mathtag.core.starter import common_core


def test_every_standard_has_its_own_summary_and_examples_of_each_kind():
    assert len({one.summary for one in common_core().standards}) == len(common_core().codes) == 385
    counts = Counter((example.code, example.kind) for example in starter.examples())
    assert set(counts) == {(code, kind) for code in common_core().codes for kind in KINDS}
    assert all(count >= 30 for count in counts.values())
    assert len({example.text.lower() for example in starter.examples()}) == counts.total()


def test_links_reach_every_standard_and_never_point_back():
    graph = nx.DiGraph([link[:2] for link in common_core().links])
    assert set(graph) == set(common_core().codes)
    assert nx.is_directed_acyclic_graph(graph)
    assert all(
        GRADES.index(common_core()[earlier].grade) <= GRADES.index(common_core()[later].grade)
        for earlier, later in graph.edges
    )


def test_every_domain_has_a_name():
    assert all(standard.domain_name for standard in common_core().standards)
