"""A response and its samples as one set of answers, for the methods that score a question."""

from collections.abc import Sequence
from dataclasses import replace

from hallu.detection.protocol import Case

Answers = tuple[Case, ...]


def answers_of(case: Case) -> Answers:
    """In the order of their texts, so that it does not matter which of them is the response."""
    texts = sorted((case.response, *case.samples))
    return tuple(replace(case, response=text, samples=(), logprobs=None) for text in texts)


def answer_sets(cases: Sequence[Case]) -> tuple[list[Answers], list[Case]]:
    """Each case's answers, and all of the distinct ones."""
    sets = [answers_of(case) for case in cases]
    return sets, list(dict.fromkeys(answer for answers in sets for answer in answers))
