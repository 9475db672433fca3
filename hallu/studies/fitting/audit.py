"""Run the audit: refit everything in folds, and store what came of it."""

from collections import Counter
from functools import partial
from typing import Any

import numpy as np

from hallu import progress
from hallu.arrays import Floats
from hallu.audit import protocols
from hallu.audit.controls import controls
from hallu.audit.findings import CONTROL_NAMES
from hallu.detection.combined import Combined
from hallu.detection.folds import affordable
from hallu.detection.intervals import (
    Bootstrap,
    calibration_bins,
    calibration_summary,
    has_both_classes,
    interval,
    roc_points,
)
from hallu.detection.protocol import MIN_AUDITED_PER_CLASS, MIN_PER_CLASS, Labelled, Learner, read
from hallu.detection.protocol import scores as scores_of
from hallu.detection.scorers import CONTROLS
from hallu.detection.scorers.judge import Judge
from hallu.detection.scorers.paper import DEFAULT_CELL, Paper
from hallu.detection.toolkit import Toolkit
from hallu.errors import HalluError
from hallu.jobs import tracking
from hallu.store import results
from hallu.store.studies import StudyRecord
from hallu.studies import repair
from hallu.studies.analysis import grid
from hallu.studies.analysis.analyze import analyze
from hallu.studies.analysis.features import keywords_of
from hallu.studies.fitting import versions
from hallu.studies.fitting.cases import StudyCases
from hallu.studies.fitting.fit import scorers_of, study_tools
from hallu.studies.status import status

# Past this, embedding every response's keywords ten times would take most of the audit's time.
MAX_ANALYSED_UNASKED = 3000
MAX_MODELS = 20


def audit(study: StudyRecord, judge: Judge | None = None) -> None:
    """The judge is no part of the job's record, so a resumed job sends nothing unasked."""
    with tracking.running(study, "audit", ["--redo"]):
        data = StudyCases.load(study)
        body = _audit(study, data, judge)
        with study.db.write() as tx:
            results.save(tx, study.id, "audit", data.fingerprint, body)


def _audit(study: StudyRecord, data: StudyCases, judge: Judge | None) -> dict[str, Any]:
    seed = study.settings.seed
    labelled_ids = data.labelled_ids
    ids = labelled_ids[affordable(data.labelled(labelled_ids), seed)]
    rows, fair = data.labelled(ids), np.flatnonzero(data.representative(ids))
    require_labels(rows, fair, len(labelled_ids), "An audit")
    if not (applicable := protocols.applicable_protocols(rows, seed)):
        raise HalluError(
            "The rarer class has too few responses for some in every fold. Import or label more."
        )
    models = data.rows["model"].fillna("").to_numpy(object)[ids][fair]
    tools, detector = study_tools(study), Combined(scorers_of(study))
    # First, so that a server that fails is known at once.
    opinions = {judge.name: _opinions(judge, rows.take(fair), tools)} if judge else {}
    cell = papers_cell(study, len(labelled_ids))
    others: list[Learner] = [Paper(cell, partial(keywords_of, study)), *controls()]
    body: dict[str, Any] = {
        "identity": status(study).counts.labels_name_the_model,
        "references_withheld": data.references_withheld,
        "labelled": len(labelled_ids),
        "responses": len(ids),
        "evaluated": len(fair),
        "cell": list(cell),
        "judge": judge and judge.model,
        "rows": [],
        "roc": [],
        "calibration": {},
        "per_model": [],
    }
    evaluated, scrambled = rows.take(fair), protocols.shuffled(rows, seed)
    for protocol in applicable:
        found = protocols.held_out_scores(detector, others, rows, protocol, tools)
        found = {name: scores[fair] for name, scores in found.items()} | opinions
        body["rows"] += _table(evaluated, found, protocol, seed)
        if protocols.can_refit(scrambled, protocol, seed):
            luck = protocols.held_out_scores(detector, [], scrambled, protocol, tools)["combined"]
            body["rows"] += _table(scrambled, {"shuffled_labels": luck}, protocol, seed)
        body["roc"] += [
            {"detector": name, "protocol": protocol, "points": roc_points(evaluated.labels, scores)}
            for name, scores in _measurable(evaluated, found).items()
        ]
        combined = found["combined"]
        bins = calibration_bins(evaluated.labels, 1 / (1 + np.exp(-combined)))
        body["calibration"][protocol] = calibration_summary(evaluated.labels, combined, seed) | {
            "bins": bins
        }
        body["per_model"] += _per_model(evaluated, models, found, protocol, seed)
    return body | {"scorers": versions.to_record(detector, {r["detector"] for r in body["rows"]})}


