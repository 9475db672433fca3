"""A file's rows, checked a batch at a time, with the results that `check_table` gives."""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import closing

import pandas as pd

from hallu import progress
from hallu.corpus.checking import Batch, Checkable
from hallu.detection.cases import cases_of
from hallu.detection.protocol import Case
from hallu.detection.result import Check
from hallu.detection.tables import frame_of_checks
from hallu.streaming.samples import SampleIndex

# Takes batches of cases and gives their checks in the same order. It may read ahead.
CheckBatches = Callable[[Iterator[list[Case]]], Iterator[list[Check]]]

BATCH_SIZE = 32
INDEXED_AT_ONCE = 500
STAGE = "Checking responses"


def checked_batches(
    file: Checkable, check: CheckBatches, *, samples: bool, start: int = 0
) -> Iterator[pd.DataFrame]:
    """The results from row `start` on, each followed by the row's own columns."""
    under_way: deque[Batch] = deque()

    def cases_in(batch: Batch) -> list[Case]:
        under_way.append(batch)
        cases = cases_of(batch.rows, samples=False)
        return list(map(index.with_samples, cases, batch.own.index))

    lenders = file.batches(INDEXED_AT_ONCE) if samples else ()
    everyone = (case for batch in lenders for case in cases_of(batch.rows, samples=False))
    with closing(SampleIndex(everyone)) as index:
        progress.report(STAGE, start, file.total)
        for checks in check(map(cases_in, file.batches(BATCH_SIZE, start))):
            batch = under_way.popleft()
            yield frame_of_checks(checks, batch)
            start += len(checks)
            progress.report(STAGE, start, file.total)
