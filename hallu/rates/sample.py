"""What a rate is estimated from."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np
from numpy.typing import NDArray

from hallu.arrays import Floats, Ints

Mask = NDArray[np.bool_]

# Of taking a sample that is random for one that is not.
FALSE_ALARM = 0.001


@dataclass(frozen=True)
class Sample:
    """What is known of some responses. Every array has one entry a response.

    Attributes:
        labels: 1, 0, or NaN for none.
        probabilities: The detector's, made without the response's own label, or NaN.
        questions: Responses with the same number are not independent.
        refusals: Responses that assert nothing.
        given: Left out of the draw, and speaking only for themselves: responses that came with a
            label, and blank ones, which need none.
        random: Labels drawn at random from all responses but the `given`. A label that is neither
            was picked by hand, and only bounds the rate.
    """

    labels: Floats
    probabilities: Floats
    questions: Ints
    refusals: Mask
    given: Mask
    random: Mask

    @classmethod
    def unlabelled(cls, probabilities: Floats, questions: Ints, refusals: Mask) -> Self:
        none = np.zeros(len(questions), bool)
        return cls(np.full(len(questions), np.nan), probabilities, questions, refusals, none, none)

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, rows: Ints | Mask) -> Self:
        return type(self)(*(getattr(self, each.name)[rows] for each in fields(self)))

    @property
    def labelled(self) -> Mask:
        return ~np.isnan(self.labels)

    @property
    def imported(self) -> Mask:
        return self.given & self.labelled

    @property
    def unknown(self) -> Mask:
        return ~(self.given | self.labelled)

    @property
    def predictions(self) -> Floats:
        """The probabilities, with 0 for a refusal that the detector left unscored."""
        return np.where(self.refusals & np.isnan(self.probabilities), 0.0, self.probabilities)

    @property
    def risks(self) -> Floats:
        """The label where there is one, else the prediction."""
        return np.where(self.labelled, self.labels, self.predictions)

    def drawn_evenly(self, values: Floats, slack: float = 0) -> bool:
        """Whether the random labels are spread over `values` as chance would spread them.

        This is Kolmogorov's test, with a question counting once. Values within `slack` of each
        other count as equal.
        """
        pool = ~self.given & ~np.isnan(values)
        drawn = pool & self.random
        if not drawn.any():
            return True
        everyone, sampled = np.sort(values[pool]), np.sort(values[drawn])
        gap = max(_lead(everyone, sampled, slack), _lead(sampled, everyone, slack))
        return bool(2 * np.exp(-2 * len(np.unique(self.questions[drawn])) * gap**2) > FALSE_ALARM)


def _lead(ahead: Floats, behind: Floats, slack: float) -> float:
    """By how much, at most, the share of one sorted sample up to a value exceeds the other's."""
    own = np.searchsorted(ahead, ahead, "right") / len(ahead)
    return float((own - np.searchsorted(behind, ahead + slack, "right") / len(behind)).max())
