"""The shape of `mathtag.toml`."""

import codecs
import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, JsonValue, model_validator

from mathtag.core.environment import LLM_KEY
from mathtag.core.grades import GRADE_EXAMPLES, parse_grade
from mathtag.core.records import STORED_RANKS, Kind, Profile
from mathtag.core.urls import is_url, public_name

FILE_NAME = "mathtag.toml"
BUILTIN = "builtin"
# What `--accept` calls a new edition of the framework.
FRAMEWORK_CHANGE = "framework"
MINILM = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

PresetName = Literal["quick", "standard", "paper"]
Language = Literal["en", "es"]
CorpusName = Literal["d", "t", "p", "d+t", "d+p", "t+p", "all"]
Share = Annotated[float, Field(ge=0, le=1)]
Days = Annotated[float, Field(ge=0, le=36_500)]
SourceType = Literal["file", "assistments", "youtube", "answers", "database"]
Words = Annotated[str, Field(min_length=1)]
OneOrSeveral = Annotated[list[Words], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]

YOUTUBE_LISTINGS = ("channels", "playlists", "videos", "searches", "search_standards")
_ONLY_FOR = {
    "skills": "assistments",
    **dict.fromkeys([*YOUTUBE_LISTINGS, "search_results"], "youtube"),
    **dict.fromkeys(["references", "questions"], "answers"),
    **dict.fromkeys(["url", "url_env", "query"], "database"),
}
_ANSWER_COLUMNS = ("answer", "reference", "question_id", "question", "mark")
# A digest of a source's columns is stored, and names backfills. A new field must leave it alone while it is unset.
_OMITTED_IF_UNSET = Field(default=None, exclude_if=lambda name: name is None)


def _checked_pattern(written: str) -> str:
    try:
        matches_nothing = re.fullmatch(written, "")
    except re.error as error:
        raise ValueError(f"the pattern {written!r} is no regular expression: {error}. Mend it") from None
    if matches_nothing:
        raise ValueError(f"the pattern {written!r} matches an empty text. Make it need at least one character")
    return written


def _checked_encoding(written: str) -> str:
    try:
        b"a".decode(written, "replace")
    except LookupError:
        raise ValueError(f'there is no encoding "{written}". Use a name such as "utf-8" or "cp1250"') from None
    return codecs.lookup(written).name


def _checked_variable(written: str) -> str:
    if not re.fullmatch(r"\w+", written):
        raise ValueError('it is no name of a variable. Give one such as "CATALOG_URL", or set url')
    return written


def _checked_server(written: str) -> str:
    if public_name(written) != written:
        raise ValueError(f"the address has a password or a query. Remove it, and put any key in {LLM_KEY}")
    if not re.fullmatch(r"https?://(?:[\w.-]+|\[[\da-f:]+\])(?::\d{1,5})?(?:/\S*)?", written, re.IGNORECASE):
        raise ValueError('it is no http(s) address. Give one such as "http://localhost:8080/v1"')
    return written.rstrip("/").removesuffix("/chat/completions")


Pattern = Annotated[str, AfterValidator(_checked_pattern)]
Phrase = Annotated[str, Field(pattern=r"\S")]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True)


class TaxonomySettings(Section):
    framework: Words | None = None
    crosswalk: Words | None = None
    standards: Words = BUILTIN
    graph: Words = BUILTIN
    pause_seconds: float = Field(default=1, ge=0, le=600)
    timeout_seconds: float = Field(default=30, gt=0, le=3600)
    recheck_days: float = Field(default=0, ge=0)

    @model_validator(mode="after")
    def _one_wording(self) -> Self:
        if self.framework and self.standards != BUILTIN:
            raise ValueError("standards rewords Common Core, and framework names another list. Remove one")
        return self


class Columns(Section):
    """The names of a source's columns, by role. They are needed only where the usual names do not find a column."""

    id: Words | None = None
    text: OneOrSeveral | None = None
    standards: OneOrSeveral | None = None
    kind: Words | None = None
    grade: Words | None = None
    split: Words | None = None
    title: Words | None = _OMITTED_IF_UNSET
    unit: OneOrSeveral | None = _OMITTED_IF_UNSET
    keep: OneOrSeveral | None = _OMITTED_IF_UNSET
    answer: Words | None = _OMITTED_IF_UNSET
    reference: OneOrSeveral | None = _OMITTED_IF_UNSET
    question_id: Words | None = _OMITTED_IF_UNSET
    question: Words | None = _OMITTED_IF_UNSET
    mark: Words | None = _OMITTED_IF_UNSET


