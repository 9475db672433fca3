"""Fit a study's detector, and store it."""

from base64 import b64decode, b64encode
from collections.abc import Mapping, Sequence
from hashlib import sha256
from json import dumps, loads
from typing import Any

import numpy as np

from hallu.detection import fitting, saving
from hallu.detection.protocol import Scorer, State
from hallu.detection.scorers import OPTIONAL, with_defaults
from hallu.detection.scorers.probe import Probe
from hallu.detection.toolkit import Toolkit
from hallu.jobs import tracking
from hallu.store import results, scores
from hallu.store.counts import counts
from hallu.store.studies import StudyRecord
from hallu.store.vectors import StudyCache
from hallu.studies.fitting import versions
from hallu.studies.fitting.cases import StudyCases
from hallu.studies.readers import reader_of


def fit(study: StudyRecord, *, then_score: bool = False, reader: str | None = None) -> None:
    """`reader` is a language model whose probe joins the scorers. By default, the last fit's."""
    arguments = ["--score"] * then_score + [f"--reader={reader}"] * bool(reader)
    with tracking.running(study, "fit", arguments):
        named = reader_of(study, reader) if reader else None
        _fit(study, with_defaults([Probe(named)] if named else []) if reader else scorers_of(study))
        if then_score:
            from hallu.studies.fitting.scoring import score

            score(study)


def study_tools(study: StudyRecord) -> Toolkit:
    """For the study's own responses: what the models make of them is stored with it."""
    return Toolkit(study.settings, StudyCache(study))


def scorers_of(study: StudyRecord) -> list[Scorer]:
    """The usual scorers, and the optional ones of the study's last fit, set up as they were."""
    with study.db.read() as tx:
        names = OPTIONAL.keys() & (results.part(tx, study.id, "fit", "scorers") or {})
        last = results.load(tx, study.id, "fit") if names else None
    optional = [OPTIONAL[name]() for name in sorted(names)]
    state = model_state(last.body) if last else {}
    for scorer in optional:
        scorer.state = state[scorer.name]  # type: ignore[attr-defined]
    return with_defaults(optional)


def model_state(body: Mapping[str, Any]) -> State:
    return saving.unpacked(dumps(body["model"]), b64decode(body["arrays"]))


def _fit(study: StudyRecord, scorers: Sequence[Scorer]) -> None:
    data = StudyCases.load(study)
    with study.db.read() as tx:
        identity = counts(tx, study.id).labels_name_the_model
    found = fitting.fit(data, scorers, study_tools(study), identity=identity)
    combined, ids = found.combined, fitting.training_ids(data)
    # Labelled rows stand in for the unlabelled in a ranking, so they get no more help than those.
    on_known = np.isin(data.groups[data.rows["label"].isna()], data.groups[ids])
    held_out = combined.held_out_scores(known=bool(2 * on_known.sum() >= len(on_known)))
    # The study has the labelled responses themselves, so their ids stand for that scorer's state.
    model, arrays = saving.packed({k: v for k, v in combined.state.items() if k != "fisher"})
    used = {*combined.state, *(name for stack in combined.stacks for name in stack.scorers)}
    body = saving.described(found) | {
        "fit_id": sha256(model.encode()).hexdigest()[:16],
        "scorers": versions.to_record(combined, used),
        "revisions": saving.model_revisions(study.settings),
        "ids": ids.tolist(),
        "labels": data.labelled(ids).labels.tolist(),
        "held_out": [held_out[row] for row in range(len(ids))],
        "model": loads(model),
        "arrays": b64encode(arrays).decode(),
    }
    with study.db.write() as tx:
        if (earlier := results.part(tx, study.id, "fit", "fit_id")) != body["fit_id"]:
            scores.outdate_borrowers(tx, earlier)
        results.save(tx, study.id, "fit", data.fingerprint, body)
        results.outdate(tx, study.id, "scores")
