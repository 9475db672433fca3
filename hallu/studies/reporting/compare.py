"""Two studies side by side: their settings, their results, and whether those differ."""

from collections.abc import Sequence
from dataclasses import asdict

import numpy as np
import pandas as pd

from hallu.audit.findings import auroc_text
from hallu.detection.intervals import Bootstrap, interval
from hallu.detection.quality import describe_evidence
from hallu.phrases import ranged
from hallu.store import browsing
from hallu.store.studies import StudyRecord
from hallu.studies.analysis import grid
from hallu.studies.fitting.audit_results import stored_audit
from hallu.studies.fitting.quality import qualities
from hallu.studies.status import status


def counterpart(study: StudyRecord, others: tuple[StudyRecord, ...]) -> StudyRecord:
    """A clone's original, else an original's latest clone, else the last of the `others`."""
    with study.db.read() as tx:
        alike = browsing.copies(tx, study.id)
    copies = sorted((other for other in others if other.id in alike), key=lambda other: other.id)
    if older := [other for other in copies if other.id < study.id]:
        # Of a family of clones the first is the original, unless the name tells of a nearer one.
        return max(older, key=lambda other: len(other.name) * study.name.startswith(other.name))
    return (copies or list(others))[-1]


def paper_finding(first: StudyRecord, second: StudyRecord) -> tuple[str, str] | None:
    """Both accuracies beside their baselines, and whether they differ by more than noise.

    None unless both have a current cell that was chosen on training data and tested.
    """
    parts = [_tested(study) for study in (first, second)]
    if any(part.empty for part in parts):
        return None
    rows = pd.concat(parts)
    # A question is resampled as one in both studies, which pairs them wherever they share it.
    bootstrap = _resampled(rows, first)
    right, larger = rows["right"].to_numpy(), rows["in_larger_class"].to_numpy()
    in_first = np.arange(len(rows)) < len(parts[0])
    clauses, gains = [], []
    for study, part, own in zip((first, second), parts, (in_first, ~in_first), strict=True):
        accuracy = _accuracy(part, study)
        clauses.append(
            f"{accuracy} on {study.name}, against a baseline of {larger[own].mean():.0%}"
        )
        gains.append(bootstrap.shares(right, own) - bootstrap.shares(larger, own))
    _, low, high = interval(gains[0] - gains[1])
    outcome = (
        "Neither study's gain over its baseline is clearly the larger."
        if low <= 0 <= high
        else f"It gains clearly more over the baseline on {(first if low > 0 else second).name}."
    )
    return f"The paper's method has an accuracy of {', and of '.join(clauses)}.", outcome


def profile(study: StudyRecord) -> dict[str, str]:
    """Settings and results as one column of text."""
    state = status(study)
    found = {
        name.capitalize(): f"{getattr(state.counts, name):,}"
        for name in ("responses", "questions", "hallucinated", "genuine", "unlabelled")
    } | {
        name.replace("_", " ").capitalize(): str(value)
        for name, value in asdict(study.settings).items()
    }
    # An out-of-date figure would be read as the effect of a setting.
    if state.state("grid") == "current" and (chosen := grid.selection(study)):
        found |= _paper_profile(study, chosen)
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


def side_by_side(profiles: Sequence[dict[str, str]]) -> pd.DataFrame:
    first, second = profiles
    rows = [(name, first.get(name, ""), second.get(name, "")) for name in first | second]
    return pd.DataFrame(rows, columns=["what", "first", "second"])


def _paper_profile(study: StudyRecord, chosen: grid.Selection) -> dict[str, str]:
    cell = f"r = {chosen.r}, n = {chosen.n}, p = {chosen.p:g}"
    found = {"Paper: cell chosen on training data": cell}
    rows = _tested(study)
    if len(rows):
        found["Paper: test responses"] = f"{len(rows):,}"
        found["Paper: test accuracy"] = _accuracy(rows, study)
        found["Paper: baseline accuracy"] = f"{rows['in_larger_class'].mean():.0%}"
    if rows.size and rows["label"].nunique() == 2:
        figures = _resampled(rows, study).summary(rows["margin"].to_numpy())
        for name, key in (("F1", "f1"), ("AUROC", "auroc")):
            ends = (figures[key + end] for end in ("", "_low", "_high"))
            found[f"Paper: test {name}"] = ranged(*ends)
    return found


def _accuracy(rows: pd.DataFrame, study: StudyRecord) -> str:
    return ranged(*_resampled(rows, study).share(rows["right"].to_numpy()), share=True)


def _resampled(rows: pd.DataFrame, study: StudyRecord) -> Bootstrap:
    topics = pd.factorize(rows["topic"])[0]
    return Bootstrap.over_questions(rows["label"].to_numpy(), topics, study.settings.seed)


def _tested(study: StudyRecord) -> pd.DataFrame:
    chosen = grid.selection(study)
    if chosen is None or not chosen.current:
        return pd.DataFrame()
    with study.db.read() as tx:
        rows = browsing.tested(tx, study.id, chosen.r, chosen.n, chosen.p)
    return rows.assign(in_larger_class=rows["label"] == (rows["label"].mean() > 0.5))
