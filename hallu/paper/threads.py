"""The threads that the compiled kernels run on."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")


def thread_count() -> int:
    """NUMBA_NUM_THREADS, or else the cores that this process may use."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return int(os.environ.get("NUMBA_NUM_THREADS") or cores or 1)


def in_threads(work: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """Map work that releases the GIL over all cores.

    Numba's own fallback thread pool aborts the process when two threads enter it at once, as two
    browser tabs would.
    """
    workers = min(thread_count(), len(items))
    if workers <= 1:
        return [work(item) for item in items]
    with ThreadPoolExecutor(workers) as pool:
        return list(pool.map(work, items))
