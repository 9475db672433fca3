"""Minkowski distances for any p > 0, on all cores or on an NVIDIA GPU."""

import math
from collections.abc import Sequence

import numpy as np

from hallu.arrays import Singles
from hallu.errors import HalluError
from hallu.paper import gpu, norms
from hallu.paper.threads import in_threads

PAPER_P = (0.5, 1.0, 2.0)
# A task's rows stay in the second-level cache while the other side's rows stream past.
ROWS_PER_TASK = 64
# Less work than this is done before a GPU has received it.
MIN_GPU_DIFFERENCES = 20_000_000
MAX_DECIMAL_EXPONENT = 30


def require_valid(p: float) -> None:
    if not 0 < p < math.inf:
        raise HalluError(f"p must be a finite number above 0, such as 0.5 or 3, not {p:g}.")


def is_rescaled(p: float, width: int) -> bool:
    """Whether distances would outgrow float32, and so are divided by width ** (1 / p).

    With 768 dimensions that is p below 0.1. A common factor changes no verdict.
    """
    return math.log10(width) / p > MAX_DECIMAL_EXPONENT


def pair_count(rows: int) -> int:
    return rows * (rows - 1) // 2


def within(vectors: Singles, ps: Sequence[float]) -> Singles:
    """All pairs as a lower triangle by rows, shape (ps, pairs).

    The distances among the first k vectors are therefore the first `pair_count(k)`.
    """
    return _distances(vectors, vectors, ps, triangle=True)


def between(a: Singles, b: Singles, ps: Sequence[float]) -> Singles:
    """From each row of `a` to each row of `b`, shape (ps, a, b)."""
    return _distances(a, b, ps, triangle=False).reshape(len(ps), len(a), len(b))


def _distances(a: Singles, b: Singles, ps: Sequence[float], *, triangle: bool) -> Singles:
    for p in ps:
        require_valid(p)
    count = pair_count(len(a)) if triangle else len(a) * len(b)
    if not count:
        return np.empty((len(ps), 0), np.float32)
    # One array type, so that each kernel is compiled once.
    a, b = (np.require(side, np.float32, ["C", "W"]) for side in (a, b))
    width = a.shape[1]
    if width != b.shape[1]:
        raise ValueError(f"Singles of width {width} and {b.shape[1]} have no distance.")
    if count * width >= MIN_GPU_DIFFERENCES and gpu.available():
        rescaled = [is_rescaled(p, width) for p in ps]
        return gpu.distances(a, b, ps, rescaled, triangle=triangle)

    others = [p for p in ps if p not in PAPER_P]
    order = [*(PAPER_P if len(others) < len(ps) else ()), *others]
    out = np.empty((len(order), count), np.float32)

    def fill(start: int) -> None:
        rows = (a, b, start, min(start + ROWS_PER_TASK, len(a)), triangle)
        if len(order) > len(others):
            norms.three_norms(*rows, out)
        for p in others:
            kernel = norms.power_mean if is_rescaled(p, width) else norms.any_norm
            kernel(*rows, float(p), out[order.index(p)])

    # A triangle's longest rows go first, so that the threads end together.
    in_threads(fill, range(0, len(a), ROWS_PER_TASK)[::-1])
    return out if order == list(ps) else out[[order.index(p) for p in ps]]
