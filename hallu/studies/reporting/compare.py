"""A study's settings and results as one column of text, to set beside another's."""

from dataclasses import asdict

import pandas as pd

from hallu.audit.findings import auroc_text
from hallu.store.studies import StudyRecord
from hallu.studies.analysis import grid
from hallu.studies.fitting.audit_results import stored_audit
from hallu.studies.fitting.quality import describe_evidence, qualities
from hallu.studies.status import status

PAPER_ACCURACY = "Paper: test accuracy"


def profile(study: StudyRecord) -> dict[str, str]:
    state = status(study)
    found = {
        "Responses": f"{state.counts.responses:,}",
        "Questions": f"{state.counts.questions:,}",
        "Hallucinated": f"{state.counts.hallucinated:,}",
        "Genuine": f"{state.counts.genuine:,}",
    } | {
        name.replace("_", " ").capitalize(): str(value)
        for name, value in asdict(study.settings).items()
    }
    # An out-of-date figure would be read as the effect of a setting.
    if state.state("grid") == "current" and (chosen := grid.selection(study)):
        found["Paper: cell chosen on training data"] = (
            f"r = {chosen.r}, n = {chosen.n}, p = {chosen.p:g}"
        )
        figures = {
            "accuracy": chosen.test_accuracy,
            "F1": chosen.test_f1,
            "AUROC": chosen.test_auroc,
        }
        found |= {f"Paper: test {name}": f"{x:.3f}" for name, x in figures.items() if x is not None}
    if state.state("fit") == "current":
        for quality in qualities(study):
            if quality.auroc is not None:
                found[f"Combined, with {describe_evidence(quality.evidence)}"] = auroc_text(
                    vars(quality)
                )
    if (audit := stored_audit(study)) and audit.current:
        for row in audit.table[audit.table["kind"] == "detector"].to_dict("records"):
            found[f"Audit: {row['detector']}, {row['protocol']} questions"] = auroc_text(row)
    return found


def side_by_side(first: dict[str, str], second: dict[str, str]) -> pd.DataFrame:
    rows = [(name, first.get(name, ""), second.get(name, "")) for name in first | second]
    return pd.DataFrame(rows, columns=["what", "first", "second"])
