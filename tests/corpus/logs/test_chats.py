import gzip
import json

import pandas as pd
import pytest

from hallu.errors import HalluError

Q, A, P = "How high is the dam?", "It is 40 m high.", "The Lenne dam rises 40 m above the river."
USER, REPLY = {"role": "user", "content": Q}, {"role": "assistant", "content": A}
CALL = {"role": "assistant", "content": None, "tool_calls": [{"type": "function", "function": {}}]}
RESULT = {"role": "tool", "tool_call_id": "c", "content": P}


def completion(*messages, **choice):
    choices = [{"message": message, "finish_reason": "stop", **choice} for message in messages]
    return {"id": "cmpl", "created": 1767225600, "model": "wren", "choices": choices}


def text(words, kind="text"):
    return {"type": kind, "text": words}


SPELLINGS = {
    "tool results since the question": {
        "messages": [
            {"role": "developer", "content": "The dam is secret."},
            {"role": "user", "content": "Hello"},
            *(CALL, {"role": "tool", "content": "An older result."}, REPLY | {"content": "Hi"}),
            *(USER, CALL | {"content": "Let me look."}, RESULT, REPLY),
        ]
    },
    "content parts": {
        "messages": [
            {
                "role": "user",
                "content": [text(Q), {"type": "image_url", "image_url": {"url": "x"}}],
            },
            *(CALL, RESULT | {"content": [text(P)]}),
            {"role": "assistant", "content": [text("It is "), text("40 m high.")]},
        ]
    },
    "a result in JSON": {
        "messages": [USER, CALL, RESULT | {"content": json.dumps([{"id": 1, "text": P}])}, REPLY]
    },
    "legacy functions": {"messages": [USER, {"role": "function", "content": P}, REPLY]},
    "a bare list": [USER, CALL, RESULT, REPLY],
    "a context field": {"messages": [USER, REPLY], "context": [P]},
    "context in metadata": {"messages": [USER, REPLY], "metadata": {"retrieved_docs": [P]}},
    "request and response": {
        "request": {"model": "wren", "messages": [USER, CALL, RESULT]},
        "response": completion(REPLY),
    },
    "a completion with its messages": {"messages": [USER, CALL, RESULT], **completion(REPLY)},
    "a right answer beside it": {"messages": [USER, RESULT, REPLY], "answer": "40 metres"},
    "a response in parts": {"question": Q, "response": [text(A)], "context": P},
    "a response as text": {"messages": [USER, CALL, RESULT], "response": A},
    "think tags": {"messages": [USER, RESULT, REPLY | {"content": f"<think>90?</think>\n{A}"}]},
    "reasoning field": {"messages": [USER, RESULT, REPLY | {"reasoning_content": "90?"}]},
    "responses api": {
        "request": {"input": Q},
        "response": {
            "object": "response",
            "error": None,
            "status": "completed",
            "output": [
                {"type": "reasoning", "summary": [text("90?", "summary_text")]},
                {"type": "file_search_call", "results": [{"file_id": "f", "text": P}]},
                {"type": "message", "role": "assistant", "content": [text(A, "output_text")]},
            ],
        },
    },
    "responses api items": {
        "input": [USER, {"type": "function_call"}, {"type": "function_call_output", "output": P}],
        "output": [{"type": "message", "role": "assistant", "content": [text(A, "output_text")]}],
    },
    "anthropic": {
        "messages": [
            *(USER, {"role": "assistant", "content": [text("Looking."), {"type": "tool_use"}]}),
            {"role": "user", "content": [{"type": "tool_result", "content": [text(P)]}]},
            {"role": "assistant", "content": [{"type": "thinking", "thinking": "90?"}, text(A)]},
        ]
    },
    "gemini": {
        "contents": [
            {"role": "user", "parts": [{"text": Q}]},
            {"role": "user", "parts": [{"functionResponse": {"response": {"content": P}}}]},
            {"role": "model", "parts": [{"text": "90?", "thought": True}, {"text": A}]},
        ]
    },
    "sharegpt": {
        "conversations": [
            {"from": who, "value": words}
            for who, words in (("human", Q), ("observation", P), ("gpt", A))
        ]
    },
}


