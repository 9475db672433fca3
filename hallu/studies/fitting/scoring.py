"""Score all of a study's responses, and lay them out for exploring."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from hallu import progress
from hallu.arrays import Singles
from hallu.audit.learning import learning_curve
from hallu.detection import verdicts
from hallu.detection.combined import has_claims
from hallu.detection.detector import Detector
from hallu.detection.fitting import training_ids
from hallu.detection.folds import affordable
from hallu.detection.protocol import MIN_PER_CLASS, Readings, probability_of, read_all
from hallu.detection.quality import describe_evidence
from hallu.detection.result import DEFAULT_ERROR_RATE
from hallu.detection.toolkit import Toolkit
from hallu.detection.verdicts import Explanation
from hallu.errors import HalluError
from hallu.jobs import tracking
from hallu.paper.keywords import SHOWN_KEYWORDS, Keywords
from hallu.phrases import without_flags
from hallu.store import results, scores, studies
from hallu.store.studies import StudyRecord
from hallu.store.vectors import CheckingCache, StudyCache
from hallu.studies.analysis.features import keywords_of, sentence_vectors
from hallu.studies.checker import names_a_file
from hallu.studies.fitting import versions
from hallu.studies.fitting.cases import StudyCases
from hallu.studies.fitting.fitted import Fitted, load_fitted
from hallu.studies.labelling import layout
from hallu.studies.status import status

MAX_MAPPED = 5000
NEAREST = 5
KEYWORDS_PER_CLASS = 12


def score(study: StudyRecord, *, using: StudyRecord | Path | None = None) -> None:
    """By `using`, else the study's own detector, else the last used, else the ready-made one."""
    with tracking.running(study, "score", ["--using", _name(using)] if using else []):
        data = StudyCases.load(study)
        if not data.cases:
            raise HalluError(f"The study {study.name!r} has no responses. Import or generate some.")
        lender = using or _usual_lender(study)
        fitted = load_fitted(lender) if isinstance(lender, StudyRecord) else None
        own = fitted if isinstance(lender, StudyRecord) and lender.id == study.id else None
        if fitted:
            detector = fitted.detector
        else:
            saved = isinstance(lender, Path) and Detector.load(lender)
            detector = saved or Detector(settings=study.settings)
        # The study keeps the models' outputs, unless they would hold another's labelled texts.
        borrows_texts = not own and detector.holds_labelled_texts
        detector = detector._with(cache=(CheckingCache if borrows_texts else StudyCache)(study))
        tools = detector._tools()
        explained = _trained_on(own, data, tools) if own else {}
        new = [row for row in range(len(data.cases)) if row not in explained]
        found = detector._explain([data.cases[r] for r in new], DEFAULT_ERROR_RATE, keywords=False)
        explained.update(zip(new, found, strict=True))
        texts = [case.response for case in data.cases]
        vectors, keywords = sentence_vectors(study, texts), keywords_of(study, texts)
        rows = _table(explained).join(_laid_out(study, vectors))
        rows["keywords"] = [list(each.words[:SHOWN_KEYWORDS]) for each in keywords]
        used = {name for each in explained.values() for name in each.readings}
        trainable = training_ids(data)
        body = {
            "scored_by": lender and _name(lender),
            "own_detector": bool(own),
            "identity": bool(detector._fit and detector._fit.identity),
            "fit_id": fitted and fitted.fit_id,
            "scorers": versions.to_record(detector._combined, used),
            "tightness": _tightness(data.rows, vectors),
            "keywords": _separating(keywords, data.rows["label"]),
            "learning_curve": learning_curve(
                own.fit.combined, data.labelled(trainable), data.representative(trainable), tools
            )
            if own
            else [],
        }
        with study.db.write() as tx:
            scores.replace(tx, study.id, rows)
            results.save(tx, study.id, "scores", data.fingerprint, body)


def bring_up_to_date(study: StudyRecord) -> None:
    """Score the study unless its scores are current, after fitting it if it has labels enough."""
    from hallu.studies.fitting.fit import fit

    state = status(study)
    can_fit = min(state.counts.hallucinated, state.counts.genuine) >= MIN_PER_CLASS
    if can_fit and state.state("fit") != "current":
        fit(study, then_score=True)
    elif state.state("scores") != "current":
        score(study)


def _name(lender: StudyRecord | Path) -> str:
    return str(lender.resolve()) if isinstance(lender, Path) else lender.name


def _usual_lender(study: StudyRecord) -> StudyRecord | Path | None:
    if status(study).state("fit") != "missing":
        return study
    with study.db.read() as tx:
        name = results.part(tx, study.id, "scores", "scored_by") or ""
        last = studies.find(study.db, tx, name)
    if last and status(last).state("fit") != "missing":
        return last
    if Path(name).is_absolute() and names_a_file(name):
        return Path(name)
    if name:
        progress.warn(f"The detector of {name!r} is gone, so the ready-made one scores instead.")
    return None


