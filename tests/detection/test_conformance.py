"""What every scorer promises, with the real models."""

import numpy as np
import pandas as pd
import pytest

from hallu.detection.cases import cases_of
from hallu.detection.combined import Combined
from hallu.detection.protocol import Case, Labelled, fitted, learns, read, scores
from hallu.detection.scorers.consistency import Consistency
from hallu.detection.scorers.fisher import Fisher
from hallu.detection.scorers.grounding import Grounding
from hallu.detection.scorers.paper import Paper
from hallu.detection.scorers.text import Text
from hallu.detection.toolkit import Toolkit
from hallu.paper.metrics import auroc
from tests.quiz import quiz

ROWS = quiz(9)
ALL = Labelled(cases_of(ROWS), ROWS["label"].to_numpy(), pd.factorize(ROWS["question"])[0])
HELD = np.arange(len(ALL)) % 9 >= 7
TRAINING, TEST = ALL.take(np.flatnonzero(~HELD)), ALL.take(np.flatnonzero(HELD))
ODD = [
    Case("No."),
    Case.of("1901", "When?", "1901", "In 1901.", ["1902"]),
    Case.of("x" * 3000, "?", ";", "…"),
]
TOOLS = Toolkit()


@pytest.fixture(scope="module", params=[Paper, Fisher, Text, Consistency, Grounding, Combined])
def scorer(request):
    made = request.param()
    return fitted(made, TRAINING, TOOLS) if learns(made) else made


def test_higher_means_hallucinated(scorer):
    rows = TEST
    if isinstance(scorer, Paper):
        # It tells apart only what its premise holds for: scattered errors, and truth that repeats.
        rows = scattered_errors(20, 30)
        scorer = fitted(Paper((16, 2, 2.0)), scattered_errors(0, 20), TOOLS)
    found = scores(read(scorer, rows.cases, TOOLS))
    assert np.isfinite(found).all()
    assert auroc(rows.labels, found) > 0.7


def scattered_errors(first, last):
    words = [
        "volcano",
        "piano",
        "senate",
        "tulip",
        "algebra",
        "harbour",
        "falcon",
        "cement",
        "opera",
        "glacier",
        "lawyer",
        "pepper",
        "rocket",
        "velvet",
        "monk",
        "turbine",
        "cricket",
        "saddle",
        "plasma",
        "orchard",
        "tariff",
        "whale",
        "sonnet",
        "diesel",
        "marble",
        "virus",
        "jungle",
        "anchor",
        "pixel",
        "wizard",
    ]
    pairs = [
        (f"Paris {1900 + row}", f"{words[row]} {words[row - 7]}") for row in range(first, last)
    ]
    cases = [Case(text) for pair in pairs for text in pair]
    return Labelled(cases, np.arange(len(cases)) % 2, np.arange(len(cases)) // 2)


def test_a_reading_does_not_depend_on_the_batch(scorer):
    # Each with a toolkit of its own, or the second would only repeat what the first remembered.
    alone = [scores(read(scorer, [case], Toolkit()))[0] for case in TEST.cases[:3]]
    together = scores(read(scorer, TEST.cases[:8][::-1], Toolkit()))[::-1]
    np.testing.assert_allclose(alone, together[:3], atol=1e-3)


def test_no_cases_and_empty_text_get_no_reading(scorer):
    assert read(scorer, [], TOOLS) == []
    blank = Case.of(" … ", TEST.cases[0].question, "Paris", "Paris.", ["Paris"])
    assert read(scorer, [blank], TOOLS) == [None]


def test_odd_cases_get_finite_readings_or_none(scorer):
    readings = read(scorer, ODD, TOOLS)
    assert len(readings) == len(ODD)
    for reading in filter(None, readings):
        assert np.isfinite([reading.score, *reading.signals.values()]).all()


def test_fitting_a_copy_leaves_the_scorer_as_it_was():
    text = Text()
    assert fitted(text, TRAINING, TOOLS).state["rate"] == pytest.approx(TRAINING.labels.mean())
    assert not hasattr(text, "state")
