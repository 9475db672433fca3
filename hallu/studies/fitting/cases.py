"""A study's responses at one moment, as the detector reads them."""

from dataclasses import dataclass
from typing import Self

import pandas as pd

from hallu.detection.dataset import Dataset
from hallu.store import logprobs, responses, results
from hallu.store.studies import StudyRecord


@dataclass(frozen=True)
class StudyCases(Dataset):
    fingerprint: str

    @classmethod
    def load(cls, study: StudyRecord, *, samples: bool = True) -> Self:
        with study.db.read() as tx:
            rows = responses.load(tx, study.id)
            tokens = logprobs.load(tx, study.id)
            fingerprint = results.fingerprint(tx, study.id, "fit")
        rows["logprobs"] = pd.Series(map(tokens.get, range(len(rows))), dtype=object)
        return cls.of(rows, samples=samples, fingerprint=fingerprint)