@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize("count", [1, 2])
def test_every_spelling_of_a_chat_gives_its_final_answer(answers, spelling, count):
    assert answers([SPELLINGS[spelling]] * count) == [(Q, A, P)] * count


def test_a_chat_reads_the_same_from_every_kind_of_file(answers):
    chats = [{"messages": [USER, CALL, RESULT, REPLY]}] * 2
    frame = pd.DataFrame(chats)
    lines = frame.to_json(orient="records", lines=True)
    files = {
        "a.json": json.dumps(chats, indent=2),
        "a.csv": frame.to_csv(),
        "a.parquet": pd.DataFrame([{"messages": [USER, RESULT, REPLY]}] * 2).to_parquet(),
        "a.jsonl.gz": gzip.compress(lines.encode()),
        "frame": frame,
    }
    for name, data in files.items():
        assert answers(data, name) == [(Q, A, P)] * 2, name


def test_messages_in_rows_give_each_turns_answer(answers):
    rows = [
        *(("a", "system", "Be brief."), ("a", "user", Q), ("a", "tool", P), ("a", "assistant", A)),
        *(("a", "user", "Sure?"), ("a", "assistant", "Yes."), ("a", "user", "Thanks")),
        ("b", "assistant", "Welcome back."),
    ]
    table = pd.DataFrame(rows, columns=["conversation_id", "role", "text"]).to_csv(index=False)
    assert answers(table, "m.csv") == [(Q, A, P), ("Sure?", "Yes."), (None, "Welcome back.")]


def test_what_is_no_answer_is_skipped_and_counted(imported, said):
    refusal = {"role": "assistant", "content": None, "refusal": "I can't help with that."}
    log = [
        {"id": 7, "messages": [USER, REPLY], "team": "hydro", "label": "genuine"},
        {"messages": [USER, CALL]},
        {"messages": [USER, REPLY, USER]},
        {"messages": [USER], "error": {"message": "Rate limit"}},
        {"messages": [USER, REPLY | {"content": "<think>Out of tok"}]},
        {"messages": [USER, refusal]},
    ]
    first, refused = imported(log)
    assert (first["id"], first["team"], first["label"]) == ("7", "hydro", 0)
    assert refused["response"] == "I can't help with that."
    assert said[0].startswith("Recognised log.jsonl as a log of chats: 2 answers")
    assert said[1] == (
        "Skipped 1 tool call without an answer (first in row 2), 2 records without an answer "
        "(first in row 3) and 1 failed request (first in row 4)."
    )


def test_batch_results_give_each_choice_with_its_time_and_token_probabilities(imported):
    tokens = {"content": [{"token": "It is", "logprob": -0.5}, {"token": A[5:], "logprob": -2}]}
    bodies = [
        (200, completion(REPLY, REPLY | {"content": "90 m."}, logprobs=tokens)),
        (429, {"error": {"message": "Slow down"}}),
        (200, completion(CALL)),
        (200, {"choices": [{"text": "60 m."}]}),
    ]
    log = [{"id": "b", "custom_id": "lost", "response": None, "error": {"code": "expired"}}] + [
        {"id": "b", "custom_id": f"c{n}", "response": {"status_code": code, "body": body}}
        for n, (code, body) in enumerate(bodies)
    ]
    rows = imported(log)
    assert [(row["id"], row["response"]) for row in rows] == [
        ("c0", A),
        ("c0", "90 m."),
        ("c3", "60 m."),
    ]
    assert (rows[0]["model"], rows[0]["timestamp"]) == ("wren", "2026-01-01T00:00:00+00:00")
    assert rows[0]["logprobs"].logprobs == (-0.5, -2)
    assert "logprobs" not in rows[1]


def test_a_batch_input_file_is_refused_as_having_no_answers(imported):
    request = {"custom_id": "c", "method": "POST", "body": {"messages": [USER]}}
    with pytest.raises(HalluError, match="Batch results, but has no answers: only 2 records"):
        imported([request] * 2)


def test_a_table_with_a_history_and_a_chosen_response_column_are_no_logs(imported):
    [row] = imported({"question": Q, "response": A, "messages": [USER, REPLY | {"content": "x"}]})
    assert row["response"] == A
    assert "messages" in row
    [row] = imported({"messages": [USER, REPLY], "edited": "41 m."}, response="edited")
    assert row["response"] == "41 m."