class DatabaseAddress(Section):
    url: Words | None = Field(default=None, repr=False)
    url_env: Annotated[str, AfterValidator(_checked_variable)] | None = None

    def _check_address(self) -> None:
        if bool(self.url) == bool(self.url_env):
            raise ValueError("set either url, or url_env with the name of the variable that holds it")

    @property
    def shown_address(self) -> str:
        """It has no password."""
        if self.url and is_url(self.url):
            return public_name(re.sub(r"(?<=://)(?!/).*@", "", self.url))
        return f"${self.url_env or 'url'}"


class Destination(DatabaseAddress):
    type: Literal["database"] = "database"
    table: Annotated[str, Field(pattern=r"^([^.]+\.)?[^.]{1,63}$")]

    @model_validator(mode="after")
    def _has_address(self) -> Self:
        self._check_address()
        return self


class Source(DatabaseAddress):
    name: Words
    type: SourceType = "file"
    path: Words | None = None
    kind: Kind | None = None
    grade: Annotated[Words, BeforeValidator(str)] | None = None
    mode: Literal["all", "latest"] = "all"
    train: bool = True
    second_opinion: bool = True
    profile: Profile | None = None
    columns: Columns = Columns()
    encoding: Annotated[str, AfterValidator(_checked_encoding)] | None = None
    sheet: Words | None = None
    skills: Words | None = None
    channels: OneOrSeveral = []
    playlists: OneOrSeveral = []
    videos: OneOrSeveral = []
    searches: OneOrSeveral = []
    search_standards: OneOrSeveral = []
    search_results: int = Field(default=50, ge=1, le=500)
    references: Words | None = None
    questions: Words | None = None
    query: Words | None = None

    @model_validator(mode="after")
    def _fits_its_type(self) -> Self:
        for setting, owner in _ONLY_FOR.items():
            default = Source.model_fields[setting].default
            if self.type != owner and getattr(self, setting) != default:
                raise ValueError(f'{setting} is a setting of type = "{owner}". Set that type, or remove it')
        self._check_answers()
        if self.type == "youtube" and not (self.path or any(getattr(self, name) for name in YOUTUBE_LISTINGS)):
            raise ValueError(f"it names nothing to read. Add a path, or one of: {', '.join(YOUTUBE_LISTINGS)}")
        if self.type == "database":
            self._check_address()
            if self.path or not self.query:
                raise ValueError('a database is read by a query, and has no path. Set query = "select ..."')
        elif self.type != "youtube" and not self.path:
            raise ValueError('path is missing. Add it: path = "..."')
        return self

    def _check_answers(self) -> None:
        for role in self.columns.model_dump(exclude_none=True, exclude={"id"}):
            if self.type == "answers" and role not in _ANSWER_COLUMNS:
                raise ValueError(
                    f'columns.{role} is not a setting of type = "answers". Use id, {", ".join(_ANSWER_COLUMNS)}'
                )
            if self.type != "answers" and role in _ANSWER_COLUMNS:
                raise ValueError(f'columns.{role} is a setting of type = "answers". Set that type, or remove it')
        for setting in ("kind", "grade", "profile"):
            if self.type == "answers" and getattr(self, setting):
                raise ValueError(f"answers are scored and not labeled, so they have no {setting}. Remove it")

    @property
    def usual_kind(self) -> Kind | None:
        """The kind of its rows: the one that is set, or else the one that its type implies."""
        of_type: dict[str, Kind] = {"assistments": "problem", "youtube": "title"}
        return self.kind or (None if self.columns.kind else of_type.get(self.type))


class YouTubeSettings(Section):
    refresh_days: int = Field(default=14, ge=0, le=25)
    daily_units: int = Field(default=10_000, ge=0)
    daily_searches: int = Field(default=100, ge=0)


class CleaningSettings(Section):
    phrases: list[Phrase] = []
    channels: list[Phrase] = []
    patterns: list[Pattern] = []
    variables: list[Pattern] = []
    builtin_rules: bool = True


