"""What every detector promises, with the real models."""

import numpy as np
import pandas as pd
import pytest

from hallu.detection.combined import Combined
from hallu.detection.protocol import Case, Labelled, scores
from hallu.detection.scorers.consistency import Consistency
from hallu.detection.scorers.fisher import Fisher
from hallu.detection.scorers.grounding import Grounding
from hallu.detection.scorers.paper import Paper
from hallu.detection.scorers.text import Text
from hallu.detection.toolkit import Toolkit
from hallu.paper.metrics import auroc
from hallu.store import studies
from hallu.store.database import Database
from hallu.studies.fitting.cases import cases_of
from tests.quiz import quiz

ROWS = quiz(9).assign(context=None)
ALL = Labelled(cases_of(ROWS), ROWS["label"].to_numpy(), pd.factorize(ROWS["question"])[0])
HELD = np.arange(len(ALL)) % 9 >= 7
TRAINING, TEST = ALL.take(np.flatnonzero(~HELD)), ALL.take(np.flatnonzero(HELD))
ODD = [
    Case("No."),
    Case("1901", "When?", "1901", "In 1901.", ("1902",)),
    Case("x" * 3000, "?", ";", "…"),
]


@pytest.fixture(scope="module")
def shared_tools(tmp_path_factory):
    return Toolkit(studies.no_study(Database(tmp_path_factory.mktemp("conformance"))))


@pytest.fixture(scope="module", params=[Paper, Fisher, Text, Consistency, Grounding, Combined])
def detector(request, shared_tools):
    unfitted = request.param(shared_tools)
    assert unfitted.fit(TRAINING) is unfitted
    return unfitted


def test_higher_means_hallucinated(detector):
    # The paper's method is not expected to work; its exactness is tested against SciPy.
    floor = 0 if isinstance(detector, Paper) else 0.7
    found = scores(detector.read(TEST.cases))
    assert np.isfinite(found).all()
    assert auroc(TEST.labels, found) > floor


def test_a_reading_does_not_depend_on_the_batch(detector):
    alone = [scores(detector.read([case]))[0] for case in TEST.cases[:4]]
    np.testing.assert_allclose(alone, scores(detector.read(TEST.cases[::-1]))[::-1][:4], atol=1e-4)


def test_no_cases_and_empty_text_get_no_reading(detector):
    assert list(detector.read([])) == []
    question = TEST.cases[0].question
    assert list(detector.read([Case(" … ", question, "Paris", "Paris.", ("Paris",))])) == [None]


def test_odd_cases_get_finite_readings_or_none(detector):
    readings = detector.read(ODD)
    assert len(readings) == len(ODD)
    for reading in filter(None, readings):
        assert np.isfinite([reading.score, *reading.signals.values()]).all()
