"""The two halves of TEXSTR: how alike two standards are in wording, and in the prerequisite graph or hierarchy."""

import random
import re
from collections import defaultdict

import networkx as nx
import numpy as np
import pyarrow as pa
from gensim.models import Doc2Vec, Word2Vec
from gensim.models.doc2vec import TaggedDocument
from gensim.parsing.preprocessing import STOPWORDS, stem_text

from mathtag.core.framework import Framework

# gensim repeats itself only with a seed and one worker.
_REPEATABLE = {"seed": 0, "workers": 1}

DIMENSIONS = 32
# With fewer, a word that occurs only once is kept.
FEW_STANDARDS = 200
WALKS_PER_NODE = 10
WALK_LENGTH = 40
# Node2Vec's q; its p is 1. A q over 1 keeps walks near their start, which suits a measure of neighborhood.
IN_OUT_Q = 2.0


def similarity_table(framework: Framework) -> pa.Table:
    codes = list(framework.codes)
    graph: nx.DiGraph[str] = nx.DiGraph()
    graph.add_nodes_from(codes)
    graph.add_edges_from((link.from_code, link.to_code) for link in framework.links)
    linked = np.array([graph.degree(code) > 0 for code in codes])
    has_links = np.outer(linked, linked)
    semantic = _cosines(_doc2vec(framework, codes))
    # The graph says nothing of a standard without links. Without a hierarchy either, its wording stands in.
    has_hierarchy = any(standard.ancestors for standard in framework.standards)
    structural = _in_hierarchy(framework) if has_hierarchy else semantic
    if framework.links:
        structural = np.where(has_links, _cosines(_node2vec(graph, codes)), structural)
    later = [nx.descendants(graph, code) for code in codes]
    return pa.table(
        {
            "reference_code": np.repeat(codes, len(codes)),
            "code": np.tile(codes, len(codes)),
            "semantic": semantic.ravel(),
            "structural": structural.ravel(),
            "is_subsequent": [code in following for following in later for code in codes],
            "has_links": has_links.ravel(),
        }
    )


def _in_hierarchy(framework: Framework) -> np.ndarray:
    """The share of two standards' paths from the top that they have in common. A path starts at the grade."""
    steps: dict[tuple[str, ...], int] = {}
    paths = [[*filter(None, [one.grade]), *one.ancestors, one.code] for one in framework.standards]
    pairs = [
        (row, steps.setdefault(tuple(path[: depth + 1]), len(steps)))
        for row, path in enumerate(paths)
        for depth in range(len(path))
    ]
    on_path = np.zeros((len(paths), len(steps)), np.float32)
    on_path[tuple(zip(*pairs, strict=True))] = 1
    return _cosines(on_path)


def _cosines(vectors: np.ndarray) -> np.ndarray:
    """The cosine of each pair, from 0 to 1. A negative one counts as unrelated."""
    vectors = vectors.astype(np.float64)
    unit = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
    cosines = np.clip(unit @ unit.T, 0, 1).round(6)
    np.fill_diagonal(cosines, 1)
    return cosines


def _doc2vec(framework: Framework, codes: list[str]) -> np.ndarray:
    words: dict[str, list[str]] = defaultdict(list)
    for code, text in framework.wordings():
        words[code] += [stem_text(word) for word in re.findall(r"[a-z]{2,}", text.lower()) if word not in STOPWORDS]
    documents = [TaggedDocument(words[code] or [code], [code]) for code in codes]
    least = 2 if len(codes) >= FEW_STANDARDS else 1
    model = Doc2Vec(documents, dm=0, vector_size=DIMENSIONS, epochs=100, min_count=least, **_REPEATABLE)
    return np.array([model.dv[code] for code in codes])


def _node2vec(graph: "nx.DiGraph[str]", codes: list[str]) -> np.ndarray:
    # Walks that follow the links' direction all drain into the same few high school standards.
    neighbors = {code: sorted(set(nx.all_neighbors(graph, code))) for code in codes}
    rng = random.Random(0)
    walks = [_walk(code, neighbors, rng) for _ in range(WALKS_PER_NODE) for code in codes if neighbors[code]]
    model = Word2Vec(walks, sg=1, vector_size=DIMENSIONS, window=5, epochs=3, min_count=1, **_REPEATABLE)
    return np.array([model.wv[code] if neighbors[code] else np.zeros(DIMENSIONS) for code in codes])


def _walk(start: str, neighbors: dict[str, list[str]], rng: random.Random) -> list[str]:
    walk = [start, rng.choice(neighbors[start])]
    while len(walk) < WALK_LENGTH:
        nearby = {walk[-2], *neighbors[walk[-2]]}
        options = neighbors[walk[-1]]
        weights = [1 if code in nearby else 1 / IN_OUT_Q for code in options]
        walk += rng.choices(options, weights)
    return walk
