"""Rates in sentences."""

from hallu.phrases import counted, percent, ranged
from hallu.rates.estimate import Difference, Rate

NOTED_RISE_IN_REFUSALS = 0.005
DETECTOR_CAVEAT = (
    "This is the detector's estimate. Its interval leaves out the detector's own bias, which only "
    "labels drawn at random can measure."
)
NO_RATE_OF_MODELS = (
    "This study's labels only say which model wrote a text. A rate of them is that model's share "
    "of the responses, and says nothing of how often it is wrong."
)


def rate_text(rate: Rate) -> str:
    """Such as "25% (22% to 28%)"."""
    return "unknown" if rate.rate is None else ranged(rate.rate, rate.low, rate.high, share=True)


def difference_text(gap: Difference) -> str:
    """Such as "+4.0 points (-1.2 to +9.3)"."""
    value, low, high = (f"{100 * x:+.1f}" for x in (gap.difference, gap.low, gap.high))
    return f"{value} points ({low} to {high})"


def refusals_text(rate: Rate) -> str:
    share = f" ({percent(rate.refusals / rate.responses)})" if rate.refusals else ""
    return counted(rate.refusals, "refusal") + share


def basis(rate: Rate) -> str:
    """What a rate rests on."""
    sample = f"{counted(rate.random, 'label')} drawn at random"
    return {
        "exact": "Every response is labelled, so the rate is exact for these responses. The 95% "
        "interval is for other questions like these.",
        "ppi++": f"It combines {sample} with the detector's probabilities (PPI++). The 95% "
        "interval holds however good or bad the detector is.",
        "labels": f"It rests on {sample}, without the detector's help.",
        "detector": DETECTOR_CAVEAT,
        "none": "A rate needs labels drawn at random, or responses that the detector has scored.",
    }[rate.method]


def narrowing(rate: Rate) -> str | None:
    """What would halve the interval, where it rests on random labels."""
    if rate.method not in ("ppi++", "labels"):
        return None
    if rate.labels_to_halve is None:
        return (
            "Labelling all of the rest would narrow the interval, but not by half: that also "
            "takes more questions."
        )
    more = counted(rate.labels_to_halve, "more random label")
    return f"About {more} would halve the interval."


def comparison_notes(name: str, new: Rate, old: Rate, gap: Difference) -> list[str]:
    """How to read the gap between `new`, which goes by `name`, and `old`."""
    notes = [
        f"The comparison is paired on {counted(gap.shared, 'shared question')}."
        if gap.shared
        else "The two share no question, so a gap may come from what they were asked."
    ]
    if new.refusals / new.responses - old.refusals / old.responses >= NOTED_RISE_IN_REFUSALS:
        notes.append(
            f"{name} has {refusals_text(new)}, up from {refusals_text(old)}. "
            "Refusing lowers the rate without answering better."
        )
    return notes
