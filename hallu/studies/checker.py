"""Checking responses with whatever a user names: a study, a saved detector, or none."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hallu.detection.result import DEFAULT_ERROR_RATE, Check
from hallu.errors import HalluError
from hallu.settings import Settings

if TYPE_CHECKING:
    import pandas as pd

    from hallu.corpus.layout import Layout
    from hallu.detection.detector import Detector
    from hallu.detection.protocol import Case
    from hallu.detection.scorers.judge import Judge
    from hallu.studies.fitting.check import Checked, Choices


class Checker:
    """A detector, with the arguments of `hallu check`. A `Study` is one too."""

    def __init__(self, detector: Detector) -> None:
        self._detector = detector

    @property
    def settings(self) -> Settings:
        return self._detector.settings

    def detector(self) -> Detector:
        return self._detector

    def check(
        self,
        text: str,
        *,
        question: str | None = None,
        reference: str | None = None,
        context: object = None,
        samples: Sequence[str] = (),
        detector: str | None = None,
        r: int | None = None,
        n: int | None = None,
        p: float | None = None,
        error_rate: float = DEFAULT_ERROR_RATE,
        paper: bool = True,
        reader: str | None = None,
        judge: Judge | None = None,
    ) -> Check:
        """Check one response, as `Detector.check` does.

        Args:
            detector: "combined" (the default once fitted), "paper" (also implied by `r`, `n` or
                `p`), or one scorer, such as "fisher", "text", "consistency" or "grounding".
            paper: False skips the paper's method, and the keywords that are its first step.
            reader: A language model that gives token probabilities, or "none". By default it is
                the one that the detector was fitted with, if any.
            judge: A second opinion on the responses that the detector is unsure of.
        """
        from hallu.detection.cases import typed_case

        case = typed_case(text, question, reference, context, samples)
        return self.check_cases(
            [case],
            detector=detector,
            r=r,
            n=n,
            p=p,
            error_rate=error_rate,
            paper=paper,
            reader=reader,
            judge=judge,
        )[0]

    def check_cases(self, cases: Sequence[Case], **choices: Any) -> list[Check]:
        """Check many at once. `choices` are those of `check`."""
        from hallu.studies.fitting.check import Choices

        return [each.result() for each in self._check(cases, Choices(**choices))]

    def check_table(
        self,
        table: str | Path | pd.DataFrame,
        *,
        samples: bool = True,
        columns: Mapping[str, str] | Layout | None = None,
        detector: str | None = None,
        r: int | None = None,
        n: int | None = None,
        p: float | None = None,
        error_rate: float = DEFAULT_ERROR_RATE,
        paper: bool = True,
        reader: str | None = None,
        judge: Judge | None = None,
    ) -> pd.DataFrame:
        """Check each row of a file or frame, as `Detector.check_table` does."""
        from hallu.detection.tables import check_rows
        from hallu.studies.fitting.check import Choices

        choices = Choices(
            detector=detector,
            r=r,
            n=n,
            p=p,
            error_rate=error_rate,
            paper=paper,
            reader=reader,
            judge=judge,
        )
        return check_rows(
            lambda cases: [each.result() for each in self._check(cases, choices)],
            table,
            columns,
            samples=samples,
        )

    def _check(self, cases: Sequence[Case], choices: Choices) -> list[Checked]:
        from hallu.studies.fitting.check import check_without_study

        return check_without_study(self._detector, cases, choices)


def checker_for(name: str, *, multilingual: bool = False) -> Checker:
    """`name` is "none", a study, or a saved detector's path."""
    from hallu.detection.detector import Detector
    from hallu.studies.workspace import Workspace

    if name == "none":
        return Checker(Detector(multilingual=multilingual))
    found = Checker(Detector.load(name)) if names_a_file(name) else Workspace().study(name)
    if multilingual and not found.settings.multilingual:
        raise HalluError(
            f"{name!r} keeps the models that it was made with, which are not the multilingual "
            "ones. Check with `none`, or make the study with --multilingual."
        )
    return found


def names_a_file(name: str) -> bool:
    """Whether a name is a file's path rather than a study's. A study's name wins over a file's."""
    from hallu import paths
    from hallu.studies.workspace import Workspace

    if not os.path.isfile(name):  # noqa: PTH113 - unlike Path's, it takes any name
        return False
    if Path(name).is_absolute() or not paths.default_home().expanduser().exists():
        return True
    return all(study.name != name for study in Workspace().studies())
