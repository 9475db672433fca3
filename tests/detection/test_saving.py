import json
import zipfile

import numpy as np
import pytest

from hallu import Detector, HalluError, Reading, progress
from hallu.detection import saving
from hallu.detection.scorers.grounding import Grounding
from tests.overlap import orders
from tests.quiz import quiz

pytestmark = pytest.mark.usefixtures("no_models")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "saved.detector"


def document(path):
    with zipfile.ZipFile(path) as bundle:
        assert bundle.namelist() == ["detector.json", "arrays.safetensors"]
        return bundle.read("detector.json").decode()


@pytest.mark.parametrize("table", [None, orders(), quiz()])
def test_a_loaded_detector_checks_as_the_saved_one_did(path, table):
    detector = Detector(multilingual=True) if table is None else Detector().fit(table)
    detector.save(path)
    loaded = Detector.load(path)
    assert loaded.settings == detector.settings
    for rows in (orders(9), quiz(2)):
        assert loaded.check_table(rows).equals(detector.check_table(rows))


def test_it_holds_labelled_texts_only_where_checking_reads_them_and_says_so(path):
    Detector().fit(orders().assign(question=[f"Where is {n}?" for n in range(60)])).save(path)
    assert "Parcel" not in document(path)
    assert not json.loads(document(path))["includes_labelled_texts"]

    detector = Detector().fit(quiz().assign(context="A secret atlas."))
    detector.save(path)
    assert json.loads(document(path))["includes_labelled_texts"]
    assert Detector.load(path).holds_labelled_texts
    assert ("Paris" in document(path), "secret" in document(path)) == (True, False)

    detector.save(path, labelled_texts=False)
    assert "Paris" not in document(path)
    assert not Detector.load(path).holds_labelled_texts
    assert Detector.load(path).check_table(quiz(2))["score"].notna().all()


class Longer:
    """Learns how long a hallucinated response is."""

    name, version, evidence = "longer", 1, ()

    def fit(self, training, tools):
        lengths = np.array([len(case.response) for case in training.cases])
        self.state = {"means": np.array([lengths[training.labels == c].mean() for c in (0, 1)])}

    def read(self, cases, tools):
        return [Reading(float(len(c.response) - self.state["means"].mean())) for c in cases]


def test_a_scorer_that_learns_is_saved_with_what_it_learned(path):
    detector = Detector(scorers=[Longer()]).fit(orders())
    detector.save(path)
    with pytest.raises(HalluError, match="needs the scorer 'longer'"):
        Detector.load(path)
    found = Detector.load(path, scorers=[Longer()]).check_table(orders(6))
    assert "longer" in found["scores"][0]
    assert found.equals(detector.check_table(orders(6)))


def test_a_scorer_of_another_version_is_replaced_by_the_ready_made_detector(path, monkeypatch):
    Detector().fit(orders()).save(path)
    monkeypatch.setattr(Grounding, "version", 999)
    notices = []
    with progress.listen(on_warning=notices.append):
        found = Detector.load(path).check_table(orders(6))
    assert "another version of 'grounding'" in notices[0]
    assert found["probability"].equals(Detector().check_table(orders(6))["probability"])


def test_files_that_are_not_detectors_are_refused_and_never_replaced(path, monkeypatch):
    with pytest.raises(HalluError, match="Cannot read"):
        Detector.load(path)
    path.write_text("id,response\n")
    with pytest.raises(HalluError, match="is not a saved detector, so it was left"):
        Detector().save(path)
    path.unlink()
    Detector().fit(orders()).save(path)
    whole = path.read_bytes()
    for damaged in (b"", b"text", whole[:-40], whole[:200] + bytes(50) + whole[250:]):
        path.write_bytes(damaged)
        with pytest.raises(HalluError, match="not a saved detector, or is damaged"):
            Detector.load(path)
    path.write_bytes(whole)
    for name, value, message in (("FORMAT", 0, "newer"), ("MAX_UNPACKED_BYTES", 99, "limit is 99")):
        monkeypatch.setattr(saving, name, value)
        with pytest.raises(HalluError, match=message):
            Detector.load(path)
