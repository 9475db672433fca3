import json
import re

import pandas as pd
import pytest

import hallu
from hallu.detection.protocol import Case, Reading
from hallu.detection.scorers.judge import NoOpinion, opinion_in
from tests.cheap_scorers import answers
from tests.generation import hosted

SOURCE = ["The canal is long.", "The canal opened in 1869."]


class Hesitant:
    """Sure only of responses that say "surely"."""

    name, version, evidence = "grounding", 1000, ("context",)

    def read(self, cases, tools):
        scores = [-6.0 if "surely" in case.response else 0.01 for case in cases]
        return [Reading(score, signals={"context.score": score}) for score in scores]


def reply(*errors, confidence=90):
    return json.dumps({"errors": list(errors), "confidence": confidence})


def knows_the_year(request):
    prompt = hosted.prompt_of(request)
    response = re.search(r'"response": (".*")', prompt)
    wrong = {"quote": "in 1956", "status": "contradicted", "evidence": "opened in 1869"}
    return hosted.says(reply(*[wrong] * bool(response and "1956" in response[1])))


@pytest.fixture
def fake(monkeypatch, no_models):
    monkeypatch.setattr("hallu.detection.scorers.installed", lambda: (Hesitant(),))
    with hosted.serving() as running:
        running.behave = knows_the_year
        yield running


def check(fake, text, **options):
    judge = hallu.Judge(fake.url, "m", **options)
    return hallu.Detector(scorers=[judge]).check(text, context=SOURCE, keywords=False)


def test_it_settles_an_unsure_verdict_with_words_that_are_really_there(fake):
    found = check(fake, "It opened in **1956**.")
    assert (found.verdict, found.detector, found.probability) == ("hallucinated", "judge", None)
    [span] = found.spans
    assert (span["text"], span["status"]) == ("in **1956", "contradicted")
    assert (span["evidence"], span["passage"]) == ("opened in 1869", 1)
    assert check(fake, "It opened in 1869.").verdict == "genuine"


def test_it_hears_nothing_of_a_response_with_a_verdict_unless_told(fake):
    text = "It surely opened in 1956."
    assert check(fake, text).verdict == "genuine"
    assert check(fake, "Sorry, I don't know.", ask_all=True).verdict == "unscorable"
    assert not fake.requests
    found = check(fake, text, ask_all=True)
    assert found.verdict == "genuine"
    assert "second opinion against" in found.warnings[-1]
    assert found.scores["judge"] > 0


@pytest.mark.parametrize(
    "said",
    [
        reply({"quote": "in 1957"}),
        reply({"quote": "195"}),
        reply({"quote": ""}),
        reply("1956"),
        '{"errors": []}',
        '{"errors": [{"quote": "1956"',
        "It is fine.",
    ],
)
def test_a_reply_that_cannot_be_verified_is_no_opinion(said):
    assert isinstance(opinion_in(said, Case.of("It opened in 1956.", context=SOURCE)), NoOpinion)


def test_invented_quotes_and_evidence_are_not_shown():
    real = {"quote": "IN  1956", "status": "contradicted", "evidence": "It opened in 1870."}
    said = f"```json\n{reply(real, {'quote': 'by Nasser'}, confidence=0.9)}\n```"
    found = opinion_in(said, Case.of("It opened in 1956.", context=SOURCE))
    assert [(s.text, s.status, s.evidence) for s in found.spans] == [("in 1956", "unsupported", "")]
    assert found.score == pytest.approx(2.197, abs=1e-3)
    assert "1 quote that the response does not have" in found.summary


def test_a_refused_response_stays_unsure_and_a_refused_key_is_an_error(fake, monkeypatch):
    too_long = hosted.error(400, "Too long.")
    fake.behave = lambda request: too_long if "1956" in hosted.prompt_of(request) else None
    found = check(fake, "It opened in 1956.")
    assert found.verdict == "unsure"
    assert "Too long." in found.warnings[-1]
    monkeypatch.setenv("OPENAI_API_KEY", "secret")
    fake.behave = lambda request: hosted.error(401, "secret is no key.")
    with pytest.raises(hallu.HalluError, match=r"refuses the key \(… is no key"):
        check(fake, "It opened in 1956.")


def test_a_model_that_refuses_a_temperature_still_judges(fake):
    fake.behave = lambda request: hosted.openai_reasoning(request) or knows_the_year(request)
    assert check(fake, "It opened in 1956.").verdict == "hallucinated"


def test_a_saved_detector_does_not_hold_the_server(fake, tmp_path):
    judge, path = hallu.Judge(fake.url, "m"), tmp_path / "saved"
    hallu.Detector(scorers=[judge]).save(path)
    asked = {"text": "It opened in 1956.", "context": SOURCE, "keywords": False}
    assert hallu.Detector.load(path).check(**asked).verdict == "unsure"
    assert hallu.Detector.load(path, scorers=[judge]).check(**asked).verdict == "hallucinated"


def test_the_commands_check_and_audit_with_it(fake, empty, cli, tmp_path):
    rows = answers(40, wrong=range(0, 40, 2)).assign(label=[1, 0] * 20)
    rows.to_csv(path := tmp_path / "answers.csv", index=False)
    flags = ("--judge", fake.url, "--judge-model", "m")
    cli("check", "none", "--file", path, "--no-paper", "--output", tmp_path / "out.csv", *flags)
    assert list(pd.read_csv(tmp_path / "out.csv")["verdict"]) == ["hallucinated", "genuine"] * 20
    assert "--judge-model" in cli("check", "none", "a", *flags[:2], exit_code=2).err
    empty.import_table("mine", rows)
    printed = cli("audit", "mine", "--format", "jsonl", *flags).out
    found = {row["detector"]: row for row in map(json.loads, printed.splitlines())}
    assert (found["judge"]["auroc"], found["grounding"]["auroc"]) == (1, 0.5)


def test_the_check_page_asks_once(fake, empty, open_page):
    page = open_page("Check")
    page.text_input(key="judge_server").set_value(fake.url)
    page.text_input(key="judge_model").set_value("m")
    page.text_area(key="check_response").set_value("It opened in 1956.")
    page.text_area(key="check_context").set_value(SOURCE[1])
    next(each for each in page.button if each.label == "Check").click().run()
    asked = len(fake.requests)
    assert "Hallucinated" in page.run().header[0].value
    assert len(fake.requests) == asked == 2
