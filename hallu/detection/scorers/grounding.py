"""Is the response supported by a reference answer, or by its source text?"""

from collections.abc import Sequence
from typing import Self

from hallu.detection.protocol import Case, Labelled, Reading
from hallu.detection.scorers.support.reference import read_against_references
from hallu.detection.scorers.support.source import read_against_sources
from hallu.detection.toolkit import Toolkit


class Grounding:
    def __init__(self, tools: Toolkit) -> None:
        self._tools = tools

    def fit(self, training: Labelled) -> Self:
        return self

    def read(self, cases: Sequence[Case]) -> list[Reading | None]:
        usable = [case for case in cases if case.scorable and (case.reference or case.context)]
        found = self._tools.remember("grounding", usable, self._read_all)
        readings = dict(zip(usable, found, strict=True))
        return [readings.get(case) for case in cases]

    def _read_all(self, cases: list[Case]) -> list[Reading]:
        answers = iter(read_against_references(self._tools, [c for c in cases if c.reference]))
        sources = iter(read_against_sources(self._tools, [c for c in cases if c.context]))
        return [
            _merged(
                [
                    next(found)
                    for found, has in ((answers, c.reference), (sources, c.context))
                    if has
                ]
            )
            for c in cases
        ]


def _merged(parts: list[Reading]) -> Reading:
    """A response must satisfy both kinds of evidence, so the worse score stands."""
    return Reading(
        max(part.score for part in parts),
        " ".join(part.summary for part in parts),
        {name: value for part in parts for name, value in part.signals.items()},
        tuple(finding for part in parts for finding in part.findings),
    )