def _opinions(judge: Judge, rows: Labelled, tools: Toolkit) -> Floats:
    found = scores_of(read(judge, rows.cases, tools))
    if not _measurable(rows, {judge.name: found}):
        raise HalluError("The judge gave too few opinions to audit. Try another model.")
    return found


def require_labels(rows: Labelled, fair: np.ndarray, labelled: int, work: str) -> None:
    genuine, hallucinated = np.bincount(rows.labels, minlength=2)
    if min(genuine, hallucinated) < MIN_AUDITED_PER_CLASS:
        among = f" among the {len(rows):,} that it reads" if len(rows) < labelled else ""
        raise HalluError(
            f"{work} needs {MIN_AUDITED_PER_CLASS} labelled responses of each class, and has "
            f"{hallucinated} hallucinated and {genuine} genuine{among}. Import or label more."
        )
    if not has_both_classes(rows.labels[fair], 2):
        raise HalluError(
            f"{work} needs two randomly drawn labels of each class to measure on. Label more."
        )


def papers_cell(study: StudyRecord, labelled: int) -> tuple[int, int, float]:
    due = labelled <= MAX_ANALYSED_UNASKED and status(study).state("grid") != "current"
    if due or repair.grid_is_unsound(study):
        try:
            analyze(study)
        except HalluError as error:
            progress.warn(f"The paper's grid is left out. {error}")
    summary = grid.summary(study)
    return summary.default_cell if summary else DEFAULT_CELL


def _measurable(rows: Labelled, found: dict[str, Floats]) -> dict[str, Floats]:
    return {n: s for n, s in found.items() if has_both_classes(rows.labels[~np.isnan(s)], 2)}


def _table(
    rows: Labelled, found: dict[str, Floats], protocol: str, seed: int
) -> list[dict[str, Any]]:
    bootstrap = Bootstrap.over_questions(rows.labels, rows.groups, seed)
    found = _measurable(rows, found)
    if "majority" in found:
        # Which class is larger can differ by fold, and that is no ranking.
        found["majority"] = np.full(len(rows), np.sign(found["majority"].mean()))
    table = []
    for name in sorted(
        found, key=lambda name: (name in CONTROLS, name not in ("combined", "paper"))
    ):
        scores = found[name]
        is_detector = name not in CONTROLS
        table.append(
            {
                "detector": name,
                "protocol": protocol,
                **bootstrap.summary(scores),
                "kind": "detector" if is_detector else "control",
                "responses": int((~np.isnan(scores)).sum()),
                "unbeaten": _unbeaten(bootstrap, scores, found) if is_detector else [],
            }
        )
    return table


def _unbeaten(bootstrap: Bootstrap, scores: Floats, found: dict[str, Floats]) -> list[str]:
    """Controls that the scores do not clearly beat, on the same rows and the same resamples."""
    own = bootstrap.metrics(scores)["auroc"]
    return [
        name
        for name in CONTROL_NAMES
        if name in found
        and interval(own - bootstrap.metrics(found[name] + 0 * scores)["auroc"])[1] <= 0
    ]


def _per_model(
    rows: Labelled, models: np.ndarray, found: dict[str, Floats], protocol: str, seed: int
) -> list[dict[str, Any]]:
    """Within one model's responses, recognising the model is no help."""
    table = []
    for model, _ in Counter(filter(None, models)).most_common(MAX_MODELS):
        own = np.flatnonzero(models == model)
        if has_both_classes(rows.labels[own], MIN_PER_CLASS):
            chosen = {name: s[own] for name, s in found.items() if name in ("combined", "paper")}
            table += [
                {"model": model} | row for row in _table(rows.take(own), chosen, protocol, seed)
            ]
    return table
