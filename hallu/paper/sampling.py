"""The budget that keeps the method's cost linear: which pairs, and which responses to score by."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from hallu.arrays import Ints, Singles
from hallu.paper import distances, sorting
from hallu.paper.distances import pair_count

MAX_EXACT_RESPONSES = 2048
SAMPLED_REFERENCES = 1024


def is_sampled(size: int) -> bool:
    return size > MAX_EXACT_RESPONSES


class Block(NamedTuple):
    """Ascending row numbers, and the lower triangle of their distances, shape (ps, pairs)."""

    rows: Ints
    distances: Singles


class Pairs:
    """A class's pairwise distances, among its first `size` vectors for each of `sizes`.

    Above the budget the vectors are dealt at random into blocks, and only pairs inside a block are
    measured. Every pair is equally likely to be, and every response takes part, which estimates
    the distribution far better than all pairs of a few responses. A size's sample does not
    depend on which other sizes are asked for.
    """

    def __init__(
        self, vectors: Singles, sizes: Iterable[int], ps: Sequence[float], seed: int
    ) -> None:
        lots = np.random.default_rng(seed).integers(2**32, size=len(vectors))
        largest = {_block_count(size): size for size in sorted(sizes)}
        self._blocks: dict[int, list[Block]] = {}
        for count, size in largest.items():
            dealt = lots[:size] % count
            order = np.argsort(dealt, kind="stable")
            members = np.split(order, np.flatnonzero(np.diff(dealt[order])) + 1)
            self._blocks[count] = [
                Block(rows, distances.within(vectors[rows], ps)) for rows in members
            ]

    def ascending(self, size: int, p_index: int) -> Singles:
        values = np.concatenate(
            [
                block.distances[p_index, : pair_count(int(np.searchsorted(block.rows, size)))]
                for block in self._blocks[_block_count(size)]
            ]
        )
        return sorting.ascending(values)

    @property
    def largest(self) -> list[Block]:
        """The blocks of the largest size."""
        return self._blocks[max(self._blocks)]


def references(vectors: Singles) -> Ints:
    """The rows that a response is scored against: all of them, or a sample above the budget.

    A row's distances mostly follow how far it lies from the class's centre, so the sample is
    spread evenly over that.
    """
    if not is_sampled(len(vectors)):
        return np.arange(len(vectors))
    offsets = vectors - vectors.mean(axis=0)
    by_remoteness = np.argsort(np.einsum("ij,ij->i", offsets, offsets), kind="stable")
    places = (np.arange(SAMPLED_REFERENCES) + 0.5) * len(vectors) / SAMPLED_REFERENCES
    return np.sort(by_remoteness[places.astype(np.int64)])


def _block_count(size: int) -> int:
    # Powers of four, so that neighbouring sizes share their blocks.
    count = 1
    while pair_count(size) > count * pair_count(MAX_EXACT_RESPONSES):
        count *= 4
    return count
