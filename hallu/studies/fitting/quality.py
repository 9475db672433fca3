"""How well a study's detector did with each set of evidence. Pages read this without a model."""

from hallu.detection.quality import Quality
from hallu.store import results
from hallu.store.studies import StudyRecord


def qualities(study: StudyRecord) -> list[Quality]:
    """From the least evidence to the most. Empty if the study has not been fitted."""
    with study.db.read() as tx:
        return [Quality(**found) for found in results.part(tx, study.id, "fit", "quality") or ()]
