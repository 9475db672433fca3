"""Where each study stands."""

from dataclasses import dataclass

from hallu.jobs import tracking
from hallu.store import results, scores, studies
from hallu.store.counts import Counts, counts
from hallu.store.database import Database, Transaction
from hallu.store.jobs import Job
from hallu.store.studies import StudyRecord
from hallu.studies.fitting import versions


@dataclass(frozen=True)
class Status:
    study: StudyRecord
    counts: Counts
    job: Job | None
    _states: dict[results.Kind, results.State]
    spoiled: frozenset[results.Kind] = frozenset()

    def state(self, kind: results.Kind) -> results.State:
        return self._states.get(kind, "missing")


def status(study: StudyRecord) -> Status:
    with study.db.read() as tx:
        studies.require_present(tx, study)
        return _status(study, tx)


def all_statuses(db: Database) -> list[Status]:
    with db.read() as tx:
        return [_status(study, tx) for study in studies.all_studies(db, tx)]


def _status(study: StudyRecord, tx: Transaction) -> Status:
    job = tracking.latest(study, tx)
    states, spoiled = results.states(tx, study.id), results.spoiled_kinds(tx, study.id)
    for kind, recorded in scores.scorer_versions(tx, study.id).items():
        if versions.changed(recorded):
            states[kind] = "out of date"
    return Status(study, counts(tx, study.id), job, states, spoiled)
