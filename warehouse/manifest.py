"""The manifest: which of the lake's files are the project's current state. Paths are relative to the lake."""

from collections import Counter
from collections.abc import Iterable
from datetime import datetime
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field

from mathtag.core.records import PROFILES, Profile
from mathtag.core.version import FORMAT_VERSION

# Starts the name of each file or folder that holds data from an API whose terms limit how long it is kept.
EXPIRING = "api-"
# The rows of an archive's parts are numbered this far apart.
PART_SPAN = 2**40


def is_expiring(*names: str) -> bool:
    return any(f"/{EXPIRING}" in name for name in names)


def expiry_prefix(*inputs: str) -> str:
    """The prefix for a file that is made from those inputs. If one of them expires, so does that file."""
    return EXPIRING if is_expiring(*inputs) else ""


class Stored(BaseModel):
    """An immutable record that is stored as JSON. A new field needs a default, so that older lakes still open."""

    model_config = ConfigDict(frozen=True)

    def but(self, **changes: Any) -> Self:
        """A copy with those fields changed."""
        return self.model_copy(update=changes)


class Changes(Stored):
    """A file of what one run changed in a source's labels."""

    name: str
    at: datetime


class Answers(Stored):
    """The files of a source of answers, which has these in place of items."""

    kept: str
    count: int = 0
    repeats: int = 0
    questions: str | None = None
    """The source that has its questions."""
    measured: str | None = None
    """A file of the rows in `measured_rows`, with the measures that the encoder `measurer` gave them."""
    measured_rows: str | None = None
    measurer: str | None = None
    scores: str | None = None


class AnswerHead(Stored):
    """The weights that turn an answer's measures into its learned score."""

    encoder: str
    marks: int
    by_question: bool
    """Whether cross-validation holds out whole questions. With too few questions, it holds out single answers."""
    weights: list[list[float]]
    """One set fitted without each fold, and last one fitted on all rows."""
    learned_from: str | None = None


class SourceState(Stored):
    """A source as its last good reading left it."""

    name: str
    type: str = "file"
    path: str | None
    train: bool
    second_opinion: bool = True
    """Whether its items may be sent to an LLM."""
    profile: Profile = "accurate"
    """The one that labels it. While a catalog is small, `accurate` stands in for `cascade`."""
    rows_read: int = 0
    status: Literal["complete", "incomplete", "failed", "retired"] = "complete"
    message: str | None = None
    quota_units: int | None = None
    search_calls: int | None = None
    expires_at: float | None = None
    """When its oldest row from an API must be gone, as a Unix time."""
    raw: list[str] = []
    cleaned: list[str] = []
    items: list[str] = []
    rejects: list[str] = []
    fingerprint: str | None = None
    """A digest of its files, and of the settings that they were read with."""
    reader_version: int = 1
    """The version of the code that read those files."""
    column_settings: str | None = None
    """A digest of the settings that say what its columns mean."""
    columns: dict[str, list[str]] = {}
    file_count: int = Field(default=0, exclude=True)
    """How many files this run parsed."""
    open_ended: list[str] = Field(default=[], exclude=True)
    """The parsed files whose last line has no line break, and which may therefore be cut off."""
    cleaner: str | None = None
    edition: str | None = None
    """Of the framework by which its labels and grades were read."""
    read_at: datetime | None = None
    """When its rows were last found good."""
    changed_at: datetime | None = None
    history: list[Changes] = []
    history_from: datetime | None = None
    """Changes up to then have been pruned."""
    former_names: list[str] = []
    answers: Answers | None = None

    @property
    def answer_count(self) -> int:
        return self.answers.count if self.answers else 0

    def names(self) -> set[str]:
        answers = filter(None, [self.answers.kept, self.answers.measured, self.answers.scores] if self.answers else [])
        history = (changes.name for changes in self.history)
        return {*self.raw, *self.cleaned, *self.items, *self.rejects, *history, *answers}


class Part(Stored):
    """What one backfill added to an archive. Its rows' positions start after `offset`."""

    backfill_id: str
    path: str
    started_at: datetime
    offset: int
    model_id: str
    profile: Profile = "accurate"
    rows_read: int = 0
    raw: list[str] = []
    cleaner: str | None = None
    cleaned: list[str] = []
    labeler_version: int | None = None
    predictions: list[str] = []

    def names(self) -> set[str]:
        return {*self.raw, *self.cleaned, *self.predictions}


class Archive(SourceState):
    """A source that backfills made. Nightly runs never read its files."""

    parts: list[Part] = []

    def names(self) -> set[str]:
        return super().names().union(*(part.names() for part in self.parts))


class Comparison(Stored):
    """Acc@1 of the current model and a new one, on the rows of a kind that neither trained on."""

    kind: str
    rows: int
    current: float | None
    new: float | None
    gained: int = 0
    lost: int = 0
    """The templates on which only the new model is right, and only the current one."""


