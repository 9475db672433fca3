"""What the scorers' readings of a response come to."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

from hallu.detection.protocol import Evidence, Reading, Readings
from hallu.detection.thresholds import Band


@dataclass(frozen=True, kw_only=True)
class Estimate(Reading):
    """Its score is log-odds of hallucination.

    Attributes:
        made_by: A fitted stack, the ready-made detector, or the labels of other refusals.
        evidence: The kinds that counted.
        pushes: How far each scorer that counted moved the log-odds.
        band: The verdict thresholds for an error rate. None if the score is not calibrated.
    """

    made_by: Literal["stack", "ready-made", "refusals"]
    readings: Readings = field(default_factory=dict, repr=False)
    evidence: list[Evidence] = field(default_factory=list)
    pushes: dict[str, float] = field(default_factory=dict)
    band: Callable[[float], Band] | None = None
