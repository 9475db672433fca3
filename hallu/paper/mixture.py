"""A Gaussian KDE in the form that is stored. Drawing one needs only NumPy."""

from dataclasses import dataclass

import numpy as np

from hallu.arrays import Floats, Singles


@dataclass(frozen=True, eq=False)
class Mixture:
    """Gaussians of one bandwidth at ascending `points`, with `weights` that add up to 1."""

    bandwidth: float
    points: Singles
    weights: Singles

    def density(self, at: Floats) -> Floats:
        """For drawing: it underflows in the tails, where `Kde` does not."""
        z = (at[:, None] - self.points) / self.bandwidth
        total: Floats = (np.exp(-0.5 * z * z) * self.weights).sum(axis=1)
        return total / (self.bandwidth * float(np.sqrt(2 * np.pi)))
