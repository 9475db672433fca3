"""One probability from whatever evidence a response comes with.

Unfitted, this is the ready-made detector. Fitting trains one small stack over the scorers'
out-of-fold signals for each set of evidence that the labelled responses have, so that a response
without samples is never judged as if it had some.
"""

import copy
import math
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from itertools import combinations
from typing import Self

import numpy as np

from hallu.arrays import Ints
from hallu.detection import ready_made
from hallu.detection.claims import asserts_something
from hallu.detection.estimate import Estimate
from hallu.detection.folds import FOLDS, affordable, known_folds, splits, unseen_folds
from hallu.detection.protocol import (
    EVIDENCE,
    MIN_PER_CLASS,
    Case,
    Evidence,
    Labelled,
    Readings,
    Scorer,
    State,
    evidence_of,
    fitted,
    learns,
    read_all,
    signals_of,
)
from hallu.detection.scorers import with_defaults
from hallu.detection.scorers.fisher import Fisher
from hallu.detection.stack import Stack
from hallu.detection.thresholds import calibrated_band
from hallu.detection.toolkit import Toolkit
from hallu.errors import HalluError

ROWS_FOR_ANY_STACK = 150

_STRENGTH = {"samples": 1, "labelled": 1, "reference": 2, "context": 2}


class TooFewLabelsError(HalluError):
    """A class has too few labelled responses to fit on."""


class Combined:
    """The scorers and what was learned over them. It is a `Learner` itself.

    Attributes:
        stack_rows: Each stack's training rows, just after fitting.
        refusals: How many labelled responses of each class asserted nothing.
    """

    name = "combined"
    version = 2
    evidence = ()

    def __init__(self, scorers: Sequence[Scorer] | None = None) -> None:
        self.scorers = with_defaults() if scorers is None else list(scorers)
        self.stacks: list[Stack] = []
        self.stack_rows: list[Ints] = []
        self.refusals = [0, 0]

    def read(self, cases: Sequence[Case], tools: Toolkit) -> list[Estimate | None]:
        """None where there is nothing to go on."""
        claiming = [case for case in cases if has_claims(case, tools)]
        found = dict(zip(claiming, read_all(self.ready, claiming, tools), strict=True))
        return [
            self.estimate(case, found[case], tools)
            if case in found
            else self.refusal()
            if case.scorable
            else None
            for case in cases
        ]

    def estimate(self, case: Case, readings: Readings, tools: Toolkit) -> Estimate | None:
        """By the stack that uses the strongest, and then the most, of the evidence at hand.

        A source, a reference or samples that the stack has no better substitute for go to the
        ready-made detector.
        """
        if not readings:
            return None
        present = set(evidence_of(signals_of(readings)))
        if self._samples_are_outnumbered(case, readings):
            present.remove("samples")
        usable = [stack for stack in self.stacks if set(stack.evidence) <= present]
        stack = max(usable, key=_rank, default=None)
        if stack is None or any(_outweighs(kind, stack) for kind in present):
            return ready_made.estimate(readings, tools.settings)
        return stack.estimate(readings)

    def refusal(self, without_label: int | None = None) -> Estimate | None:
        """A response that asserts nothing counts as what such labelled responses were, if any."""
        genuine, hallucinated = (n - (c == without_label) for c, n in enumerate(self.refusals))
        if not genuine + hallucinated:
            return None
        summary = (
            "It asserts nothing, like a refusal or a greeting. Of such labelled responses, "
            f"{genuine:,} counted as genuine and {hallucinated:,} as hallucinated."
        )
        score = math.log((hallucinated + 0.5) / (genuine + 0.5))
        return Estimate(score, summary, made_by="refusals", band=calibrated_band)

    def fit(self, training: Labelled, tools: Toolkit) -> None:
        genuine, hallucinated = np.bincount(training.labels, minlength=2)
        if min(hallucinated, genuine) < MIN_PER_CLASS:
            raise TooFewLabelsError(
                f"Fitting needs {MIN_PER_CLASS} labelled responses of each class, and has "
                f"{hallucinated} hallucinated and {genuine} genuine. Import or label more."
            )
        seed = tools.settings.seed
        self.scorers = [fitted(s, training, tools) if learns(s) else s for s in self.scorers]
        refused = [not has_claims(case, tools) for case in training.cases]
        self.refusals = np.bincount(training.labels[refused], minlength=2).tolist()
        sample = affordable(training, seed)
        # The other rows train only the stacks that need no evidence.
        evidence = dict(zip(sample, self._held_out_evidence(training, sample, tools), strict=True))
        # The scorers that learn know a question exactly when it has labelled responses.
        readings = {
            known: [
                own | evidence.get(row, {})
                for row, own in enumerate(self._learned_in_folds(training, tools, known=known))
            ]
            for known in {False, any(Fisher.name in each for each in evidence.values())}
        }
        groups = _fold_groups(training)
        self.stacks, self.stack_rows = [], []
        for kinds, rows in _trainable(readings[False], training.labels, len(sample)):
            table = [readings["labelled" in kinds][row] for row in rows]
            self.stacks.append(
                Stack.fit(kinds, table, training.labels[rows], groups[rows], tools.settings)
            )
            self.stack_rows.append(rows)

    def read_beyond_sample(
        self, training: Labelled, rows: Ints, tools: Toolkit
    ) -> list[Estimate | None]:
        """Training rows whose evidence fitting did not read, each without its own label."""
        learned = self._learned_in_folds(training, tools, known=False)
        found = read_all(self.label_free, training.take(rows).cases, tools)
        return [
            self.estimate(training.cases[row], learned[row] | own, tools)
            for row, own in zip(rows, found, strict=True)
        ]

    def held_out_scores(self, *, known: bool) -> dict[int, tuple[int, float]]:
        """Just after fitting: each training row's best stack, and its log-odds from other folds.

        Unless `known`, rows are scored as if their question had no other labels.
        """
        usable = [i for i, s in enumerate(self.stacks) if known or "labelled" not in s.evidence]
        weakest_first = sorted(usable, key=lambda i: _rank(self.stacks[i]))
        return {
            int(row): (index, score)
            for index in weakest_first
            for row, score in zip(self.stack_rows[index], self.stacks[index].held_out, strict=True)
        }

    @property
    def ready(self) -> list[Scorer]:
        """The scorers that can read: those that need no labels, and those that have had them."""
        return [each for each in self.scorers if not learns(each) or hasattr(each, "state")]

    @property
    def versions(self) -> dict[str, int]:
        return {each.name: each.version for each in (self, *self.scorers)}

    @property
    def label_free(self) -> list[Scorer]:
        return [scorer for scorer in self.scorers if not learns(scorer)]

    @property
    def state(self) -> State:
        """The stacks, and under its name the state of each scorer that has one."""
        own = {each.name: each.state for each in self.scorers if hasattr(each, "state")}
        return {
            "stacks": [asdict(stack) for stack in self.stacks],
            "refusals": self.refusals,
            **own,
        }

    @state.setter
    def state(self, state: State) -> None:
        self.stacks = [Stack(**stack) for stack in state["stacks"]]
        self.refusals = state.get("refusals", [0, 0])
        self.scorers = [copy.copy(scorer) for scorer in self.scorers]
        for scorer in self.scorers:
            if scorer.name in state:
                scorer.state = state[scorer.name]  # type: ignore[attr-defined]

    def without(self, *names: str) -> Self:
        """A copy that lacks these scorers, and the stacks that weigh their signals."""
        rest = copy.copy(self)
        rest.scorers = [scorer for scorer in self.scorers if scorer.name not in names]
        rest.stacks = [stack for stack in self.stacks if not set(names) & set(stack.scorers)]
        return rest

    def _samples_are_outnumbered(self, case: Case, readings: Readings) -> bool:
        """Samples show only what a model believes, so they cannot outvote more labels."""
        signals = signals_of(readings)
        if signals.get("samples.score", 0) * signals.get("labelled.score", 0) >= 0:
            return False
        near = next(each for each in self.scorers if isinstance(each, Fisher)).neighbours(case)
        return near is not None and near.counts[0] + near.copies[1] > len(case.samples)

    def _held_out_evidence(self, training: Labelled, rows: Ints, tools: Toolkit) -> list[Readings]:
        found = read_all(self.label_free, training.take(rows).cases, tools)
        for fisher in (scorer for scorer in self.scorers if isinstance(scorer, Fisher)):
            for own, reading in zip(
                found, fisher.read_held_out(training, rows, tools), strict=True
            ):
                own |= {fisher.name: reading} if reading else {}
        return found

    def _learned_in_folds(
        self, training: Labelled, tools: Toolkit, *, known: bool
    ) -> list[Readings]:
        """Each training row, as read by the learning scorers fitted on the other folds."""
        groups, seed = _fold_groups(training), tools.settings.seed
        folds = known_folds(training.labels, groups, seed) if known else unseen_folds(groups, seed)
        learners = [s for s in self.scorers if learns(s) and not isinstance(s, Fisher)]
        found: dict[int, Readings] = {}
        for kept, held in splits(folds):
            refitted = [fitted(each, training.take(kept), tools) for each in learners]
            found.update(
                zip(held, read_all(refitted, training.take(held).cases, tools), strict=True)
            )
        return [found[row] for row in range(len(training))]


