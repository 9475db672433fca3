"""Token sequences laid out as a tree, so that one pass reads each shared beginning once."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

ROOT = -1


class PrefixTree:
    """A node is a token after a given beginning. Nodes are numbered in order of arrival."""

    def __init__(self) -> None:
        self.tokens: list[int] = []
        self.positions: list[int] = []
        self._paths: dict[tuple[int, int], int] = {}
        self._parents: list[int] = []

    def __len__(self) -> int:
        return len(self.tokens)

    def add(self, tokens: Sequence[int]) -> list[int]:
        """The node of each token of a sequence."""
        path, node = [], ROOT
        for token in tokens:
            if (node, token) not in self._paths:
                self._paths[node, token] = self.grow(node, token)
            node = self._paths[node, token]
            path.append(node)
        return path

    def grow(self, parent: int, token: int) -> int:
        """A new node after `parent`."""
        self.tokens.append(token)
        self.positions.append(0 if parent == ROOT else self.positions[parent] + 1)
        self._parents.append(parent)
        return len(self) - 1

    @property
    def branched(self) -> bool:
        return self.positions[-1] < len(self) - 1

    def visible(self) -> NDArray[np.bool_]:
        """Which nodes each node attends to, shape (nodes, nodes): itself and its ancestors."""
        seen = np.eye(len(self), dtype=bool)
        for node, parent in enumerate(self._parents):
            if parent != ROOT:
                seen[node] |= seen[parent]
        return seen


def packs(sequences: Sequence[list[int]], budget: int, longest: int) -> Iterator[list[int]]:
    """Indices of sequences to read together: neighbours in sorted order, which share the most.

    A pack adds at most `budget` nodes to its first sequence. One longer than `longest` goes alone.
    """
    pack: list[int] = []
    added = 0
    for index in sorted(range(len(sequences)), key=sequences.__getitem__):
        sequence = sequences[index]
        if pack:
            previous = sequences[pack[-1]]
            added += len(sequence) - _shared(previous, sequence)
            if added > budget or max(len(previous), len(sequence)) > longest:
                yield pack
                pack, added = [], 0
        pack.append(index)
    if pack:
        yield pack


def _shared(first: list[int], second: list[int]) -> int:
    differing = (at for at, (a, b) in enumerate(zip(first, second, strict=False)) if a != b)
    return next(differing, min(len(first), len(second)))
