"""Whether a release's answers may pass: against a limit, and against the last release's."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from hallu import progress
from hallu.arrays import Ints
from hallu.corpus.checking import Batch
from hallu.corpus.columns import id_headers
from hallu.detection.cases import cases_of, groups_of
from hallu.detection.claims import asserts_something
from hallu.detection.protocol import Case
from hallu.detection.result import Check
from hallu.errors import HalluError
from hallu.phrases import counted, percent
from hallu.rates import wording
from hallu.rates.estimate import Difference, Rate, difference, estimate
from hallu.rates.sample import Sample
from hallu.rates.worse import LIKELY_WRONG, got_worse

SHOWN_SPANS = 5
SHOWN_CHARACTERS = 160


@dataclass(frozen=True)
class Answers:
    """A file's checked answers. `names` say which row each is, such as "id 17"."""

    file: str
    names: Sequence[str]
    cases: Sequence[Case]
    checks: Sequence[Check]

    @classmethod
    def of(
        cls, file: str, rows: Batch, check: Callable[[list[Case]], list[Check]], *, samples: bool
    ) -> Self:
        cases = cases_of(rows.rows, samples=samples)
        names = [f"Answer {number}" for number in range(1, len(cases) + 1)]
        for key in id_headers(rows.own.columns)[:1]:
            ids = zip(names, rows.own[key], strict=True)
            names = [name if own in (None, "") else f"{key} {_short(own)}" for name, own in ids]
        return cls(file, names, cases, check(cases))

    def sample(self, questions: Ints) -> Sample:
        probabilities = np.array([check.probability for check in self.checks], float)
        refusals = np.array([not asserts_something(c.response, c.question) for c in self.cases])
        sample = Sample.unlabelled(probabilities, questions, refusals)
        unchecked = np.flatnonzero(np.isnan(sample.risks))
        if len(unchecked):
            first = unchecked[0]
            example = f"Of {self.names[first]}: {self.checks[first].reason}"
            if len(unchecked) == (~refusals).sum():
                raise HalluError(f"No answer in {self.file} has a probability to go by. {example}")
            progress.warn(
                f"In {self.file}, the rate of the others stands in for "
                f"{counted(len(unchecked), 'answer')} that could not be checked. {example}"
            )
        return sample


@dataclass(frozen=True)
class Limits:
    max_rate: float | None = None
    max_refusals: float | None = None

    def __post_init__(self) -> None:
        for limit in (self.max_rate, self.max_refusals):
            if limit is not None and not 0 <= limit <= 1:
                raise HalluError(f"A limit of {limit:g} is not a share. Write 5% as 0.05.")


@dataclass(frozen=True)
class Rule:
    name: str
    failed: bool
    finding: str


@dataclass(frozen=True)
class Doubted:
    """An answer that is likely wrong. `probability_before` is the baseline's, if it got worse."""

    name: str
    question: str | None
    response: str
    probability: float
    probability_before: float | None
    spans: list[dict[str, object]]


@dataclass(frozen=True)
class Gate:
    """`doubted` lists those that got worse first, then the rest, the likeliest first."""

    file: str
    rate: Rate
    baseline: Rate | None
    gap: Difference | None
    limits: Limits
    doubted: list[Doubted]

    @classmethod
    def of(cls, new: Answers, old: Answers | None, limits: Limits) -> Self:
        questions = groups_of([*new.cases, *(old.cases if old else ())])
        sample = new.sample(questions[: len(new.cases)])
        rate, baseline, gap = estimate(sample), None, None
        before: dict[int, float] = {}
        if old:
            earlier = old.sample(questions[len(new.cases) :])
            baseline = estimate(earlier)
            gap = difference(rate, baseline)
            worse = got_worse(sample, earlier)
            before = dict(zip(worse["row"], worse["risk_before"], strict=True))
        risks = sample.risks
        likely = np.flatnonzero(risks >= LIKELY_WRONG).tolist()
        doubted = [
            Doubted(
                new.names[row],
                new.cases[row].question,
                new.cases[row].response,
                float(risks[row]),
                before.get(row),
                new.checks[row].spans,
            )
            for row in sorted(likely, key=lambda row: (row not in before, -risks[row]))
        ]
        return cls(new.file, rate, baseline, gap, limits, doubted)

    @property
    def failed(self) -> bool:
        return any(rule.failed for rule in self.rules())

    def rules(self) -> Iterator[Rule]:
        rate, limits = self.rate, self.limits
        if limits.max_rate is not None:
            yield _limit("max-rate", "the rate is", rate.rate or 0, limits.max_rate)
        if self.baseline and (gap := self.gap):
            finding = (
                f"it is {'' if gap.low > 0 else 'not '}significantly over the baseline's "
                f"{self.baseline.rate:.1%}, at {wording.difference_text(gap)}"
            )
            yield Rule("baseline", gap.low > 0, finding)
        if limits.max_refusals is not None:
            share = rate.refusals / rate.responses
            yield _limit("max-refusals", "refusals are", share, limits.max_refusals)

    def line(self) -> str:
        rate = self.rate
        summary = (
            f"an estimated {wording.rate_text(rate)} of {counted(rate.responses, 'answer')} "
            f"hallucinated, {wording.refusals_text(rate)}"
            + (f", {rate.unchecked:,} unchecked" if rate.unchecked else "")
        )
        findings = [rule.finding for rule in self.rules()] or ["no limit or baseline was given"]
        return f"{'FAIL' if self.failed else 'PASS'}: {'; '.join([summary, *findings])}."

    def notes(self) -> list[str]:
        notes = [wording.DETECTOR_CAVEAT]
        if self.baseline and self.gap:
            notes += wording.comparison_notes(self.file, self.rate, self.baseline, self.gap)
        return notes

    def worst(self, count: int) -> list[str]:
        """Lines that show the first `doubted`, each with its wrong words."""
        lines = []
        for answer in self.doubted[:count]:
            was = answer.probability_before
            lines.append(
                f"{answer.name}: {_likelihood(answer.probability)} likely to be hallucinated"
                + ("" if was is None else f", up from {_likelihood(was)}")
            )
            if answer.question:
                lines.append(f"  Q: {_short(answer.question)}")
            lines.append(f"  A: {_short(answer.response)}")
            for span in answer.spans[:SHOWN_SPANS]:
                evidence = f", against “{_short(span['evidence'])}”" if span["evidence"] else ""
                lines.append(f"  {span['status']}: “{_short(span['text'])}”{evidence}")
        if 0 < count < len(self.doubted):
            lines.append(f"And {len(self.doubted) - count:,} more.")
        return lines


def _limit(name: str, subject: str, share: float, limit: float) -> Rule:
    over = share > limit
    return Rule(
        name, over, f"{subject} {'over' if over else 'within'} the limit of {100 * limit:g}%"
    )


def _likelihood(probability: float) -> str:
    return percent(probability, certain=False)


def _short(text: object) -> str:
    line = " ".join(str(text).split())
    return line if len(line) <= SHOWN_CHARACTERS else line[: SHOWN_CHARACTERS - 1] + "…"
