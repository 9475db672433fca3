import socket
import time
from itertools import count

import pytest

from hallu import HalluError, Workspace
from hallu.generation import server as client
from hallu.store import provenance, studies
from tests.generation import hosted
from tests.generation.hosted import error, prompt_of, says

KEY = "sk-not-to-be-seen"


def on(question, reply):
    return lambda request: reply if prompt_of(request) == question else None


@pytest.mark.parametrize("api", ["chat", "completions"])
def test_each_sample_is_one_request_with_every_parameter(fake, generate, stored_logprobs, api):
    rows = generate(api=api, concurrency=2)
    assert list(rows["response"]) == [f"answer {seed}" for seed in rows["seed"]]
    assert len(fake.requests) == 12
    assert fake.most_in_flight <= 2
    wanted = {"max_tokens": 256, "temperature": 1, "top_p": 0.95, "top_k": 50, "min_p": 0}
    assert (wanted | {"repetition_penalty": 1}).items() <= fake.requests[0].items()
    assert ("messages" if api == "chat" else "prompt") in fake.requests[0]
    kept = stored_logprobs("served")
    assert [kept[i].offsets for i in rows.index] == [
        [(0, 6), (6, len(text))] for text in rows["response"]
    ]
    assert (kept[0].logprobs, kept[0].model, kept[0].origin) == ((-0.5, -0.5), "m", "server")


@pytest.mark.parametrize(
    ("behaviour", "not_applied", "has_logprobs"),
    [
        (hosted.openai_chat, {"top_k"}, True),
        (hosted.openai_reasoning, {"temperature", "top_p", "top_k"}, False),
        (hosted.gemini, {"seed", "top_k"}, False),
        (hosted.claude, {"top_p"}, False),
        (hosted.refusing("top_k"), {"top_k"}, True),
        (hosted.refusing("min_p", 422), set(), True),
        (hosted.refusing("logprobs", 500), set(), False),
        (hosted.refusing("seed", 200), {"seed"}, True),
    ],
)
def test_refused_parameters_are_renamed_or_dropped_and_the_record_says_so(
    fake, generate, db, warned, stored_logprobs, behaviour, not_applied, has_logprobs
):
    fake.behave = behaviour
    rows = generate(temperature=0.7, samples=2)
    settings = ["max_new_tokens", "temperature", "top_p", "top_k", "seed"]
    assert len(rows) == 4
    assert {name for name in settings if rows[name].isna().all()} == not_applied
    assert set(rows["top_k_sent"]) == {"top_k" not in not_applied}
    last = fake.requests[-1]
    assert (last.get("max_tokens") or last["max_completion_tokens"]) == 256
    assert {name for name in settings[1:] if name not in last} == not_applied
    assert "generation_config" not in last
    assert {name for name in settings if name in " ".join(warned)} == not_applied
    assert bool(stored_logprobs("served")) == has_logprobs
    study = studies.get(db, "served")
    with db.read() as tx:
        [reported] = provenance.sampling(tx, study.id).isna().to_dict("records")
    assert {name for name, missing in reported.items() if missing} == not_applied - {"seed"}


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (error(400, "The prompt was filtered.", code="content_filter"), "was filtered"),
        (error(400, "'max_tokens' is too large for this prompt."), "too large"),
        (error(403, "Flagged by moderation.", code=403), "moderation"),
        (error(500, "The reply could not be parsed."), "not be parsed"),
        (error(200, "The provider failed.", code=502), "provider failed"),
        (says("Half of an ans", finish="content_filter"), "content_filter"),
    ],
)
def test_a_bad_question_is_skipped_and_asked_again_later(fake, generate, warned, reply, reason):
    fake.behave = on("One?", reply)
    rows = generate(samples=3)
    assert list(rows["question"]) == ["Two?"] * 3
    assert rows["refused"].isna().all()
    assert "Skipped 3 samples of 1 question" in warned[-1]
    assert reason in warned[-1]
    fake.behave = lambda request: None
    assert len(generate(samples=3)) == 6
    assert len(warned) == 1


def test_a_run_in_which_every_question_is_skipped_fails(fake, generate):
    fake.behave = lambda request: error(400, "Too long.") if "?" in prompt_of(request) else None
    with pytest.raises(HalluError, match=r"No question was answered.*Too long"):
        generate()


