import json
import re
import subprocess
import sys
import threading
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from http.client import HTTPConnection

import pytest
from fastapi.testclient import TestClient

from hallu import Detector, HalluError
from hallu.service import api, running
from hallu.service.batching import Batcher
from tests.cheap_scorers import Numbers, Samples, answers, installed_in

WRONG = {"response": "It opened in 1956.", "context": ["The canal opened in 1869."]}
JSON = {"Content-Type": "application/json"}
DETECTOR = Detector(scorers=[Numbers(), Samples()])


class Model:
    """Notes the size of each batch, and holds it while `free` is clear."""

    def __init__(self):
        self.batches, self.free = [], threading.Event()
        self.free.set()

    def __call__(self, cases):
        self.batches.append(len(cases))
        assert self.free.wait(30)
        return DETECTOR.check_cases(cases, keywords=False)


@pytest.fixture
def model():
    return Model()


@pytest.fixture
def batcher(model):
    batcher = Batcher(model, max_waiting=20)
    yield batcher
    model.free.set()
    batcher.close()


@pytest.fixture
def client(batcher):
    served = api.build(batcher, running.access_for("127.0.0.1", None), max_body_bytes=5000)
    with TestClient(served, base_url="http://localhost") as client:
        yield client


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def test_the_reply_is_the_check_in_the_requests_shape(client):
    check = DETECTOR.check(WRONG["response"], context=WRONG["context"], keywords=False)
    assert client.post("/v1/check", json=WRONG).json() == asdict(check)
    assert check.spans[0]["text"] == "1956"
    own = {"id": 2**70, "score": None, "tags": ["a"]}
    first, second = client.post("/v1/check", json=[WRONG | own, {"response": "It is."}]).json()
    assert first == asdict(check) | {"id": 2**70, "input_score": None, "tags": ["a"]}
    assert second["verdict"] == "unscorable"
    assert client.post("/v1/check", json=[]).json() == []


def test_misnamed_evidence_is_pointed_out(client):
    reply = client.post("/v1/check", json={"response": "In 1956.", "contexts": ["In 1869."]}).json()
    assert "Send it as 'context'" in reply["warnings"][0]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("", "not JSON"),
        ('{"response": "cut', "not JSON"),
        (b'{"response": "\xff"}', "not JSON"),
        ("[" * 2000, "not JSON"),
        ('"It opened."', "Send an object"),
        ('{"answer": "It opened."}', "'response' is wrong: field required"),
        ('{"response": 5}', "'response' is wrong"),
        ('{"response": " "}', "empty"),
        ('{"response": "Yes.", "context": 5}', "'context' is wrong"),
        ('[{"response": "Yes."}, {"response": "No.", "samples": "x"}]', "Item 1.*'samples'"),
    ],
)
def test_bad_input_gets_422_with_the_cause(client, model, body, cause):
    reply = client.post("/v1/check", content=body, headers=JSON)
    assert reply.status_code == 422
    assert re.search(cause, reply.json()["detail"])
    assert not model.batches


def test_a_form_is_not_taken_for_json(client):
    reply = client.post(
        "/v1/check", content=json.dumps(WRONG), headers={"Content-Type": "text/plain"}
    )
    assert (reply.status_code, "Content-Type" in reply.text) == (422, True)


def test_too_much_gets_413_whether_or_not_its_length_is_declared(client):
    body = json.dumps({"response": "long " * 1000}).encode()
    for content in (body, iter([body[:3000], body[3000:]]), json.dumps([{"response": "a"}] * 21)):
        assert client.post("/v1/check", content=content, headers=JSON).status_code == 413


