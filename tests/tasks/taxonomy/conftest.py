import pyarrow as pa
import pytest

from mathtag.core.project import Project
from mathtag.core.settings import Settings, TaxonomySettings
from mathtag.tasks.taxonomy import similarity
from mathtag.tasks.taxonomy.store import update_taxonomy
from mathtag.warehouse.frameworks import stored_framework
from mathtag.warehouse.lake import Lake


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Store the taxonomy that the settings name, without its slow similarities, and give the stored framework."""
    monkeypatch.setattr(similarity, "similarity_table", lambda framework: pa.table({"code": framework.codes}))

    def run(**settings):
        taxonomy = TaxonomySettings(**{"pause_seconds": 0} | settings)
        lake = Lake(Project(tmp_path, Settings(taxonomy=taxonomy)))
        return stored_framework(lake, update_taxonomy(lake))

    return run


@pytest.fixture
def wording(load):
    """The standards that a place words, by code."""

    def run(place, **settings):
        standards = load(standards=str(place), **settings).standards
        return {standard.code: standard for standard in standards if standard.origin != "builtin"}

    return run
