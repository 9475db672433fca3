"""A table of responses with its labels and splits, as fitting and auditing see it."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from hallu.arrays import Ints
from hallu.detection.cases import cases_of, groups_of
from hallu.detection.folds import balanced_by_design
from hallu.detection.protocol import Case, Labelled

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Dataset:
    """Row i of each attribute is the response with id i.

    Attributes:
        rows: The canonical columns, with `split_given`, `label_origin` and `label_drawn`.
        references_withheld: Some labels came from matching references, which would give them away.
    """

    rows: pd.DataFrame
    cases: list[Case]
    groups: Ints
    references_withheld: bool

    @classmethod
    def of(cls, rows: pd.DataFrame, *, samples: bool = True, **more: Any) -> Self:
        withheld = bool((rows["label_origin"] == "reference match").any())
        cases = cases_of(rows.assign(reference="") if withheld else rows, samples=samples)
        return cls(rows, cases, groups_of(cases), withheld, **more)

    @property
    def labelled_ids(self) -> Ints:
        scorable = np.array([case.scorable for case in self.cases], bool)
        return np.flatnonzero(self.rows["label"].notna().to_numpy() & scorable)

    def reserved(self, ids: Ints) -> np.ndarray:
        """True for rows that the user's own split marks as test. They never train."""
        return (self.rows["split_given"] & (self.rows["split"] == "test")).to_numpy(bool)[ids]

    def representative(self, ids: Ints) -> np.ndarray:
        """False for labels that were asked for as hard cases, which would bias any figure.

        Once every response with any text is labelled there is no sample left to be biased.
        """
        census = (self.rows["label"].notna() | (self.rows["response"] == "")).all()
        return np.asarray((self.rows["label_drawn"] != "chosen").to_numpy()[ids] | census)

    def labelled(self, ids: Ints, labels: Ints | None = None) -> Labelled:
        if labels is None:
            labels = self.rows["label"].iloc[ids].to_numpy(np.int64)
        found = Labelled([self.cases[row] for row in ids], labels, self.groups[ids])
        return without_paired_samples(found)


def without_paired_samples(rows: Labelled) -> Labelled:
    """Where each question has one right and one wrong answer, neither is a sample of the other.

    A detector would learn that its sample is always of the opposite class.
    """
    paired = np.flatnonzero([len(case.samples) == 1 for case in rows.cases])
    if not balanced_by_design(rows.labels[paired], rows.take(paired).topics):
        return rows
    alone = [replace(c, samples=()) if len(c.samples) == 1 else c for c in rows.cases]
    return replace(rows, cases=alone)
