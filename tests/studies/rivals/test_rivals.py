"""The comparison and the reader as a user meets them, with a tiny reader and no other model."""

import json

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from hallu import Detector, HalluError, progress
from hallu.audit.methods import METHODS
from hallu.cli import app
from hallu.errors import CancelledError
from hallu.models.reader import ReaderModel
from hallu.studies.rivals.results import stored_comparison
from hallu.studies.status import status
from tests.tiny_models import WORDS, save_talker, save_writer

pytestmark = pytest.mark.usefixtures("no_models")
NEED_A_READER = {"eigenscore", "verbalize", "self_evaluation", "ccs", "haloscope", "probe"}


@pytest.fixture(scope="module")
def reader(tmp_path_factory):
    return save_talker(tmp_path_factory.mktemp("models") / "tiny-instruct")


def answers(questions=20, each=6):
    """A hallucinated answer ends in one of a few words of its own."""
    rng = np.random.default_rng(0)
    labels = rng.integers(2, size=questions * each)
    return pd.DataFrame(
        {
            "question": f"{WORDS[row // each % 64]} {WORDS[row // each // 64]} waa",
            "response": " ".join([*rng.choice(WORDS[8:], 3), WORDS[2 * label + row % 2]]),
            "label": label,
        }
        for row, label in enumerate(labels)
    )


def test_every_method_is_compared_once_and_a_cancelled_run_resumes(empty, reader, monkeypatch):
    study, read, turns = empty.import_table("tiny", answers()), ReaderModel.read, []
    monkeypatch.setattr("hallu.audit.costs._seconds_a_character", lambda *_: 1e-3)
    monkeypatch.setattr(ReaderModel, "read", lambda self, t: turns.extend(t) or read(self, t))

    def cancel(stage, done, total):
        if stage == "Asking true or false" and done:
            raise CancelledError

    with pytest.raises(CancelledError), progress.listen(cancel):
        study.rivals(reader=reader)
    assert status(study._record).job.arguments == ["--redo", "--reader", reader]
    table = study.rivals(reader=reader).set_index("method")
    assert len(turns) == len(set(turns)) == 3 * 120
    assert set(table.index) == set(METHODS)
    assert table["missing"].drop("verbalize").isna().all()
    assert (table["auroc_low"] <= table["auroc"]).all()
    assert table.loc["probe", "auroc"] > 0.9
    assert table.loc["majority", "auroc"] == 0.5
    assert table.loc["haloscope", "published"] == 0.7864
    # Each pays for the pass that they share, though it was stored before they ran.
    assert min(table.loc[["perplexity", "haloscope", "probe"], "seconds"]) > 3
    assert (
        f"The reader is {reader}, a stand-in for the writer."
        in stored_comparison(study._record).notes
    )

    result = CliRunner().invoke(app, ["rivals", "tiny", "--format", "jsonl"])
    rows = [json.loads(line) for line in result.stdout.splitlines()]
    assert [row["method"] for row in rows] == list(table.index)
    assert len(turns) == 3 * 120
    study.label(0, 1 - answers()["label"][0])
    assert status(study._record).state("rivals") == "out of date"


def test_no_method_finds_a_signal_in_shuffled_labels(empty, reader):
    rows = answers(60, 4)
    rows["label"] = np.random.default_rng(1).permutation(rows["label"])
    table = empty.import_table("noise", rows).rivals(reader=reader)
    assert table["auroc"].max() < 0.62
    assert table["accuracy"].max() < 0.62


def test_a_method_without_its_evidence_says_what_is_missing(empty):
    study = empty.import_table("alone", answers(60, 1))
    table = study.rivals(reader="none", responses=50).set_index("method")
    assert set(table.index[table["missing"] == "Needs a reader."]) == NEED_A_READER
    assert "samples" in table.loc["selfcheck", "missing"]
    assert "token probabilities" in table.loc["perplexity", "missing"]
    assert table.loc[list(NEED_A_READER), "auroc"].isna().all()
    assert "combined_no_samples" not in table.index
    assert (
        "50 responses to 50 questions, a seeded sample of the 60"
        in stored_comparison(study._record).notes[0]
    )


def test_too_few_questions_are_refused_before_any_model_loads(empty):
    with pytest.raises(HalluError, match="at least 5 of them"):
        empty.import_table("few", answers(3, 20)).rivals(reader="no/such-model")


def test_a_fit_keeps_its_reader_until_it_is_given_none(empty, reader, tmp_path):
    study, case = (
        empty.import_table("tiny", answers(60, 1)),
        {"question": "whh wab", "paper": False},
    )
    study.fit()
    marked = study.check("wca wcb waa", reader=reader, **case)
    assert marked.least_sure
    assert marked.score == study.check("wca wcb waa", **case).score
    assert "only marks words" in marked.reason

    study.fit(reader=reader)
    study.fit()
    check = study.check("wca wcb waa", **case)
    assert "reader" in check.evidence
    assert check.least_sure == marked.least_sure
    assert study.check("wca wcb waa", reader="none", **case).score == pytest.approx(marked.score)
    study.detector().save(tmp_path / "saved")
    restored = Detector.load(tmp_path / "saved").check("wca wcb waa", question="whh wab")
    assert restored.score == pytest.approx(check.score)

    study.fit(reader="none")
    assert not study.check("wca wcb waa", **case).least_sure


def test_a_base_model_is_not_asked_for_its_confidence(empty, tmp_path):
    table = empty.import_table("tiny", answers(40, 1)).rivals(reader=save_writer(tmp_path / "base"))
    assert "chat model" in table.set_index("method").loc["verbalize", "missing"]


def test_the_page_and_the_report_lead_with_the_winner(empty, open_page, tmp_path):
    study = empty.import_table("tiny", answers(40, 1))
    assert "not been compared" in open_page("Rivals", study="tiny").info[0].value
    study.rivals(reader="none")
    page = open_page("Rivals", study="tiny")
    assert any("wins, with AUROC" in each.value for each in (*page.subheader, *page.markdown))
    assert len(page.dataframe[0].value) == len(METHODS) - 1
    study.report(tmp_path / "report.html", as_is=True)
    report = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "wins, with AUROC" in report
    assert "Needs a reader." in report
