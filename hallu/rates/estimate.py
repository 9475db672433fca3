"""A hallucination rate with its 95% interval, and the difference between two. See docs/rates.md.

The rate is that of the system behind the responses, so the interval also counts the luck of which
questions were asked. That is why it keeps a width when every response is labelled.
"""

import math
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from hallu.arrays import Floats, Ints
from hallu.rates.sample import Mask, Sample

Method = Literal["exact", "ppi++", "labels", "detector", "none"]

Z_95 = 1.959964
# A variance measured on a few errors is mostly too small. With this many questions in the rarer
# class, it weighs as much as the cautious variance.
DOUBTED_QUESTIONS = 3


@dataclass(frozen=True)
class Rate:
    """
    Attributes:
        random: How many of the labels are a random sample.
        unchecked: Responses with neither a label nor a probability.
        rate: None if `method` is "none". The interval is then all that the labels allow.
        labels_to_halve: More random labels that would halve the interval. None if labelling every
            response would not, or if the rate does not rest on random labels.
        errors: Each question's part in the rate's error.
        error_scale: Turns those into standard errors. 0 where they could not be measured.
    """

    responses: int
    labelled: int
    random: int
    refusals: int
    unchecked: int
    method: Method
    rate: float | None
    low: float
    high: float
    labels_to_halve: int | None
    errors: dict[int, float] = field(repr=False)
    error_scale: float = field(repr=False)


@dataclass(frozen=True)
class Difference:
    """One rate minus another. `shared` counts the questions that both answered."""

    difference: float
    low: float
    high: float
    shared: int


def estimate(sample: Sample) -> Rate:
    """The rate of one or more responses, by the best method that their labels allow."""
    count, known = len(sample), float(np.nansum(sample.labels))
    least, most = known / count, (known + float(sample.unknown.sum())) / count
    # Whatever the other responses are, the interval would lie within this once they were labelled.
    size = _worth(_clusters(sample.questions), np.ones(count))
    low, high = wilson(least, size)[0], wilson(most, size)[1]
    method, given, drawn = _design(sample)
    rate = to_halve = None
    errors, scale = dict.fromkeys(sample.questions.tolist(), 0.0), 0.0
    if method != "none":
        fit = _Fit(sample, given, drawn, method)
        rate = float(np.clip(fit.rate, least, most))
        size, scale = fit.precision(rate)
        if scale:
            errors = dict(zip(sorted(errors), fit.errors.tolist(), strict=True))
        low, high = np.clip(wilson(rate, size), low, high)
        if method in ("ppi++", "labels"):
            to_halve = fit.labels_for((high - low) / 2, rate, size)
    return Rate(
        responses=count,
        labelled=int(sample.labelled.sum()),
        random=int(sample.random.sum()),
        refusals=int(sample.refusals.sum()),
        unchecked=int(np.isnan(sample.risks).sum()),
        method=method,
        rate=rate,
        low=float(low),
        high=float(high),
        labels_to_halve=to_halve,
        errors=errors,
        error_scale=scale,
    )


def difference(new: Rate, old: Rate) -> Difference | None:
    """`new` minus `old`. None if either has no rate.

    A question that both answered moves both rates together, so its difficulty cancels.
    """
    if new.rate is None or old.rate is None:
        return None
    shared = new.errors.keys() & old.errors.keys()
    together = sum(new.errors[question] * old.errors[question] for question in shared)
    if new.method == old.method == "detector" and new.error_scale and old.error_scale:
        # Probabilities vary far less than labels. One wrong answer's worth of variance is added,
        # so that a slight drift, or a handful of questions, is not taken for a change.
        apart = sum(error**2 for rate in (new, old) for error in rate.errors.values())
        slack = max(1 / (rate.responses * len(rate.errors)) for rate in (new, old))
        down = up = Z_95 * np.sqrt(apart - 2 * together + slack)
    else:
        # Newcombe's method, which keeps the skew of each rate's own interval.
        correlation = together * new.error_scale * old.error_scale
        down, up = (
            np.sqrt(one**2 + other**2 - 2 * correlation * one * other)
            for one, other in (
                (new.rate - new.low, old.high - old.rate),
                (new.high - new.rate, old.rate - old.low),
            )
        )
    gap = new.rate - old.rate
    return Difference(gap, float(max(gap - down, -1)), float(min(gap + up, 1)), len(shared))


def wilson(share: Any, size: Any) -> tuple[Any, Any]:
    """The 95% score interval of a share seen in `size` independent responses. Takes arrays too."""
    centre = share * size + Z_95**2 / 2
    margin = Z_95 * np.sqrt(size * share * (1 - share) + Z_95**2 / 4)
    low, high = ((centre + sign * margin) / (size + Z_95**2) for sign in (-1, 1))
    return np.clip(low, 0, share), np.clip(high, share, 1)


