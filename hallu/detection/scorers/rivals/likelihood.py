"""Perplexity and length-normalised entropy: how unlikely the model found what was written."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean

from hallu.detection.protocol import Case, Reading
from hallu.detection.reader import Reader
from hallu.detection.scorers.rivals.answers import answer_sets
from hallu.detection.toolkit import Toolkit
from hallu.logprobs import TokenLogprobs


@dataclass(frozen=True)
class Likelihoods:
    """Where token probabilities come from: the `reader`, or without one the writer.

    A case's samples are bare texts, so `kept` has the writer's by topic and response.
    """

    reader: Reader | None = None
    kept: Mapping[tuple[str | None, str], TokenLogprobs] = field(default_factory=dict)

    def surprise(self, cases: Sequence[Case], tools: Toolkit) -> dict[Case, float]:
        """The mean negative log-probability of each response that has token probabilities."""
        found: Sequence[TokenLogprobs | None] = (
            self.reader.logprobs(cases, tools)
            if self.reader
            else [case.logprobs or self.kept.get((case.topic, case.response)) for case in cases]
        )
        return {
            case: -fmean(tokens.logprobs)
            for case, tokens in zip(cases, found, strict=True)
            if tokens and tokens.logprobs
        }


@dataclass(frozen=True)
class Perplexity:
    """The logarithm of the response's perplexity."""

    likelihoods: Likelihoods
    name = "perplexity"
    version = 1
    evidence = ()

    def read(self, cases: Sequence[Case], tools: Toolkit) -> list[Reading | None]:
        surprise = self.likelihoods.surprise(cases, tools)
        return [Reading(surprise[case]) if case in surprise else None for case in cases]


@dataclass(frozen=True)
class LengthNormalisedEntropy:
    """The same, averaged over the response and its samples."""

    likelihoods: Likelihoods
    name = "ln_entropy"
    version = 1
    evidence = ("samples",)

    def read(self, cases: Sequence[Case], tools: Toolkit) -> list[Reading | None]:
        sets, answers = answer_sets(cases)
        surprise = self.likelihoods.surprise(answers, tools)
        known = ([surprise[answer] for answer in own if answer in surprise] for own in sets)
        return [Reading(fmean(values)) if len(values) > 1 else None for values in known]
