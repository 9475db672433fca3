"""One probability from whatever evidence a response comes with.

The other detectors' out-of-fold signals train one small stack for each mix of evidence that the
labelled responses have, so that a response without samples is never judged as if it had some.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from itertools import combinations
from typing import Any, Self, get_args

import numpy as np

from hallu.arrays import Ints
from hallu.detection.folds import FOLDS, known_folds, unseen_folds, whole_questions
from hallu.detection.protocol import MIN_PER_CLASS, Case, Detector, Evidence, Labelled, Reading
from hallu.detection.scorers.consistency import Consistency
from hallu.detection.scorers.fisher import Fisher
from hallu.detection.scorers.grounding import Grounding
from hallu.detection.scorers.text import Text
from hallu.detection.sentences import word_count
from hallu.detection.stack import Stack
from hallu.detection.toolkit import Toolkit
from hallu.errors import HalluError

LABEL_FREE: dict[str, Callable[[Toolkit], Detector]] = {
    "consistency": Consistency,
    "grounding": Grounding,
}
ROWS_FOR_ANY_MIX = 150
# Entailment costs about as much per response as this many words of it do. The budget comes to
# some 2,000 one-line answers, or 550 of 150 words.
WORDS_PER_RESPONSE = 40
WORD_BUDGET = 105_000

_STRENGTH: dict[str, int] = {
    "question": 0,
    "samples": 1,
    "labelled": 1,
    "reference": 2,
    "context": 2,
}


@dataclass(frozen=True, kw_only=True)
class Judgement(Reading):
    """The combined reading. Its score is calibrated log-odds, unless there is `untrained` evidence.

    Attributes:
        untrained: Evidence stronger than any that the stack knows, which no labelled response had.
            Its label-free score is added to `calibrated`, the stack's own log-odds.
        unused: Evidence that was read, and is shown, but does not count.
    """

    stack: Stack
    calibrated: float
    untrained: list[Evidence]
    unused: list[Evidence]
    readings: dict[str, Reading] = field(repr=False)


def affordable(rows: Labelled, seed: int, share: float = 1) -> Ints:
    """The rows, in whole questions, whose evidence can be read in a few minutes on a CPU."""
    seen = set()
    costs = np.full(len(rows), 5)
    for row, case in enumerate(rows.cases):
        if (case.topic, case.response) not in seen:
            seen.add((case.topic, case.response))
            costs[row] = WORDS_PER_RESPONSE + word_count(case.response)
    return whole_questions(rows.groups, costs, share * WORD_BUDGET, seed)


def evidence_of(signals: dict[str, float]) -> list[Evidence]:
    present = {name.partition(".")[0] for name in signals}
    return [kind for kind in get_args(Evidence) if kind in present]


def all_signals(readings: Sequence[Reading | None]) -> dict[str, float]:
    return {
        name: value for reading in readings if reading for name, value in reading.signals.items()
    }


class Combined:
    """Without `neighbours`, labelled responses to the same question are not read."""

    def __init__(self, tools: Toolkit, *, neighbours: bool = True) -> None:
        self._tools = tools
        self._neighbours = neighbours
        self._text, self._fisher = Text(tools), Fisher(tools)
        self._label_free = {name: kind(tools) for name, kind in LABEL_FREE.items()}
        self.stacks: list[Stack] = []
        self.stack_rows: list[Ints] = []

    def fit(self, training: Labelled) -> Self:
        hallucinated, genuine = int(training.labels.sum()), int((1 - training.labels).sum())
        if min(hallucinated, genuine) < MIN_PER_CLASS:
            raise HalluError(
                f"Fitting needs {MIN_PER_CLASS} labelled responses of each class, and has "
                f"{hallucinated} hallucinated and {genuine} genuine. Import or label more."
            )
        seed = self._tools.settings.seed
        self._text.fit(training)
        self._fisher.fit(training if self._neighbours else training.take(np.arange(0)))
        sample = affordable(training, seed)
        evidence = self._held_out_evidence(training, sample)
        groups = _fold_groups(training)
        # The text models know a question exactly when it has labelled responses.
        signals = {}
        for known in {False, any("labelled.score" in row for row in evidence)}:
            folds = (
                known_folds(training.labels, groups, seed) if known else unseen_folds(groups, seed)
            )
            text = self._text.read_held_out(training, folds)
            signals[known] = [r.signals | row for r, row in zip(text, evidence, strict=True)]
        self.stacks, self.stack_rows = [], []
        for mix, rows in _trainable_mixes(signals[False], training.labels, len(sample)):
            table = signals["labelled" in mix]
            names = [
                name for name in table[rows[0]] if name.partition(".")[0] in ("response", *mix)
            ]
            x = np.array([[table[row][name] for name in names] for row in rows])
            self.stacks.append(Stack.fit(mix, names, x, training.labels[rows], groups[rows], seed))
            self.stack_rows.append(rows)
        return self

    def read(self, cases: Sequence[Case]) -> list[Judgement | None]:
        detectors: dict[str, Detector] = {
            "text": self._text,
            "fisher": self._fisher,
            **self._label_free,
        }
        found = {name: detector.read(cases) for name, detector in detectors.items()}
        return [
            self._judge({name: own for name, column in found.items() if (own := column[row])})
            if case.scorable
            else None
            for row, case in enumerate(cases)
        ]

    def read_beyond_sample(self, training: Labelled, rows: Ints) -> list[Judgement]:
        """Training rows whose evidence fitting did not read, with text signals from other folds."""
        folds = unseen_folds(_fold_groups(training), self._tools.settings.seed)
        text, cases = self._text.read_held_out(training, folds), training.take(rows).cases
        found = {name: detector.read(cases) for name, detector in self._label_free.items()}
        return [
            self._judge({"text": text[row]} | {n: r for n, c in found.items() if (r := c[place])})
            for place, row in enumerate(rows)
        ]

    def stack_for(self, evidence: Sequence[Evidence]) -> Stack:
        """The stack that uses the strongest, and then the most, of the evidence at hand."""
        usable = [stack for stack in self.stacks if set(stack.evidence) <= set(evidence)]
        return max(usable, key=_rank)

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

    def to_json(self) -> dict[str, Any]:
        return {"text": self._text.to_json(), "stacks": [asdict(stack) for stack in self.stacks]}

    @classmethod
    def from_json(cls, tools: Toolkit, stored: dict[str, Any], training: Labelled) -> Self:
        combined = cls(tools)
        combined._text = Text.from_json(tools, stored["text"])
        combined._fisher.fit(training)
        combined.stacks = [Stack(**stack) for stack in stored["stacks"]]
        return combined

    def _held_out_evidence(self, training: Labelled, rows: Ints) -> list[dict[str, float]]:
        """Signals from evidence for `rows`. The others train only the text-only stacks."""
        cases = training.take(rows).cases
        columns = [detector.read(cases) for detector in self._label_free.values()]
        if self._neighbours:
            columns.append(self._fisher.read_held_out(rows))
        evidence: list[dict[str, float]] = [{} for _ in training.cases]
        for row, *readings in zip(rows, *columns, strict=True):
            evidence[row] = all_signals(readings)
        return evidence

    def _judge(self, readings: dict[str, Reading]) -> Judgement:
        signals = all_signals(list(readings.values()))
        present = evidence_of(signals)
        stack = self.stack_for(present)
        spare = [kind for kind in present if kind not in stack.evidence]
        untrained: list[Evidence] = [
            k for k in spare if k != "labelled" and _STRENGTH[k] > _strength(stack.evidence)
        ]
        calibrated = stack.log_odds(signals)
        # What the study knows of the wording must not outvote a reference or a source.
        own = float(np.clip(calibrated, -1, 1)) if _strength(untrained) > 1 else calibrated
        score = own + sum(signals[f"{kind}.score"] for kind in untrained)
        return Judgement(
            score,
            "",
            signals,
            tuple(finding for reading in readings.values() for finding in reading.findings),
            stack=stack,
            calibrated=calibrated,
            untrained=untrained,
            unused=[kind for kind in spare if kind not in untrained],
            readings=readings,
        )


def _fold_groups(training: Labelled) -> Ints:
    few_questions = len(np.unique(training.groups)) < FOLDS
    return np.arange(len(training)) if few_questions else training.groups


def _strength(evidence: Sequence[Evidence]) -> int:
    return max((_STRENGTH[kind] for kind in evidence), default=0)


def _rank(stack: Stack) -> tuple[int, int, int]:
    return _strength(stack.evidence), len(stack.evidence), len(stack.labels)


def _trainable_mixes(
    signals: list[dict[str, float]], labels: Ints, read: int
) -> Iterator[tuple[list[Evidence], Ints]]:
    """Each mix of evidence with the rows that have at least that, if there are enough of them."""
    present = [evidence_of(row) for row in signals]
    has = {kind: np.array([kind in row for row in present]) for kind in get_args(Evidence)}
    for size in range(len(has) + 1):
        for mix in combinations(has, size):
            rows = np.flatnonzero(
                np.all([np.ones(len(labels), bool), *(has[k] for k in mix)], axis=0)
            )
            enough = len(rows) >= min(ROWS_FOR_ANY_MIX, read / 2)
            both_classes = np.bincount(labels[rows], minlength=2).min() >= MIN_PER_CLASS
            if enough and both_classes and ("labelled" not in mix or "question" in mix):
                yield list(mix), rows
