"""Fit the combined detector: test it on held-out responses, and keep a fit on all that train."""

from typing import Any

import numpy as np

from hallu import progress
from hallu.arrays import Floats, Ints
from hallu.detection.combined import Combined, Judgement, affordable, evidence_of
from hallu.detection.intervals import Bootstrap, has_both_classes
from hallu.detection.protocol import MIN_PER_CLASS
from hallu.detection.stack import Stack
from hallu.detection.toolkit import Toolkit
from hallu.jobs import tracking
from hallu.models.revisions import feature_revisions
from hallu.store import results
from hallu.store.counts import counts
from hallu.store.studies import StudyRecord
from hallu.studies.fitting.cases import StudyCases
from hallu.studies.fitting.quality import SIGNALS_VERSION

MIN_TEST_PER_CLASS = 10
TEST_BUDGET_SHARE = 0.3


def fit(study: StudyRecord, *, then_score: bool = False) -> None:
    with tracking.running(study, "fit", ["--score"] if then_score else []):
        _fit(study)
        if then_score:
            from hallu.studies.fitting.scoring import score

            score(study)


def _fit(study: StudyRecord) -> None:
    data = StudyCases.load(study)
    tools = Toolkit(study)
    ids = data.labelled_ids
    rows = data.rows.iloc[ids]
    reserved = data.reserved(ids)
    # In the review queue it is the draw, not the split, that makes a label fit for testing.
    tests = np.where(
        rows["label_drawn"].isna(), rows["split"] == "test", rows["label_drawn"] == "random"
    )
    tests |= reserved
    final_ids, train_ids = ids[~reserved], ids[~tests]
    test_ids = ids[tests & data.representative(ids)]

    progress.report("Fitting the detector")
    final = Combined(tools).fit(data.labelled(final_ids))
    tested = {}
    enough = has_both_classes(data.labelled(test_ids).labels, MIN_TEST_PER_CLASS)
    if enough and has_both_classes(data.labelled(train_ids).labels, MIN_PER_CLASS):
        progress.report("Testing the detector")
        same = len(train_ids) == len(final_ids)
        trial = final if same else Combined(tools).fit(data.labelled(train_ids))
        tested = _test(trial, data, test_ids, train_ids, study.settings.seed)
    quality = [
        tested.get(tuple(stack.evidence))
        or _cross_validated(stack, data, final_ids[at], study.settings.seed)
        for stack, at in zip(final.stacks, final.stack_rows, strict=True)
    ]
    # Labelled rows stand in for the unlabelled in a ranking, so they get no more help than those.
    on_known = np.isin(data.groups[data.rows["label"].isna()], data.groups[final_ids])
    held_out = final.held_out_scores(known=bool(2 * on_known.sum() >= len(on_known)))
    sizes = [len(case.samples) for case in data.labelled(final_ids).cases if case.samples]
    with study.db.write() as tx:
        body = {
            "version": SIGNALS_VERSION,
            "quality": quality,
            "revisions": feature_revisions(study.settings),
            "identity": counts(tx, study.id).labels_name_the_model,
            "usual_samples": int(np.median(sizes)) if sizes else 0,
            "ids": final_ids.tolist(),
            "labels": data.labelled(final_ids).labels.tolist(),
            "held_out": [held_out[row] for row in range(len(final_ids))],
            "model": final.to_json(),
        }
        results.save(tx, study.id, "fit", data.fingerprint, body)
        results.outdate(tx, study.id, "scores")


def _test(
    detector: Combined, data: StudyCases, test_ids: Ints, train_ids: Ints, seed: int
) -> dict[tuple[str, ...], dict[str, Any]]:
    """Each mix of evidence on the test rows that have it."""
    test_ids = test_ids[affordable(data.labelled(test_ids), seed, TEST_BUDGET_SHARE)]
    test = data.labelled(test_ids)
    judgements: list[Judgement] = list(filter(None, detector.read(test.cases)))
    present = [set(evidence_of(judgement.signals)) for judgement in judgements]
    seen = np.isin(test.groups, data.groups[train_ids])
    found = {}
    for stack in detector.stacks:
        # A mix without labelled responses is for new questions, so it is not tested on known ones.
        fair = np.array([set(stack.evidence) <= has for has in present])
        rows = np.flatnonzero(fair & (~seen | ("labelled" in stack.evidence)))
        if has_both_classes(test.labels[rows], MIN_TEST_PER_CLASS):
            scores = np.array([stack.log_odds(judgements[row].signals) for row in rows])
            figures = _figures(test.labels[rows], test.groups[rows], scores, seed)
            found[tuple(map(str, stack.evidence))] = _described(stack, "test", len(rows)) | figures
    return found


def _cross_validated(stack: Stack, data: StudyCases, ids: Ints, seed: int) -> dict[str, Any]:
    fair = data.representative(ids)
    labels, scores = np.array(stack.labels)[fair], np.array(stack.held_out)[fair]
    described = _described(stack, "cross-validation", len(labels))
    if not has_both_classes(labels, 2):
        return described
    return described | _figures(labels, data.groups[ids][fair], scores, seed)


def _described(stack: Stack, measured_by: str, responses: int) -> dict[str, Any]:
    return {"evidence": stack.evidence, "measured_by": measured_by, "responses": responses}


def _figures(labels: Ints, groups: Ints, scores: Floats, seed: int) -> dict[str, float]:
    summary = Bootstrap.over_questions(labels, groups, seed).summary(scores)
    return {
        name: summary[name] for name in ("auroc", "auroc_low", "auroc_high", "balanced_accuracy")
    }
