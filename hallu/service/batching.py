"""One thread runs the models, on batches gathered from all of the requests that wait."""

import threading
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future

from hallu.detection.protocol import Case
from hallu.detection.result import Check

CheckCases = Callable[[Sequence[Case]], list[Check]]
_Waiting = tuple[Case, Future[Check]]

BATCH_SIZE = 32
# Clients that were answered together ask again together. This lets them share a batch.
GATHER_SECONDS = 0.01


class QueueFullError(Exception):
    pass


class Batcher:
    def __init__(self, check: CheckCases, max_waiting: int) -> None:
        self.max_waiting = max_waiting
        self._check = check
        self._queue: deque[_Waiting] = deque()
        self._changed = threading.Condition()
        self._closed = False
        threading.Thread(target=self._work, name="checking", daemon=True).start()

    @property
    def waiting(self) -> int:
        return len(self._queue)

    def submit(self, cases: Sequence[Case]) -> list[Future[Check]]:
        """Queue all of the cases or none. One whose future is cancelled is not checked."""
        with self._changed:
            if len(self._queue) + len(cases) > self.max_waiting:
                self._queue = deque(item for item in self._queue if not item[1].cancelled())
            if len(self._queue) + len(cases) > self.max_waiting:
                raise QueueFullError
            futures: list[Future[Check]] = [Future() for _ in cases]
            self._queue.extend(zip(cases, futures, strict=True))
            self._changed.notify()
        return futures

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify()

    def _work(self) -> None:
        while not self._closed:
            with self._changed:
                self._changed.wait_for(lambda: self._queue or self._closed)
                self._changed.wait_for(lambda: self.waiting >= BATCH_SIZE, GATHER_SECONDS)
                batch = [self._queue.popleft() for _ in range(min(self.waiting, BATCH_SIZE))]
            if wanted := [item for item in batch if item[1].set_running_or_notify_cancel()]:
                self._run(wanted)

    def _run(self, batch: list[_Waiting]) -> None:
        try:
            checks = self._check([case for case, _ in batch])
        except Exception as error:
            if len(batch) == 1:
                batch[0][1].set_exception(error)
            else:
                # One request's fault must not fail the others that happened to share its batch.
                for item in batch:
                    self._run([item])
        else:
            for (_, future), check in zip(batch, checks, strict=True):
                future.set_result(check)
