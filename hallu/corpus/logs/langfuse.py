"""Langfuse's observations and traces: from blob storage (snake_case), its UI or API (camelCase)."""

import re
from collections.abc import Iterator
from functools import lru_cache, partial
from typing import Any

from hallu.corpus.logs import traces
from hallu.corpus.logs.answers import (
    Answer,
    Fields,
    Format,
    Skipped,
    final_answers,
    first_of,
    moment,
    one_by_one,
    others_of,
)
from hallu.corpus.logs.messages import decoded, messages_in
from hallu.corpus.logs.traces import Kind, Step
from hallu.corpus.table import as_text

_KINDS: dict[str, Kind] = {
    "GENERATION": "model",
    "RETRIEVER": "retriever",
    "TOOL": "tool",
    "EVALUATOR": "check",
    "GUARDRAIL": "check",
    "EMBEDDING": "check",
    "SPAN": "other",
    "EVENT": "other",
    "CHAIN": "other",
    "AGENT": "other",
}
# Before observations had kinds for it, a retrieval was a span with such a name.
_RETRIEVAL = re.compile(
    r"retriev|(?<!re)search|lookup|vector|rerank|(?:get|fetch).?(?:context|doc)", re.I
)
_MODEL = ("provided_model_name", "providedModelName", "model")
_START = ("start_time", "startTime", "timestamp")
_USED = ("id", "input", "output", "type", "observations", *_MODEL, *_START)
_FROM_OPENTELEMETRY = ("attributes", "resourceAttributes", "scope")
# Accounting and plumbing, which would only bury the user's own fields.
_NOISE = re.compile(
    r"project_?id|parent_?obs|.*(?:usage|price|pricing|_?details)|model_?(?:id|param)|internal_?model"
    r"|tool_?(?:def|call)|(?:end|completion_?start)_?time|(?:created|updated)_?at|html_?path|unit$"
    r"|bookmarked|public$|(?:calculated|input|output).*cost|prompt_?id|time_?to_?first",
    re.IGNORECASE,
)


def _is_observation(record: Fields) -> bool:
    is_step = "type" in record or ("output" in record and first_of(record, *_START[:2]))
    return (
        bool(is_step) and _type(record) in _KINDS and bool(record.keys() & {"trace_id", "traceId"})
    )


def _is_trace(record: Fields) -> bool:
    if not record.keys() >= {"id", "timestamp", "name"} or "response" in record:
        return False
    marks = {"project_id", "projectId", "htmlPath", "bookmarked", "tags", "release", "observations"}
    marks |= {"session_id", "sessionId", "user_id", "userId", "environment"}
    return len(marks & record.keys()) >= 2 and bool(record.keys() & {"input", "output"})


def _type(record: Fields) -> str:
    # An export may leave the column out. Only generations have a model.
    return as_text(record.get("type")).upper() or "GENERATION" * bool(first_of(record, *_MODEL))


def _spans(record: Fields) -> Iterator[tuple[Any, bool, Fields]]:
    yield as_text(first_of(record, "trace_id", "traceId")), _type(record) == "GENERATION", record


def _step(number: int, record: Fields) -> Step:
    name, output = as_text(record.get("name")), first_of(record, "output")
    kind = _KINDS.get(_type(record), "other")
    if kind == "other" and _RETRIEVAL.search(name) and not _is_an_answer(output):
        kind = "retriever"
    return Step(
        number=number,
        record=record,
        id=as_text(record.get("id")),
        parent=as_text(first_of(record, "parent_observation_id", "parentObservationId")),
        kind="reranker" if kind == "retriever" and "rerank" in name.lower() else kind,
        name=name,
        start=moment(first_of(record, *_START)),
        end=moment(first_of(record, "end_time", "endTime")),
        failed=as_text(record.get("level")).upper() == "ERROR",
        input=first_of(record, "input"),
        output=output,
        about=partial(_about, record),
    )


def _is_an_answer(output: Any) -> bool:
    """A chain that is named for its retrieval, such as RetrievalQA, returns an answer."""
    keys = {"answer", "result", "response", "role"}
    return isinstance(value := decoded(output), dict) and not keys.isdisjoint(value)


def _about(record: Fields) -> dict[str, Any]:
    others = others_of(record, _USED)
    if isinstance(metadata := others.get("metadata"), dict):
        others["metadata"] = others_of(metadata, _FROM_OPENTELEMETRY)
    return {
        "id": record.get("id"),
        "model": first_of(record, *_MODEL),
        "others": {name: value for name, value in others.items() if not _is_noise(name)},
    }


@lru_cache(maxsize=1024)
def _is_noise(name: str) -> bool:
    return bool(_NOISE.match(name))


def _trace(record: Fields) -> list[Answer | Skipped]:
    inner = decoded(record.get("observations"))
    inner = inner if isinstance(inner, list) else []
    steps = [_step(0, each) for each in inner if isinstance(each, dict)]
    if not any(step.kind == "model" for step in steps):
        chat = messages_in(first_of(record, "input"), "user")
        chat += messages_in(first_of(record, "output"), "assistant")
        if as_text(record.get("level")).upper() == "ERROR" and not first_of(record, "output"):
            return [Skipped.FAILED]
        return final_answers(chat, record, time=record.get("timestamp"), **_about(record))
    # The API gives a trace with its observations, which know the passages and the model.
    found = [each for _, each in traces.answers([_step(0, record), *steps], from_roots=False)]
    for answer in found:
        if isinstance(answer, Answer):
            answer.id = record.get("id")
    return found


OBSERVATIONS = Format(
    "Langfuse observations",
    "The response is the output of each trace's final generation, the question its last user "
    "message, and the context what retrievers and tools returned before it.",
    _is_observation,
    partial(traces.read, spans=_spans, step=_step),
)
TRACES = Format(
    "Langfuse traces",
    "The response is the text in 'output', and the question the last user message in 'input'.",
    _is_trace,
    one_by_one(_trace),
)