def test_waiting_requests_share_a_batch_and_a_full_queue_gets_429(client, batcher, model):
    model.free.clear()
    items = answers(21, wrong=[4]).to_dict("records")
    with ThreadPoolExecutor(21) as pool:
        replies = [pool.submit(client.post, "/v1/check", json=items[0])]
        wait_until(lambda: model.batches)
        replies += [pool.submit(client.post, "/v1/check", json=item) for item in items[1:]]
        wait_until(lambda: batcher.waiting == 20)
        refused = client.post("/v1/check", json=WRONG)
        assert (refused.status_code, refused.headers["Retry-After"]) == (429, "1")
        assert client.get("/health").json() == {"status": "ok", "waiting": 20}
        model.free.set()
        results = [reply.result().json() for reply in replies]
    assert model.batches == [1, 20]
    assert [each["id"] for each in results if each["verdict"] != "genuine"] == ["a4"]


def test_a_failing_check_spares_the_rest_of_its_batch(client, batcher, model, monkeypatch):
    monkeypatch.setenv("FAIL_AT", WRONG["response"])
    model.free.clear()
    items = [*answers(2).to_dict("records"), WRONG]
    with ThreadPoolExecutor(3) as pool:
        replies = [pool.submit(client.post, "/v1/check", json=items[0])]
        wait_until(lambda: model.batches)
        replies += [pool.submit(client.post, "/v1/check", json=item) for item in items[1:]]
        wait_until(lambda: batcher.waiting == 2)
        model.free.set()
        assert [reply.result().status_code for reply in replies] == [200, 200, 500]


@pytest.mark.parametrize("path", ["/health", "/openapi.json"])
def test_loopback_answers_only_to_its_own_names(client, path):
    statuses = {
        host: client.get(path, headers={"Host": host}).status_code
        for host in ("LocalHost:1", "127.0.0.1", "[::1]:1", "site.test", "localhost.site.test")
    }
    assert list(statuses.values()) == [200, 200, 200, 400, 400]


def test_another_address_needs_a_token(batcher):
    for token in (None, " "):
        with pytest.raises(HalluError, match="HALLU_TOKEN"):
            running.access_for("0.0.0.0", token)
    client = TestClient(api.build(batcher, running.access_for("0.0.0.0", "sesame"), 5000))
    statuses = [
        client.post("/v1/check", json=WRONG, headers={"Authorization": given}).status_code
        for given in ("", "Bearer", "Bearer sesam", "Basic sesame", "Bearer sesame")
    ]
    assert statuses == [401, 401, 401, 401, 200]
    assert client.get("/health").status_code == 200


def test_the_schema_describes_requests_and_replies(client):
    schema = client.get("/openapi.json").json()
    body = schema["paths"]["/v1/check"]["post"]["requestBody"]["content"]["application/json"]
    assert "samples" in body["schema"]["oneOf"][0]["properties"]
    assert "spans" in schema["components"]["schemas"]["Check"]["properties"]


def test_the_command_answers_16_clients_at_once(cli, tmp_path, home):
    command = [sys.executable, "-m", "hallu", "serve", "--port=0", "--no-paper"]
    environment = installed_in(tmp_path / "site")
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as server:
        try:
            found = (re.search(r"127\.0\.0\.1:(\d+)", line) for line in server.stderr)
            port = int(next(filter(None, found))[1])

            def ask(item):
                connection = HTTPConnection("127.0.0.1", port, timeout=60)
                connection.request("POST", "/v1/check", json.dumps(item), JSON)
                return json.load(connection.getresponse())

            with ThreadPoolExecutor(16) as pool:
                replies = list(pool.map(ask, answers(160, wrong=[7, 99]).to_dict("records")))
            huge = urllib.request.Request(
                f"http://127.0.0.1:{port}/v1/check", bytes(20_000_000), JSON
            )
            with pytest.raises(urllib.error.HTTPError, match="413"):
                urllib.request.build_opener(urllib.request.ProxyHandler({})).open(huge)
            assert "Choose another port" in cli("serve", "--port", port, exit_code=2).err
        finally:
            server.terminate()
    assert [reply["id"] for reply in replies if reply["verdict"] != "genuine"] == ["a7", "a99"]
    assert not home.exists()
