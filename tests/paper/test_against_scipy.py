"""The fast path, held to the method written out literally."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from scipy.spatial.distance import cdist, pdist
from sklearn.metrics import accuracy_score, f1_score, roc_auc_score

from hallu.errors import HalluError
from hallu.paper import grid, metrics, sorting, statistics
from hallu.paper.classifier import KdeClassifier
from hallu.paper.design import Design
from hallu.paper.kde import Kde

SHAPES = {
    "bell": lambda rng, size: rng.normal(10, 1, size),
    "hard edges": lambda rng, size: rng.uniform(1, 2, size),
    "long tail": lambda rng, size: rng.lognormal(0, 1.5, size),
    "ties": lambda rng, size: rng.integers(0, 5, size),
    "zeros": lambda rng, size: rng.normal(9000, 500, size) * (rng.random(size) > 0.05),
    "outlier": lambda rng, size: np.r_[rng.normal(10, 0.1, size - 1), 500],
    "two heaps": lambda rng, size: rng.normal(5, 0.1, size) + 4 * rng.integers(0, 2, size),
}


def drawn(shape, size, seed=0):
    return np.sort(SHAPES[shape](np.random.default_rng([seed, size]), size)).astype(np.float32)


def assert_log_likelihoods_agree(found, expected):
    assert np.max(np.abs(found - expected) / np.maximum(1, np.abs(expected))) < 1e-3


@pytest.mark.parametrize("size", [6, 300, 20_000])
@pytest.mark.parametrize("shape", SHAPES)
def test_every_log_density_is_right_in_the_bulk_the_gaps_and_the_tails(shape, size):
    values = drawn(shape, size)
    rng = np.random.default_rng(size)
    top = values[-1]
    at = np.r_[0, rng.choice(values, 50), rng.uniform(0, 1.5 * top, 250), 10 * top, 1e4 * top]
    at = at.astype(np.float32)
    expected = stats.gaussian_kde(values.astype(float)).logpdf(at.astype(float))
    assert_log_likelihoods_agree(Kde.fit(values).mean_log_density(at[:, None]), expected)


def test_the_drawn_density_is_the_scored_one():
    kde = Kde.fit(drawn("two heaps", 300))
    at = np.linspace(4, 10, 50, dtype=np.float32)
    assert_allclose(np.log(kde.mixture.density(at)), kde.mean_log_density(at[:, None]), atol=1e-3)


@pytest.mark.parametrize("values", [[0, 0, 0], [7, 7, 7], [7, 7, 7.000001], [3]])
def test_constant_distances_have_no_density(values):
    assert Kde.fit(np.array(values, np.float32)) is None


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("shape", SHAPES)
def test_statistics_match_their_definitions(shape, seed):
    first, second = drawn(shape, 401, seed), drawn(shape, 90, seed)
    wide = first.astype(float), second.astype(float)
    expected_p = stats.mannwhitneyu(*wide, method="asymptotic").pvalue
    assert statistics.rank_sum_p(first, second) == pytest.approx(expected_p, rel=1e-9)

    edges = np.histogram_bin_edges(np.concatenate(wide), 100)
    counts = [np.histogram(values, edges)[0] + 0.5 for values in wide]
    assert statistics.kl_divergence(first, second) == pytest.approx(stats.entropy(*counts))

    q1, median, q3 = np.percentile(wide[1], [25, 50, 75])
    inside = wide[1][(wide[1] >= q1 - 1.5 * (q3 - q1)) & (wide[1] <= q3 + 1.5 * (q3 - q1))]
    assert statistics.box(second) == pytest.approx((inside.min(), q1, median, q3, inside.max()))


def test_statistics_of_identical_distances_are_null():
    same = np.full(10, 2, np.float32)
    assert statistics.rank_sum_p(same, same) is None
    assert statistics.kl_divergence(same, same) is None


def test_metrics_match_scikit_learn_with_tied_and_zero_margins():
    rng = np.random.default_rng(0)
    labels, margins = (rng.random(200) < 0.3).astype(int), rng.integers(-2, 3, 200)
    counts = metrics.confusion(labels, margins)
    assert counts.false_positives == np.sum((margins > 0) & (labels == 0))
    assert counts.accuracy == pytest.approx(accuracy_score(labels, margins > 0))
    assert counts.f1 == pytest.approx(f1_score(labels, margins > 0))
    assert metrics.auroc(labels, margins) == pytest.approx(roc_auc_score(labels, margins))
    assert metrics.auroc(np.ones(5), np.arange(5)) is None


def ragged_study(seed):
    """Unequal classes and questions, repeated responses, and outliers in training and test."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "question": rng.choice(list("abcd"), 110),
            "label": (rng.random(110) < 0.3).astype(int),
            "split": rng.choice(["train", "test"], 110, p=[0.75, 0.25]),
        }
    )
    vectors = rng.normal(size=(110, 24)) * (1 + 0.2 * table["label"].to_numpy())[:, None]
    vectors[rng.choice(110, 20)] = vectors[0]
    vectors[table["split"].eq("train").idxmax() + 1] *= 5
    vectors[table["split"].eq("test").idxmax()] *= 200
    return table, vectors.astype(np.float32)


