"""The rules of docs/method/architecture.md on what may import what. Imports inside functions count too."""

import ast
from graphlib import TopologicalSorter

import pytest

LAYERS = ["app", "flows", "tasks", "warehouse", "sql", "model", "formats", "core"]


@pytest.fixture(scope="module")
def imports(repository):
    """By module, the modules that it imports. A module is the parts of its path, and a library is its dotted name."""
    paths = [path.relative_to(repository) for layer in LAYERS for path in (repository / layer).rglob("*.py")]
    modules = {tuple(part for part in path.with_suffix("").parts if part != "__init__"): path for path in paths}

    def resolved(name):
        package, *parts = name.split(".")
        if package != "mathtag":
            return name
        parts = parts if parts and parts[0] in LAYERS else ["app", *parts]
        return next(tuple(parts[:end]) for end in range(len(parts), 0, -1) if tuple(parts[:end]) in modules)

    found = {module: set() for module in modules}
    for module, path in modules.items():
        for node in ast.walk(ast.parse((repository / path).read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom):
                assert not node.level, f"{path} has a relative import"
                found[module] |= {resolved(f"{node.module}.{alias.name}") for alias in node.names}
            elif isinstance(node, ast.Import):
                found[module] |= {resolved(alias.name) for alias in node.names}
    return found


def edges(imports, of_type):
    return [(module, target) for module, targets in imports.items() for target in targets if type(target) is of_type]


def test_imports_point_down_the_layers(imports):
    assert [edge for edge in edges(imports, tuple) if LAYERS.index(edge[1][0]) < LAYERS.index(edge[0][0])] == []


@pytest.mark.parametrize("depth", [2, 3, 4])
def test_no_subpackages_or_modules_form_a_cycle(imports, depth):
    sorter = TopologicalSorter()
    for module, target in edges(imports, tuple):
        if module[:depth] != target[:depth]:
            sorter.add(module[:depth], target[:depth])
    assert ("tasks", "ingest") in {node[:2] for node in sorter.static_order()}  # a cycle raises, and is named


def test_only_flows_import_prefect_and_none_of_its_private_parts(imports):
    of_prefect = [(module, name) for module, name in edges(imports, str) if name.startswith("prefect")]
    assert {module[0] for module, _ in of_prefect} == {"flows"}
    assert [name for _, name in of_prefect if "._" in name] == []


def test_models_and_formats_know_nothing_of_projects_and_formats_nothing_of_standards(imports):
    unknown_to = {"model": {"project"}, "formats": {"project", "framework", "starter", "codes"}}
    for module, target in edges(imports, tuple):
        assert not (target[0] == "core" and set(target[1:]) & unknown_to.get(module[0], set())), (module, target)
