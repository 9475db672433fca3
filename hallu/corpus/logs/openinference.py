"""OpenInference spans: from Phoenix's data frame, export or API, or from OpenTelemetry."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from hallu.corpus.logs import attributes, traces
from hallu.corpus.logs.answers import Fields, Format, first_of, moment, others_of
from hallu.corpus.logs.attributes import at, items
from hallu.corpus.logs.messages import decoded
from hallu.corpus.logs.traces import Kind, Step
from hallu.corpus.table import as_text

_KINDS: dict[str, Kind] = {
    "LLM": "model",
    "RETRIEVER": "retriever",
    "RERANKER": "reranker",
    "TOOL": "tool",
    "EVALUATOR": "check",
    "GUARDRAIL": "check",
    "EMBEDDING": "check",
    "PROMPT": "check",
    "CHAIN": "other",
    "AGENT": "other",
}
_KIND = "openinference.span.kind"
_SPAN_ID = ("context.span_id", "span_id", "spanId")
_FAILED = ("ERROR", "STATUS_CODE_ERROR", "2")
_OTLP_LISTS = ("resourceSpans", "resource_spans", "scopeSpans", "scope_spans", "spans")
# The conventions' own attributes. Any other is the user's, and is kept.
_CONVENTIONS = (
    *("llm", "input", "output", "openinference", "retrieval", "reranker", "embedding", "tool"),
    *("exception", "graph"),
)
_SPAN_FIELDS = (
    *("attributes", "context", "events", "links", "resource", "status", "kind", "span_kind", "id"),
    *(
        "status_code",
        "status_message",
        "start_time",
        "end_time",
        "parent_id",
        "trace_id",
        "span_id",
    ),
    *("traceId", "spanId", "parentSpanId", "startTimeUnixNano", "endTimeUnixNano", "flags"),
    *("conversation", "column 1"),
)


def _is_span(record: Fields) -> bool:
    return any(trace and _kind(span) in _KINDS for trace, _, span in _spans(record))


def _spans(record: Fields) -> Iterator[tuple[Any, bool, Fields]]:
    """The record itself, or the spans that OTLP nests in it."""
    if isinstance(nested := first_of(record, *_OTLP_LISTS), list):
        for each in nested:
            yield from _spans(each) if isinstance(each, dict) else ()
    else:
        yield _trace_id(record), _kind(record) == "LLM", record


def _trace_id(span: Fields) -> str:
    flat = first_of(span, "context.trace_id", "trace_id", "traceId")
    return as_text(flat or first_of(decoded(span.get("context")), "trace_id", "traceId"))


def _kind(span: Fields) -> str:
    kind = as_text(span.get("span_kind")).upper()
    if kind not in _KINDS:
        given = attributes.given(span)
        flat = first_of(span, attributes.PREFIX + _KIND) or given.get(_KIND)
        kind = as_text(flat or at(given, *_KIND.split("."))).upper()
    return kind


def _step(number: int, span: Fields) -> Step:
    tree, kind = attributes.tree_of(span), _KINDS.get(_kind(span), "other")
    context, status = decoded(span.get("context")), decoded(span.get("status"))
    status = first_of(span, "status_code") or first_of(status, "status_code", "code")
    output = at(tree, "output", "value")
    found = at(tree, "retrieval", "documents") or at(tree, "reranker", "output_documents")
    passages = [document.get("content") for document in items(found, "document")]
    asked = items(at(tree, "llm", "input_messages"), "message") or at(tree, "llm", "prompts")
    return Step(
        number=number,
        record=span,
        id=as_text(first_of(span, *_SPAN_ID) or first_of(context, *_SPAN_ID)),
        parent=as_text(first_of(span, "parent_id", "parentSpanId", "parent_span_id")),
        kind=kind,
        name=as_text(span.get("name")),
        start=moment(first_of(span, "start_time", "startTimeUnixNano", "start_time_unix_nano")),
        end=moment(first_of(span, "end_time", "endTimeUnixNano", "end_time_unix_nano")),
        failed=as_text(status).upper() in _FAILED,
        input=asked or at(tree, "input", "value"),
        output=_reply(items(at(tree, "llm", "output_messages"), "message"), output),
        documents=passages,
        about=partial(_about, span, tree),
    )


def _reply(messages: list[dict[str, Any]], raw: Any) -> Any:
    """Only the raw completion tells several choices apart, and has token probabilities."""
    choices = first_of(decoded(raw), "choices") if messages else None
    if not messages or (isinstance(choices, list) and (choices[1:] or at(choices[0], "logprobs"))):
        return raw
    return [{"role": "assistant"} | message for message in messages]


def _about(span: Fields, tree: dict[str, Any]) -> dict[str, Any]:
    beside = {n: v for n, v in span.items() if not n.startswith((attributes.PREFIX, "context."))}
    return {
        "id": _trace_id(span),
        "model": at(tree, "llm", "model_name"),
        "others": others_of(beside, _SPAN_FIELDS) | others_of(tree, _CONVENTIONS),
    }


SPANS = Format(
    "OpenInference or Phoenix spans",
    "The response is the output of each trace's final LLM span, the question its last user "
    "message, the context what retrievers and tools returned before it, and the id the trace's.",
    _is_span,
    partial(traces.read, spans=_spans, step=_step),
)
