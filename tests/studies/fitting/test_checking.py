import json
import sys
from dataclasses import asdict

import pytest

from hallu import HalluError, Settings, Workspace
from hallu.cli import main
from hallu.studies.fitting.audit_results import stored_audit
from hallu.studies.fitting.quality import qualities
from tests.quiz import quiz

QUESTION = "What is the capital of France?"


@pytest.fixture
def cli(monkeypatch, capsys):
    def run(*arguments, exit_code=0):
        monkeypatch.setattr(sys, "argv", ["hallu", *map(str, arguments), "--format", "jsonl"])
        with pytest.raises(SystemExit) as ended:
            main()
        out, err = capsys.readouterr()
        assert ended.value.code == exit_code, err
        return err if exit_code else [json.loads(line) for line in out.splitlines()]

    return run


def test_a_known_question_gets_a_verdict_with_its_grounds(fitted):
    right, wrong = (
        fitted.check(f"It is {city}.", question=QUESTION) for city in ("Paris", "Lille")
    )
    assert (right.verdict, wrong.verdict) == ("genuine", "hallucinated")
    assert right.probability < 0.5 < wrong.probability
    assert wrong.evidence == ["question", "labelled"]
    assert wrong.keywords == ["lille"]
    assert set(wrong.scores) == {"text", "fisher", "paper"}
    assert "AUROC" in wrong.reason
    assert "add other samples" in wrong.reason


def test_the_cli_and_python_give_the_same(fitted, cli):
    [printed] = cli(
        "check",
        "quiz",
        "Lyon.",
        "--question",
        QUESTION,
        "--sample",
        "Paris",
        "--reference",
        "Paris",
    )
    assert printed == asdict(
        fitted.check("Lyon.", question=QUESTION, samples=["Paris"], reference="Paris")
    )
    assert printed["sentences"][0]["status"] != "supported"


@pytest.mark.parametrize("answer", ["No.", "1901", "7"])
def test_short_answers_are_scored(fitted, answer):
    assert 0 < fitted.check(answer).probability < 1


def test_a_stricter_error_rate_makes_it_unsure(fitted):
    assert fitted.check("Paris.", question=QUESTION, error_rate=0.001).verdict == "unsure"


def test_text_unlike_the_study_is_flagged(fitted):
    assert any(
        "unlike" in warning for warning in fitted.check("Whisk the eggs well. " * 30).warnings
    )
    assert not fitted.check("It is Paris.", question=QUESTION).warnings


def test_a_file_gives_a_row_per_row_and_its_labels_are_never_read(fitted, cli, tmp_path):
    path = tmp_path / "rows.csv"
    path.write_text(
        "question,response,label\nWho?,Ada Lovelace,x\nWho?,,1\n"
        "Who?,Ada Lovelace did,0\nWhen?,1843,\n"
    )
    rows = cli("check", "quiz", "--file", path)
    assert [row["response"] for row in rows] == ["Ada Lovelace", "", "Ada Lovelace did", "1843"]
    assert ["samples" in row["evidence"] for row in rows] == [True, False, True, False]
    assert (rows[1]["verdict"], rows[1]["score"], rows[1]["probability"]) == (
        "unscorable",
        None,
        None,
    )
    assert not any(
        "samples" in row["evidence"] for row in cli("check", "quiz", "--file", path, "--no-samples")
    )


def test_without_a_study_the_ready_made_detector_checks_and_no_workspace_is_made(home, cli):
    [row] = cli("check", "none", "It is Lyon.", "--question", QUESTION, "--reference", "Paris")
    assert row["verdict"] == "hallucinated"
    assert row["probability"] > 0.5
    assert cli("check", "none", "It is Lyon.")[0]["verdict"] == "unscorable"
    assert not home.exists()


def test_a_saved_detector_is_named_in_place_of_its_study(fitted, cli, tmp_path):
    cli("fit", "quiz", "--save", tmp_path / "quiz.detector")
    asked = ("It is Lille.", "--question", QUESTION, "--no-paper")
    assert cli("check", tmp_path / "quiz.detector", *asked) == cli("check", "quiz", *asked)
    assert "multilingual" in cli("check", "quiz", *asked, "--multilingual", exit_code=2)


