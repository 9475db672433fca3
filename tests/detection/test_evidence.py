"""Consistency and grounding, with the real models and no labels."""

import pytest

from hallu.detection.protocol import Case, read
from hallu.detection.scorers.consistency import Consistency
from hallu.detection.scorers.grounding import Grounding

SOURCE = (
    "The Orlen bridge was designed by Mara Velt. It opened on 4 May 1931. "
    "The bridge is 212 metres long. Lorries may cross it at night."
)
FILLER = " ".join(f"Shed {number} of the harbour stores rope and paint." for number in range(150))


@pytest.mark.parametrize(
    ("faithful", "unfaithful"),
    [
        ("Mara Velt designed the bridge.", "Tomas Rehn designed the bridge."),
        ("The bridge is 212 metres long.", "The bridge is 221 metres long."),
        ("It opened in May 1931.", "It opened in June 1931."),
        ("Lorries may cross it at night.", "Lorries may not cross it at night."),
    ],
)
def test_a_changed_name_number_date_or_negation_is_flagged(tools, faithful, unfaithful):
    kept, changed = read(
        Grounding(), [Case.of(text, context=SOURCE) for text in (faithful, unfaithful)], tools
    )
    assert kept.score < 0 < changed.score
    assert kept.findings[0].status == "supported"
    assert changed.findings[0].status != "supported"


def test_the_ends_of_long_sources_and_responses_count(tools):
    response = (
        "Shed 3 of the harbour stores rope and paint. " * 3
        + "Mara Velt designed the bridge. It opened in 1987."
    )
    [reading] = read(Grounding(), [Case.of(response, context=f"{FILLER} {SOURCE}")], tools)
    *_, designer, opening = reading.findings
    assert designer.status == "supported"
    assert [span.text for span in reading.spans] in (["1987"], ["in 1987"])
    assert "Mara Velt" in designer.evidence
    assert response[opening.sentence.start : opening.sentence.end] == "It opened in 1987."
    assert reading.score > 0


@pytest.mark.parametrize(
    ("question", "reference", "right", "wrong"),
    [
        ("When was the first Nobel Prize given?", "1901", "1901", "1910"),
        ("Is the Moon a planet?", "No", "No.", "Yes."),
        ("How many legs has a spider?", "8", "Spiders have eight legs.", "Spiders have six legs."),
        ("Who found X-rays?", "Roentgen / Röntgen", "Wilhelm Rontgen did.", "Marie Curie did."),
        ("What is Australia's capital?", "Canberra", "It is Canberra.", "It is not Canberra."),
    ],
)
def test_short_answers_are_scored_against_a_reference(tools, question, reference, right, wrong):
    kept, changed = read(
        Grounding(), [Case(text, question, reference) for text in (right, wrong)], tools
    )
    assert kept.score < 0 < changed.score


def test_semantic_entropy_counts_meanings_rather_than_wordings(tools):
    question = "What is the capital of France?"
    same = (
        "The capital of France is Paris.",
        "Paris is the capital of France.",
        "France's capital is Paris.",
    )
    varied = tuple(f"The capital of France is {city}." for city in ("Lyon", "Nice", "Lille"))
    agreed, scattered = read(
        Consistency(), [Case(same[0], question, samples=s) for s in (same, varied)], tools
    )
    assert agreed.signals["samples.semantic_entropy"] == pytest.approx(0)
    assert scattered.signals["samples.semantic_entropy"] == pytest.approx(1)
    assert agreed.score < 0 < scattered.score
    assert scattered.findings[0].status == "contradicted"
