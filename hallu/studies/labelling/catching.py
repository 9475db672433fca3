"""What share of a study's hallucinations is caught by reading its ranking from the top.

Labels count as they are, and only the unlabelled responses are estimated. So every figure is one
that some labelling of those would give, and with none of them left it is exact.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from hallu.arrays import Floats, Ints
from hallu.audit.queue import Mask
from hallu.phrases import counted, percent, ranged

Basis = Literal["every label", "random labels", "probabilities", "nothing"]

USUALLY_READ = 10
MIN_HALLUCINATIONS = 5
SIMULATIONS = 1000
BY_ONE_MODEL = "the responses by the model that stands for “hallucinated”"


@dataclass(frozen=True)
class Catch:
    """`curve` has a row for each percent `read`: its `responses`, and `caught`, `low`, `high`.

    Attributes:
        sampled: Hallucinations among the labels that were drawn at random.
        unscored: Unlabelled responses without a probability.
    """

    curve: pd.DataFrame
    basis: Basis
    sampled: int
    unlabelled: int
    unscored: int

    def finding(self, read: int, *, labels_name_the_model: bool = False) -> str:
        at = self.curve.iloc[read]
        reading = f"the top {read}% ({counted(int(at['responses']), 'response')})"
        sought = BY_ONE_MODEL if labels_name_the_model else "the hallucinations"
        if self.basis == "probabilities":
            share = percent(at["caught"])
            about = "about " * share[0].isdigit()
            return (
                f"The detector expects that reading {reading} catches {about}{share} of {sought}."
            )
        if self.basis != "nothing":
            caught = ranged(at["caught"], at["low"], at["high"], share=True)
            return f"Reading {reading} catches {caught} of {sought}."
        if not self.unlabelled:
            return "No response is labelled hallucinated, so there is nothing to catch."
        return f"The responses are ranked, but it takes labels to say what {reading} holds."

    @property
    def method(self) -> str:
        """What the figures rest on, or what they still need."""
        measure = (
            f"It is measured once {MIN_HALLUCINATIONS} of Review's random draws are labelled "
            f"hallucinated ({self.sampled} so far)."
        )
        unlabelled = f"the {counted(self.unlabelled, 'response')} without a label"
        left_out = f" It leaves out {self.unscored:,} with no probability." * bool(self.unscored)
        return {
            "every label": "Exact for these responses, all of which are labelled.",
            "random labels": f"Labels count as they are. For {unlabelled}, those drawn at random "
            "stand in, with a 95% interval.",
            "probabilities": f"For {unlabelled} this takes the detector's word, which may be off."
            f"{left_out} {measure}",
            "nothing": measure * bool(self.unlabelled),
        }[self.basis]


def catch(rows: pd.DataFrame, seed: int = 0) -> Catch:
    """From all of a study's responses, riskiest first, with their labels and probabilities."""
    read = np.arange(101) / 100
    cuts = np.ceil(np.round(read * len(rows), 6)).astype(np.int64)
    labels, chances = (
        rows[name].to_numpy(float, na_value=np.nan) for name in ("label", "probability")
    )
    known, unlabelled = labels == 1, np.isnan(labels)
    drawn = (rows["label_drawn"] == "random").to_numpy(bool, na_value=False) & ~unlabelled
    chosen = (rows["label_drawn"] == "chosen").to_numpy(bool, na_value=False) & ~unlabelled
    expected = np.where(unlabelled, np.nan_to_num(chances), known)

    basis: Basis = "nothing"
    figures = np.full((3, len(cuts)), np.nan)
    if (known & drawn).sum() >= MIN_HALLUCINATIONS and unlabelled.any():
        basis, figures = "random labels", _simulated(known, unlabelled, drawn, chosen, cuts, seed)
    elif expected[unlabelled].any() or (known.any() and not unlabelled.any()):
        basis = "probabilities" if unlabelled.any() else "every label"
        above, below = _either_side(expected, cuts)
        figures[:] = above / (above + below)
    curve = pd.DataFrame({"read": read, "responses": cuts})
    curve[["caught", "low", "high"]] = figures.T
    counts = (known & drawn, unlabelled, unlabelled & np.isnan(chances))
    return Catch(curve, basis, *(int(mask.sum()) for mask in counts))


def _simulated(
    known: Mask, unlabelled: Mask, drawn: Mask, chosen: Mask, cuts: Ints, seed: int
) -> Floats:
    """The median share caught and its interval, over labellings that fit the random draws.

    Above and below each cut the draws give a rate, from Jeffreys' posterior. It holds for the
    unlabelled and the `chosen` together, since the chosen are no fair sample and nor is the rest.
    """
    rng = np.random.default_rng(seed)
    found, unknown, hits, misses = (
        _either_side(mask, cuts) for mask in (known, unlabelled, drawn & known, drawn & ~known)
    )
    rates = rng.beta(hits + 0.5, misses + 0.5, (SIMULATIONS, *hits.shape))
    undrawn = rng.binomial(unknown + _either_side(chosen, cuts), rates)
    totals = found + np.clip(undrawn - _either_side(chosen & known, cuts), 0, unknown)
    caught, low, high = np.quantile(totals[:, 0] / totals.sum(1), [0.5, 0.025, 0.975], axis=0)
    # With a handful unlabelled, nearly every simulation can agree on what is still open.
    same = low == high
    low[same] = (found[0] / (found.sum(0) + unknown[1]))[same]
    high[same] = ((found[0] + unknown[0]) / (found.sum(0) + unknown[0]))[same]
    # Reading more never catches less. Sorting keeps each figure within what is possible.
    return np.sort([caught, low, high])


def _either_side(values: np.ndarray, cuts: Ints) -> np.ndarray:
    """Sums above and below each cut, shape (2, cuts)."""
    running = np.concatenate([[0], np.cumsum(values)])
    return np.array([running[cuts], running[-1] - running[cuts]])
