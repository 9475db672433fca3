import numpy as np
import pandas as pd
import pytest

from hallu.audit import selection
from hallu.audit.permutation import permutation_test, shuffle_labels
from hallu.paper import distances, statistics
from hallu.paper.design import Design

QUESTIONS = np.repeat(np.arange(16), 6)
LABELS = {
    "within each question": np.tile([0, 0, 0, 1, 1, 1], 16),
    "by whole questions": QUESTIONS % 2,
    "within each question and by whole questions": np.where(
        QUESTIONS < 10, QUESTIONS % 2, np.tile([0, 1, 1, 1, 1, 1], 16)
    ),
}


def clustered(rng):
    """Responses depend on their question, and not on any label."""
    centres, spreads = rng.normal(size=(16, 8)), rng.lognormal(0, 0.3, (16, 1))
    return (centres[QUESTIONS] + spreads[QUESTIONS] * rng.normal(size=(96, 8))).astype(np.float32)


@pytest.mark.parametrize("scheme", LABELS)
def test_without_a_difference_it_rejects_one_time_in_twenty_where_wilcoxon_mostly_does(scheme):
    labels, rng = LABELS[scheme], np.random.default_rng(0)
    ours, wilcoxons = [], []
    for trial in range(400):
        vectors = clustered(rng)
        result = permutation_test(vectors, labels, QUESTIONS, 2, trial, permutations=199)
        ours.append(result.p_value <= 0.05)
        own = [np.sort(distances.within(vectors[labels == label], [2])[0]) for label in (0, 1)]
        wilcoxons.append(statistics.rank_sum_p(*own) <= 0.05)
    assert result.scheme == scheme
    assert np.mean(ours) == pytest.approx(0.05, abs=3 * np.sqrt(0.05 * 0.95 / len(ours)))
    assert np.mean(wilcoxons) > 0.4


@pytest.mark.parametrize("scheme", LABELS)
@pytest.mark.parametrize("factor", [0.5, 2])
def test_it_finds_a_real_difference_in_either_direction(scheme, factor):
    labels = LABELS[scheme]
    vectors = clustered(np.random.default_rng(1))
    vectors[labels == 1] *= factor
    assert permutation_test(vectors, labels, QUESTIONS, 2, 0).p_value < 0.01


def test_shuffling_keeps_mixed_questions_counts_and_other_questions_whole():
    order = np.random.default_rng(0).permutation(96)
    labels = LABELS["within each question and by whole questions"][order]
    shuffled, _ = shuffle_labels(labels, QUESTIONS[order], np.random.default_rng(0), 50)
    counts = np.array([np.bincount(QUESTIONS[order], row) for row in shuffled])
    assert (counts[:, 10:] == 5).all()
    assert (np.sort(counts[:, :10]) == [0] * 5 + [6] * 5).all()
    assert len(np.unique(shuffled, axis=0)) == 50


@pytest.mark.parametrize("unseen", [False, True])
def test_folds_hold_out_what_the_test_does_and_never_touch_it(unseen):
    tested = QUESTIONS >= 12 if unseen else np.arange(96) % 6 == 5
    table = pd.DataFrame(
        {"question": QUESTIONS, "label": QUESTIONS % 2, "split": np.where(tested, "test", "train")}
    )
    folds = selection.folds(Design.of(table), seed=0)
    held_out = np.concatenate([fold.test.rows for fold in folds])
    assert sorted(held_out) == list(np.flatnonzero(~tested))
    for fold in folds:
        assert sorted([*fold.train.rows, *fold.test.rows]) == sorted(held_out)
        known = np.isin(fold.test.questions, fold.train.questions)
        assert not known.any() if unseen else known.all()


def predictions(margins, labels):
    return pd.concat(
        pd.DataFrame({"r": 4, "n": n, "p": 2.0, "response_id": range(len(row)), "margin": row})
        for n, row in enumerate(margins)
    ).assign(label=np.tile(labels, len(margins)))


def test_luck_is_the_best_of_many_coins():
    rng = np.random.default_rng(0)
    labels, guesses = np.arange(100) % 2, rng.normal(size=(60, 100))
    luck = selection.best_by_luck(predictions(guesses, labels), seed=0)
    simulated = rng.binomial(100, 0.5, (5000, 60)).max(axis=1) / 100
    assert luck.mean == pytest.approx(simulated.mean(), abs=0.01)
    assert luck.high == pytest.approx(np.quantile(simulated, 0.95), abs=0.015)
    assert luck.p_value > 0.05
    guesses[7] = labels - 0.5
    assert selection.best_by_luck(predictions(guesses, labels), seed=0).p_value == 0.001
