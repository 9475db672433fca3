"""The shipped weights, on kinds of answer that people really have."""

import json

import pytest

from hallu import Detector
from hallu.detection.claims.layout import without_markup

PASSAGES = [
    "The Osprey tent sleeps three and weighs 2.4 kg. It costs $310.",
    "Repairs are free for five years. Our workshop is open 08:30-16:00 and shut on Sundays.",
]


@pytest.fixture(scope="module")
def detector():
    return Detector()


@pytest.mark.parametrize(
    ("question", "answer", "right", "wrong"),
    [
        (None, "Hi! The Osprey is **{}** [1]. Anything else?", "$310", "$130"),
        (None, "<think>Is it 9 kg?</think>It weighs {}.", "2,400 grams", "2,400 pounds"),
        (None, "The workshop closes at {}.", "4 p.m.", "6 p.m."),
        (None, "The tent, which sleeps {}, has this price:\n- $310", "three", "eight"),
        ("How many people does it sleep?", "{}", "Three", "Five"),
        ("Is the workshop open on Sundays?", "{}.", "No", "Yes"),
        ("Are repairs free?", "{}.", "Yes", "No"),
    ],
)
def test_the_wrong_words_are_found(detector, question, answer, right, wrong):
    kept, changed = (
        detector.check(answer.format(value), question=question, context=PASSAGES, keywords=False)
        for value in (right, wrong)
    )
    assert (kept.verdict, kept.spans) == ("genuine", [])
    assert changed.verdict == "hallucinated"
    [span] = changed.spans
    assert answer.format(wrong)[span["start"] : span["end"]] == span["text"]
    assert span["text"] in wrong or wrong in span["text"]
    assert len(span["text"]) < len(wrong) + 12


def test_a_span_names_its_passage_and_quotes_it(detector):
    check = detector.check("It sleeps three. Repairs are free for ten years.", context=PASSAGES)
    [span] = check.spans
    assert (span["status"], span["passage"]) == ("contradicted", 1)
    assert span["evidence"] == "Repairs are free for five years."
    assert span["text"] in check.reason


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        (None, "The Osprey tent sleeps three, and the workshop never closes."),
        ("Can I bring it in on a Sunday?", "Yes."),
    ],
)
def test_the_evidence_is_what_contradicts_and_not_what_shares_most_words(
    detector, question, answer
):
    [span] = detector.check(answer, question=question, context=PASSAGES, keywords=False).spans
    assert "shut on Sundays" in span["evidence"]


def test_a_quote_leaves_out_bold_and_code_marks_but_not_a_power():
    assert without_markup("costs **€24** in `pay`, or 2**3") == "costs €24 in pay, or 2**3"


def test_an_added_detail_is_unsupported(detector):
    check = detector.check("It costs $310 and comes with a free stove.", context=PASSAGES)
    assert [(span["status"], "stove" in span["text"]) for span in check.spans] == [
        ("unsupported", True)
    ]


def test_another_records_value_is_wrong(detector):
    shops = json.dumps([{"shop": name, "tents": 11 + 7 * n} for n, name in enumerate("ABCDEFGH")])
    checks = [detector.check(f"Shop G has {count} tents.", context=shops) for count in (53, 25)]
    assert [check.verdict for check in checks] == ["genuine", "hallucinated"]


def test_a_reference_need_not_be_complete(detector):
    reference = "The Osprey tent is made of nylon and has two doors."
    added, denied = (
        detector.check(text, question="What is the Osprey made of?", reference=reference)
        for text in (
            "It is made of nylon, with two doors. It packs small.",
            "It is made of cotton.",
        )
    )
    assert (added.verdict, denied.verdict) == ("genuine", "hallucinated")
    assert "cotton" in denied.spans[0]["text"]


def test_a_result_does_not_depend_on_what_else_is_checked(detector):
    alone = Detector().check("It costs $300.", context=PASSAGES)
    table = [{"response": text, "context": PASSAGES} for text in ("It is light.", "It costs $300.")]
    assert Detector().check_table(table)["score"].iloc[1] == alone.score


def test_a_bare_yes_without_its_question_is_not_judged(detector):
    assert detector.check("Yes.", context=PASSAGES).verdict == "unscorable"
