"""Which response to label next, such that some labels stay a fair sample to measure on."""

from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

Order = Literal["uncertain", "random"]
Mask = NDArray[np.bool_]

DEFAULT_ORDER: Order = "uncertain"
RANDOM_EVERY = 4


class Draw(NamedTuple):
    response_id: int
    drawn: Literal["random", "chosen"] | None


def next_draw(
    scores: NDArray[np.float64], available: Mask, chosen: Mask, done: int, order: Order, seed: int
) -> Draw | None:
    """The next response among those `available`, after `done` labels of which some were `chosen`.

    Every response has a seeded lot, and random draws go up the lots. The lowest are never chosen
    for being hard, or the random draws would be left with the easy ones.
    """
    if not available.any():
        return None
    lots = np.random.default_rng(seed).random(len(scores))
    choosable = available & ~np.isnan(scores) & (lots >= 1 / RANDOM_EVERY)
    if order == "uncertain" and done % RANDOM_EVERY and choosable.any():
        return Draw(int(np.where(choosable, np.abs(scores), np.inf).argmin()), "chosen")
    lowest = int(np.where(available, lots, np.inf).argmin())
    depleted = chosen.any() and lots[lowest] >= 1 / RANDOM_EVERY
    return Draw(lowest, "chosen" if depleted else "random")