def _trained_on(own: Fitted, data: StudyCases, tools: Toolkit) -> dict[int, Explanation]:
    """The detector's own training rows, each scored without its label."""
    training, combined = data.labelled(own.ids, own.training.labels), own.fit.combined
    sample = affordable(training, tools.settings.seed)
    found = read_all(combined.label_free, training.take(sample).cases, tools)
    readings = dict(zip(sample, found, strict=True))
    explained = [_by_other_folds(own, row, readings.get(row, {})) for row in range(len(training))]
    refused = [row for row, case in enumerate(training.cases) if not has_claims(case, tools)]
    estimates = {row: combined.refusal(without_label=training.labels[row]) for row in refused}
    beyond = np.setdiff1d(np.arange(len(training)), [*sample, *refused])
    # Where labels only name a model, the evidence of the rest is not worth the minutes.
    if len(beyond) and not own.fit.identity:
        estimates |= zip(beyond, combined.read_beyond_sample(training, beyond, tools), strict=True)
        tools.vectors([case.response for case in training.take(beyond).cases])
    for row, estimate in estimates.items():
        case = training.cases[row]
        explained[row] = verdicts.explain(case, estimate, own.fit, DEFAULT_ERROR_RATE, tools)
    return dict(zip(own.ids.tolist(), explained, strict=True))


def _by_other_folds(own: Fitted, row: int, readings: Readings) -> Explanation:
    index, log_odds = own.held_out[row]
    stack = own.fit.combined.stacks[index]
    how = f"Scored from {describe_evidence(stack.evidence)}, by models that had not seen its label."
    return Explanation(
        detector="combined",
        verdict=stack.band(DEFAULT_ERROR_RATE).verdict(log_odds),
        reason=" ".join(filter(None, [*(each.summary for each in readings.values()), how])),
        score=log_odds,
        probability=None if own.fit.identity else probability_of(log_odds),
        readings=readings,
    )


def _table(explained: dict[int, Explanation]) -> pd.DataFrame:
    rows = pd.DataFrame(
        {
            "response_id": response_id,
            "score": one.score,
            "probability": one.probability,
            "verdict": one.verdict,
            "reason": " ".join([one.reason, *map(without_flags, one.warnings)]),
            "scorers": json.dumps({name: each.score for name, each in one.readings.items()}),
            "spans": json.dumps([asdict(span) for span in one.spans]),
        }
        for response_id, one in sorted(explained.items())
    )
    return rows.astype({"score": "Float64", "probability": "Float64"})


def _laid_out(study: StudyRecord, vectors: Singles) -> pd.DataFrame:
    """The map is kept while the responses are the same, so that refitting does not move it."""
    seed = study.settings.seed
    mapped = np.sort(np.random.default_rng(seed).permutation(len(vectors))[:MAX_MAPPED])
    with study.db.read() as tx:
        places = scores.places(tx, study.id)[["x", "y"]]
    if len(places) != len(vectors):
        progress.report("Drawing the map")
        places = pd.DataFrame(layout.plane(vectors[mapped], seed), mapped, ["x", "y"])
    places = places.reindex(range(len(vectors))).astype("Float32")
    return places.assign(nearest=pd.Series(layout.nearest(vectors, mapped, NEAREST)))


def _tightness(rows: pd.DataFrame, vectors: Singles) -> dict[str, list[float | None]]:
    """By question: of all of its responses, of the genuine, and of the hallucinated."""
    labels = rows["label"].to_numpy(float, na_value=np.nan)
    return {
        str(question): [
            layout.tightness(vectors[part])
            for part in (ids, *(ids[labels[ids] == c] for c in (0, 1)))
        ]
        for question, ids in rows.groupby("question").indices.items()
        if len(ids) > 1
    }


def _separating(keywords: Sequence[Keywords], labels: pd.Series) -> list[dict[str, Any]]:
    """The keywords whose log-odds between the classes lie the most standard errors from 0."""
    counts = [
        Counter(
            word
            for row in np.flatnonzero(labels.eq(label).fillna(False)).tolist()
            for word in keywords[row].words
        )
        for label in (0, 1)
    ]
    words = sorted(word for word, count in (counts[0] + counts[1]).items() if count >= 3)
    if not (words and counts[0] and counts[1]):
        return []
    table = pd.DataFrame(
        {
            "keyword": words,
            "genuine": [counts[0][w] for w in words],
            "hallucinated": [counts[1][w] for w in words],
        }
    )
    low, high = table["genuine"] + 1, table["hallucinated"] + 1
    ratio = (high / counts[1].total()) / (low / counts[0].total())
    table["z"] = np.log(ratio) / np.sqrt(1 / low + 1 / high)
    ends = (
        table[table["z"] > 0].nlargest(KEYWORDS_PER_CLASS, "z"),
        table[table["z"] < 0].nsmallest(KEYWORDS_PER_CLASS, "z")[::-1],
    )
    return [{str(k): v for k, v in row.items()} for row in pd.concat(ends).to_dict("records")]