class TrainSettings(Section):
    """A setting that is None takes its value from the preset."""

    preset: PresetName = "standard"
    encoder: Words | None = None
    languages: Annotated[list[Language], Field(min_length=1)] = ["en"]
    seed: int = Field(default=0, ge=0, lt=2**31)
    device: Literal["auto", "cpu", "cuda", "mps"] = "auto"
    tapt_corpus: CorpusName | None = None
    tapt_steps: int | None = Field(default=None, ge=0)
    epochs: int | None = Field(default=None, ge=1)
    max_steps: int | None = Field(default=None, ge=1)
    batch_size: int | None = Field(default=None, ge=1)
    learning_rate: float | None = Field(default=None, gt=0, lt=1)
    max_length: int | None = Field(default=None, ge=8)
    family_cap: int | None = Field(default=None, ge=1)
    starter_examples: bool | None = None
    linear_blend: bool | None = None


class LabelSettings(Section):
    top_k: int = Field(default=3, ge=1, le=STORED_RANKS)
    target_precision: float = Field(default=0.8, gt=0, le=1)
    review_below: Share | None = None
    profile: Profile = "cascade"
    ask_teacher: bool = True

    @model_validator(mode="after")
    def _one_rule(self) -> Self:
        if {"target_precision", "review_below"} <= self.model_fields_set:
            raise ValueError("target_precision and review_below both say what needs review. Remove one")
        return self


class SecondOpinionSettings(Section):
    model: Words
    url: Annotated[str, AfterValidator(_checked_server)] | None = None
    max_items: int = Field(default=1000, ge=0, le=1_000_000)
    concurrency: int = Field(default=4, ge=1, le=256)
    timeout_seconds: float = Field(default=120, gt=0, le=3600)
    parameters: dict[str, JsonValue] = {}

    @model_validator(mode="after")
    def _leaves_the_question_alone(self) -> Self:
        for name in self.parameters.keys() & {"model", "messages", "stream"}:
            raise ValueError(f"mathtag sets parameters.{name} itself. Remove it")
        return self


class AnswerSettings(Section):
    encoder: Words = MINILM


class TexstrSettings(Section):
    alpha: Share = 0.5
    threshold: Share = 0.5


class RunSettings(Section):
    shard_rows: int = Field(default=5000, ge=1, le=100_000)
    workers: int | None = Field(default=None, ge=1, le=256)
    query_memory_mb: int | None = Field(default=None, ge=50)
    wait_minutes: float = Field(default=0, ge=0)


class GuardSettings(Section):
    shrunk_to: float = Field(default=0.9, ge=0, lt=1)
    max_changed_share: Share = 0.25
    stale_days: Days | None = None


class RetrainSettings(Section):
    new_labels: int = Field(default=200, ge=0)
    items_per_decision: int = Field(default=10_000, ge=0)
    max_age_days: Days | None = None
    backoff_days: Days = 2
    min_rows: int = Field(default=30, ge=1)
    tolerance: Share = 0


class RetentionSettings(Section):
    shard_days: Days = 7
    model_days: Days | None = None
    history_days: Days | None = None


class Settings(Section):
    taxonomy: TaxonomySettings = TaxonomySettings()
    sources: list[Source] = []
    destinations: list[Destination] = []
    youtube: YouTubeSettings = YouTubeSettings()
    cleaning: CleaningSettings = CleaningSettings()
    train: TrainSettings = TrainSettings()
    label: LabelSettings = LabelSettings()
    second_opinion: SecondOpinionSettings | None = None
    answers: AnswerSettings = AnswerSettings()
    texstr: TexstrSettings = TexstrSettings()
    run: RunSettings = RunSettings()
    guards: GuardSettings = GuardSettings()
    retrain: RetrainSettings = RetrainSettings()
    retention: RetentionSettings = RetentionSettings()

    @property
    def kept_columns(self) -> list[str]:
        return list(dict.fromkeys(name for source in self.sources for name in source.columns.keep or []))

    @model_validator(mode="after")
    def _distinct_names(self) -> Self:
        names = [source.name for source in self.sources]
        for name in names:
            if names.count(name) > 1:
                raise ValueError(f'two sources are named "{name}". Give each its own name')
        return self

    @model_validator(mode="after")
    def _known_grades(self) -> Self:
        """A user's framework has grades of its own, which are checked once it is read."""
        for number, source in enumerate([] if self.taxonomy.framework else self.sources, 1):
            if source.grade and not parse_grade(source.grade):
                raise ValueError(f'sources[{number}].grade: there is no grade "{source.grade}". Use {GRADE_EXAMPLES}')
        return self
