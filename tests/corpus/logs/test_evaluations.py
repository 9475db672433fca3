import json

import pandas as pd
import pytest

Q, A = "How high is the dam?", "It is 40 m high."
PASSAGES = ["The Lenne dam rises 40 m above the river.", "It's lit | at night."]
GOLDEN = {"input": Q, "actual_output": A, "expected_output": "40 m", "name": "dam"}
CASE = {"name": "dam", "input": Q, "actualOutput": A, "expectedOutput": "40 m", "success": True}
MARKED = [f"deepeval_source=dam.md,deepeval_context={passage}" for passage in PASSAGES]
RUN = {
    "testCases": [CASE | {"retrievalContext": PASSAGES}, {"name": "x", "input": Q}],
    "metricsScores": [{"metric": "Faithfulness"}],
}
DEEPEVAL = {
    "goldens.json": json.dumps([GOLDEN | {"retrieval_context": MARKED, "context": ["Ideal."]}]),
    "ideal.json": json.dumps([GOLDEN | {"retrieval_context": None, "context": PASSAGES}]),
    "joined.jsonl": json.dumps(GOLDEN | {"retrieval_context": "|".join(PASSAGES)}),
    "joined.csv": pd.DataFrame([GOLDEN | {"retrieval_context": "|".join(PASSAGES)}]).to_csv(),
    "run.json": json.dumps(RUN),
    "latest.json": json.dumps({"testRunData": RUN, "testRunLink": None}),
    "tools.json": json.dumps([CASE | {"toolsCalled": [{"output": p} for p in PASSAGES]}]),
}


@pytest.mark.parametrize("name", DEEPEVAL)
def test_deepeval_gives_what_was_retrieved_and_expected(imported, name):
    [row] = imported(DEEPEVAL[name], name)
    assert (row["id"], row["question"], row["response"], row["reference"]) == ("dam", Q, A, "40 m")
    assert list(row["passages"]) == PASSAGES


def test_a_deepeval_conversation_gives_its_last_turn(answers):
    turns = [
        {"role": "user", "content": "Hello"},
        {"role": "assistant", "content": "Hi", "retrievalContext": ["An older passage."]},
        {"role": "user", "content": Q},
        {"role": "assistant", "content": A, "retrievalContext": PASSAGES},
    ]
    run = {"testCases": [], "conversationalTestCases": [{"turns": turns, "metricsData": []}]}
    assert answers(json.dumps(run), "run.json") == [(Q, A, *PASSAGES)]


def test_a_field_that_the_user_chooses_replaces_the_adapters(answers):
    assert answers(DEEPEVAL["goldens.json"], "g.json", context="context") == [(Q, A, "Ideal.")]


def result(output, variables, prompt="Be brief.", **more):
    return {
        "id": "r",
        "testIdx": 0,
        "vars": variables,
        "prompt": {"raw": prompt, "label": "v2"},
        "provider": {"id": "openai:wren", "label": ""},
        "response": {"output": output},
        "success": False,
    } | more


def test_promptfoo_keeps_failed_assertions_and_skips_failed_requests(imported, answers, said):
    chat = json.dumps([{"role": "system", "content": "Be brief."}, {"role": "user", "content": Q}])
    results = [
        result(A, {"query": Q, "context": PASSAGES, "expected": "40 m", "tier": "gold"}, error="!"),
        result(A, {"context": "file://dam.txt"}, chat),
        result({"answer": A, "sources": PASSAGES}, {"topic": "dams"}, Q),
        result(f"Thinking: 90?\n\nNo.\nSignature: x1\n\n{A}", {"question": Q}),
        result(None, {"query": Q}, error="Timed out", failureReason=2),
        result([{"type": "function", "function": {"name": "find"}}], {"query": Q}),
    ]
    whole = json.dumps({"results": {"prompts": [{"id": "p"}], "results": results}, "config": {}})
    expected = [(Q, A, *PASSAGES), (Q, A), (Q, A, *PASSAGES), (Q, A)]
    assert answers(whole, "r.json") == answers(results) == expected
    assert "1 failed request" in said[1]
    row = imported(results)[0]
    assert (row["reference"], row["model"], row["tier"]) == ("40 m", "openai:wren", "gold")


@pytest.mark.parametrize(
    "table",
    [
        "query,[wren] Ask: {{query}},Status,Grader Reason,[tit] Ask,Status,Grader Reason\n"
        f"{Q},{A},PASS,,90 m.,FAIL,Wrong\n{Q},Timed out,ERROR,,,,\n",
        f'query,[wren] Ask,[tit] Ask\n{Q},[PASS] {A},"[FAIL] (0.00) 90 m.\n\nFail Reason: Wrong"\n',
    ],
)
def test_a_promptfoo_table_gives_a_row_for_each_provider(imported, table):
    rows = [
        (r["question"], r["model"], r["response"], r["Status"]) for r in imported(table, "r.csv")
    ]
    assert rows == [(Q, "wren", A, "PASS"), (Q, "tit", "90 m.", "FAIL")]


SAMPLE = {"user_input": Q, "response": A, "retrieved_contexts": PASSAGES, "faithfulness": 0.5}
TURNS = [
    {"type": "human", "content": Q},
    {"type": "ai", "content": "", "tool_calls": [{"name": "find", "args": {}}]},
    *({"type": "tool", "content": passage} for passage in PASSAGES),
    {"type": "ai", "content": A, "tool_calls": None},
]
RAGAS = {
    "both.jsonl": json.dumps(SAMPLE | {"reference_contexts": ["What should have been found."]}),
    "results.csv": pd.DataFrame([SAMPLE]).to_csv(),
    "results.parquet": pd.DataFrame([SAMPLE]).to_parquet(),
    "turns.jsonl": json.dumps({"user_input": TURNS}),
    "turns.csv": pd.DataFrame([{"user_input": TURNS, "reference": "40 m"}]).to_csv(index=False),
    "early.json": json.dumps({"question": [Q], "answer": [A], "contexts": [PASSAGES]}),
}


@pytest.mark.parametrize("name", RAGAS)
def test_ragas_gives_the_retrieved_passages_apart(answers, name):
    assert answers(RAGAS[name], name) == [(Q, A, *PASSAGES)]