@pytest.mark.parametrize(
    ("reply", "quoted", "advice"),
    [
        (error(500, "CUDA fell over."), "CUDA fell over", "fault of its own"),
        (error(429, "Over quota.", code="insufficient_quota"), "Over quota", "Add credit"),
        (error(402, "No credits.", code=402), "No credits", "Add credit"),
        (error(429, "Slow down."), "Slow down", "Lower the concurrency"),
        (error(401, "Who?"), "Who?", "Set a valid one"),
        ((400, [error(400, "API key not valid.")[1]]), "not valid", "Set a valid one"),
        (error(403, "Region not served."), "Region not served", "may use this model"),
        ((404, {"detail": "Not Found"}), "Not Found", "final /v1"),
        ((200, {"error": "No model is loaded."}), "No model is loaded", "answers with an error"),
        ((200, {"choices": [{"error": {"code": 503, "message": "Down."}}]}), "Down", "Wait"),
        ((200, b"<html>Sign in</html>"), "not JSON: <html>Sign in", "final /v1"),
        ((200, {"choices": []}), "holds no completion", "final /v1"),
        (says(None), "only empty replies", "other API"),
    ],
)
def test_a_failing_server_is_quoted_with_advice_that_fits(fake, generate, reply, quoted, advice):
    fake.behave = lambda request: reply
    with pytest.raises(HalluError) as failure:
        generate()
    assert quoted in str(failure.value)
    assert advice in str(failure.value)
    assert "--" not in str(failure.value)
    assert Workspace().study("served").responses().empty


@pytest.mark.parametrize(
    "reply",
    [
        says("<think>Maybe Paris.</think>\n\nIt is Rome."),
        says("It is Rome.", reasoning_content="Maybe Paris."),
        says("It is Rome.", reasoning="Maybe Paris."),
        says(
            [
                {"type": "thinking", "thinking": [{"type": "text", "text": "Maybe Paris."}]},
                {"type": "text", "text": "It is "},
                {"type": "text", "text": "Rome."},
            ]
        ),
    ],
)
def test_only_the_answer_counts_and_reasoning_is_kept_apart(fake, generate, reply):
    fake.behave = lambda request: reply
    [row] = generate(questions={"Capital?": "Paris"}, samples=1).itertuples()
    assert (row.response, row.label, row.reasoning) == ("It is Rome.", 1, "Maybe Paris.")


def test_reasoning_that_takes_every_token_stops_while_the_limit_can_be_raised(fake, generate):
    fake.behave = lambda r: says("<think>Hmm", "length") if r["max_tokens"] < 999 else None
    with pytest.raises(HalluError, match="Allow more new tokens"):
        generate()
    assert len(generate(max_new_tokens=999)) == 12


def test_a_models_refusal_is_its_response(fake, generate):
    fake.behave = lambda request: says(None, refusal="I cannot say.")
    assert set(generate(samples=1)["response"]) == {"I cannot say."}


def test_rate_limits_and_time_outs_are_retried(fake, generate):
    turns = count(1)

    def behave(request):
        turn = next(turns)
        return time.sleep(1.5) if turn == 1 else error(429, "slow") if turn % 3 == 0 else None

    fake.behave = behave
    rows = generate(timeout_seconds=0.5)
    assert list(rows["response"]) == [f"answer {seed}" for seed in rows["seed"]]
    assert len(fake.requests) > 16


def test_a_question_that_always_times_out_blocks_nothing(fake, generate, monkeypatch):
    monkeypatch.setattr("hallu.generation.server.RETRIES", 0)
    fake.behave = lambda request: time.sleep(3) if "One?" in str(request) else None
    assert list(generate(samples=1, timeout_seconds=1.5)["question"]) == ["Two?"]


def test_a_correction_keeps_the_rest_of_a_stored_plan(fake, generate, cli):
    def only_right(request):
        return None if request["model"] == "right" and "prompt" in request else error(404, "No.")

    fake.behave = only_right
    with pytest.raises(HalluError):
        generate()
    cli("generate", "served", "--api", "completions", exit_code=2)
    cli("generate", "served", "--model", "right")
    moved = generate(model=None, server=fake.url.replace("127.0.0.1", "localhost"))
    assert (len(moved), set(moved["api"])) == (12, {"completions"})


@pytest.mark.parametrize("bad", [says(""), error(200, "A hiccup.")])
def test_a_bad_reply_is_asked_for_again(fake, generate, bad):
    turns = count(1)
    fake.behave = lambda request: bad if next(turns) == 2 else None
    rows = generate()
    assert len(rows) == 12
    assert list(rows["response"]) == [f"answer {seed}" for seed in rows["seed"]]


def test_a_question_that_only_gets_empty_replies_blocks_nothing(fake, generate):
    fake.behave = on("One?", says(""))
    assert list(generate()["response"] == "") == [True] * 6 + [False] * 6


def test_the_key_is_sent_but_never_stored_or_shown(fake, generate, home, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    fake.behave = on("One?", error(400, f"Filtered for {KEY}"))
    generate()
    fake.behave = lambda request: error(404, f"no such model for {KEY}")
    with pytest.raises(HalluError, match="no such model") as refusal:
        generate("refused")
    assert fake.keys == {f"Bearer {KEY}"}
    assert KEY not in str(refusal.value)
    assert not any(KEY.encode() in path.read_bytes() for path in home.iterdir())
    with pytest.raises(HalluError, match="no password"):
        generate(server=fake.url.replace("//", f"//me:{KEY}@"))


def test_a_server_that_is_down_is_named(generate, monkeypatch):
    monkeypatch.setattr(client, "RETRIES", 0)
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        with pytest.raises(HalluError, match="cannot be reached"):
            generate(server=f"http://127.0.0.1:{unheard.getsockname()[1]}/v1")