def _design(sample: Sample) -> tuple[Method, Mask, Mask]:
    """The method, the responses that speak for themselves, and those that speak for the rest."""
    scored = ~np.isnan(sample.probabilities)
    if not sample.unknown.any():
        return "exact", ~sample.unknown, sample.unknown
    if sample.random.any():
        return "ppi++" if scored.any() else "labels", sample.given, sample.random
    given = sample.labelled | sample.refusals
    drawn = scored & ~given
    return "detector" if drawn.any() or given.all() else "none", given, drawn


def _clusters(questions: Ints) -> Ints:
    """With a single question, the rate is that question's, and its responses are independent."""
    distinct, clusters = np.unique(questions, return_inverse=True)
    return clusters if len(distinct) > 1 else np.arange(len(questions))


def _worth(clusters: Ints, weights: Floats) -> float:
    """Kish's effective size: what the responses are worth if those of a cluster always agree."""
    totals = np.bincount(clusters, weights)
    return float(totals.sum() ** 2 / (totals**2).sum())


class _Fit:
    """PPI++ as a function of a few sums, so that leaving a question out is one subtraction.

    Without a detector its weight is 0. Without labels, the probabilities stand in for them.
    """

    def __init__(self, sample: Sample, given: Mask, drawn: Mask, method: Method) -> None:
        self.clusters, self.one_question = (
            _clusters(sample.questions),
            np.ptp(sample.questions) == 0,
        )
        self.drawn, self.rest, self.unlabelled = drawn, ~given, int(sample.unknown.sum())
        self.weights = given + drawn * self.rest.sum() / max(drawn.sum(), 1)
        y = self.values = np.where(given | drawn, sample.risks, 0)
        f = np.zeros(len(sample))
        if method == "ppi++":
            f = np.nan_to_num(sample.predictions, nan=float(np.nanmean(sample.probabilities)))
        terms = [given, given * y, self.rest, self.rest * f]
        terms += [drawn * term for term in (1, y, f, f * f, f * y)]
        sums = np.array([np.bincount(self.clusters, term) for term in terms])
        total = sums.sum(axis=1, keepdims=True)
        self.rate, weight = (float(each[0]) for each in self._solve(total))
        self.residuals = (y - weight * f)[drawn]
        without_each = self._solve(total - sums)[0]
        self.errors = (without_each.mean() - without_each) * np.sqrt(1 - 1 / len(without_each))

    @staticmethod
    def _solve(sums: Floats) -> tuple[Floats, Floats]:
        """The rate, and the detector's weight λ. NaN where no drawn response is left."""
        given, given_errors, rest, rest_f, drawn, *moments = sums
        with np.errstate(invalid="ignore", divide="ignore"):
            y, f, ff, fy = (moment / np.where(drawn > 0, drawn, np.nan) for moment in moments)
            weight = np.where(ff - f * f > 1e-9, (fy - f * y) / (ff - f * f), 0).clip(0, 1)
            errors = np.where(rest > 0, rest * y + weight * (rest_f - rest * f), 0)
            return (given_errors + errors) / (given + rest), weight

    def precision(self, rate: float) -> tuple[float, float]:
        """How many independent labels would be as precise, and the `error_scale`.

        It is a jackknife over questions, drawn towards the cautious variance while errors are few.
        """
        cautious = 1 / _worth(self.clusters, self.weights)
        if not 0 < rate < 1 or np.isnan(self.errors).any():
            return 1 / cautious, 0.0
        count, of_one_label = len(self.values), rate * (1 - rate)
        # A probability stands for a label that could fall either way.
        chance = (self.weights / count) ** 2 @ (self.values * (1 - self.values))
        measured = (self.errors @ self.errors + chance) / of_one_label
        trust = self._trust()
        variance = max(trust * measured + (1 - trust) * cautious, 1 / count)
        scale = 0 if self.one_question else np.sqrt(trust / (variance * of_one_label))
        return 1 / min(variance, cautious), float(scale)

    def _trust(self) -> float:
        seen = self.drawn if self.drawn.any() else ~self.rest
        rarer = min(
            np.bincount(self.clusters, seen * values).clip(max=1).sum()
            for values in (self.values, 1 - self.values)
        )
        return float(rarer**2 / (rarer**2 + DOUBTED_QUESTIONS**2))

    def labels_for(self, width: float, rate: float, size: float) -> int | None:
        """How many more random labels would bring the interval down to `width`.

        Labels shrink one part of the variance. The part from the choice of questions lasts.
        """
        count, rest, drawn = len(self.values), self.rest.sum(), self.drawn.sum()
        shrinking = (rest / count) ** 2 * (1 / drawn - 1 / rest) * self.residuals.var()
        lasting = (np.nansum(self.errors**2) - shrinking) / max(rate * (1 - rate), 1e-9)
        lasting = np.clip(lasting, 1 / count, 1 / _worth(self.clusters, np.ones(count)))
        left = (1 / np.arange(drawn + 1, rest + 1) - 1 / rest) / (1 / drawn - 1 / rest)
        low, high = wilson(rate, 1 / (lasting + (1 / size - lasting) * left))
        enough = np.flatnonzero(high - low <= width)
        # A draw that lands on a label picked by hand costs nothing.
        return math.ceil((enough[0] + 1) * self.unlabelled / len(left)) if len(enough) else None
