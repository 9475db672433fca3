"""One study, and the verbs that work on it."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from hallu.settings import Settings
from hallu.studies.checker import Checker

if TYPE_CHECKING:
    import pandas as pd

    from hallu.detection.detector import Detector
    from hallu.detection.protocol import Case
    from hallu.detection.scorers.judge import Judge
    from hallu.store.studies import StudyRecord
    from hallu.studies.fitting.check import Checked, Choices


class Study(Checker):
    """Responses, their labels and what was computed from them. Get one from a `Workspace`."""

    def __init__(self, record: StudyRecord) -> None:
        self._record = record

    def __repr__(self) -> str:
        return f"<Study {self.name!r}>"

    @property
    def name(self) -> str:
        return self._record.name

    @property
    def settings(self) -> Settings:
        return self._record.settings

    def responses(self) -> pd.DataFrame:
        """One row a response, in the order in which they were added."""
        from hallu.studies.intake.listing import flat_responses

        return flat_responses(self._present())

    def analyze(
        self,
        *,
        redo: Literal["features", "grid"] | None = None,
        add_r: Sequence[int] = (),
        add_p: Sequence[float] = (),
    ) -> None:
        """Compute whatever is missing of keywords, embeddings, distances and the paper's grid."""
        from hallu.studies.analysis.analyze import analyze

        analyze(self._record, redo=redo, add_r=add_r, add_p=add_p)

    def grid(self) -> pd.DataFrame:
        """One row a cell (r, n, p), with its statistics and its test results."""
        from hallu.studies.analysis.grid import grid
        from hallu.studies.repair import mend_grid

        mend_grid(self._present())
        return grid(self._record)

    def fit(self, *, score: bool = False, reader: str | None = None) -> pd.DataFrame:
        """Train the combined detector. Returns its AUROC with each set of evidence.

        `reader` is a language model whose token probabilities and hidden states become evidence.
        Later fits and checks keep using it, until a fit is given "none".
        """
        import pandas as pd

        from hallu.studies.fitting.fit import fit
        from hallu.studies.fitting.quality import qualities

        fit(self._record, then_score=score, reader=reader)
        return pd.DataFrame([vars(quality) for quality in qualities(self._record)])

    def detector(self) -> Detector:
        """The fitted detector, which can be saved and used without the workspace."""
        from hallu.studies.fitting.fitted import load_fitted

        return load_fitted(self._record).detector

    def _present(self) -> StudyRecord:
        """Its record, unless another process has deleted it. Verbs that write ask by themselves."""
        from hallu.store import studies

        with self._record.db.read() as tx:
            studies.require_present(tx, self._record)
        return self._record

    def _check(self, cases: Sequence[Case], choices: Choices) -> list[Checked]:
        from hallu.studies.fitting.check import check

        return check(self._record, cases, choices)

    def audit(self, *, redo: bool = False, judge: Judge | None = None) -> pd.DataFrame:
        """One row per detector or control and protocol. A current audit is not run again.

        A `judge` is asked about every response that is audited, and gets rows of its own.
        """
        from hallu.studies.fitting.audit_results import stored_audit
        from hallu.studies.status import status

        if redo or judge or status(self._record).state("audit") != "current":
            from hallu.studies.fitting.audit import audit

            audit(self._record, judge)
        found = stored_audit(self._record)
        assert found is not None
        return found.table

    def rivals(
        self, *, reader: str | None = None, responses: int | None = None, redo: bool = False
    ) -> pd.DataFrame:
        """One row a method: the paper's, its ten rivals, the combined detector and the controls.

        Args:
            reader: The language model that reads the responses, or "none". By default it is the
                study's writer if that is local, and otherwise a small stand-in.
            responses: The most to compare. By default, what a CPU can read in minutes.
        """
        from hallu.studies.rivals import results

        if redo or not results.is_current(self._record, reader, responses):
            from hallu.studies.rivals.run import compare_rivals

            compare_rivals(self._record, reader, responses)
        found = results.stored_comparison(self._record)
        assert found is not None
        return found.table

    def score(self, *, using: Study | str | Path | None = None) -> pd.DataFrame:
        """Every response ranked by risk, the riskiest first.

        The detector is this study's, or `using`: another study's, or a saved one's path. Without
        either it is the ready-made detector.
        """
        from hallu.studies.labelling.triage import ranked
        from hallu.studies.status import status

        if using or status(self._record).state("scores") != "current":
            from hallu.studies.fitting.scoring import score

            judge = using._record if isinstance(using, Study) else Path(using) if using else None
            score(self._record, using=judge)
        return ranked(self._record)

    def label(self, response_id: int, label: int) -> None:
        """Set a response's label: 1 is hallucinated, 0 genuine. The one it replaces is kept."""
        from hallu.studies.labelling.review import set_label

        set_label(self._present(), response_id, label)

    def report(self, path: str | Path, *, as_is: bool = False, random_labels: bool = False) -> None:
        """Write one HTML file that opens offline. Unless `as_is`, first fit, score and audit.

        `random_labels` vouches that the imported labels are a random sample, for the rate.
        """
        from hallu.studies.reporting.report import write_report

        write_report(self._present(), Path(path), as_is=as_is, random_labels=random_labels)

    def export(self, path: str | Path, *, vectors: bool = False) -> None:
        """Write the study to one file; with `vectors`, its embeddings and distances too."""
        from hallu.studies.intake.transfer import export

        export(self._record, Path(path), vectors=vectors)

    def clone(self, name: str, settings: Settings) -> Study:
        """A new study with these responses and labels, and other settings."""
        from hallu.store import studies
        from hallu.studies.upkeep import clone

        clone(self._record, name, settings)
        return Study(studies.get(self._record.db, name))

    def rename(self, name: str) -> None:
        from hallu.store import studies
        from hallu.studies.upkeep import rename

        rename(self._record, name)
        self._record = studies.get(self._record.db, name)

    def delete(self) -> None:
        from hallu.studies.upkeep import delete

        delete(self._record)
