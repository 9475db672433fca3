"""Scoring a study with real models."""

from hallu import Workspace
from hallu.studies.labelling import explore, review, triage
from hallu.studies.status import status
from tests.quiz import quiz


def test_scores_rank_hallucinations_first_and_lay_out_every_response(fitted):
    ranked = fitted.score()
    assert list(ranked["rank"]) == list(range(1, 61))
    assert ranked["label"][:20].mean() > 0.85
    ranking = triage.ranking(fitted._record)
    rows = ranking.rows
    assert rows[["x", "y"]].notna().all(axis=None)
    assert set(explore.filtered(ranking, "FRANCE", "All")["response_id"]) == set(range(6))
    errors = explore.filtered(ranking, "", "Errors")
    assert len(errors) == ((rows["score"] > 0) != rows["label"]).sum()
    assert len(explore.detail(fitted._record, 0).fields["nearest"]) == 5
    questions = explore.questions(fitted._record)
    assert questions["tightness_genuine"].mean() > questions["tightness_hallucinated"].mean()
    assert review.learning_curve(fitted._record)[-1]["labels"] == 48


def test_labelled_rows_are_ranked_with_no_more_help_than_the_unlabelled(fitted):
    def reasons(study):
        ranked = study.score()
        return ranked.loc[ranked["label"].notna(), "reason"]

    assert reasons(fitted).str.contains("labelled responses to that question").all()
    rows = quiz()
    half = Workspace().import_table("half", rows.assign(label=rows["label"].where(rows.index < 30)))
    half.fit()
    assert not reasons(half).str.contains("labelled responses to that question").any()


def test_labelled_rows_beyond_the_fitted_sample_are_ranked_by_their_evidence(fitted, monkeypatch):
    monkeypatch.setattr("hallu.detection.folds.WORD_BUDGET", 1200)
    assert fitted.fit()["responses"].min() < 50
    ranked = fitted.score()
    assert ranked["grounding"].notna().all()
    assert ranked["label"][:20].mean() > 0.85


def test_a_corrected_label_does_not_hide_that_labels_name_the_model(empty):
    rows = quiz()
    study = empty.import_table("two", rows.assign(model=rows["label"].map({0: "new", 1: "old"})))
    study.label(0, 1)
    assert status(study._record).counts.labels_name_the_model
    assert not status(empty.import_table("mixed", rows)._record).counts.labels_name_the_model


def test_one_studys_detector_scores_anothers_responses(fitted):
    rows = quiz()
    new = Workspace().import_table("new", rows.drop(columns="label"))
    ready_made = new.score().set_index("response_id")["score"]
    ranked = new.score(using=fitted)
    assert (ranked["score"] != ranked["response_id"].map(ready_made)).all()
    assert rows["label"][ranked["response_id"][:20]].mean() > 0.85
    assert ranked["probability"].notna().all()
