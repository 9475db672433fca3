"""A study's models as the detectors see them: batched, and never asked the same thing twice."""

import json
from collections.abc import Callable, Hashable, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from hallu.arrays import Singles
from hallu.detection.wording import Wording, gist, statement, wording
from hallu.paper import embeddings
from hallu.store import vectors
from hallu.store.studies import StudyRecord

if TYPE_CHECKING:
    from hallu.models.entailment import InferenceModel

K = TypeVar("K", bound=Hashable)
Pair = tuple[str, str]

MAX_REMEMBERED = 100_000


class Toolkit:
    """Outputs are kept in memory, and in DuckDB when at least `stored_from` are asked for at once.

    For a single check, a round trip to the file costs more than running the model.
    """

    def __init__(self, study: StudyRecord, *, stored_from: int = 1) -> None:
        self.study = study
        self.settings = study.settings
        self._stored_from = stored_from
        self._memory: dict[str, dict[Any, Any]] = {}

    def wording(self, text: str | None) -> Wording:
        return wording(self.settings, text)

    def gist(self, question: str | None, response: str) -> str:
        return gist(self.settings, question, response)

    def claim(self, question: str | None, response: str) -> str:
        """A response's gist, in a form that stands alone."""
        return statement(self.settings, question, self.gist(question, response))

    def vectors(self, texts: Sequence[str]) -> Singles:
        """Unit-length sentence embeddings, shape (texts, width)."""

        def compute(new: Sequence[str]) -> Singles:
            if len(new) < self._stored_from:
                return embeddings.encode_sentences(self.settings, new)
            return embeddings.sentence_vectors(self.study, new)

        return np.array(self.remember("vectors", texts, compute))

    def entailment(self, pairs: Sequence[Pair]) -> Singles:
        """P(entailment) and P(contradiction) of each (premise, hypothesis): shape (pairs, 2)."""
        asked = [pair for pair in pairs if pair[0] != pair[1]]
        found = self._through_model("probabilities", asked, "Testing entailment")
        same = np.array([0.995, 0.001], np.float32)
        answers = dict(zip(asked, found, strict=True))
        return np.array([answers.get(pair, same) for pair in pairs]).reshape(-1, 2)

    def states(self, pairs: Sequence[Pair]) -> Singles:
        """The inference model's reading of each pair, shape (pairs, width)."""
        return np.array(self._through_model("states", pairs, "Reading questions and answers"))

    def remember(
        self, kind: str, keys: Sequence[K], compute: Callable[[list[K]], Any]
    ) -> list[Any]:
        """One value per key; `compute` gets those that are new, each once."""
        known = self._memory.get(kind, {})
        if len(known) > MAX_REMEMBERED:
            known = {}
        self._memory[kind] = known
        if new := [key for key in dict.fromkeys(keys) if key not in known]:
            known.update(zip(new, compute(new), strict=True))
        return [known[key] for key in keys]

    def _through_model(self, output: str, pairs: Sequence[Pair], stage: str) -> list[Singles]:
        def run(keys: Sequence[str]) -> Singles:
            found: Singles = getattr(self._model(), output)([tuple(json.loads(k)) for k in keys])
            return found

        def compute(keys: list[str]) -> Singles:
            if len(keys) < self._stored_from:
                return run(keys)
            recipe = f"{self.settings.entailment_model} {output}"
            return vectors.cached(self.study, "entailments", recipe, keys, run, stage=stage)

        return self.remember(output, [json.dumps(p, ensure_ascii=False) for p in pairs], compute)

    def _model(self) -> "InferenceModel":
        from hallu.models import loading
        from hallu.models.entailment import InferenceModel

        return loading.once(InferenceModel, self.settings.entailment_model)
