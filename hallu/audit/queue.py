"""Which response to label next, such that some labels stay a fair sample to measure on."""

from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hallu.arrays import Floats

Order = Literal["uncertain", "random"]
Mask = NDArray[np.bool_]

DEFAULT_ORDER: Order = "uncertain"
RANDOM_EVERY = 4


class Draw(NamedTuple):
    response_id: int
    drawn: Literal["random", "chosen"] | None


def next_draw(scores: Floats, available: Mask, done: int, order: Order, seed: int) -> Draw | None:
    """The next response among those `available`, after `done` labels.

    Every response has a seeded lot, and random draws go up the lots. The lowest are never chosen
    for being hard, so that a random draw seldom meets a response that has its label already.
    """
    if not available.any():
        return None
    lots = _lots(len(scores), seed)
    choosable = available & ~np.isnan(scores) & (lots >= 1 / RANDOM_EVERY)
    if order == "uncertain" and done % RANDOM_EVERY and choosable.any():
        return Draw(int(np.where(choosable, np.abs(scores), np.inf).argmin()), "chosen")
    return Draw(int(np.where(available, lots, np.inf).argmin()), "random")


def passed_over(chosen: Mask, drawn: int, seed: int) -> list[int]:
    """The `chosen` responses whose lots come before that of the one just `drawn` at random.

    They would have been drawn, and so belong to the sample. Without them it would lack the very
    cases that were picked for looking hard or wrong.
    """
    lots = _lots(len(chosen), seed)
    return [int(row) for row in np.flatnonzero(chosen & (lots < lots[drawn]))]


def _lots(count: int, seed: int) -> Floats:
    return np.random.default_rng(seed).random(count)