def has_claims(case: Case, tools: Toolkit) -> bool:
    key = case.response, case.question
    [found] = tools.remember("has claims", [key], lambda _: [asserts_something(*key)])
    return bool(found and case.scorable)


def _fold_groups(training: Labelled) -> Ints:
    few_questions = len(np.unique(training.groups)) < FOLDS
    return np.arange(len(training)) if few_questions else training.groups


def _strength(evidence: Sequence[Evidence]) -> int:
    return max((_STRENGTH.get(kind, 0) for kind in evidence), default=0)


def _rank(stack: Stack) -> tuple[int, int, int]:
    return _strength(stack.evidence), len(stack.evidence), len(stack.labels)


def _outweighs(kind: Evidence, stack: Stack) -> bool:
    if kind in stack.evidence:
        return False
    return kind in ("reference", "context") or (kind == "samples" and not _strength(stack.evidence))


def _trainable(
    readings: list[Readings], labels: Ints, read: int
) -> Iterator[tuple[list[Evidence], Ints]]:
    """Each set of evidence with the rows that have at least that, if there are enough of them."""
    present = [evidence_of(signals_of(row)) for row in readings]
    has = {kind: np.array([kind in row for row in present]) for kind in EVIDENCE}
    for size in range(len(has) + 1):
        for kinds in combinations(has, size):
            every = [np.ones(len(labels), bool), *(has[kind] for kind in kinds)]
            rows = np.flatnonzero(np.all(every, axis=0))
            enough = len(rows) >= min(ROWS_FOR_ANY_STACK, read / 2)
            both_classes = np.bincount(labels[rows], minlength=2).min() >= MIN_PER_CLASS
            if enough and both_classes and ("labelled" not in kinds or "question" in kinds):
                yield list(kinds), rows
