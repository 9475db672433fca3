"""Reading a stored audit. Pages call these, so nothing here loads a model."""

from dataclasses import dataclass, replace
from typing import Any, Self

import pandas as pd

from hallu.audit.findings import SIGNIFICANCE, Finding, findings
from hallu.phrases import counted
from hallu.store import results
from hallu.store.studies import StudyRecord
from hallu.studies.analysis import grid
from hallu.studies.fitting import versions


@dataclass(frozen=True)
class Audit:
    """The first finding is the headline. `paper` are those on the paper's grid."""

    findings: list[Finding]
    paper: list[Finding]
    table: pd.DataFrame
    per_model: pd.DataFrame
    roc: pd.DataFrame
    calibration: pd.DataFrame
    current: bool

    @property
    def protocols(self) -> list[str]:
        """New questions first, as the harder test."""
        return sorted(set(self.table["protocol"]), reverse=True)

    def under(self, protocol: str) -> Self:
        parts: dict[str, Any] = {
            name: part[part["protocol"] == protocol]
            for name, part in vars(self).items()
            if isinstance(part, pd.DataFrame) and len(part)
        }
        return replace(self, **parts)


def stored_audit(study: StudyRecord) -> Audit | None:
    with study.db.read() as tx:
        result = results.load(tx, study.id, "audit")
    if result is None:
        return None
    body, chosen = result.body, grid.selection(study)
    roc = [(c["detector"], c["protocol"], *point) for c in body["roc"] for point in c["points"]]
    # Labels that only name a model give no probability of hallucination to calibrate.
    calibrated = {} if body["identity"] else body["calibration"]
    bins = [(protocol, *each) for protocol, found in calibrated.items() for each in found["bins"]]
    return Audit(
        findings(body),
        [*(paper_findings(chosen) if chosen else ()), *_other_cell(chosen, *body["cell"])],
        _frame(body["rows"]),
        _frame(body["per_model"]).drop(columns=["kind", "beats_controls"], errors="ignore"),
        pd.DataFrame(roc, columns=["detector", "protocol", "false_alarms", "caught"]),
        pd.DataFrame(bins, columns=["protocol", "probability", "hallucinated", "responses"]),
        result.current and not versions.changed(body.get("scorers")),
    )


def _other_cell(chosen: grid.Selection | None, r: int, n: int, p: float) -> list[Finding]:
    if chosen and (chosen.r, chosen.n, chosen.p) == (r, n, p):
        return []
    text = (
        f"The paper's method was audited at r = {r}, n = {n}, p = {p:g}, which is not a cell "
        "chosen on training data. Analyse the study, then audit it again."
    )
    return [Finding("neutral", text)]


def paper_findings(chosen: grid.Selection) -> list[Finding]:
    cell = (
        "Cross-validation inside the training data chose "
        f"r = {chosen.r}, n = {chosen.n}, p = {chosen.p:g}"
    )
    if chosen.test_accuracy is None:
        found = [Finding("neutral", f"{cell}. There are no test responses to score it on.")]
    else:
        text = (
            f"{cell}. Scored once on {counted(chosen.test_responses, 'test response')} it gets "
            f"{chosen.test_accuracy:.1%}; always answering the larger class gives "
            f"{chosen.majority_accuracy:.1%}."
        )
        found = [Finding("neutral", text)]
    if chosen.luck_p is not None:
        real = chosen.luck_p < SIGNIFICANCE
        text = (
            f"The best of {counted(chosen.tested_cells, 'cell')}, picked on the test data, "
            f"reaches {chosen.best_accuracy:.1%}. By luck the best would reach "
            f"{chosen.luck_accuracy:.1%}, and {chosen.luck_accuracy_high:.1%} one time in twenty, "
            f"so this is {'more than' if real else 'within'} luck."
        )
        found.append(Finding("good" if real else "caution", text))
    if chosen.permutation_p is not None and chosen.wilcoxon_p is not None:
        real = chosen.permutation_p < SIGNIFICANCE
        wilcoxon = "p < 0.001" if chosen.wilcoxon_p < 0.001 else f"p = {chosen.wilcoxon_p:.3f}"
        text = (
            f"In that cell Wilcoxon's test, which treats distances as independent, gives "
            f"{wilcoxon}. A permutation test that respects their dependence gives "
            f"p = {chosen.permutation_p:.3f}: "
            f"the classes' distances {'do differ' if real else 'are not shown to differ'}."
        )
        found.append(Finding("good" if real else "caution", text))
    return found


def _frame(rows: list[dict[str, Any]]) -> pd.DataFrame:
    beats = [not row["unbeaten"] if row["kind"] == "detector" else None for row in rows]
    table = pd.DataFrame(rows).drop(columns="unbeaten", errors="ignore")
    return table.assign(beats_controls=pd.array(beats, dtype="boolean"))
