"""Checking responses, with a study or without one."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from hallu.detection.result import DEFAULT_ERROR_RATE, Check

if TYPE_CHECKING:
    import pandas as pd

    from hallu.store.studies import StudyRecord


class Checker:
    def __init__(self, record: StudyRecord) -> None:
        self._record = record

    def check(
        self,
        text: str,
        *,
        question: str | None = None,
        reference: str | None = None,
        context: str | None = None,
        samples: Sequence[str] = (),
        detector: str | None = None,
        r: int | None = None,
        n: int | None = None,
        p: float | None = None,
        error_rate: float = DEFAULT_ERROR_RATE,
    ) -> Check:
        """Check one response.

        Args:
            samples: Other responses to the same question.
            detector: "combined" (the default once fitted), "paper" (also implied by `r`, `n` or
                `p`), "fisher", "text", "consistency" or "grounding".
            error_rate: The share of verdicts that may be wrong. Lower means more "unsure".
        """
        from hallu.studies.fitting.check import Choices, check, typed_case

        choices = Choices(detector=detector, r=r, n=n, p=p, error_rate=error_rate)
        case = typed_case(text, question, reference, context, samples)
        return check(self._record, [case], choices)[0].result()

    def check_table(
        self,
        table: str | Path | pd.DataFrame,
        *,
        samples: bool = True,
        columns: Mapping[str, str] | None = None,
        detector: str | None = None,
        r: int | None = None,
        n: int | None = None,
        p: float | None = None,
        error_rate: float = DEFAULT_ERROR_RATE,
    ) -> pd.DataFrame:
        """One row per row of a file or frame, in order: `Check`'s fields, question and response.

        With `samples`, rows that share a question and a context are each other's samples. Labels
        are never read.
        """
        import pandas as pd

        from hallu.corpus.checking import read_for_checking
        from hallu.corpus.layout import Layout
        from hallu.studies.fitting.cases import cases_of
        from hallu.studies.fitting.check import Choices, check

        choices = Choices(detector=detector, r=r, n=n, p=p, error_rate=error_rate)
        rows = read_for_checking(table, Layout(columns=columns or {})).rows
        checks = check(self._record, cases_of(rows, samples=samples), choices)
        found = pd.DataFrame([vars(explained.result()) for explained in checks])
        found = found.astype({"score": "Float64", "probability": "Float64"})
        return found.join(rows[["question", "response"]].reset_index(drop=True))
