"""Ways to hold rows out that do not give their class away."""

from collections.abc import Iterator

import numpy as np

from hallu.arrays import Ints
from hallu.detection.claims.sentences import word_count
from hallu.detection.protocol import Labelled

FOLDS = 5
# Entailment costs about as much per response as this many words of it do. The budget comes to
# some 2,000 one-line answers, or 550 of 150 words.
WORDS_PER_RESPONSE = 40
WORD_BUDGET = 105_000


def balanced_by_design(labels: Ints, groups: Ints) -> bool:
    """Do questions hold more even shares of the classes than chance would give?

    Then the rows that remain tell the class of the one left out: five of each, less one, points
    at it. Holding out one of each class cures that. But where labels fell by chance, the same
    cure leaks, since what remains then mirrors a total that includes the row's own label.
    """
    from scipy.special import chdtr

    index = np.unique(groups, return_inverse=True)[1]
    sizes = np.bincount(index)
    shared = sizes > 1
    rate = labels[shared[index]].mean() if shared.any() else 0.0
    if not 0 < rate < 1:
        return False
    excess = np.bincount(index, labels - rate)[shared]
    dispersion = (excess**2 / (sizes[shared] * rate * (1 - rate))).sum()
    return bool(chdtr(shared.sum(), dispersion) < 0.001)


def unseen_folds(groups: Ints, seed: int) -> Ints:
    """A fold number per row, such that no question is in two folds."""
    questions, index = np.unique(groups, return_inverse=True)
    return (np.random.default_rng(seed).permutation(len(questions)) % FOLDS)[index]


def known_folds(labels: Ints, groups: Ints, seed: int) -> Ints:
    """A fold number per row, such that each question is spread over the folds."""
    rng = np.random.default_rng(seed)
    index = np.unique(groups, return_inverse=True)[1]
    strata = 2 * index + (labels if balanced_by_design(labels, groups) else 0)
    order = np.lexsort((rng.random(len(labels)), strata))
    rank = np.empty(len(labels), np.int64)
    rank[order] = np.arange(len(labels)) - np.searchsorted(strata[order], strata[order])
    return np.asarray((rank + rng.permutation(index.max() + 1)[index]) % FOLDS)


def splits(folds: Ints) -> Iterator[tuple[Ints, Ints]]:
    """Rows to train on and rows held out, for each fold that leaves both non-empty."""
    for fold in np.unique(folds):
        if (folds != fold).any():
            yield np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)


def affordable(rows: Labelled, seed: int, share: float = 1) -> Ints:
    """The rows, in whole questions, whose evidence can be read in a few minutes on a CPU."""
    seen = set()
    costs = np.full(len(rows), 5)
    for row, case in enumerate(rows.cases):
        if (case.topic, case.response) not in seen:
            seen.add((case.topic, case.response))
            costs[row] = WORDS_PER_RESPONSE + word_count(case.response)
    return whole_questions(rows.groups, costs, share * WORD_BUDGET, seed)


def whole_questions(groups: Ints, costs: Ints, budget: float, seed: int) -> Ints:
    """Rows of seeded questions, up to about `budget`. No question takes over a twentieth of it."""
    if costs.sum() <= budget:
        return np.arange(len(groups))
    # A question's lot does not depend on the other rows, so a refit finds its work cached.
    position = np.random.default_rng(seed).random(groups.max() + 1)[groups]
    order = np.lexsort((np.random.default_rng(seed).random(len(groups)), position))
    before = np.cumsum(costs[order]) - costs[order]
    within = before - before[np.searchsorted(position[order], position[order])]
    order = order[within < budget / min(20, len(np.unique(groups)))]
    return np.sort(order[np.cumsum(costs[order]) - costs[order] < budget])
