"""Gaussian KDEs over millions of distances, right far into the tails.

Each narrow bin of distances becomes two weighted points with the bin's first three moments. The
log-density of that mixture is tabulated and interpolated, except beyond the table and where it
bends sharply, in the middle of a gap: there it is summed over the nearest points.
"""

import math
from typing import Self

import numpy as np

from hallu.arrays import Floats, Singles
from hallu.paper.compiling import compiled
from hallu.paper.mixture import Mixture

# Lengths in bandwidths.
BIN_WIDTH = 0.25
TABLE_STEP = 0.125
TABLE_MARGIN = 8.0
# A single Gaussian's log-density has curvature -1. Far above this it has a corner.
MAX_CURVATURE = 3.0
# Terms that are e ** -14 times smaller than the nearest are left out of a sum.
NEGLIGIBLE_NATS = 14.0
# A smaller spread, relative to the mean, is the rounding of float32 distances.
MIN_RELATIVE_SPREAD = 1e-5

# Enough for sums to vectorise. Full fast math would assume away the NaN that marks a corner.
REORDER_SUMS = {"reassoc", "contract"}


class Kde:
    """The log-density of a mixture."""

    def __init__(self, mixture: Mixture) -> None:
        self.mixture = mixture
        self._origin = float(mixture.points[0]) - TABLE_MARGIN * mixture.bandwidth
        self._points = (mixture.points.astype(np.float64) - self._origin) / mixture.bandwidth
        self._log_weights = np.log(mixture.weights.astype(np.float64))
        self._table = _tabulate(self._points, self._log_weights)

    @classmethod
    def fit(cls, ascending: Singles) -> Self | None:
        """With Scott's bandwidth. Distances that are all the same have no density: None."""
        if len(ascending) < 2:
            return None
        mean, spread = _mean_and_spread(ascending)
        if not spread > MIN_RELATIVE_SPREAD * mean:
            return None
        bandwidth = spread * len(ascending) ** -0.2
        points, weights = _compress(ascending, BIN_WIDTH * bandwidth)
        return cls(Mixture(bandwidth, points.astype(np.float32), weights.astype(np.float32)))

    def mean_log_density(self, distances: Singles, columns: int | None = None) -> Floats:
        """For each row of a matrix, the mean over its first `columns` distances, or over all."""
        bandwidth = self.mixture.bandwidth
        means: Floats = _row_means(
            np.require(distances, np.float32, ["C", "W"]),
            distances.shape[1] if columns is None else columns,
            self._origin,
            bandwidth,
            self._table,
            self._points,
            self._log_weights,
        )
        return means - math.log(bandwidth * math.sqrt(2 * math.pi))


@compiled(fastmath=REORDER_SUMS)
def _mean_and_spread(values: Singles) -> tuple[float, float]:
    total = 0.0
    for i in range(len(values)):
        total += values[i]
    mean = total / len(values)
    squares = 0.0
    for i in range(len(values)):
        squares += (values[i] - mean) ** 2
    return mean, math.sqrt(squares / (len(values) - 1))


@compiled(fastmath=REORDER_SUMS)
def _compress(ascending: Singles, width: float) -> tuple[Floats, Floats]:
    """Two-point Gauss quadrature of each bin. A bin of one or two distinct values is exact."""
    capacity = min(len(ascending), int((ascending[-1] - ascending[0]) / width) + 2) * 2
    points, weights = np.empty(capacity), np.empty(capacity)
    used = start = 0
    while start < len(ascending):
        first = np.float64(ascending[start])
        stop = int(np.searchsorted(ascending, first + width, side="right"))
        members = ascending[start:stop]
        m1 = m2 = m3 = 0.0
        for i in range(len(members)):
            offset = members[i] - first
            m1 += offset
            m2 += offset * offset
            m3 += offset * offset * offset
        m1, m2, m3 = m1 / len(members), m2 / len(members), m3 / len(members)
        variance, share = m2 - m1 * m1, len(members) / len(ascending)
        if variance < 1e-9 * width * width:
            points[used], weights[used] = first + m1, share
            used += 1
        else:
            middle = (m3 - 3 * m1 * variance - m1**3) / (2 * variance)
            radius = math.sqrt(middle * middle + variance)
            points[used] = first + m1 + middle - radius
            points[used + 1] = first + m1 + middle + radius
            weights[used] = share * (radius + middle) / (2 * radius)
            weights[used + 1] = share * (radius - middle) / (2 * radius)
            used += 2
        start = stop
    return points[:used], weights[:used]


@compiled(fastmath=REORDER_SUMS)
def _log_sum(at: float, points: Floats, log_weights: Floats) -> tuple[float, float]:
    """The log of the weighted sum of unit Gaussians, and its slope."""
    nearest = min(int(np.searchsorted(points, at)), len(points) - 1)
    if nearest and at - points[nearest - 1] < points[nearest] - at:
        nearest -= 1
    base = log_weights[nearest] - 0.5 * (at - points[nearest]) ** 2
    total = slope = 0.0
    for i, direction in ((nearest, 1), (nearest - 1, -1)):
        while 0 <= i < len(points):
            gap = points[i] - at
            # No weight exceeds 1, so this bounds every term further out.
            bound = -0.5 * gap * gap - base
            if bound < -NEGLIGIBLE_NATS:
                break
            term = math.exp(bound + log_weights[i])
            total += term
            slope += term * gap
            i += direction
    return base + math.log(total), slope / total


@compiled(fastmath=REORDER_SUMS)
def _tabulate(points: Floats, log_weights: Floats) -> Floats:
    """A cubic Hermite polynomial for each step, or NaN where none would do."""
    table = np.empty((int((points[-1] + TABLE_MARGIN) / TABLE_STEP), 4))
    value, slope = _log_sum(0.0, points, log_weights)
    for step in range(len(table)):
        next_value, next_slope = _log_sum((step + 1) * TABLE_STEP, points, log_weights)
        rise, left, right = next_value - value, slope * TABLE_STEP, next_slope * TABLE_STEP
        smooth = next_slope - slope <= MAX_CURVATURE * TABLE_STEP
        table[step, 0] = value if smooth else np.nan
        table[step, 1] = left
        table[step, 2] = 3 * rise - 2 * left - right
        table[step, 3] = left + right - 2 * rise
        value, slope = next_value, next_slope
    return table


@compiled(fastmath=REORDER_SUMS)
def _row_means(
    distances: Singles,
    columns: int,
    origin: float,
    bandwidth: float,
    table: Floats,
    points: Floats,
    log_weights: Floats,
) -> Floats:
    means = np.empty(len(distances))
    steps_per_unit, steps = 1 / (bandwidth * TABLE_STEP), float(len(table))
    for row in range(len(distances)):
        total = 0.0
        for column in range(columns):
            at = (distances[row, column] - origin) * steps_per_unit
            value = np.nan
            if 0 <= at < steps:
                step = np.uint32(at)
                x = at - step
                value = table[step, 0] + x * (
                    table[step, 1] + x * (table[step, 2] + x * table[step, 3])
                )
            total += _log_sum(at * TABLE_STEP, points, log_weights)[0] if np.isnan(value) else value
        means[row] = total / columns
    return means
