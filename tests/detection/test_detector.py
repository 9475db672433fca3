"""The detector around its scorers, which are stand-ins here."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from hallu import Case, Detector, HalluError, Reading, Span
from hallu.detection import ready_made
from hallu.detection.protocol import prefixed
from hallu.paper.metrics import auroc
from tests.overlap import noise, orders
from tests.quiz import quiz

pytestmark = pytest.mark.usefixtures("no_models")

SOURCE = ["The canal is long.", "The canal opened in 1869."]
FRANCE = "What is the capital of France?"


def test_with_a_source_there_is_a_verdict_a_probability_and_the_wrong_words():
    right, wrong = (Detector().check(f"It opened in {y}.", context=SOURCE) for y in (1869, 1956))
    assert (right.verdict, right.spans) == ("genuine", [])
    assert (wrong.verdict, wrong.evidence) == ("hallucinated", ["context"])
    assert wrong.probability == pytest.approx(1 / (1 + np.exp(-wrong.score)))
    [span] = wrong.spans
    assert (span["start"], span["end"], span["text"], span["passage"]) == (13, 17, "1956", 1)


@pytest.mark.parametrize(
    "context", [SOURCE[1], SOURCE, [{"id": 3, "text": SOURCE[1]}], {"opened": 1869}]
)
def test_a_context_may_be_a_text_passages_or_a_record(context):
    assert Detector().check("It opened in 1869.", context=context).verdict == "genuine"


@pytest.mark.parametrize("context", [None, " ", [], "[]"])
def test_without_evidence_it_says_what_to_add_and_names_no_flag(context):
    found = Detector().check("It opened in 1869.", context=context)
    assert (found.verdict, found.score) == ("unscorable", None)
    assert "Add a source text, a reference answer or other samples" in found.reason
    assert "--" not in found.reason


def test_the_worse_of_source_and_reference_decides_and_samples_cannot_overturn_it():
    found = Detector().check(
        "It is Lyon.", context="It is Lyon.", reference="Paris", samples=["It is Lyon."] * 5
    )
    assert found.verdict == "hallucinated"
    assert "By the reference it is contradicted" in found.reason
    assert "outweighed: the other samples" in found.reason


def test_the_error_rate_moves_the_thresholds(monkeypatch, tmp_path):
    data = tmp_path / "ready_made.json"
    data.write_bytes(ready_made.DATA_FILE.read_bytes())
    monkeypatch.setattr(ready_made, "DATA_FILE", data)
    rng = np.random.default_rng(0)
    scores, fresh = rng.normal(0, 2.5, (2, 4000))
    labels, truth = rng.random((2, 4000)) < 1 / (1 + np.exp(-np.array([scores, fresh])))
    try:
        ready_made.write_bands("english", {"context": (scores, labels.astype(int))})
        given = []
        for rate in (0.001, 0.05, 0.11, 0.2):
            verdicts = np.array(
                list(map(ready_made.band("english", "context", rate).verdict, fresh))
            )
            decided = verdicts != "unsure"
            assert ((verdicts == "hallucinated") != truth)[decided].mean() < rate + 0.015
            given.append(decided.mean())
        assert given == sorted(set(given))
    finally:
        ready_made._data.cache_clear()


REFUSAL = "I'm sorry, but I cannot answer that."


def test_a_refusal_is_unscorable_until_labels_say_what_it_counts_as():
    for detector in (Detector(), Detector().fit(orders())):
        found = detector.check(REFUSAL, context=SOURCE)
        assert (found.verdict, found.score) == ("unscorable", None)
        assert "asserts nothing" in found.reason
    for label, verdict in enumerate(("genuine", "hallucinated")):
        refusals = orders(6).assign(response="I don't know.", label=label)
        found = Detector().fit(pd.concat([orders(), refusals])).check(REFUSAL, context=SOURCE)
        assert found.verdict == verdict
        assert "Of such labelled responses" in found.reason


@pytest.mark.parametrize(
    ("response", "context"),
    [
        ("Der Kanal wurde 1956 eröffnet.", "Der Kanal wurde 1869 eröffnet."),
        ("It opened in 1956.", "Kanał otwarto w 1869 roku, po dziesięciu latach budowy."),
        ("运河于1956年开通。", SOURCE),
    ],
)
def test_the_english_models_give_no_verdict_on_another_language(response, context):
    found = Detector().check(response, context=context)
    assert (found.verdict, found.probability, found.spans) == ("unsure", None, [])
    assert "multilingual" in found.warnings[0]
    assert Detector(multilingual=True).check(response, context=context).verdict == "hallucinated"


def test_a_table_keeps_its_index_and_its_own_columns():
    table = orders(4).assign(ticket=[7, 8, 9, 7], score=0.5).set_axis([503, 500, 500, 599])
    found = Detector().check_table(table)
    assert list(found.index) == [503, 500, 500, 599]
    assert list(found["verdict"]) == ["hallucinated", "genuine", "genuine", "hallucinated"]
    assert list(found.columns[-4:]) == ["context", "label", "ticket", "input_score"]
    pd.testing.assert_series_equal(found["ticket"], table["ticket"])


def test_fitting_makes_a_new_detector_that_can_overrule_the_ready_made_one():
    plain = Detector()
    contrary = plain.fit(orders(120).assign(label=lambda rows: 1 - rows["label"]))
    asked = {"text": "Parcel 7 arrives in 2 days.", "context": "Parcel 7 arrives in 2 days."}
    assert (plain.check(**asked).verdict, plain.check(**asked).detector) == ("genuine", "evidence")
    assert contrary.check(**asked).verdict == "hallucinated"


def test_evidence_that_the_fit_never_saw_goes_to_the_ready_made_detector():
    fitted = Detector().fit(quiz().drop(columns="reference"))
    asked = {"text": "It is Paris.", "question": FRANCE, "reference": "Vichy"}
    found = fitted.check(**asked)
    assert found.verdict == "hallucinated"
    assert "the ready-made detector judged it" in found.reason
    assert found.probability == Detector().check(**asked).probability


def test_agreeing_samples_do_not_outvote_more_labelled_responses():
    fitted = Detector().fit(quiz(12).drop(columns="reference"))
    found = fitted.check("It is Lille.", question=FRANCE, samples=["It is Lille."] * 5)
    assert found.score == fitted.check("It is Lille.", question=FRANCE).score > 0
    assert "What weighed most: the labelled responses to this question" in found.reason
    assert "samples" in fitted.check("It is Paris.", question=FRANCE, samples=["Paris."]).evidence


class Noisy:
    """Calibrated log-odds that the text spells out, among many signals that mean nothing."""

    name, version, evidence = "grounding", 1, ("context",)

    def read(self, cases, tools):
        def reading(case):
            score = float(case.context.split()[-1])
            junk = {f"junk{i}": x for i, x in enumerate(noise(case, 30))}
            return Reading(score, signals=prefixed("context", score=score, **junk))

        return list(map(reading, cases))


def noisy_rows(count, seed):
    rng = np.random.default_rng(seed)
    scores = rng.normal(0, 2, count)
    return pd.DataFrame(
        {
            "response": [
                f"It has {a} and {b} parts." for a, b in rng.integers(30, size=(count, 2))
            ],
            "context": [f"Risk {score}" for score in scores],
            "label": (rng.random(count) < 1 / (1 + np.exp(-scores))).astype(int),
        }
    )


@pytest.mark.parametrize("labels", [25, 50, 100])
def test_a_few_labels_are_no_worse_than_none(labels):
    plain, test = Detector(scorers=[Noisy()]), noisy_rows(300, 99)

    def figures(detector):
        found = detector.check_table(test, keywords=False)
        given = (found["verdict"] != "unsure").mean()
        return auroc(test["label"].to_numpy(), found["score"].to_numpy(float)), given

    before = figures(plain)
    after = np.mean([figures(plain.fit(noisy_rows(labels, seed))) for seed in range(4)], 0)
    assert after[0] > before[0] - 0.01
    assert after[1] > 0.7 * before[1]


class Returning:
    name, version, evidence = "odd", 1, ()

    def __init__(self, *readings):
        self.read = lambda cases, tools: readings


@pytest.mark.parametrize(
    ("scorer", "message"),
    [
        (Noisy, "Pass an instance"),
        (object(), "needs a `name`"),
        (type("S", (Noisy,), {"name": "paper"})(), "cannot be named 'paper'"),
        (type("S", (Noisy,), {"evidence": "context"})(), "needs `evidence`"),
        (Returning(), "0 readings for 1 cases"),
        (Returning(0.5), "a float"),
        (Returning(Reading(float("nan"))), "not finite"),
        (Returning(Reading(1, spans=(Span(0, 2, "no"),))), "not at its offsets"),
    ],
)
def test_a_scorer_that_breaks_the_protocol_is_told_how(scorer, message):
    with pytest.raises(HalluError, match=message):
        Detector(scorers=[scorer]).check("It opened in 1869.")


def test_an_unfitted_detector_shows_a_new_scorer_and_says_that_it_does_not_count():
    found = Detector(scorers=[Returning(Reading(9))]).check("It is long.", context=SOURCE)
    assert (found.verdict, found.scores["odd"]) == ("genuine", 9)
    assert "counts only in a detector fitted on labels" in found.reason


def test_checking_many_gives_what_checking_each_does():
    detector = Detector().fit(orders())
    cases = [Case.of(row.response, context=row.context) for row in orders(200).itertuples()]
    found = detector.check_cases(cases)
    for row in (0, 130, 199):
        assert found[row] == detector.check(cases[row].response, context=cases[row].context)


def test_a_detector_needs_neither_duckdb_nor_a_workspace(home, tmp_path):
    script = f"""
import sys, pytest, hallu
from tests import overlap
overlap.install(pytest.MonkeyPatch())
hallu.Detector().fit(overlap.orders()).save({str(tmp_path / "d")!r})
hallu.Detector.load({str(tmp_path / "d")!r}).check_table(overlap.orders())
assert not [name for name in sys.modules if name.startswith(("duckdb", "hallu.st", "torch"))]
"""
    subprocess.run([sys.executable, "-c", script], check=True, cwd=ready_made.DATA_FILE.parents[2])
    assert not home.exists()
