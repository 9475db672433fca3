"""Do the classes' distances differ? A test that moves responses, never single distances.

Distances that share a response are dependent, and so are responses that share a question.
Wilcoxon's test ignores both, and finds differences in most data that has none.
"""

from typing import NamedTuple

import numpy as np
from scipy.stats import rankdata

from hallu.arrays import Floats, Ints, Singles
from hallu.paper import distances
from hallu.paper.design import MIN_TRAINING_RESPONSES

PERMUTATIONS = 1999
MAX_RESPONSES = 2048


class PermutationTest(NamedTuple):
    """`scheme` says what was permuted. There is no p-value when nothing could be."""

    p_value: float | None
    scheme: str


def permutation_test(
    vectors: Singles,
    labels: Ints,
    questions: Ints,
    p: float,
    seed: int,
    permutations: int = PERMUTATIONS,
) -> PermutationTest:
    """Two-sided, on the difference between the classes in the mean rank of their own distances."""
    rng = np.random.default_rng(seed)
    if len(labels) > MAX_RESPONSES:
        kept = np.sort(rng.choice(len(labels), MAX_RESPONSES, replace=False))
        vectors, labels, questions = vectors[kept], labels[kept], questions[kept]
    if np.bincount(labels, minlength=2).min() < MIN_TRAINING_RESPONSES:
        return PermutationTest(None, "too few responses")
    shuffled, scheme = shuffle_labels(labels, questions, rng, permutations)
    ranks = np.zeros((len(labels), len(labels)))
    ranks[np.tril_indices(len(labels), -1)] = rankdata(distances.within(vectors, [p])[0])
    differences = _mean_rank_differences(ranks + ranks.T, np.vstack([labels, shuffled]))
    observed = differences[0]
    smaller_tail = min(np.mean(differences >= observed), np.mean(differences <= observed))
    return PermutationTest(min(1.0, 2 * float(smaller_tail)), scheme)


def shuffle_labels(
    labels: Ints, questions: Ints, rng: np.random.Generator, count: int
) -> tuple[Ints, str]:
    """Labels of shape (count, responses), and a phrase for how they were drawn.

    A question with both classes shuffles its own labels. Questions of one class trade theirs.
    """
    questions = np.unique(questions, return_inverse=True)[1]
    share = np.bincount(questions, labels) / np.bincount(questions)
    one_class = (share == 0) | (share == 1)
    grouped = np.argsort(questions, kind="stable")
    shuffled = np.empty((count, len(labels)), np.int64)
    shuffled[:, grouped] = labels[np.argsort(questions + rng.random(shuffled.shape), axis=1)]
    traded = np.tile(share.astype(np.int64), (count, 1))
    traded[:, one_class] = rng.permuted(traded[:, one_class], axis=1)
    whole = one_class[questions]
    shuffled[:, whole] = traded[:, questions[whole]]
    schemes = ["within each question"] * (not whole.all()) + [
        "by whole questions"
    ] * whole.any().item()
    return shuffled, " and ".join(schemes)


def _mean_rank_differences(ranks: Floats, labellings: Ints) -> Floats:
    """Every labelling's sums over pairs come from one matrix product. Ranks add up exactly."""
    ones = labellings.astype(np.float64)
    among_ones = np.einsum("ij,ij->i", ones @ ranks, ones)
    among_zeros = ranks.sum() - 2 * ones @ ranks.sum(axis=1) + among_ones
    sizes = ones.sum(axis=1), len(ranks) - ones.sum(axis=1)
    pairs = [np.maximum(size * (size - 1), 1) for size in sizes]
    differences: Floats = among_ones / pairs[0] - among_zeros / pairs[1]
    return differences
