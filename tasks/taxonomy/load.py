"""A project's framework, with the wording and the links that `[taxonomy]` names."""

from dataclasses import replace

from mathtag.core import progress
from mathtag.core.framework import Framework, Link
from mathtag.core.project import Project
from mathtag.core.settings import BUILTIN
from mathtag.core.urls import public_name
from mathtag.tasks.taxonomy.places import read_graph, read_standards


def load_framework(project: Project) -> Framework:
    settings, framework = project.settings.taxonomy, project.framework
    if settings.standards != BUILTIN:
        origin, wording = read_standards(project)
        framework = framework.reworded({code: one._asdict() | {"origin": origin} for code, one in wording.items()})
        if lacking := len(framework.standards) - len(wording):
            place = public_name(settings.standards)
            progress.note(f"{place} has {len(wording)} standards. {lacking} keep their built-in summary.")
    if settings.graph != BUILTIN:
        origin, pairs = read_graph(project)
        framework = replace(framework, links=tuple(Link(*pair, origin) for pair in pairs))
    return framework
