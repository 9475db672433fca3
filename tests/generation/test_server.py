import json
import socket
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from hallu import HalluError, Workspace
from hallu.generation import server as client
from tests.tiny_models import save_writer

pytestmark = pytest.mark.usefixtures("empty")

KEY = "sk-not-to-be-seen"


class Fake(ThreadingHTTPServer):
    """Answers with the request's seed, unless `misbehave(body, number)` gives (status, text)."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests, self.keys = [], set()
        self.in_flight = self.most_in_flight = 0
        self.lock = threading.Lock()
        self.misbehave = lambda body, number: None

    def handle_error(self, request, client_address):
        """A client that timed out has hung up."""


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        fake = self.server
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with fake.lock:
            fake.requests.append(body)
            fake.keys.add(self.headers["Authorization"])
            number = len(fake.requests)
            fake.in_flight += 1
            fake.most_in_flight = max(fake.most_in_flight, fake.in_flight)
        time.sleep(0.02)
        status, text = fake.misbehave(body, number) or (200, f"answer {body['seed']}")
        with fake.lock:
            fake.in_flight -= 1
        choice = {"text": text, "message": {"content": text}, "finish_reason": "stop"}
        reply = {"choices": [choice]} if status == 200 else {"error": {"message": text}}
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Retry-After-Ms", "5")
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    def log_message(self, *arguments):
        pass


@pytest.fixture
def fake(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    with Fake() as running:
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        yield running
        running.shutdown()


def generate(url, name="served", **options):
    plan = {"model": "m", "questions": ["One?", "Two?"], "samples": 6, "batch_size": 4} | options
    return Workspace().generate(name, server=url, **plan).responses()


@pytest.mark.parametrize("api", ["chat", "completions"])
def test_each_sample_is_one_request_with_every_parameter(fake, api):
    rows = generate(fake.url, api=api, concurrency=2)
    assert list(rows["response"]) == [f"answer {seed}" for seed in rows["seed"]]
    assert len(fake.requests) == 12
    assert fake.most_in_flight <= 2
    wanted = {"max_tokens": 256, "temperature": 1, "top_p": 0.95, "top_k": 50, "min_p": 0}
    assert wanted.items() <= fake.requests[0].items()
    assert ("messages" if api == "chat" else "prompt") in fake.requests[0]


def test_rate_limits_and_time_outs_are_retried(fake):
    fake.misbehave = lambda _, n: (
        time.sleep(1.5) if n == 1 else (429, "slow") if n % 3 == 0 else None
    )
    rows = generate(fake.url, timeout_seconds=0.5)
    assert list(rows["response"]) == [f"answer {seed}" for seed in rows["seed"]]
    assert len(fake.requests) > 16


def test_an_empty_reply_is_asked_for_again(fake):
    fake.misbehave = lambda _, number: (200, "") if number == 2 else None
    assert generate(fake.url)["response"].str.startswith("answer").all()


def test_only_empty_replies_store_nothing(fake):
    fake.misbehave = lambda *_: (200, None)
    with pytest.raises(HalluError, match="only empty replies"):
        generate(fake.url)
    assert Workspace().study("served").responses().empty


def test_a_server_that_refuses_top_k_is_asked_without_it(fake):
    fake.misbehave = lambda body, _: (400, "unknown field") if "top_k" in str(body) else None
    assert not generate(fake.url)["top_k_sent"].any()


def test_a_failed_run_resumes_where_it_stopped(fake):
    fake.misbehave = lambda _, number: (429, "slow") if number > 4 else None
    with pytest.raises(HalluError, match="limiting the rate"):
        generate(fake.url)
    assert len(Workspace().study("served").responses()) == 4
    fake.misbehave = lambda *_: None
    resumed = Workspace().generate("served").responses()
    assert resumed.equals(generate(fake.url, "undisturbed"))


def test_the_key_is_sent_but_never_stored_or_shown(fake, home):
    generate(fake.url)
    fake.misbehave = lambda *_: (404, f"no such model for {KEY}")
    with pytest.raises(HalluError, match="no such model") as refusal:
        generate(fake.url, "refused")
    assert fake.keys == {f"Bearer {KEY}"}
    assert KEY not in str(refusal.value)
    assert not any(KEY.encode() in path.read_bytes() for path in home.iterdir())
    with pytest.raises(HalluError, match="no password"):
        generate(fake.url.replace("//", f"//me:{KEY}@"))


def test_a_server_that_is_down_is_named(monkeypatch):
    monkeypatch.setattr(client, "RETRIES", 0)
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        with pytest.raises(HalluError, match="cannot be reached"):
            generate(f"http://127.0.0.1:{unheard.getsockname()[1]}/v1")


def test_transformers_serve_answers(tmp_path):
    folder = save_writer(tmp_path / "model", chat_template="{{ messages[-1]['content'] }}")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    program = Path(sys.executable).with_name("transformers")
    with subprocess.Popen(
        [program, "serve", folder, "--host=127.0.0.1", f"--port={port}"]
    ) as process:
        try:
            for _ in range(1200):
                with socket.socket() as connection:
                    if process.poll() is not None or not connection.connect_ex(("127.0.0.1", port)):
                        break
                time.sleep(0.1)
            for api in ("chat", "completions"):
                options = {
                    "model": folder,
                    "questions": ["waa wab"],
                    "max_new_tokens": 8,
                    "concurrency": 1,
                }
                rows = generate(f"http://127.0.0.1:{port}/v1", api, api=api, **options)
                assert rows["response"].str.fullmatch(r"(w\w\w ?){1,8}").all()
                assert rows["response"].nunique() > 1
        finally:
            process.kill()
