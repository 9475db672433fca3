"""The rate of all responses and of each group of them, as a table and in words."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from hallu.arrays import Ints
from hallu.errors import HalluError
from hallu.phrases import counted
from hallu.rates import wording
from hallu.rates.estimate import Difference, Rate, difference, estimate
from hallu.rates.grouping import named
from hallu.rates.sample import Sample
from hallu.rates.worse import got_worse

WHOLE = "all"
MAX_GROUPS = 5000


@dataclass(frozen=True)
class Breakdown:
    """`rows` has each group's places in `sample`; `differences`, its rate minus `against`'s.

    `by_samples` says that some responses were scored by their agreement with others alone.
    """

    sample: Sample
    whole: Rate
    rows: dict[str, Ints]
    groups: dict[str, Rate]
    against: str | None
    differences: dict[str, Difference]
    by_samples: bool = False

    @classmethod
    def of(cls, sample: Sample, rows: dict[str, Ints], against: str | None = None) -> Self:
        if len(rows) > MAX_GROUPS:
            raise HalluError(
                f"That would give {len(rows):,} groups, and the limit is {MAX_GROUPS:,}. "
                "Choose a column with fewer values, or a longer period."
            )
        if against is not None:
            against = named(against, list(rows), "group")
            if len(rows) == 1:
                raise HalluError(f"Every response is in {against!r}, so nothing compares with it.")
        groups = {name: estimate(sample.take(members)) for name, members in rows.items()}
        differences = {
            name: gap
            for name, rate in groups.items()
            if against not in (None, name) and (gap := difference(rate, groups[str(against)]))
        }
        return cls(sample, estimate(sample), rows, groups, against, differences)

    @property
    def compared(self) -> list[str]:
        """The groups that are set against another."""
        return [name for name in self.groups if self.against not in (None, name)]

    def table(self) -> pd.DataFrame:
        """The first row is all of the responses."""
        rates = [self.whole, *self.groups.values()]
        table = pd.DataFrame(map(vars, rates)).assign(group=[WHOLE, *self.groups])
        table = table.rename(columns={"low": "rate_low", "high": "rate_high"})
        table = table.astype({"rate": float, "labels_to_halve": "Int64"})
        columns = ["group", "responses", "labelled", "rate", "rate_low", "rate_high", "method"]
        if self.against is not None:
            gaps = [None, *map(self.differences.get, self.groups)]
            added = ["difference", "difference_low", "difference_high"]
            table[added] = [(g.difference, g.low, g.high) if g else [np.nan] * 3 for g in gaps]
            columns += added
        return table[[*columns, "refusals", "unchecked", "labels_to_halve"]]

    def worse(self, group: str) -> pd.DataFrame:
        """`got_worse` from `against` to a group, with places among all of the responses."""
        new, old = self.rows[group], self.rows[str(self.against)]
        found = got_worse(self.sample.take(new), self.sample.take(old))
        return found.assign(row=new[found["row"]], row_before=old[found["row_before"]])

    def headline(self) -> str:
        whole = self.whole
        if whole.rate is None:
            return "There is no rate yet."
        opening = {"exact": "", "detector": "By the detector's estimate, "}.get(
            whole.method, "About "
        )
        return (
            f"{opening}{wording.rate_text(whole)} of {counted(whole.responses, 'response')} "
            f"{'is' if whole.responses == 1 else 'are'} hallucinated, "
            f"with {wording.refusals_text(whole)}."
        )

    def comparison(self, group: str) -> str:
        """Whether a group hallucinates more than `against`."""
        gap = self.differences.get(group)
        if gap is None:
            return f"{group} and {self.against} cannot be compared until both have a rate."
        finding = "is not clearly better or worse than"
        if gap.low > 0 or gap.high < 0:
            finding = f"hallucinates {'more' if gap.low > 0 else 'less'} than"
        return f"{group} {finding} {self.against}: {wording.difference_text(gap)}."

    def comparison_notes(self, group: str) -> list[str]:
        """How to read `comparison`."""
        if (gap := self.differences.get(group)) is None:
            return []
        new, old = self.groups[group], self.groups[str(self.against)]
        notes = wording.comparison_notes(group, new, old, gap)
        if self.by_samples and gap.shared and "detector" in (new.method, old.method):
            notes.append(
                "With no source or reference, each answer was judged by the other answers to its "
                "question. A wrong one then casts doubt on a right one, which hides a gap: label "
                "some at random."
            )
        return notes

    def notes(self) -> list[str]:
        """What the whole's rate rests on, what calls for care, and what would narrow it."""
        whole, sample = self.whole, self.sample
        notes: list[str | None] = [wording.basis(whole)]
        if whole.method != "exact" and sample.imported.any():
            notes.append(
                f"Nothing says how the study's {counted(sample.imported.sum(), 'imported label')} "
                "came about, so each counts only for its own response."
            )
        if whole.method == "detector" and whole.unchecked:
            notes.append(
                f"The detector has no probability for {counted(whole.unchecked, 'response')}, so "
                "the rate of the others stands in."
            )
        if whole.method in ("ppi++", "labels"):
            if not sample.drawn_evenly(np.arange(len(sample), dtype=float)):
                notes.append(
                    _UNEVEN.format("in one part of the study, as if others were added later")
                )
            # Labelled responses are scored by other folds, which shifts them all a little.
            elif not sample.drawn_evenly(sample.probabilities, slack=0.05):
                notes.append(
                    _UNEVEN.format("among responses of higher or lower risk than the rest")
                )
        return list(filter(None, [*notes, wording.narrowing(whole)]))

    def group_notes(self) -> list[str]:
        """Where a group's rate rests on less than the whole's."""
        guessed = sum(rate.method == "detector" for rate in self.groups.values())
        if not guessed or self.whole.method == "detector":
            return []
        return [
            f"For {counted(guessed, 'group')} without a random label, the rate is the detector's "
            "estimate, whose interval leaves out the detector's own bias."
        ]


_UNEVEN = (
    "The labels do not look like a random sample: they bunch {}. The interval may not hold until "
    "more are drawn at random."
)
