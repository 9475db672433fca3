import json
import random

import pandas as pd
import pytest

Q, A = "How high is the dam?", "It is 40 m high."
PASSAGES = ["The Lenne dam rises 40 m above the river.", "It's lit at night."]
PROMPT = f"Notes: {' '.join(PASSAGES)}\nQuestion: {Q}"


def user(words):
    return [{"role": "system", "content": "Be brief."}, {"role": "user", "content": words}]


def observation(name, kind, second, given, output, trace="t1", **more):
    return {
        "id": f"{trace}-{name}-{second}",
        "trace_id": trace,
        "parent_observation_id": "" if name == "root" else f"{trace}-root-0",
        "type": kind,
        "name": name,
        "start_time": f"2026-02-01 08:00:{second:02}.000000",
        "end_time": f"2026-02-01 08:00:{second:02}.500000",
        "input": json.dumps(given),
        "output": json.dumps(output),
        "usage_details": {"total": 9},
    } | more


RAG = [
    observation("root", "SPAN", 0, {"args": [Q], "kwargs": {}}, A, user_id="u9"),
    observation("rewrite", "GENERATION", 1, user(f"Make a query of: {Q}"), "dam height"),
    observation("vector-search", "SPAN", 2, "dam height", [{"page_content": p} for p in PASSAGES]),
    observation("reply", "GENERATION", 3, user(PROMPT), {"role": "assistant", "content": A}),
    observation("score", "GENERATION", 4, user(f"Is this right? {A}"), "Yes, it is right."),
    observation("save", "TOOL", 5, A, "Saved to the archive."),
]


def camel(record):
    return {
        key.split("_")[0] + key.title().replace("_", "")[len(key.split("_")[0]) :]: value
        for key, value in record.items()
    }


@pytest.mark.parametrize("form", ["blob", "csv", "api", "shuffled"])
def test_a_langfuse_trace_gives_the_answer_that_it_returned(imported, form):
    log, name = {
        "blob": (RAG, "o.jsonl"),
        "csv": (pd.DataFrame(RAG).to_csv(index=False, na_rep="\\N"), "o.csv"),
        "api": (json.dumps({"data": [*map(camel, RAG)], "meta": {"page": 1}}), "o.json"),
        "shuffled": (random.Random(0).sample(RAG, len(RAG)), "o.jsonl"),
    }[form]
    [row] = imported(log, name)
    assert (row["question"], row["response"], list(row["passages"])) == (Q, A, PASSAGES)
    assert (row["id"], row["timestamp"]) == ("t1-reply-3", "2026-02-01T08:00:03+00:00")
    assert "u9" in row.values()
    assert not any("usage" in key for key in row)


def test_without_a_root_the_last_generation_answers_unless_it_failed(answers, said):
    failed = [
        observation("rewrite", "GENERATION", 1, user(Q), "dam height", "t2"),
        observation("reply", "GENERATION", 2, user(Q), None, "t2", level="ERROR"),
    ]
    retried = [failed[1] | {"trace_id": "t3"}, observation("reply", "GENERATION", 3, Q, A, "t3")]
    found = answers([*RAG[1:4], *failed, *retried])
    assert found == [(PROMPT, A, *PASSAGES), (Q, A)]
    assert "2 failed requests" in said[1]


def test_several_questions_in_one_trace_each_have_their_answer_and_passages(answers):
    log = [
        observation("find", "RETRIEVER", 1, Q, PASSAGES[:1]),
        observation("reply", "GENERATION", 2, user(Q), A),
        observation("find", "RETRIEVER", 3, "Is it lit?", PASSAGES[1:]),
        observation("reply", "GENERATION", 4, user("Is it lit?"), "Yes."),
    ]
    assert answers(log) == [(Q, A, PASSAGES[0]), ("Is it lit?", "Yes.", PASSAGES[1])]


def test_an_application_named_like_a_retriever_is_not_its_own_context(answers):
    root = RAG[0] | {"name": "search-bot"}
    assert answers([root, RAG[2], RAG[3]]) == [(Q, A, *PASSAGES)]


def test_a_trace_that_breaks_off_after_its_search_query_has_no_answer(answers):
    other = observation("reply", "GENERATION", 1, Q, A, "t2")
    assert answers([RAG[1], RAG[2], other]) == [(Q, A)]


def test_the_definition_of_a_tool_is_no_context(answers):
    tool = {"role": "tool", "content": {"type": "function", "function": {"name": "find"}}}
    assert answers([observation("reply", "GENERATION", 1, [*user(Q), tool], A)]) == [(Q, A)]


@pytest.mark.parametrize(
    ("given", "output", "passages"),
    [
        (Q, A, []),
        (json.dumps(json.dumps({"query": Q})), json.dumps(json.dumps({"result": A})), []),
        ({"args": [], "kwargs": {"question": Q}}, {"answer": A, "context": PASSAGES}, PASSAGES),
        ({"messages": [["user", Q]]}, {"messages": [{"type": "ai", "content": A}]}, []),
        (user(Q), {"choices": [{"message": {"role": "assistant", "content": A}}]}, []),
        ({"input": Q, "context": PASSAGES[0]}, {"output": A}, PASSAGES[:1]),
    ],
)
def test_a_langfuse_trace_is_read_whatever_wraps_its_text(answers, given, output, passages):
    trace = {"id": "t", "timestamp": "2026-02-01T08:00:00Z", "name": "n", "tags": [], "userId": ""}
    scored = trace | {"input": given, "output": output, "correctness": [0.4]}
    silent = trace | {"input": given, "output": {"status": "queued"}}
    assert answers([scored, silent]) == [(Q, A, *passages)]