class Training(Stored):
    run_id: str
    at: datetime
    reason: str
    settings: dict[str, Any]
    content: str
    """A digest of the rows that it could learn from."""
    outcome: Literal["promoted", "rejected", "undecided", "failed"]
    message: str
    model_id: str | None = None
    comparison: list[Comparison] = []


class Gap(Stored):
    """The latest change to a source that its history does not list item by item."""

    source: str
    run_id: str
    items_left: bool
    """Whether the change may have removed items."""


class Experiment(Stored):
    """A finished study."""

    budget: str
    run_id: str
    finished_at: datetime
    files: dict[str, str]
    """Keyed as `records.EXPERIMENT_FILES` is."""


class Opinions(Stored):
    """A file of a source's items with the LLM's answers."""

    name: str
    made_for: str
    """A digest of the LLM's name and the source's items."""
    answers: int
    """How many answers were stored then. A store with fewer has lost some."""


class Asking(Stored):
    """What came of one run's requests to an LLM."""

    llm: str
    answered: int = 0
    unanswered: int
    """The questions that are left for later runs."""
    failures: dict[str, int] = {}
    """How many requests got no usable reply, by cause."""
    stopped: str | None = None
    """Why it gave up, if it did."""
    input_tokens: int = 0
    output_tokens: int = 0
    """Both as the server counted them."""

    def summary(self) -> dict[str, Any]:
        return self.model_dump() | {"trouble": self.trouble}

    @property
    def trouble(self) -> str | None:
        """Sentences on what went wrong, if anything did."""
        causes = [f"For {count:,} of them, {cause}." for cause, count in Counter(self.failures).most_common(3)]
        causes += filter(None, [self.stopped])
        return (
            " ".join([f"Some items got no second opinion from {self.llm}, and keep their labels.", *causes])
            if causes
            else None
        )


class Built(Stored):
    """What the published warehouse was built from, so that the next publish need redo only what differs."""

    stamp: str
    """A digest of the file's size and time, and of the SQL that made it."""
    inputs: dict[str, dict[str, str]]
    """A digest, by table and source."""