@pytest.mark.parametrize("seed", range(4))
def test_cells_match_the_literal_method(seed):
    table, vectors = ragged_study(seed)
    sample = table.groupby(["question", "label", "split"]).cumcount()
    design, rs, ps = Design.of(table), [4, 8, 12], [0.5, 1.0, 2.0, 3.0]
    cells = grid.cells(vectors, design, rs, ps, grid.class_pairs(vectors, design, rs, ps, 0))
    assert len(cells) == 12
    for cell in cells:
        trains = (table["split"] == "train") & (sample < cell.r)
        tests = (table["split"] == "test") & (sample < {4: 1, 8: 2, 12: 3}[cell.r])
        assert sorted(cell.tested.rows) == list(table.index[tests])
        tested = vectors[cell.tested.rows]
        classes = [vectors[trains & (table["label"] == label)] for label in (0, 1)]
        own = [pdist(members, "minkowski", p=cell.p) for members in classes]
        scores = np.column_stack(
            [
                stats.gaussian_kde(pairs)
                .logpdf(cdist(tested, members, "minkowski", p=cell.p).ravel())
                .reshape(len(tested), -1)
                .mean(axis=1)
                for pairs, members in zip(own, classes, strict=True)
            ]
        )
        margins = scores[:, 1] - scores[:, 0]
        assert_allclose(cell.margins, margins, atol=2e-3, rtol=2e-3)
        clear = np.abs(margins) > 2e-3
        assert_array_equal(cell.margins[clear] > 0, margins[clear] > 0)
        assert cell.figures["median_genuine"] == pytest.approx(np.median(own[0]), rel=1e-5)
        assert cell.figures["median_difference"] == pytest.approx(
            np.median(own[1]) - np.median(own[0]), abs=1e-5 * np.median(own[0])
        )
        expected_p = stats.mannwhitneyu(own[1], own[0], method="asymptotic").pvalue
        assert cell.figures["wilcoxon_p"] == pytest.approx(expected_p, rel=1e-2)
        classifier = KdeClassifier.fit(vectors[trains], table["label"][trains], cell.p, 0)
        assert_log_likelihoods_agree(classifier.scores(tested), scores)


def test_the_classifier_refuses_what_it_cannot_fit():
    vectors = np.random.default_rng(0).normal(size=(8, 4)).astype(np.float32)
    with pytest.raises(HalluError, match="needs 3 hallucinated"):
        KdeClassifier.fit(vectors, np.array([0] * 6 + [1] * 2), 2, 0)
    vectors[:4] = vectors[0]
    with pytest.raises(HalluError, match="genuine training responses are all the same"):
        KdeClassifier.fit(vectors, np.array([0] * 4 + [1] * 4), 2, 0)


@pytest.mark.parametrize("shape", SHAPES)
def test_distances_sort_as_in_numpy(shape):
    expected = np.r_[0, 1e-42, drawn(shape, 5000), np.inf].astype(np.float32)
    shuffled = np.random.default_rng(0).permutation(expected)
    assert_array_equal(sorting.ascending(shuffled), np.sort(expected))
