"""A fake OpenAI-compatible server, and the ways in which hosted APIs refuse a request."""

import json
import re
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

OPENAI_FIELDS = {
    *("model", "messages", "prompt", "max_tokens", "max_completion_tokens", "temperature"),
    *("top_p", "seed", "frequency_penalty", "presence_penalty", "logprobs", "top_logprobs"),
}


class Fake(ThreadingHTTPServer):
    """Answers with the request's seed, unless `behave(request)` gives a (status, body)."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests, self.keys = [], set()
        self.in_flight = self.most_in_flight = 0
        self.lock = threading.Lock()
        self.behave = lambda request: None

    def handle_error(self, request, client_address):
        """A client that timed out has hung up."""


@contextmanager
def serving():
    with Fake() as fake:
        threading.Thread(target=fake.serve_forever, args=(0.01,), daemon=True).start()
        yield fake
        fake.shutdown()


def prompt_of(request):
    return request.get("prompt") or request["messages"][0]["content"]


def says(content, finish="stop", logprobs=None, **message):
    choice = {"message": {"content": content, **message}, "finish_reason": finish}
    return 200, {"choices": [choice | {"logprobs": logprobs}]}


def error(status, message, **details):
    return status, {"error": {"message": message, **details}}


def openai_chat(request):
    for name in sorted(request.keys() - OPENAI_FIELDS):
        return error(400, f"Unknown parameter: '{name}'.", param=name, code="unknown_parameter")
    return None


def openai_reasoning(request):
    if request.get("logprobs"):
        return error(403, "This model gives no log-probabilities.", type="invalid_request_error")
    for name in ("max_tokens", "top_p", "frequency_penalty", "presence_penalty"):
        if name in request:
            message = f"Unsupported parameter: '{name}'."
            return error(400, message, param=name, code="unsupported_parameter")
    if request.get("temperature", 1) != 1:
        return error(400, "Unsupported value.", param="temperature", code="unsupported_value")
    return openai_chat(request)


def gemini(request):
    known = OPENAI_FIELDS - {"seed", "frequency_penalty", "logprobs", "top_logprobs"}
    faults = [f'Unknown name "{name}": Cannot find field.' for name in request.keys() - known]
    return (400, [error(400, "\n".join(faults), code=400)[1]]) if faults else None


def claude(request):
    if {"temperature", "top_p"} <= request.keys():
        return error(400, "Give `temperature` or `top_p`, not both.", code="invalid_request_error")
    return says(f"answer {request.get('seed')}")


def refusing(name, status=400):
    return lambda request: error(status, "Bad request") if name in request else None


def _answer(request):
    text = f"answer {request.get('seed')}"
    tokens = re.findall(r" ?\w+", text) if request.get("logprobs") else []
    if "prompt" in request:
        logprobs = {"tokens": tokens, "token_logprobs": [-0.5] * len(tokens)}
        return 200, {"choices": [{"text": text, "finish_reason": "stop", "logprobs": logprobs}]}
    entries = [{"token": t, "bytes": list(t.encode()), "logprob": -0.5} for t in tokens]
    return says(text, logprobs={"content": entries})


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        fake = self.server
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with fake.lock:
            fake.requests.append(request)
            fake.keys.add(self.headers["Authorization"])
            fake.in_flight += 1
            fake.most_in_flight = max(fake.most_in_flight, fake.in_flight)
        time.sleep(0.005)
        status, body = fake.behave(request) or _answer(request)
        with fake.lock:
            fake.in_flight -= 1
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Retry-After-Ms", "1")
        self.end_headers()
        self.wfile.write(body if isinstance(body, bytes) else json.dumps(body).encode())

    def log_message(self, *arguments):
        pass