class Manifest(Stored):
    """A run passes a draft from stage to stage. Only a publish stores it."""

    format_version: int = FORMAT_VERSION
    run_id: str | None = None
    taxonomy: str | None = None
    edition: str | None = None
    framework_fingerprint: str | None = None
    """Those two are its `Framework`'s, and None for Common Core."""
    sources: list[SourceState] = []
    archives: list[Archive] = []
    splits: list[str] = []
    corpora: str | None = None
    model_id: str | None = None
    models: list[str] = []
    replaced: list[str] = []
    """The models that a rollback goes back through, latest last."""
    held: bool = False
    """After a rollback: no model is trained or promoted unasked."""
    trainings: list[Training] = []
    distilled_id: str | None = None
    cascade_id: str | None = None
    """The models distilled from the current one, while a source has the fast profile, and the cascade."""
    predictions: dict[str, list[str]] = {}
    """By model: the current one's, the distilled one's, and for a quick way back, those of the one before."""
    labeler_version: int | None = None
    """The version of the code that made those predictions."""
    evaluations: dict[str, str] = {}
    """By model, the file of its latest evaluation."""
    evaluated: dict[str, list[str]] = {}
    """By model, digests of what its evaluation was made from."""
    reviews: dict[str, list[str]] = {}
    """By source, the files of its ledger of decisions. They stay when the source goes."""
    decisions: dict[str, str] = {}
    """By source, a file that says which of those count."""
    llm: str | None = None
    """The language model whose second opinions count."""
    asking: Asking | None = None
    """That of the last nightly run."""
    opinions: dict[str, Opinions] = {}
    """By source."""
    distrusted_kinds: list[str] = []
    """The kinds on which the LLM's sure answers miss the target precision."""
    gaps: list[Gap] = []
    dropped_at: dict[str, datetime] = {}
    """When each source was dropped, by its name. Another source may have taken the name since."""
    versions: dict[str, str] = {}
    """By source, a file that says when each item's exported row last changed."""
    experiments: dict[str, Experiment] = {}
    answer_head: AnswerHead | None = None
    built: Built | None = None

    @property
    def items(self) -> list[str]:
        return [name for source in self.sources for name in source.items]

    @property
    def rejects(self) -> list[str]:
        return [name for source in self.sources for name in source.rejects]

    @property
    def has_only_answers(self) -> bool:
        return bool(self.sources) and all(source.answers for source in self.sources)

    @property
    def parts(self) -> list[Part]:
        return [part for archive in self.archives for part in archive.parts]

    @property
    def labeling_models(self) -> set[str]:
        """The models whose labels are in the tables."""
        return {part.model_id for part in self.parts} | {
            *filter(None, [self.model_id, self.distilled_id, self.cascade_id])
        }

    @property
    def profiles(self) -> list[Profile]:
        """The profiles that its sources use."""
        return [profile for profile in PROFILES if any(source.profile == profile for source in self.sources)]

    def sources_of(self, profile: Profile) -> list[SourceState]:
        return [source for source in self.sources if source.profile == profile]

    def items_of(self, profile: Profile) -> list[str]:
        return [name for source in self.sources_of(profile) for name in source.items]

    def model_of(self, profile: Profile) -> str | None:
        return {"accurate": self.model_id, "cascade": self.cascade_id, "fast": self.distilled_id}[profile]

    def predictions_of(self, profile: Profile) -> list[str]:
        return self.predictions.get(self.model_of(profile) or "", [])

    @property
    def current_predictions(self) -> list[str]:
        """The files of predictions for its sources, under either profile."""
        return [name for profile in PROFILES for name in self.predictions_of(profile)]

    def with_predictions(self, model_id: str, files: list[str]) -> Self:
        return self.but(predictions=self.predictions | {model_id: files})

    @property
    def all_sources(self) -> list[SourceState]:
        return [*self.sources, *self.archives]

    def source(self, name: str) -> SourceState | None:
        return next((source for source in self.sources if source.name == name), None)

    def archive(self, name: str) -> Archive | None:
        return next((archive for archive in self.archives if archive.name == name), None)

    def any_source(self, name: str) -> SourceState | None:
        return self.source(name) or self.archive(name)

    def replacing(self, name: str, source: SourceState | None) -> Self:
        """A copy in which the source or archive of that name is replaced, or removed if `source` is None."""

        def swapped(sources: list[Any]) -> list[Any]:
            return [source if old.name == name else old for old in sources if source or old.name != name]

        return self.but(sources=swapped(self.sources), archives=swapped(self.archives))

    @property
    def source_decisions(self) -> list[str]:
        """The files of decisions on its sources, not its archives. Models learn from these and are measured by them."""
        return [self.decisions[source.name] for source in self.sources if source.name in self.decisions]

    @property
    def teaching_opinions(self) -> list[str]:
        """All that decides which second opinions a model learns from."""
        return [*self.opinions_of(source for source in self.sources if source.train), *self.distrusted_kinds]

    def opinions_of(self, sources: Iterable[SourceState]) -> list[str]:
        return [self.opinions[source.name].name for source in sources if source.name in self.opinions]

    def names(self) -> set[str]:
        """Every file and folder that it refers to."""
        return {*self.splits, *self.evaluations.values()}.union(
            filter(None, [self.taxonomy, self.corpora]),
            *self.predictions.values(),
            *self.reviews.values(),
            self.decisions.values(),
            self.opinions_of(self.all_sources),
            self.versions.values(),
            *(experiment.files.values() for experiment in self.experiments.values()),
            *(source.names() for source in self.all_sources),
        )

    def without_files(self, names: set[str]) -> Self:
        """A copy without the named files, as far as they are splits, history or a study's findings."""

        def shortened(source: Any) -> Any:
            return source.but(history=[changes for changes in source.history if changes.name not in names])

        experiments = {
            key: study.but(files={part: name for part, name in study.files.items() if name not in names})
            for key, study in self.experiments.items()
        }
        return self.but(
            splits=[name for name in self.splits if name not in names],
            sources=list(map(shortened, self.sources)),
            archives=list(map(shortened, self.archives)),
            experiments=experiments,
        )

    def with_gap(self, source: str, items_left: bool) -> Self:
        others = [gap for gap in self.gaps if (gap.source, gap.items_left) != (source, items_left)]
        return self.but(gaps=[*others, Gap(source=source, run_id=str(self.run_id), items_left=items_left)])

    def with_models_listed(self, *model_ids: str) -> Self:
        """A copy that lists those models too."""
        return self.but(models=list(dict.fromkeys([*self.models, *model_ids])))

    def with_model(self, model_id: str) -> Self:
        """A copy in which that model is the current one."""
        if model_id == self.model_id:
            return self
        return self.with_models_listed(model_id).but(
            model_id=model_id,
            distilled_id=None,
            cascade_id=None,
            replaced=[old for old in (*self.replaced, self.model_id) if old and old != model_id],
            predictions={
                owner: files for owner, files in self.predictions.items() if owner in (model_id, self.model_id)
            },
            evaluated={},
        )

    def with_distilled(self, profile: Profile, model_id: str | None) -> Self:
        """A copy in which that model, or none, serves the cascade or the fast profile."""
        if model_id == self.model_of(profile):
            return self
        predictions = {owner: files for owner, files in self.predictions.items() if owner != self.model_of(profile)}
        known = self.with_models_listed(model_id) if model_id else self
        return known.but(
            predictions=predictions, **{"cascade_id" if profile == "cascade" else "distilled_id": model_id}
        )
