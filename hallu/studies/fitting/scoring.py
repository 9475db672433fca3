"""Score all of a study's responses, and lay them out for exploring."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from hallu import progress
from hallu.arrays import Singles
from hallu.audit.learning import learning_curve
from hallu.detection.combined import LABEL_FREE, affordable
from hallu.detection.result import DEFAULT_ERROR_RATE
from hallu.detection.toolkit import Toolkit
from hallu.errors import HalluError
from hallu.jobs import tracking
from hallu.paper.embeddings import sentence_vectors
from hallu.paper.keywords import Keywords, keywords_of
from hallu.store import results, scores, studies
from hallu.store.studies import StudyRecord
from hallu.studies.fitting import verdicts
from hallu.studies.fitting.cases import StudyCases
from hallu.studies.fitting.check import CASES_PER_BATCH, SHOWN_KEYWORDS, on_evidence_alone
from hallu.studies.fitting.fitted import Fitted, load_fitted
from hallu.studies.fitting.verdicts import Explained
from hallu.studies.labelling import layout
from hallu.studies.status import status

MAX_MAPPED = 5000
NEAREST = 5
KEYWORDS_PER_CLASS = 12


def score(study: StudyRecord, *, using: StudyRecord | None = None) -> None:
    """By `using`'s detector, else the study's own, else the last used, else evidence alone."""
    with tracking.running(study, "score", ["--using", using.name] if using else []):
        data = StudyCases.load(study)
        if not data.cases:
            raise HalluError(f"The study {study.name!r} has no responses. Import or generate some.")
        judge = using or _usual_judge(study)
        fitted = load_fitted(judge) if judge else None
        own = fitted if judge and judge.id == study.id else None
        tools = own.tools if own else Toolkit(study)
        explained = _trained_on(own, data) if own else {}
        new = [row for row in range(len(data.cases)) if row not in explained]
        for batch in progress.in_batches("Scoring responses", new, CASES_PER_BATCH):
            cases = [data.cases[row] for row in batch]
            found = (
                verdicts.by_fitted(fitted, cases, "combined", DEFAULT_ERROR_RATE)
                if fitted
                else on_evidence_alone(tools, cases)
            )
            explained.update(zip(batch, found, strict=True))
        rows = _table(explained)
        texts = [case.response for case in data.cases]
        vectors, keywords = sentence_vectors(study, texts), keywords_of(study, texts)
        rows = rows.join(_laid_out(study, vectors))
        rows["keywords"] = [list(found.words[:SHOWN_KEYWORDS]) for found in keywords]
        trainable = data.labelled_ids[~data.reserved(data.labelled_ids)]
        body = {
            "scored_by": judge and judge.name,
            "own_detector": bool(own),
            "tightness": _tightness(data.rows, vectors),
            "keywords": _separating(keywords, data.rows["label"]),
            "learning_curve": learning_curve(
                tools, data.labelled(trainable), data.representative(trainable)
            )
            if own
            else [],
        }
        with study.db.write() as tx:
            scores.replace(tx, study.id, rows)
            results.save(tx, study.id, "scores", data.fingerprint, body)


def _usual_judge(study: StudyRecord) -> StudyRecord | None:
    if status(study).state("fit") != "missing":
        return study
    with study.db.read() as tx:
        last = studies.find(study.db, tx, results.part(tx, study.id, "scores", "scored_by") or "")
    return last if last and status(last).state("fit") != "missing" else None


def _trained_on(fitted: Fitted, data: StudyCases) -> dict[int, Explained]:
    """The detector's own training rows, each scored without its label."""
    ids = np.array(list(fitted.held_out))
    training = data.labelled(ids, fitted.labels)
    explained = [verdicts.by_other_folds(fitted, i, DEFAULT_ERROR_RATE) for i in fitted.held_out]
    sample = affordable(training, fitted.tools.settings.seed)
    for row, plain in zip(
        sample, on_evidence_alone(fitted.tools, training.take(sample).cases), strict=True
    ):
        one = explained[row]
        one.readings = plain.readings
        one.grounds = " ".join([*(each.summary for each in one.readings.values()), one.grounds])
    beyond = np.setdiff1d(np.arange(len(ids)), sample)
    # Where labels only name a model, the evidence of the rest is not worth the minutes.
    if len(beyond) and not fitted.identity:
        for row, found in zip(
            beyond, fitted.detector.read_beyond_sample(training, beyond), strict=True
        ):
            explained[row] = verdicts.by_judgement(
                fitted, training.cases[row], found, DEFAULT_ERROR_RATE
            )
    return dict(zip(fitted.held_out, explained, strict=True))


def _table(explained: dict[int, Explained]) -> pd.DataFrame:
    rows = pd.DataFrame(
        {
            "response_id": response_id,
            "score": one.score,
            "probability": one.probability,
            "verdict": one.verdict,
            "reason": " ".join([one.grounds, *one.warnings]),
        }
        | {name: one.readings[name].score if name in one.readings else None for name in LABEL_FREE}
        for response_id, one in sorted(explained.items())
    )
    return rows.astype(dict.fromkeys(("score", "probability", *LABEL_FREE), "Float64"))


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
