"""The manifest: which of the lake's files are the project's current state. Paths are relative to the lake."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

from mathtag.core.project import FORMAT_VERSION

# Starts the name of each file or folder that holds data from an API whose terms limit how long it is kept.
EXPIRING = "api-"


def is_expiring(*names: str) -> bool:
    return any(f"/{EXPIRING}" in name for name in names)


def prefix_after(*inputs: str) -> str:
    """What is made from expiring files expires too."""
    return EXPIRING if is_expiring(*inputs) else ""


class SourceState(BaseModel):
    model_config = ConfigDict(frozen=True)

    name: str
    type: str = "file"
    path: str | None
    train: bool
    rows_read: int = 0
    status: Literal["complete", "incomplete", "failed"] = "complete"
    message: str | None = None
    quota_units: int | None = None
    search_calls: int | None = None
    expires_at: float | None = None
    """When its oldest row from an API must be gone, as a Unix time."""
    raw: list[str] = []
    cleaned: list[str] = []
    items: list[str] = []
    rejects: list[str] = []


class Manifest(BaseModel):
    """A run passes a draft from stage to stage. Only a publish stores it."""

    model_config = ConfigDict(frozen=True)

    format_version: int = FORMAT_VERSION
    run_id: str | None = None
    taxonomy: str | None = None
    sources: list[SourceState] = []
    splits: list[str] = []
    corpora: str | None = None
    model_id: str | None = None
    models: list[str] = []
    predictions: list[str] = []
    """The current model's."""
    labeler_version: int = 1
    """Of the code that made those predictions."""
    evaluations: dict[str, str] = {}
    """Each model's latest, by its id."""

    @property
    def items(self) -> list[str]:
        return [name for source in self.sources for name in source.items]

    @property
    def rejects(self) -> list[str]:
        return [name for source in self.sources for name in source.rejects]

    def names(self) -> set[str]:
        """The files and folders that hold the content."""
        shards = [name for source in self.sources for name in (*source.raw, *source.cleaned)]
        return {*shards, *self.items, *self.rejects, *self.splits, *filter(None, [self.corpora])}

    def with_model(self, model_id: str) -> "Manifest":
        return self.model_copy(update={"model_id": model_id, "models": [*self.models, model_id], "predictions": []})
