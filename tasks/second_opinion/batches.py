"""Requests and replies as JSON Lines, in the layout of OpenAI's Batch API."""

import json
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic import BaseModel, JsonValue, ValidationError

from mathtag.core.errors import InputError, did_you_mean
from mathtag.core.files import atomic, digest
from mathtag.core.framework import Framework
from mathtag.core.project import Project
from mathtag.core.version import FORMAT_VERSION
from mathtag.formats.readers.stream import InputFile
from mathtag.tasks.outputs import check_output
from mathtag.tasks.second_opinion.protocol import UnusableReply, answer_in, completion_in, estimated_tokens
from mathtag.tasks.second_opinion.questions import questions_of, required_settings
from mathtag.tasks.taxonomy.store import project_framework
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.llm_answers import AnswerStore, open_answers

MOST_FAULTS_LISTED = 10


def export_requests(project: Project, out: Path, names: Sequence[str], limit: int | None) -> dict[str, Any]:
    """Write the open questions of the published sources and archives, or of those that are named."""
    settings, lake = required_settings(project), Lake(project)
    manifest = lake.manifest()
    if not manifest.labeling_models:
        raise InputError("Nothing is labeled yet, so there is nothing to ask about. Use `mathtag run`.")
    if manifest.format_version < FORMAT_VERSION:
        raise InputError(
            "This release cleans some texts differently, which would be paid for twice. Use `mathtag run` first."
        )
    if out.is_dir() or out.suffix.lower() != ".jsonl":
        raise InputError(f"{out}: a batch of requests is JSON Lines. Name a file that ends in .jsonl.")
    check_output(out, project)
    known = [source.name for source in manifest.all_sources]
    for name in set(names) - set(known):
        raise InputError(f'The tables have no source "{name}". {did_you_mean(name, known)}')
    if out.exists() and '"response":' in InputFile(out, str(out)).first_text():
        raise InputError(f"--out is {out}, which holds replies. Name another file, so that this one is kept.")
    sources = [source for source in manifest.all_sources if source.name in (names or known)]
    questions = questions_of(lake, manifest, sources, limit)
    exported, tokens = {}, 0
    with atomic(out) as temporary, temporary.open("w", encoding="utf-8") as file, open_answers(lake) as store:
        for asked, body in questions.requests():
            request_id = digest(*asked)
            line = {"custom_id": request_id, "method": "POST", "url": "/v1/chat/completions", "body": body}
            print(json.dumps(line), file=file)
            exported[request_id] = asked
            tokens += estimated_tokens(body)
        store.add_exported(exported)
    left = questions.unanswered - len(exported)
    return {"out": str(out), "llm": settings.model, "requests": len(exported), "input_tokens": tokens, "left": left}


class _Response(BaseModel):
    status_code: int = 200
    body: JsonValue = None


class _Reply(BaseModel):
    custom_id: str
    response: _Response | None = None
    error: JsonValue = None


def store_replies(project: Project, files: Sequence[Path]) -> dict[str, Any]:
    """Store the answers in batch files. A line that has none is reported, and its question stays open."""
    llm = required_settings(project).model
    counts = Counter(imported=0, unchanged=0, unusable=0)
    faults = []
    lake = Lake(project)
    framework = project_framework(lake, lake.manifest())
    with open_answers(lake) as store:
        for path in files:
            if not path.is_file():
                raise InputError(f"{path}: there is no such file. Name the file of replies that the batch gave.")
            for number, line in enumerate(InputFile(path, str(path)).lines(), 1):
                try:
                    if line.strip():
                        counts["imported" if _store(store, line, llm, framework) else "unchanged"] += 1
                except UnusableReply as error:
                    counts["unusable"] += 1
                    faults.append({"location": f"{path}:{number}", "reason": str(error)})
    return {"llm": llm, **counts, "faults": faults[:MOST_FAULTS_LISTED]}


def _store(store: AnswerStore, line: str, llm: str, framework: Framework) -> bool:
    try:
        reply = _Reply.model_validate_json(line)
    except ValidationError:
        raise UnusableReply("it is not one JSON object with a custom_id") from None
    asked = store.exported(reply.custom_id)
    if not asked:
        raise UnusableReply("its custom_id is not from this project's exports")
    if asked.llm != llm:
        raise UnusableReply(f'it was exported for "{asked.llm}". Set second_opinion.model back to that')
    if not (reply.response or reply.error):
        raise UnusableReply("it has no response. Import the file of replies, not that of requests")
    if not reply.response or reply.response.status_code != 200:
        raise UnusableReply(f"the request failed{f' with {reply.response.status_code}' if reply.response else ''}")
    try:
        answer = answer_in(completion_in(json.dumps(reply.response.body)), asked.candidates, framework)
    except UnusableReply:
        store.add_failure(asked, was_paid=True)
        raise
    return store.add(asked, answer)