def test_a_langfuse_trace_with_its_observations_has_their_passages(imported):
    trace = {"id": "t1", "timestamp": "2026-02-01T08:00:00Z", "name": "n", "tags": ["beta"]}
    [row] = imported(trace | {"input": Q, "output": A, "observations": [*map(camel, RAG)]})
    assert (row["id"], row["response"], list(row["passages"])) == ("t1", A, PASSAGES)


def span(kind, second, attributes, parent="s0"):
    return {
        "name": kind.lower(),
        "context": {"trace_id": "t1", "span_id": f"s{second}"},
        "parent_id": parent,
        "start_time": f"2026-02-01T09:00:{second:02}+01:00",
        "status_code": "OK",
        "attributes": {"openinference.span.kind": kind, **attributes},
    }


def listed(prefix, wrapper, items):
    return {
        f"{prefix}.{place}.{wrapper}.{key}": value
        for place, item in enumerate(items)
        for key, value in item.items()
    }


def documents(prefix, texts):
    return listed(prefix, "document", [{"id": "d", "content": text} for text in texts])


def llm(second, question, reply, parent="s0"):
    asked = listed("llm.input_messages", "message", user(question))
    replied = listed("llm.output_messages", "message", [{"role": "assistant", **reply}])
    return span("LLM", second, {"llm.model_name": "wren", **asked, **replied}, parent)


PARTS = {"contents.0.message_content.type": "text", "contents.0.message_content.text": A}
SPANS = [
    llm(1, Q, {"tool_calls.0.tool_call.function.name": "find"}),
    span("RETRIEVER", 2, documents("retrieval.documents", [f"Noise {n}." for n in range(12)])),
    span("RERANKER", 3, documents("reranker.output_documents", PASSAGES)),
    llm(4, PROMPT, PARTS),
    span("GUARDRAIL", 5, {}),
    llm(6, "Is the reply polite?", {"content": "It is polite."}, parent="s5"),
    span("CHAIN", 0, {"input.value": Q, "metadata": '{"plan": "free"}', "user.id": "u9"}, None),
]


def nested(attributes):
    tree = {}
    for path, value in attributes.items():
        *parents, last = path.split(".")
        branch = tree
        for name in parents:
            branch = branch.setdefault(name, {})
        branch[last] = value
    return tree


def phoenix_frame():
    rows = []
    for each in SPANS:
        row = {key: each[key] for key in ("name", "parent_id", "status_code")}
        row["start_time"] = pd.Timestamp(each["start_time"])
        row |= {f"context.{key}": value for key, value in each["context"].items()}
        row["span_kind"] = each["attributes"]["openinference.span.kind"]
        for path, value in each["attributes"].items():
            first, second, place, *rest = [*path.split("."), "", ""][: max(3, path.count(".") + 1)]
            if place.isdigit():
                items = row.setdefault(f"attributes.{first}.{second}", [])
                items.extend({} for _ in range(int(place) + 1 - len(items)))
                items[int(place)][".".join(rest)] = value
            else:
                row[f"attributes.{path}"] = value
        rows.append(row)
    return pd.DataFrame(rows)


def otlp():
    spans = [
        {
            "traceId": "t1",
            "spanId": each["context"]["span_id"],
            "parentSpanId": each["parent_id"],
            "startTimeUnixNano": str(pd.Timestamp(each["start_time"]).value),
            "status": {"code": 1},
            "attributes": [
                {"key": key, "value": {"stringValue": value}}
                for key, value in each["attributes"].items()
            ],
        }
        for each in SPANS
    ]
    return json.dumps({"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]})


FORMS = {
    "flat.jsonl": lambda: SPANS,
    "nested.jsonl": lambda: [s | {"attributes": nested(s["attributes"])} for s in SPANS],
    "console.json": lambda: "\n".join(json.dumps(each, indent=4) for each in SPANS),
    "otlp.json": otlp,
    "frame": phoenix_frame,
    "frame.csv": lambda: phoenix_frame().to_csv(),
    "frame.parquet": lambda: phoenix_frame().to_parquet(),
    "frame.json": lambda: phoenix_frame().to_json(date_format="iso"),
}


@pytest.mark.parametrize("name", FORMS)
def test_openinference_spans_give_one_answer_with_the_reranked_passages(imported, name):
    [row] = imported(FORMS[name](), name)
    assert (row["question"], row["response"], list(row["passages"])) == (Q, A, PASSAGES)
    assert (row["id"], row["model"], row["user.id"]) == ("t1", "wren", "u9")
    assert (row["timestamp"], row["metadata.plan"]) == ("2026-02-01T08:00:04+00:00", "free")


def test_passages_keep_their_order_past_the_tenth(answers):
    [(_, _, *passages)] = answers([SPANS[1], llm(4, Q, {"content": A})])
    assert passages == [f"Noise {n}." for n in range(12)]


def test_an_export_of_root_spans_alone_gives_their_text(answers):
    root = span("AGENT", 0, {"input.value": Q, "output.value": json.dumps({"output": A})}, None)
    assert answers([root]) == [(Q, A)]
