"""The manifest: which of the lake's files are the project's current state. Paths are relative to the lake."""

from pydantic import BaseModel, ConfigDict

from mathtag.core.project import FORMAT_VERSION


class SourceState(BaseModel):
    model_config = ConfigDict(frozen=True)

    name: str
    path: str
    train: bool
    rows_read: int
    raw: list[str]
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
    evaluations: dict[str, str] = {}
    """Each model's latest, by its id."""

    @property
    def items(self) -> list[str]:
        return [name for source in self.sources for name in source.items]

    @property
    def rejects(self) -> list[str]:
        return [name for source in self.sources for name in source.rejects]

    def with_model(self, model_id: str) -> "Manifest":
        return self.model_copy(update={"model_id": model_id, "models": [*self.models, model_id], "predictions": []})
