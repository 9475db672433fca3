import numpy as np
import pytest
import torch
from scipy.special import expit
from sklearn import metrics
from sklearn.linear_model import LogisticRegression
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from hallu import HalluError, Settings
from hallu.detection.intervals import Bootstrap, calibration_summary
from hallu.detection.logistic import fit_logistic
from hallu.detection.protocol import Reading
from hallu.detection.scorers.fisher import fisher_axis, wasserstein_score
from hallu.detection.stack import Stack
from hallu.detection.thresholds import Band, measured_band
from hallu.models.entailment import InferenceModel
from tests.tiny_models import WORDS, save_encoder, save_inference_model


def test_the_fisher_axis_is_the_literal_formula():
    rng = np.random.default_rng(0)
    genuine, hallucinated = rng.normal(size=(5, 30)), rng.normal(1, 2, size=(8, 30))
    within = np.cov(genuine.T, bias=True) + np.cov(hallucinated.T, bias=True)
    shrunk = within + 1.2 * np.trace(within) / 30 * np.eye(30)
    expected = np.linalg.solve(shrunk, hallucinated.mean(0) - genuine.mean(0))
    np.testing.assert_allclose(
        fisher_axis(genuine, hallucinated), expected / np.linalg.norm(expected)
    )


def test_the_wasserstein_score_is_w0_less_w1():
    # Each class's own distances are 1, 1 and 2. From 11 they are 9, 10, 11 and 0, 1, 1.
    score = wasserstein_score(11, np.array([0.0, 1, 2]), np.array([10.0, 11, 12]))
    assert score == pytest.approx(26 / 3 - 2 / 3)


def simulated(rows, seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, 3))
    return x, (rng.random(rows) < expit(x @ [2.5, -1, 0] - 1)).astype(int)


def test_logistic_regression_agrees_with_scikit_learn():
    x, labels = simulated(2000, 0)
    design = np.column_stack([x, np.ones(len(x))])
    *weights, _ = fit_logistic(design, labels, np.zeros(4), np.array([2, 2, 2, 1e-6]))
    np.testing.assert_allclose(
        weights, LogisticRegression(C=0.5).fit(x, labels).coef_[0], atol=0.01
    )


@pytest.mark.parametrize("error_rate", [0.05, 0.15])
def test_on_new_rows_a_stack_is_calibrated_and_keeps_its_error_rate(error_rate):
    names = ["response.a", "response.b", "response.c"]
    x, labels = simulated(2000, 0)
    readings = [{"made-up": Reading(0, signals=dict(zip(names, row, strict=True)))} for row in x]
    stack = Stack.fit([], readings, labels, np.arange(2000), Settings())
    x, labels = simulated(4000, 1)
    odds = np.array([stack.log_odds(dict(zip(names, row, strict=True))) for row in x])
    calibration = calibration_summary(labels, odds, 0)
    assert calibration["ece"] < calibration["ece_if_perfect"] + 0.015
    verdicts = np.array([stack.band(error_rate).verdict(each) for each in odds])
    decided = verdicts != "unsure"
    assert 0.4 < decided.mean() < 1
    assert ((verdicts == "hallucinated") != labels)[decided].mean() < error_rate + 0.01


def test_a_refuted_threshold_retreats_only_past_its_errors():
    scores, labels = np.array([4.0, 3.0, 2.5, 1.5, 1.2]), np.array([1, 1, 0, 0, 1])
    assert measured_band(scores, labels, 0.1, presumed=Band(-1, 1)) == Band(-1, 2)
    assert measured_band(scores, labels, 0.1) == Band(-np.inf, np.inf)


def test_metrics_agree_with_scikit_learn_despite_ties_and_gaps():
    x, labels = simulated(300, 0)
    scores = np.where(np.arange(300) < 20, np.nan, x[:, 0].round())
    found = Bootstrap.over_questions(labels, np.arange(300), 0).summary(scores)
    labels, scores = labels[20:], scores[20:]
    assert found["auroc"] == pytest.approx(metrics.roc_auc_score(labels, scores))
    assert found["average_precision"] == pytest.approx(
        metrics.average_precision_score(labels, scores)
    )
    assert found["balanced_accuracy"] == pytest.approx(
        metrics.balanced_accuracy_score(labels, scores > 0)
    )
    assert found["f1"] == pytest.approx(metrics.f1_score(labels, scores > 0))


def test_repeats_within_a_question_do_not_narrow_the_interval():
    x, labels = simulated(60, 0)
    once = Bootstrap.over_questions(labels, np.arange(60), 0).summary(x[:, 0])
    repeated = Bootstrap.over_questions(labels.repeat(9), np.arange(60).repeat(9), 0)
    assert repeated.summary(x[:, 0].repeat(9)) == pytest.approx(once)


@pytest.mark.parametrize("words", [3, 100, 240])
def test_entailment_equals_the_plain_models_whatever_its_label_order(tmp_path, words):
    folder = save_inference_model(tmp_path, ("neutral", "CONTRADICTION", "entailment"))
    premise, hypothesis = (" ".join(np.random.default_rng(s).choice(WORDS, words)) for s in (0, 1))
    inputs = AutoTokenizer.from_pretrained(folder)(premise, hypothesis, return_tensors="pt")
    with torch.no_grad():
        expected = AutoModelForSequenceClassification.from_pretrained(folder)(
            **inputs
        ).logits.softmax(1)
    found = InferenceModel(folder).probabilities([(premise, hypothesis), ("waa", "wab")])
    np.testing.assert_allclose(found[0], expected[0, [2, 1]], atol=1e-4)


def test_a_model_without_an_entailment_label_is_refused(tmp_path):
    with pytest.raises(HalluError, match="not an inference model"):
        InferenceModel(save_encoder(tmp_path))
