"""The rate of all responses and of each group of them, as a table and in words."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from hallu.arrays import Ints
from hallu.errors import HalluError
from hallu.phrases import counted, listed
from hallu.rates import wording
from hallu.rates.estimate import Difference, Rate, difference, estimate
from hallu.rates.sample import Sample
from hallu.rates.worse import got_worse

WHOLE = "all"
MAX_GROUPS = 5000
SHOWN_NAMES = 12


@dataclass(frozen=True)
class Breakdown:
    """`rows` holds each group's places in `sample`, and `differences` its rate minus `against`'s."""

    sample: Sample
    whole: Rate
    rows: dict[str, Ints]
    groups: dict[str, Rate]
    against: str | None
    differences: dict[str, Difference]

    @classmethod
    def of(cls, sample: Sample, rows: dict[str, Ints], against: str | None = None) -> Self:
        if len(rows) > MAX_GROUPS:
            raise HalluError(
                f"That would give {len(rows):,} groups, and the limit is {MAX_GROUPS:,}. "
                "Choose a column with fewer values, or a longer period."
            )
        if against is not None:
            against = named(against, list(rows), "group")
        groups = {name: estimate(sample.take(members)) for name, members in rows.items()}
        differences = {
            name: gap
            for name, rate in groups.items()
            if against not in (None, name) and (gap := difference(rate, groups[str(against)]))
        }
        return cls(sample, estimate(sample), rows, groups, against, differences)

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
        """`got_worse` from `against` to a group, with `row` and `row_before` among all responses."""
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
        notes = [
            f"Paired on {counted(gap.shared, 'shared question')}."
            if gap.shared
            else "They share no question, so the gap may come from what they were asked."
        ]
        if "detector" in (new.method, old.method) and self.whole.method != "detector":
            notes.append(
                "One side or both has no random labels, so the detector's bias is left out."
            )
        if new.refusals / new.responses > old.refusals / old.responses:
            notes.append(
                f"{group} has {wording.refusals_text(new)}, against {wording.refusals_text(old)}. "
                "Refusing lowers the rate without answering better."
            )
        return notes

    def notes(self) -> list[str]:
        """What the rates rest on, what calls for care, and what would narrow them."""
        whole, sample = self.whole, self.sample
        notes: list[str | None] = [wording.basis(whole)]
        if whole.method == "detector" and whole.unchecked:
            notes.append(
                f"The detector has no probability for {counted(whole.unchecked, 'response')}, so "
                "the rate of the others stands in."
            )
        if whole.method in ("ppi++", "labels"):
            guessed = sum(rate.method == "detector" for rate in self.groups.values())
            if guessed:
                notes.append(
                    f"For {counted(guessed, 'group')} without a random label, the rate is the "
                    "detector's estimate, whose interval leaves out the detector's own bias."
                )
            if not sample.drawn_evenly(np.arange(len(sample), dtype=float)):
                notes.append(
                    _UNEVEN.format("in one part of the study, as if others were added later")
                )
            elif not sample.drawn_evenly(sample.probabilities):
                notes.append(
                    _UNEVEN.format("among responses of higher or lower risk than the rest")
                )
        return list(filter(None, [*notes, wording.narrowing(whole)]))


_UNEVEN = (
    "The labels do not look like a random sample: they bunch {}. The interval may not hold until "
    "more are drawn at random."
)


def named(wanted: str, names: list[str], kind: str) -> str:
    """The one of `names` that is meant, whatever its letter case."""
    alike = [name for name in names if name.casefold() == wanted.strip().casefold()]
    if wanted in names or len(alike) == 1:
        return wanted if wanted in names else alike[0]
    shown = [repr(name) for name in names[:SHOWN_NAMES]]
    if len(names) > SHOWN_NAMES:
        shown.append(f"one of {len(names) - SHOWN_NAMES:,} more")
    raise HalluError(f"There is no {kind} {wanted!r}. Choose {listed(shown, 'or')}.")
