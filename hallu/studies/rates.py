"""A study's hallucination rate: as a whole, by any column, and over time."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from hallu.corpus import times
from hallu.corpus.checking import beside_names
from hallu.corpus.columns import version_headers
from hallu.detection.claims import asserts_something
from hallu.detection.protocol import Case
from hallu.errors import HalluError
from hallu.memo import Memo
from hallu.rates import grouping
from hallu.rates.breakdown import Breakdown
from hallu.rates.sample import Mask, Sample
from hallu.store.rates import scored
from hallu.store.studies import StudyRecord
from hallu.studies.fitting.cases import StudyCases
from hallu.studies.intake.listing import COLUMNS, flat_responses

MOST_VALUES_OFFERED = 50
_NEVER_OFFERED = (
    "response_id",
    "response",
    "label",
    "label_origin",
    "reference",
    "context",
    "split",
)

# The pages ask again after every label.
_known_refusals: Memo[bool] = Memo(200_000)


@dataclass(frozen=True)
class StudyRates:
    """What a study's rates are estimated from. Row i of each is the response with id i.

    Scores that are out of date serve as well as fresh ones: no later label has trained them.
    """

    sample: Sample
    responses: pd.DataFrame
    time_column: str | None
    by_samples: bool

    @classmethod
    def load(cls, study: StudyRecord) -> Self:
        data = StudyCases.load(study, samples=False)
        count = len(data.cases)
        if not count:
            raise HalluError(f"The study {study.name!r} has no responses. Import or generate some.")
        with study.db.read() as tx:
            scores = scored(tx, study.id).reindex(range(count))
        labelled, drawn = data.rows["label"].notna(), data.rows["label_drawn"]
        sample = Sample(
            labels=data.rows["label"].to_numpy(float, na_value=np.nan),
            probabilities=scores["probability"].to_numpy(float, na_value=np.nan),
            questions=data.groups,
            refusals=_refusals(data.cases, scores["found_claims"].astype("boolean").fillna(False)),
            given=np.where(labelled, drawn.isna(), data.rows["response"] == ""),
            random=(labelled & (drawn == "random")).to_numpy(),
        )
        responses = flat_responses(study)[:count]
        return cls(
            sample, responses, times.time_column(responses), bool(scores["by_samples"].any())
        )

    def with_random_labels(self) -> Self:
        """On the user's word that the imported labels are a random sample."""
        sample, imported = self.sample, self.sample.imported
        vouched = replace(sample, given=sample.given & ~imported, random=sample.random | imported)
        return replace(self, sample=vouched)

    def breakdown(
        self, by: str | None = None, against: str | None = None, per: grouping.Period | None = None
    ) -> Breakdown:
        """`per` alone goes by the timestamp, and `against` alone by the model."""
        if per and not (by := by or self.time_column):
            raise HalluError(
                "No column of this study looks like a timestamp. Name the one that holds the time."
            )
        by = by or ("model" if against is not None else None)
        if by is None:
            return Breakdown.of(self.sample, {})
        column = self.responses[grouping.named(by, list(self.responses.columns), "column")]
        if per or column.name == self.time_column:
            moments = times.parsed(column)
            rows = grouping.by_period(moments, per or grouping.fitting_period(moments))
        else:
            rows = grouping.by_value(column)
        return replace(Breakdown.of(self.sample, rows, against), by_samples=self.by_samples)

    def usual_period(self) -> grouping.Period:
        return grouping.fitting_period(times.parsed(self.responses[str(self.time_column)]))

    def grouping_columns(self) -> list[str]:
        """Those with a few values that responses share, which are worth a chart. Versions lead."""
        most = min(MOST_VALUES_OFFERED, max(len(self.responses) // 2, 2))
        columns = self.responses.columns.difference([*_NEVER_OFFERED, self.time_column], sort=False)
        offered = [
            name
            for name in columns
            if 2 <= self.responses[name].astype(str).nunique(dropna=False) <= most
        ]
        versions = version_headers(offered)
        return sorted(offered, key=lambda n: (n not in versions, n != "model", n == "question"))

    def worse(self, found: Breakdown, *groups: str) -> pd.DataFrame:
        """The answers of these groups that got worse, each beside an earlier one."""
        pairs = pd.concat([found.worse(g).assign(group=g) for g in groups], ignore_index=True)
        now, before = (self.responses.iloc[pairs[rows]] for rows in ("row", "row_before"))
        table = pd.DataFrame(
            {
                "response_id": pairs["row"],
                "group": pairs["group"],
                "question": now["question"].array,
                "response": now["response"].array,
                "risk": pairs["risk"],
                "response_before": before["response"].array,
                "risk_before": pairs["risk_before"],
                "response_id_before": pairs["row_before"],
            }
        )
        own = now.drop(columns=[*COLUMNS, "label_origin"]).reset_index(drop=True)
        return table.join(own.set_axis(beside_names(own.columns, table.columns), axis="columns"))


def rates(study: StudyRecord, by: str | None = None) -> Breakdown:
    """From the labels and scores that are stored. No model is loaded."""
    return StudyRates.load(study).breakdown(by)


def _refusals(cases: list[Case], found_claims: Iterable[bool]) -> Mask:
    def is_refusal(case: Case, has_claims: bool) -> bool:
        texts = case.response, case.question
        return not has_claims and _known_refusals.recall(
            hash(texts), lambda: not asserts_something(*texts)
        )

    return np.array(list(map(is_refusal, cases, found_claims)))
