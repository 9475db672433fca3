import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from benchmarks.synthetic import synthetic_vectors
from hallu.paper import grid, sampling
from hallu.paper.classifier import KdeClassifier
from hallu.paper.design import PAPER_R, Design, t_for
from hallu.paper.distances import pair_count

BUDGET = pair_count(sampling.MAX_EXACT_RESPONSES)


def test_t_follows_the_papers_pairs():
    assert [t_for(r) for r in PAPER_R] == [1, 1, 2, 2, 3, 3, 4]


def test_order_is_by_sample_then_question_and_rows_without_a_question_stand_alone():
    table = pd.DataFrame(
        {"question": ["b", "b", "a", None, "a", None, "b"], "label": 1, "split": "train"}
    )
    train = Design.of(table).train
    assert train.rows.tolist() == [0, 2, 3, 5, 1, 4, 6]
    assert train.first(1).rows.tolist() == [0, 2, 3, 5]


def test_pairs_are_exact_up_to_the_budget_and_stay_near_it_beyond():
    vectors = np.random.default_rng(0).normal(size=(20_000, 2)).astype(np.float32)
    pairs = sampling.Pairs(vectors, [2048, 2049, 20_000], [2], seed=0)
    assert len(pairs.ascending(2048, 0)) == BUDGET
    for size in (2049, 20_000):
        assert 0.24 * BUDGET < len(pairs.ascending(size, 0)) < 1.01 * BUDGET
    assert sum(len(block.rows) for block in pairs.largest) == 20_000


def test_a_sample_depends_on_its_seed_and_not_on_the_other_sizes():
    vectors = np.random.default_rng(0).normal(size=(3000, 2)).astype(np.float32)

    def sample(sizes, seed):
        return sampling.Pairs(vectors[: max(sizes)], sizes, [2], seed).ascending(2100, 0)

    assert_array_equal(sample([2100], 1), sample([100, 2100, 3000], 1))
    assert not np.array_equal(sample([2100], 1), sample([2100], 2))


def test_sampled_cells_stay_close_to_exact_ones(monkeypatch):
    table = pd.MultiIndex.from_product(
        [(0, 1), range(280), range(20)], names=["label", "question", "sample"]
    ).to_frame(index=False)
    table["split"] = np.where(table["sample"] < 16, "train", "test")
    labels = table["label"].to_numpy()
    vectors = synthetic_vectors(table["question"], labels, 32, np.random.default_rng(0))
    design = Design.of(table)

    def cells():
        axes = [4, 16], [0.5]
        return grid.cells(vectors, design, *axes, grid.class_pairs(vectors, design, *axes, 0))

    small, sampled = cells()
    classifier = KdeClassifier.fit(vectors[design.train.rows], design.train.labels, 0.5, 0)
    monkeypatch.setattr(sampling, "MAX_EXACT_RESPONSES", 10**6)
    exact_small, exact = cells()

    assert small.figures == exact_small.figures
    assert (sampled.figures["sampled"], exact.figures["sampled"]) == (True, False)
    assert sampled.figures["pairs_genuine"] < BUDGET < exact.figures["pairs_genuine"]
    assert len(sampled.references[0]) == sampling.SAMPLED_REFERENCES
    for median in ("median_genuine", "median_hallucinated"):
        assert sampled.figures[median] == pytest.approx(exact.figures[median], rel=0.005)
    assert sampled.figures["accuracy"] == pytest.approx(exact.figures["accuracy"], abs=0.01)
    assert classifier.margins(vectors[sampled.tested.rows]) == pytest.approx(
        sampled.margins, abs=1e-5
    )
