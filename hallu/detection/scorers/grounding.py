"""Is the response supported by a reference answer, or by its source text?"""

from collections.abc import Sequence

from hallu.detection.protocol import Case, Reading
from hallu.detection.scorers.support.reference import read_against_references
from hallu.detection.scorers.support.source import read_against_sources
from hallu.detection.toolkit import Toolkit


class Grounding:
    name = "grounding"
    version = 2
    evidence = ("reference", "context")

    def read(self, cases: Sequence[Case], tools: Toolkit) -> list[Reading | None]:
        answers = iter(read_against_references(tools, [c for c in cases if c.reference]))
        sources = iter(read_against_sources(tools, [c for c in cases if c.passages]))
        return [
            _merged(next(answers) if c.reference else None, next(sources) if c.passages else None)
            for c in cases
        ]


def _merged(*readings: Reading | None) -> Reading | None:
    """A response must satisfy both kinds of evidence, so the worse score stands, and leads."""
    parts = sorted(filter(None, readings), key=lambda part: -part.score)
    if not parts:
        return None
    return Reading(
        parts[0].score,
        " ".join(part.summary for part in parts),
        {name: value for part in parts for name, value in part.signals.items()},
        tuple(finding for part in parts for finding in part.findings),
        tuple(span for part in parts for span in part.spans),
    )
