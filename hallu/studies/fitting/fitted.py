"""A study's stored detector, ready to judge."""

from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache

import numpy as np

from hallu.arrays import Ints
from hallu.detection.combined import Combined
from hallu.detection.novelty import Landscape
from hallu.detection.toolkit import Toolkit
from hallu.errors import HalluError
from hallu.store import results
from hallu.store.studies import StudyRecord
from hallu.studies.fitting.cases import StudyCases
from hallu.studies.fitting.quality import SIGNALS_VERSION, Quality

# One response needs fewer model outputs than this, so checking it rarely stores any.
STORED_FROM = 100


@dataclass(frozen=True)
class Fitted:
    """`identity`: its labels only named a model.

    `held_out` has (stack, log-odds) for each training response's id, in the order of `labels`.
    """

    tools: Toolkit
    detector: Combined
    landscape: Landscape
    qualities: list[Quality]
    identity: bool
    usual_samples: int
    labels: Ints
    held_out: dict[int, tuple[int, float]]


def load_fitted(study: StudyRecord) -> Fitted:
    """Kept in memory until the study is fitted again."""
    with study.db.read() as tx:
        computed_at = results.computed_at(tx, study.id, "fit")
    if computed_at is None:
        raise HalluError(f"The study {study.name!r} has not been fitted. Run `hallu fit` on it.")
    return _load(study, computed_at)


@lru_cache(maxsize=4)
def _load(study: StudyRecord, _computed_at: datetime) -> Fitted:
    with study.db.read() as tx:
        result = results.load(tx, study.id, "fit")
    if result is None or result.body["version"] != SIGNALS_VERSION:
        raise HalluError(
            f"The detector of {study.name!r} was fitted by another version of hallu. "
            "Run `hallu fit` on it again."
        )
    body = result.body
    # The labels as they were, so that later changes cannot mix with the stored weights.
    data = StudyCases.load(study, samples=False)
    training = data.labelled(np.array(body["ids"]), np.array(body["labels"]))
    tools = Toolkit(study, stored_from=STORED_FROM)
    return Fitted(
        tools,
        Combined.from_json(tools, body["model"], training),
        Landscape(tools, training),
        [Quality(**quality) for quality in body["quality"]],
        body["identity"],
        body["usual_samples"],
        training.labels,
        dict(zip(body["ids"], body["held_out"], strict=True)),
    )
