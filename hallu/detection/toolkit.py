"""The models as scorers see them: batched, and never asked the same thing twice."""

import json
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import Any, TypeVar

import numpy as np

from hallu.arrays import Singles
from hallu.detection.wording import Wording, gist, statement, wording
from hallu.models.cache import Cache, Compute, MemoryCache, Pair, Recipe, cached
from hallu.paper import embeddings
from hallu.settings import Settings

K = TypeVar("K", bound=Hashable)


class Toolkit:
    """Serves one piece of work, such as a batch of checks or a fit, and remembers all of it.

    Model outputs also go through `cache`, which outlives it.
    """

    def __init__(self, settings: Settings | None = None, cache: Cache | None = None) -> None:
        self.settings = settings or Settings()
        self._cache = cache or MemoryCache()
        self._memory: dict[Hashable, dict[Any, Any]] = {}

    def afresh(self) -> "Toolkit":
        """The same settings and cache, without what this one remembers."""
        return Toolkit(self.settings, self._cache)

    def wording(self, text: str | None) -> Wording:
        return wording(self.settings, text)

    def gist(self, question: str | None, response: str) -> str:
        return gist(self.settings, question, response)

    def claim(self, question: str | None, response: str) -> str:
        """A response's gist, in a form that stands alone."""
        return statement(self.settings, question, self.gist(question, response))

    def vectors(self, texts: Sequence[str]) -> Singles:
        """Unit-length sentence embeddings, shape (texts, width)."""
        recipe = embeddings.sentence_recipe(self.settings)
        compute = partial(embeddings.encode_sentences, self.settings)
        return np.array(self.outputs(recipe, texts, compute, stage="Embedding texts"))

    def entailment(self, pairs: Sequence[Pair]) -> Singles:
        """P(entailment) and P(contradiction) of each (premise, hypothesis): shape (pairs, 2)."""
        asked = [pair for pair in pairs if pair[0] != pair[1]]
        found = self._from_entailment_model("probabilities", asked, "Testing entailment")
        same = np.array([0.995, 0.001], np.float32)
        answers = dict(zip(asked, found, strict=True))
        return np.array([answers.get(pair, same) for pair in pairs]).reshape(-1, 2)

    def states(self, pairs: Sequence[Pair]) -> Singles:
        """The entailment model's hidden states for each pair, shape (pairs, width)."""
        stage = "Reading questions and answers"
        return np.array(self._from_entailment_model("states", pairs, stage))

    def outputs(
        self, recipe: Recipe, texts: Sequence[str], compute: Compute, *, stage: str
    ) -> list[Singles]:
        """One flat float32 array a text. `compute` gets those that are not cached, in batches."""
        return self.remember(
            recipe, texts, lambda new: cached(self._cache, recipe, new, compute, stage=stage)
        )

    def remember(
        self, kind: Hashable, keys: Sequence[K], compute: Callable[[list[K]], Any]
    ) -> list[Any]:
        """One value a key, kept in memory only. `compute` gets those that are new, each once."""
        known = self._memory.setdefault(kind, {})
        if new := [key for key in dict.fromkeys(keys) if key not in known]:
            known.update(zip(new, compute(new), strict=True))
        return [known[key] for key in keys]

    def _from_entailment_model(
        self, output: str, pairs: Sequence[Pair], stage: str
    ) -> list[Singles]:
        name = self.settings.entailment_model

        def run(keys: Sequence[str]) -> Singles:
            from hallu.models import loading
            from hallu.models.entailment import InferenceModel

            model = loading.once(InferenceModel, name)
            found: Singles = getattr(model, output)([tuple(json.loads(key)) for key in keys])
            return found

        keys = [json.dumps(pair, ensure_ascii=False) for pair in pairs]
        return self.outputs(Recipe(name, output), keys, run, stage=stage)
