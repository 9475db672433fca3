"""Two studies side by side: their settings, their results, and whether those differ."""

from dataclasses import asdict, dataclass

import numpy as np
import pandas as pd

from hallu.audit.findings import auroc_text
from hallu.detection.intervals import Bootstrap, interval
from hallu.detection.quality import describe_evidence
from hallu.phrases import ranged
from hallu.store import browsing, results
from hallu.store.studies import StudyRecord
from hallu.studies.analysis import grid
from hallu.studies.fitting.quality import qualities
from hallu.studies.status import Status, status

ACCURACY = "Paper: test accuracy"
BASELINE = "Paper: baseline accuracy"


@dataclass(frozen=True)
class Profile:
    """A study's settings and current results as text, and its chosen cell's test responses."""

    study: StudyRecord
    lines: dict[str, str]
    tested: pd.DataFrame


def counterpart(study: StudyRecord, others: tuple[StudyRecord, ...]) -> StudyRecord:
    """A clone's original, else an original's latest clone, else the last of the `others`."""
    with study.db.read() as tx:
        alike = browsing.copies(tx, study.id)
    copies = sorted((other for other in others if other.id in alike), key=lambda other: other.id)
    if older := [other for other in copies if other.id < study.id]:
        # Of a family of clones the first is the original, unless the name tells of a nearer one.
        return max(older, key=lambda other: len(other.name) * study.name.startswith(other.name))
    return (copies or list(others))[-1]


def profile(study: StudyRecord) -> Profile:
    state = status(study)
    lines = {
        name.capitalize(): f"{getattr(state.counts, name):,}"
        for name in ("responses", "questions", "hallucinated", "genuine", "unlabelled")
    } | {
        name.replace("_", " ").capitalize(): str(value)
        for name, value in asdict(study.settings).items()
    }
    tested = pd.DataFrame()
    # An out-of-date figure would be read as the effect of a setting.
    if state.state("grid") == "current" and (cell := grid.selection(study)):
        with study.db.read() as tx:
            tested = browsing.tested(tx, study.id, cell.r, cell.n, cell.p)
        tested["in_larger_class"] = tested["label"] == (tested["label"].mean() > 0.5)
        lines["Paper: cell chosen on training data"] = f"r = {cell.r}, n = {cell.n}, p = {cell.p:g}"
        lines |= _paper_lines(study, tested)
    return Profile(study, lines | _detector_lines(state), tested)


def paper_finding(first: Profile, second: Profile) -> tuple[str, str] | None:
    """Both accuracies beside their baselines, and whether they differ by more than noise.

    None unless both have a current cell that was chosen on training data and tested.
    """
    if first.tested.empty or second.tested.empty:
        return None
    rows = pd.concat([first.tested, second.tested])
    # A question is resampled as one in both studies, which pairs them wherever they share it.
    bootstrap = _resampled(rows, first.study)
    right, larger = rows["right"].to_numpy(), rows["in_larger_class"].to_numpy()
    in_first = np.arange(len(rows)) < len(first.tested)
    gains = [
        bootstrap.shares(right, own) - bootstrap.shares(larger, own)
        for own in (in_first, ~in_first)
    ]
    _, low, high = interval(gains[0] - gains[1])
    clauses = [
        f"{each.lines[ACCURACY]} on {each.study.name}, against a baseline of {each.lines[BASELINE]}"
        for each in (first, second)
    ]
    ahead = first if low > 0 else second if high < 0 else None
    return (
        f"The paper's method has an accuracy of {', and of '.join(clauses)}.",
        f"It gains clearly more over the baseline on {ahead.study.name}."
        if ahead
        else "Neither study's gain over its baseline is clearly the larger.",
    )


def side_by_side(first: Profile, second: Profile) -> pd.DataFrame:
    rows = [
        (name, first.lines.get(name, ""), second.lines.get(name, ""))
        for name in first.lines | second.lines
    ]
    return pd.DataFrame(rows, columns=["what", "first", "second"])


def _paper_lines(study: StudyRecord, tested: pd.DataFrame) -> dict[str, str]:
    if tested.empty:
        return {}
    bootstrap = _resampled(tested, study)
    lines = {
        "Paper: test responses": f"{len(tested):,}",
        ACCURACY: ranged(*bootstrap.share(tested["right"].to_numpy()), share=True),
        BASELINE: f"{tested['in_larger_class'].mean():.0%}",
    }
    if tested["label"].nunique() == 2:
        figures = bootstrap.summary(tested["margin"].to_numpy())
        for name in ("F1", "AUROC"):
            ends = (figures[name.lower() + end] for end in ("", "_low", "_high"))
            lines[f"Paper: test {name}"] = ranged(*ends)
    return lines


def _detector_lines(state: Status) -> dict[str, str]:
    study, lines = state.study, {}
    if state.state("fit") == "current":
        lines = {
            f"Combined, with {describe_evidence(quality.evidence)}": auroc_text(vars(quality))
            for quality in qualities(study)
            if quality.auroc is not None
        }
    if state.state("audit") == "current":
        with study.db.read() as tx:
            rows = results.part(tx, study.id, "audit", "rows")
        lines |= {
            f"Audit: {row['detector']}, {row['protocol']} questions": auroc_text(row)
            for row in rows
            if row["kind"] == "detector"
        }
    return lines


def _resampled(rows: pd.DataFrame, study: StudyRecord) -> Bootstrap:
    topics = pd.factorize(rows["topic"])[0]
    return Bootstrap.over_questions(rows["label"].to_numpy(), topics, study.settings.seed)
