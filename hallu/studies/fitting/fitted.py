"""A study's stored fit, as a `Detector`."""

from dataclasses import dataclass
from datetime import datetime
from functools import cache, lru_cache
from typing import Any

import numpy as np

from hallu import progress
from hallu.arrays import Ints
from hallu.detection import saving
from hallu.detection.combined import Combined
from hallu.detection.detector import Detector
from hallu.detection.fitting import Fit
from hallu.detection.novelty import TrainingRange, nearest
from hallu.detection.protocol import Case, Labelled, fitted
from hallu.detection.scorers.fisher import Fisher
from hallu.errors import HalluError
from hallu.phrases import listed
from hallu.store import results, studies
from hallu.store.results import Result
from hallu.store.studies import StudyRecord
from hallu.store.vectors import CheckingCache
from hallu.studies.fitting import versions
from hallu.studies.fitting.cases import StudyCases
from hallu.studies.fitting.fit import fit, model_state, scorers_of, study_tools


@dataclass(frozen=True)
class Fitted:
    """`training` are the responses with `ids`, and `held_out` their (stack, log-odds) in folds."""

    detector: Detector
    fit: Fit
    fit_id: str
    ids: Ints
    training: Labelled
    held_out: list[tuple[int, float]]

    def nearest(self, case: Case) -> Ints:
        """The ids of the labelled responses that are most like the case's."""
        return self.ids[nearest(self.training, case, self.detector._tools())]


def load_fitted(study: StudyRecord) -> Fitted:
    """Kept in memory until the next fit. One made by other scorers or models is refitted."""
    found = _load(study, *_stamp(study))
    if isinstance(found, str):
        progress.warn(f"Refitting the detector of {study.name!r}, once, because {found}.")
        fit(study)
        found = _load(study, *_stamp(study))
    assert isinstance(found, Fitted)
    return found


def _stamp(study: StudyRecord) -> tuple[datetime, str]:
    """When it was fitted, and the scorers of today."""
    with study.db.read() as tx:
        studies.require_present(tx, study)
        computed_at = results.computed_at(tx, study.id, "fit")
    if computed_at is None:
        raise HalluError(f"The study {study.name!r} has no fitted detector. Fit it first.")
    return computed_at, str(Combined().versions)


@lru_cache(maxsize=4)
def _load(study: StudyRecord, *_stamp: object) -> Fitted | str:
    """Or why it must be refitted."""
    with study.db.read() as tx:
        result = results.load(tx, study.id, "fit")
    assert result is not None
    return _why_refit(study, result) or _restored(study, result.body)


def _why_refit(study: StudyRecord, result: Result) -> str | None:
    if result.spoiled:
        return results.WHY_SPOILED
    if names := versions.changed(result.body.get("scorers")):
        return f"its scorers have changed ({listed(names)})"
    if not saving.same_revisions(result.body["revisions"], study.settings):
        return "its models have another revision"
    return None


def _restored(study: StudyRecord, body: dict[str, Any]) -> Fitted:
    ids = np.array(body["ids"])
    # The labels as they were, so that later changes cannot mix with the stored weights.
    training = StudyCases.load(study, samples=False).labelled(ids, np.array(body["labels"]))
    combined = Combined(scorers_of(study))
    neighbours = fitted(Fisher(), training, study_tools(study))
    combined.state = model_state(body) | {Fisher.name: neighbours.state}
    training_range = cache(lambda: TrainingRange.of(training, study_tools(study)))
    found = saving.fit_from(body, combined, training_range)
    detector = Detector(settings=study.settings)._with(found, CheckingCache(study))
    return Fitted(detector, found, body["fit_id"], ids, training, body["held_out"])
