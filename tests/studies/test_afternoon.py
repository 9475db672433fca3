"""Review, triage, exploring and the report."""

from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest

from hallu import HalluError, Workspace
from hallu.audit.queue import next_draw
from hallu.studies.labelling import explore, review, triage
from hallu.studies.status import status
from tests.quiz import quiz


def history(study, response_id):
    with study._record.db.read() as tx:
        query = "SELECT label, origin FROM labels WHERE response_id = ? ORDER BY version"
        return tx.rows(query, response_id)


def test_a_label_keeps_the_one_it_replaces_and_undo_puts_that_back(fitted):
    fitted.label(0, 1)
    fitted.label(1, 1)
    assert status(fitted._record).state("fit") == "out of date"
    assert [review.undo(fitted._record) for _ in range(3)] == [1, 0, None]
    assert history(fitted, 0) == [(0, "imported"), (1, "dashboard"), (0, "imported")]
    assert status(fitted._record).state("fit") == "current"
    with pytest.raises(HalluError, match="no response 999"):
        fitted.label(999, 1)


def test_the_queue_works_from_zero_labels_and_undo_brings_the_response_back(empty):
    study = empty.import_table("bare", quiz().drop(columns="label"))._record
    first = review.queue(study).draw
    assert first.drawn == "random"
    assert review.queue(study, skipped={first.response_id}).draw != first
    review.set_label(study, first.response_id, 1, first.drawn)
    assert review.queue(study).left == 59
    review.undo(study)
    assert review.queue(study).draw == first


def test_random_draws_stay_a_fair_sample_while_hard_cases_are_chosen():
    scores = np.random.default_rng(1).normal(size=2000)
    available, chosen = np.ones(2000, bool), np.zeros(2000, bool)
    for done in range(1600):
        draw = next_draw(scores, available, chosen, done, "uncertain", 0)
        available[draw.response_id], chosen[draw.response_id] = False, draw.drawn == "chosen"
    random = ~available & ~chosen
    assert random.sum() == 400
    assert np.abs(scores[random]).mean() == pytest.approx(np.abs(scores).mean(), abs=0.07)
    assert np.abs(scores[chosen]).mean() < 0.65


def test_a_rate_rests_on_random_labels_alone(empty):
    study = empty.import_table("bare", quiz().drop(columns="label").assign(model="m"))._record
    assert triage.model_rates(study)["rate"].isna().all()
    for response_id in range(30):
        drawn = "random" if response_id < 10 else "chosen"
        review.set_label(study, response_id, int(response_id >= 8), drawn)
    [rate] = triage.model_rates(study).itertuples()
    assert (rate.labels, rate.rate) == (10, pytest.approx(0.2))
    assert (rate.low, rate.high) == pytest.approx((0.0567, 0.5098), abs=1e-4)


def test_what_reading_catches_leaves_out_labels_chosen_as_hard():
    rows = pd.DataFrame(
        {"rank": range(1, 101), "score": -np.arange(100.0), "label_drawn": "random"}
    )
    rows["label"] = rows["rank"].isin([1, 2, 10, 11, 50, 99]).astype("Int8")
    rows.loc[98, "label_drawn"] = "chosen"
    curve = triage.catch_curve(rows)
    assert list(curve["caught"][[0, 10, 100]]) == [0, 0.6, 1]
    assert "top 10% (10 responses) catches 60%" in triage.catch_finding(curve, 10)


def test_scores_rank_hallucinations_first_and_lay_out_every_response(fitted):
    ranked = fitted.score()
    assert list(ranked["rank"]) == list(range(1, 61))
    assert ranked["label"][:20].mean() > 0.85
    rows = triage.scored(fitted._record)
    assert rows[["x", "y"]].notna().all(axis=None)
    assert set(explore.filtered(rows, "FRANCE", "All")["response_id"]) == set(range(6))
    errors = explore.filtered(rows, "", "Errors")
    assert len(errors) == ((rows["score"] > 0) != rows["label"]).sum()
    assert len(explore.detail(fitted._record, 0).nearest) == 5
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
    monkeypatch.setattr("hallu.detection.combined.WORD_BUDGET", 1200)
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
    assert set(new.score()["verdict"]) == {"unsure"}
    ranked = new.score(using=fitted)
    assert rows["label"][ranked["response_id"][:20]].mean() > 0.85
    assert ranked["probability"].notna().all()


def test_the_report_stands_alone_and_users_text_stays_text(fitted, tmp_path):
    attack = "<script>alert(1)</script><img src=//x onerror=y> {{ 7*7 }}"
    extra = {"question": attack, "response": attack, "model": attack, "reference": "Paris"}
    Workspace().import_table("quiz", pd.DataFrame([extra]))
    fitted.score()
    fitted.rename("<b>quiz</b>")
    fitted.report(tmp_path / "report.html", as_is=True)

    tags, texts = [], []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.handle_data = texts.append
    parser.feed((tmp_path / "report.html").read_text(encoding="utf-8"))
    assert not {"script", "link", "a", "b"} & {tag for tag, _ in tags}
    images = [attributes["src"] for tag, attributes in tags if tag == "img"]
    assert len(images) == 7
    assert all(source.startswith("data:image/svg+xml") for source in images)
    assert attack in texts
    text = " ".join(texts)
    for expected in ("combined detector scores AUROC", "revision", "The audit is out of date"):
        assert expected in text
