"""Where model outputs are kept: in memory by default, and in DuckDB inside a study."""

import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from hallu import progress
from hallu.arrays import Singles
from hallu.models.revisions import model_key

Pair = tuple[str, str]
Compute = Callable[[Sequence[str]], Iterable[Singles]]

TEXTS_PER_BATCH = 512
MIN_TEXTS_REPORTED = 100
MEMORY_BYTES = 16_000_000
_BYTES_PER_ENTRY = 300


@dataclass(frozen=True)
class Recipe:
    """What turns a text into an output: a model, and which of its outputs in which way."""

    model: str
    output: str
    is_embedding: bool = False
    # How many texts are computed between two saves, and two reports of progress.
    batch: int = TEXTS_PER_BATCH

    @property
    def key(self) -> str:
        """It holds the model's revision, so a stored output cannot go stale."""
        return f"{model_key(self.model)} {self.output}"


class Cache(Protocol):
    """One flat float32 array a recipe and text, of any length. It may forget any of them."""

    def load(self, recipe: Recipe, texts: Sequence[str]) -> dict[str, Singles]: ...

    def save(self, recipe: Recipe, outputs: Mapping[str, Singles]) -> None: ...


class MemoryCache:
    """The most recently used outputs, up to `MEMORY_BYTES`. Threads can share it."""

    def __init__(self) -> None:
        self._outputs: dict[tuple[Recipe, str], Singles] = {}
        self._bytes = 0
        self._lock = threading.Lock()

    def load(self, recipe: Recipe, texts: Sequence[str]) -> dict[str, Singles]:
        found = {}
        with self._lock:
            for text in texts:
                if (output := self._outputs.pop((recipe, text), None)) is not None:
                    found[text] = self._outputs[recipe, text] = output
        return found

    def save(self, recipe: Recipe, outputs: Mapping[str, Singles]) -> None:
        with self._lock:
            for text, output in outputs.items():
                if (recipe, text) not in self._outputs:
                    # A row of a batch would keep the whole batch alive.
                    self._outputs[recipe, text] = output.copy()
                    self._bytes += _size(text, output)
            while self._bytes > MEMORY_BYTES:
                oldest = next(iter(self._outputs))
                self._bytes -= _size(oldest[1], self._outputs.pop(oldest))


def cached(
    cache: Cache, recipe: Recipe, texts: Sequence[str], compute: Compute, *, stage: str
) -> list[Singles]:
    """One output a text. `compute` sees each missing text once, and each batch is saved at once."""
    found = cache.load(recipe, texts) if texts else {}
    missing = in_working_order(set(texts) - found.keys())
    batches = progress.in_batches(stage, missing, recipe.batch)
    for batch in [missing] if 0 < len(missing) < min(recipe.batch, MIN_TEXTS_REPORTED) else batches:
        computed = dict(zip(batch, compute(batch), strict=True))
        cache.save(recipe, computed)
        found |= computed
    return [found[text] for text in texts]


def in_working_order(texts: Iterable[str]) -> list[str]:
    """Similar lengths batch well, and a fixed order gives a resumed run the same batches."""
    return sorted(texts, key=lambda text: (len(text), text))


def _size(text: str, output: Singles) -> int:
    return _BYTES_PER_ENTRY + len(text) + output.nbytes
