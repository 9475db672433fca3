"""OpenInference spans: from Phoenix's data frame, export or API, or from OpenTelemetry."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from hallu.corpus.logs import traces
from hallu.corpus.logs.answers import Fields, Format, first_of, is_null, moment, others_of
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
_OTLP_LEVELS = (("resourceSpans", "resource_spans"), ("scopeSpans", "scope_spans"), ("spans",))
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
    spans = [record]
    for names in _OTLP_LEVELS:
        nested = ((span, first_of(span, *names)) for span in spans)
        spans = [
            s for span, inner in nested for s in (inner if isinstance(inner, list) else [span])
        ]
    for span in filter(lambda span: isinstance(span, Mapping), spans):
        trace = first_of(span, "context.trace_id", "trace_id", "traceId")
        trace = trace or first_of(decoded(span.get("context")), "trace_id", "traceId")
        yield as_text(trace), _kind(span) == "LLM", span


def _kind(span: Fields) -> str:
    kind = as_text(first_of(span, f"attributes.{_KIND}", "span_kind")).upper()
    if kind not in _KINDS:
        attributes = _attributes(span)
        nested = _at(attributes, *_KIND.split("."))
        kind = as_text(attributes.get(_KIND) or nested).upper()
    return kind


def _attributes(span: Fields) -> Fields:
    attributes = decoded(span.get("attributes"))
    return (
        _unwrapped(attributes)
        if isinstance(attributes, list)
        else attributes
        if isinstance(attributes, Mapping)
        else {}
    )


def _unwrapped(pairs: list[Any]) -> dict[str, Any]:
    """OTLP lists attributes as {"key": …, "value": {"stringValue": …}}."""
    return {
        as_text(pair.get("key")): next((v for v in pair["value"].values() if v is not None), None)
        for pair in pairs
        if isinstance(pair, Mapping) and isinstance(pair.get("value"), Mapping)
    }


def _step(number: int, span: Fields) -> Step:
    tree: dict[str, Any] = {}
    _grow(tree, _attributes(span))
    columns = {
        n.removeprefix("attributes."): v for n, v in span.items() if n.startswith("attributes.")
    }
    # CSV spells lists as Python prints them.
    _grow(tree, {name: v if name.endswith(".value") else decoded(v) for name, v in columns.items()})
    kind = _KINDS.get(_kind(span), "other")
    status = first_of(span, "status_code") or first_of(
        decoded(span.get("status")), "status_code", "code"
    )
    output = _at(tree, "output", "value")
    documents = _items(
        _at(tree, "retrieval", "documents") or _at(tree, "reranker", "output_documents"), "document"
    )
    asked = _items(_at(tree, "llm", "input_messages"), "message") or _at(tree, "llm", "prompts")
    replies = _items(_at(tree, "llm", "output_messages"), "message")
    return Step(
        number=number,
        record=span,
        id=first_of(span, "context.span_id", "span_id", "spanId")
        or first_of(decoded(span.get("context")), "span_id"),
        parent=first_of(span, "parent_id", "parentSpanId", "parent_span_id"),
        kind=kind,
        name=as_text(span.get("name")),
        start=moment(first_of(span, "start_time", "startTimeUnixNano", "start_time_unix_nano")),
        end=moment(first_of(span, "end_time", "endTimeUnixNano", "end_time_unix_nano")),
        failed=as_text(status).upper().endswith(("ERROR", "2")),
        input=_listed(asked) or _at(tree, "input", "value"),
        output=_reply(replies, output),
        documents=[d.get("content") for d in documents]
        or (output if kind in ("retriever", "tool") else None),
        about=partial(_about, span, tree),
    )


def _reply(messages: list[dict[str, Any]], raw: Any) -> Any:
    """The raw completion has more than its messages do: every choice, and token probabilities."""
    if messages and first_of(decoded(raw), "choices") is None:
        return [{"role": "assistant"} | message for message in messages]
    return raw


def _about(span: Fields, tree: dict[str, Any]) -> dict[str, Any]:
    own = {name: _listed(value) for name, value in tree.items() if name not in _CONVENTIONS}
    beside = {n: v for n, v in span.items() if not n.startswith(("attributes.", "context."))}
    return {
        "id": next(_spans(span))[0],
        "model": _at(tree, "llm", "model_name"),
        "others": others_of(beside, _SPAN_FIELDS) | others_of(own, ()),
    }


def _grow(tree: dict[str, Any], fields: Fields) -> None:
    """Add fields whose names are paths. A list of objects becomes an object keyed "0", "1"…"""
    for path, value in fields.items():
        if is_null(value):
            continue
        *parents, last = str(path).split(".")
        if isinstance(value, list) and isinstance(value[0], Mapping):
            value = dict(enumerate(value))
        branch = tree
        for name in [*parents, last] if isinstance(value, Mapping) else parents:
            if not isinstance(branch.get(name), dict):
                branch[name] = {}
            branch = branch[name]
        if isinstance(value, Mapping):
            _grow(branch, value)
        else:
            branch.setdefault(last, value)


def _listed(value: Any) -> Any:
    """With its objects keyed "0", "1"… as lists again."""
    if not isinstance(value, dict):
        return value
    if value and all(map(str.isdecimal, value)):
        return [_listed(value[key]) for key in sorted(value, key=int)]
    return {key: _listed(inner) for key, inner in value.items()}


def _items(branch: Any, wrapper: str) -> list[dict[str, Any]]:
    if isinstance(branch, str):
        tree: dict[str, Any] = {}
        _grow(tree, {"items": decoded(branch)})
        branch = tree.get("items")
    items = _listed(branch)
    items = (
        [item.get(wrapper, item) for item in items if isinstance(item, dict)]
        if isinstance(items, list)
        else []
    )
    return [item for item in items if isinstance(item, dict)]


def _at(tree: Any, *path: str) -> Any:
    for name in path:
        tree = tree.get(name) if isinstance(tree, Mapping) else None
    return tree


SPANS = Format(
    "OpenInference or Phoenix spans",
    "The response is the output of each trace's final LLM span, the question its last user "
    "message, the context what retrievers and tools returned before it, and the id the trace's.",
    _is_span,
    partial(traces.read, spans=_spans, step=_step),
)