def test_the_papers_detector_says_when_there_are_no_keywords(fitted, cli):
    [row] = cli("check", "quiz", "No.", "--detector", "paper", "--n", 2)
    assert (row["verdict"], row["score"]) == ("unscorable", None)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["check", "quiz", "  "], "empty"),
        (["check", "quiz"], "nothing to check"),
        (["check", "quiz", "x" * 100_001], "the limit is 100,000"),
        (["check", "quiz", "Rome", "--detector", "oracle"], "Unknown detector"),
        (["check", "quiz", "Rome", "--error-rate", "nan"], "error rate"),
        (["check", "quiz", "Rome", "--detector", "paper", "--n", 11], "no n = 11"),
        (["check", "none", "Rome", "--detector", "paper"], "needs a study"),
        (["check", "absent", "Rome"], "no study named 'absent'"),
    ],
)
def test_bad_input_exits_2_with_the_cause(fitted, cli, arguments, message):
    assert message in cli(*arguments, exit_code=2)


def test_too_few_labels_are_counted_in_the_refusal(empty):
    with pytest.raises(HalluError, match="has 2 hallucinated and 4 genuine"):
        empty.import_table("few", quiz()[:6]).fit()


def test_labels_that_name_a_model_give_no_probability(fitted):
    rows = quiz()
    study = Workspace().import_table(
        "identity", rows.assign(model=rows["label"].map({0: "new", 1: "old"}))
    )
    study.fit()
    for detector in ("combined", "paper"):
        if detector == "paper":
            study.audit()
        found = study.check("It is Lille.", question=QUESTION, detector=detector)
        assert found.probability is None
        assert "resembles that model's responses" in found.reason
    assert "recognises the model" in stored_audit(study._record).findings[0].text


def test_references_that_made_the_labels_are_not_an_input(fitted):
    assert any("reference" in quality.evidence for quality in qualities(fitted._record))
    matched = Workspace().import_table("matched", quiz().assign(label_origin="reference match"))
    assert not any("reference" in evidence for evidence in matched.fit()["evidence"])
    assert "grounding" not in set(matched.audit()["detector"])


def test_settings_that_cannot_work_are_refused_before_a_study_exists(empty):
    with pytest.raises(HalluError, match="Unknown stemmer"):
        empty.import_table("quiz", quiz(), settings=Settings(stemmer="klingon"))
    assert not empty.studies()


def test_rows_that_the_user_marks_test_never_train(fitted):
    rows = quiz().assign(split=["train"] * 42 + ["test"] * 18)
    flipped = rows.assign(label=rows["label"].where(rows["split"] == "train", 1 - rows["label"]))
    found = []
    for name, table in (("plain", rows), ("flipped", flipped)):
        study = Workspace().import_table(name, table)
        study.fit()
        found.append(study.check("It is Athens.", question="What is the capital of Greece?"))
    assert found[0].score == found[1].score
    assert "labelled" not in found[0].evidence


def test_a_stale_detector_keeps_its_own_labels_and_says_so(fitted):
    before = fitted.check("It is Paris.", question=QUESTION)
    fitted.label(0, 1)
    after = fitted.check("It is Paris.", question=QUESTION)
    assert after.score == before.score
    assert any("Fit it again" in warning for warning in after.warnings)


def test_the_audit_has_every_detector_and_control(fitted, cli):
    rows = {(row["detector"], row["protocol"]): row for row in cli("audit", "quiz")}
    assert {name for name, protocol in rows if protocol == "known"} == {
        *("combined", "paper", "fisher", "text", "consistency", "grounding"),
        *("majority", "length", "tfidf", "question_only", "shuffled_labels"),
    }
    assert ("fisher", "unseen") not in rows
    # Sixty responses to ten questions cannot pin down a control that ranks no better than chance.
    assert (
        0.1 < rows["length", "unseen"]["auroc_high"] - rows["length", "unseen"]["auroc_low"] < 0.7
    )
    assert rows["majority", "unseen"]["auroc"] == 0.5
    assert rows["combined", "unseen"]["auroc"] > 0.95
    assert rows["shuffled_labels", "unseen"]["auroc"] < 0.7
    assert set(stored_audit(fitted._record).per_model["model"]) == {"a", "b"}
