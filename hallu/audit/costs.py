"""What a method would cost from nothing, though its model outputs are shared or already stored."""

import time
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import accumulate
from typing import TypeVar

from hallu.arrays import Singles
from hallu.detection.toolkit import Toolkit
from hallu.models.cache import Compute, Recipe

T = TypeVar("T")
Run = Callable[[Sequence[str]], object]

TIMED_CHARACTERS = 8_000


@dataclass
class Cost:
    """Processor seconds, summed over the cores."""

    seconds: float = 0.0


class MeteredToolkit(Toolkit):
    """Charges for every model output that is asked for, at the price of a timed sample of them."""

    def __init__(self, shared: Toolkit) -> None:
        super().__init__(shared.settings)
        self._shared = shared
        self._prices: dict[Hashable, float] = {}
        self._asked: dict[Hashable, tuple[set[str], Run]] = {}
        self._fetching = 0.0

    @contextmanager
    def measuring(self) -> Iterator[Cost]:
        """The enclosed work's own time, plus its model outputs. Loading models is left out."""
        self._memory, self._asked, self._fetching = {}, {}, 0.0
        cost, start = Cost(), time.process_time()
        yield cost
        cost.seconds = time.process_time() - start - self._fetching
        for kind, (texts, run) in self._asked.items():
            if texts:
                if kind not in self._prices:
                    self._prices[kind] = _seconds_a_character(sorted(texts), run)
                cost.seconds += self._prices[kind] * sum(map(len, texts))

    def outputs(
        self, recipe: Recipe, texts: Sequence[str], compute: Compute, *, stage: str
    ) -> list[Singles]:
        def fetch(wanted: Sequence[str]) -> list[Singles]:
            return self._shared.outputs(recipe, wanted, compute, stage=stage)

        return self.charged(recipe, texts, compute, fetch)

    def charged(
        self, kind: Hashable, texts: Sequence[str], run: Run, fetch: Callable[[Sequence[str]], T]
    ) -> T:
        """`fetch(texts)`, for what `run(texts)` would cost."""
        self._asked.setdefault(kind, (set(), run))[0].update(texts)
        start = time.process_time()
        found = fetch(texts)
        self._fetching += time.process_time() - start
        return found


def _seconds_a_character(texts: list[str], run: Run) -> float:
    """Timed on neighbours in sorted order, which share prompts as the whole does."""
    texts = texts[len(texts) // 2 :]
    count = 1 + sum(total < TIMED_CHARACTERS for total in accumulate(map(len, texts)))
    run(texts[:1])  # loads the model
    start = time.process_time()
    run(texts[:count])
    return (time.process_time() - start) / max(1, sum(map(len, texts[:count])))
