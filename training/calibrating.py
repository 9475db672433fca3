"""Fit the few weights that turn signals into log-odds, and the thresholds of a verdict.

Each step reads answers through the product's own scorers, with the weights of the steps before.
"""

import json
import random
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from hallu import files
from hallu.arrays import Floats, Ints
from hallu.detection import calibration, ready_made
from hallu.detection.folds import splits, unseen_folds
from hallu.detection.logistic import fit_logistic
from hallu.detection.protocol import Scorer, numbered, read
from hallu.detection.scorers.consistency import Consistency
from hallu.detection.scorers.grounding import Grounding
from hallu.detection.scorers.support.judging import judge
from hallu.detection.scorers.support.source import doubts, over_claims
from hallu.detection.toolkit import Toolkit
from training import everyday, labelled, short_answers, tables
from training.examples import Answer, span_f1, status_of
from training.mixture import CALIBRATION_TOPICS

PENALTY = 3.0
SPAN_THRESHOLDS = np.arange(0.1, 0.61, 0.05).round(2).tolist()
SIGNALS = {
    "claim": ("doubt", "worst_word", "new_terms", "new_number", "claims"),
    # Without an adapter there is no score of words, and inflection makes any word look new.
    "plain claim": ("doubt", "new_number", "claims"),
    "reference": (
        *("recall", "exact", "spelling", "missing_numbers"),
        *("denies_what_it_names", "contradiction", "gives_answer", "follows_from_answer"),
    ),
    "samples": (
        *("gist_in_samples", "samples_in_response", "facts_in_samples", "rival_numbers"),
        *("contradicted", "entailed"),
    ),
}


def calibrate_context(folder: Path | None, tools: Toolkit, seed: int) -> None:
    rng = random.Random(seed)
    adapted = calibration.uses_claim_checker(tools.settings)
    edits = list(labelled.summedits(folder, "calibrate"))
    long = list(labelled.ragtruth(folder, "calibrate"))
    answers = [
        *everyday.answers(everyday.topics()[-CALIBRATION_TOPICS:], 120, rng),
        *tables.answers(20, rng),
        *rng.sample(edits, 60 if adapted else 20),
        *(long if adapted else rng.sample(long, 40)),
    ]
    work = [(answer.case, answer.case.passages) for answer in answers]
    claims = [
        (a, claim) for a, own in zip(answers, judge(work, tools), strict=True) for claim in own
    ]
    _fit(
        tools,
        "claim",
        SIGNALS["claim" if adapted else "plain claim"],
        [claim.signals for _, claim in claims],
        np.array([status_of(answer, claim.probe) != "supported" for answer, claim in claims]),
    )
    judged = [(a, own) for a, own in zip(answers, judge(work, tools), strict=True) if own]
    rows = [over_claims([claim.score for claim in own]) for _, own in judged]
    scores = _fit_with_bands(tools, "context", list(rows[0]), rows, [a for a, _ in judged], seed)

    def f1(threshold: float) -> float:
        return span_f1(
            (answer, doubts(answer.case.response, own, score, threshold)[1])
            for (answer, own), score in zip(judged, scores, strict=True)
        )

    _write(tools, "spans", {"threshold": max(SPAN_THRESHOLDS, key=f1)})


def calibrate_short_answers(kind: str, folder: Path | None, tools: Toolkit, seed: int) -> None:
    """`kind` is "reference" or "samples"."""
    adapted = calibration.uses_claim_checker(tools.settings)
    answers = [
        *short_answers.evouna(folder, kind, 640 if adapted else 120),
        *short_answers.invented(kind, 300 if adapted else 120, random.Random(seed)),
    ]
    scorer: Scorer = Grounding() if kind == "reference" else Consistency()
    readings = read(scorer, [answer.case for answer in answers], tools)
    pairs = [(answer, each) for answer, each in zip(answers, readings, strict=True) if each]
    rows = [{name: each.signals[f"{kind}.{name}"] for name in SIGNALS[kind]} for _, each in pairs]
    _fit_with_bands(tools, kind, SIGNALS[kind], rows, [answer for answer, _ in pairs], seed)


def _fit_with_bands(
    tools: Toolkit,
    kind: str,
    names: Sequence[str],
    rows: Sequence[Mapping[str, float]],
    answers: Sequence[Answer],
    seed: int,
) -> Floats:
    """The answers' log-odds from other folds, on which the thresholds are measured."""
    labels = np.array([answer.label for answer in answers])
    _fit(tools, kind, names, rows, labels)
    x, held_out = _matrix(names, rows), np.zeros(len(rows))
    groups = numbered(answer.case.context or answer.case.question for answer in answers)
    for kept, held in splits(unseen_folds(groups, seed)):
        weights, intercept = _logistic(x[kept], labels[kept])
        held_out[held] = x[held] @ weights + intercept
    ready_made.write_bands(calibration.language_of(tools.settings), {kind: (held_out, labels)})
    return held_out


def _fit(
    tools: Toolkit,
    part: str,
    names: Sequence[str],
    rows: Sequence[Mapping[str, float]],
    labels: Ints,
) -> None:
    weights, intercept = _logistic(_matrix(names, rows), labels)
    _write(tools, part, dict(zip(names, weights.tolist(), strict=True)) | {"intercept": intercept})


def _matrix(names: Sequence[str], rows: Sequence[Mapping[str, float]]) -> Floats:
    return np.array([[row[name] for name in names] for row in rows], float)


def _logistic(x: Floats, labels: Ints) -> tuple[Floats, float]:
    centre, spread = x.mean(0), np.maximum(x.std(0), 0.05)
    design = np.column_stack([(x - centre) / spread, np.ones(len(x))])
    penalties = np.append(np.full(len(centre), PENALTY), 0.1)
    found = fit_logistic(design, labels * 1, np.zeros(len(penalties)), penalties)
    weights = found[:-1] / spread
    return weights, float(found[-1] - weights @ centre)


def _write(tools: Toolkit, part: str, weights: dict[str, float]) -> None:
    stored = calibration.stored()
    language = calibration.language_of(tools.settings)
    stored[language][part] = {name: round(weight, 4) for name, weight in weights.items()}
    with files.writing(calibration.WEIGHTS_FILE, "weights", files.marked_with(b"english")) as file:
        file.write(f"{json.dumps(stored, indent=1)}\n".encode())
