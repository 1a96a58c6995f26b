"""The flow that scores a project's answers, within a run."""

from typing import Any

from prefect import flow

from mathtag.flows.steps import as_step
from mathtag.tasks.answers import source as answers
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.manifest import AnswerHead, SourceState

measure = as_step(answers.measure_source, "measure answers", "measure {source.name}")
learn = as_step(answers.learn_head, "learn from marks")
score = as_step(answers.score_source, "score answers", "score {source.name}")


@flow(name="mathtag-score-answers", persist_result=False, validate_parameters=False)
def score_answers(
    hidden: Any, sources: list[SourceState], last: AnswerHead | None
) -> tuple[list[SourceState], AnswerHead | None]:
    """Only answers that are new, or have new references, are encoded.

    `hidden` is the `Lake` in a `pydantic.Secret`, since Prefect stores a flow's parameters, and the settings may hold
    a URL with a password.
    """
    lake: Lake = hidden.get_secret_value()
    sources = [measure(lake, source) for source in sources]
    head = learn(lake, sources, last)
    return [score(lake, source, head) for source in sources], head
