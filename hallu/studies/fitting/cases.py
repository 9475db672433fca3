"""From tables of responses to what the detectors read."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from hallu.arrays import Ints
from hallu.detection.folds import balanced_by_design
from hallu.detection.protocol import MAX_SAMPLES, Case, Labelled, Topic, numbered
from hallu.store import responses, results
from hallu.store.studies import StudyRecord

SOURCES_OF_AN_INSTRUCTION = 5


def cases_of(rows: pd.DataFrame, *, samples: bool = True) -> list[Case]:
    """Rows that share a question and a context are each other's samples.

    Each question lends the same few, so the work per row is bounded and shared.
    """
    columns = (rows[name].fillna("") for name in ("response", "question", "reference", "context"))
    cases = [Case.of(*texts) for texts in zip(*columns, strict=True)]
    members: dict[Topic, list[int]] = defaultdict(list)
    for row, case in enumerate(cases):
        if samples and case.scorable and (topic := case.topic):
            members[topic].append(row)
    for group in members.values():
        # Drawn from the texts in order, because files often list one class or one model first.
        by_text = sorted(group, key=lambda row: cases[row].response)
        lots = np.random.default_rng(len(group)).permutation(len(group))[: MAX_SAMPLES + 1]
        pool = [(by_text[lot], cases[by_text[lot]].response) for lot in lots]
        for row in group:
            others = tuple(text for other, text in pool if other != row)[:MAX_SAMPLES]
            cases[row] = replace(cases[row], samples=others)
    return cases


def without_twins(rows: Labelled) -> Labelled:
    """Where each question has one right and one wrong answer, neither is a sample of the other.

    A detector would learn that its sample is always of the opposite class.
    """
    twins = np.flatnonzero([len(case.samples) == 1 for case in rows.cases])
    if not balanced_by_design(rows.labels[twins], rows.take(twins).topics):
        return rows
    alone = [replace(c, samples=()) if len(c.samples) == 1 else c for c in rows.cases]
    return replace(rows, cases=alone)


def _groups(cases: list[Case]) -> Ints:
    """What folds and resamples keep together: a question's responses.

    One that is put to many sources, such as "Summarise this", is only an instruction. There, and
    where there is no question, the source is the group.
    """
    sources = Counter(question for question, _ in {case.topic for case in cases if case.topic})
    return numbered(
        case.topic[0]
        if case.topic and (sources[case.topic[0]] < SOURCES_OF_AN_INSTRUCTION or not case.context)
        else ("source", case.context or row)
        for row, case in enumerate(cases)
    )


@dataclass(frozen=True)
class StudyCases:
    """A study's responses at one moment. Row i of each is the response with id i.

    Attributes:
        references_withheld: Some labels came from matching references, which would give them away.
    """

    rows: pd.DataFrame
    cases: list[Case]
    groups: Ints
    fingerprint: str
    references_withheld: bool

    @classmethod
    def load(cls, study: StudyRecord, *, samples: bool = True) -> Self:
        with study.db.read() as tx:
            rows = responses.load(tx, study.id)
            fingerprint = results.fingerprint(tx, study.id, "fit")
        withheld = bool((rows["label_origin"] == "reference match").any())
        cases = cases_of(rows.assign(reference="") if withheld else rows, samples=samples)
        return cls(rows, cases, _groups(cases), fingerprint, withheld)

    @property
    def labelled_ids(self) -> Ints:
        scorable = np.array([case.scorable for case in self.cases], bool)
        return np.flatnonzero(self.rows["label"].notna().to_numpy() & scorable)

    def reserved(self, ids: Ints) -> np.ndarray:
        """True for rows that the user's own split marks as test. They never train."""
        return (self.rows["split_given"] & (self.rows["split"] == "test")).to_numpy(bool)[ids]

    def representative(self, ids: Ints) -> np.ndarray:
        """False for labels that were asked for as hard cases, which would bias any figure."""
        return (self.rows["label_drawn"] != "chosen").to_numpy()[ids]

    def labelled(self, ids: Ints, labels: Ints | None = None) -> Labelled:
        if labels is None:
            labels = self.rows["label"].iloc[ids].to_numpy(np.int64)
        found = Labelled([self.cases[row] for row in ids], labels, self.groups[ids])
        return without_twins(found)
