"""The paper's classifier for one p: a KDE of each class's own pairwise distances."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from hallu.arrays import Floats, Singles
from hallu.errors import HalluError
from hallu.paper import distances, sampling
from hallu.paper.design import MIN_TRAINING_RESPONSES
from hallu.paper.kde import Kde
from hallu.phrases import CLASS_NAMES

VECTORS_PER_STEP = 1024


@dataclass(frozen=True, eq=False)
class KdeClassifier:
    """Both sequences go by label: genuine, then hallucinated."""

    p: float
    kdes: tuple[Kde, ...]
    references: tuple[Singles, ...]

    @classmethod
    def fit(cls, vectors: Singles, labels: NDArray[Any], p: float, seed: int = 0) -> Self:
        """Fit to vectors of shape (responses, width), within the budget of pairs.

        Raises:
            HalluError: A class has too few responses, or constant distances.
        """
        kdes, references = [], []
        for label, name in CLASS_NAMES.items():
            members = vectors[np.asarray(labels) == label]
            if len(members) < MIN_TRAINING_RESPONSES:
                raise HalluError(
                    f"The paper's method needs {MIN_TRAINING_RESPONSES} {name} training responses "
                    f"with keywords, and has {len(members)}. Add or label more."
                )
            pairs = sampling.Pairs(members, [len(members)], [p], seed)
            kde = Kde.fit(pairs.ascending(len(members), 0))
            if kde is None:
                raise HalluError(
                    f"The distances between the {name} training responses are all the same, so "
                    "they have no density. Add responses that differ."
                )
            kdes.append(kde)
            references.append(members[sampling.references(members)])
        return cls(p, tuple(kdes), tuple(references))

    def distances_to(self, label: int, vectors: Singles) -> Singles:
        """Shape (vectors, that class's references)."""
        found: Singles = distances.between(vectors, self.references[label], [self.p])[0]
        return found

    def scores(self, vectors: Singles) -> Floats:
        """Each class's mean log-density, shape (vectors, 2)."""
        scores = np.empty((len(vectors), 2))
        for start in range(0, len(vectors), VECTORS_PER_STEP):
            rows = slice(start, start + VECTORS_PER_STEP)
            for label, kde in enumerate(self.kdes):
                scores[rows, label] = kde.mean_log_density(self.distances_to(label, vectors[rows]))
        return scores

    def margins(self, vectors: Singles) -> Floats:
        """Above zero, the verdict is hallucinated."""
        scores = self.scores(vectors)
        return scores[:, 1] - scores[:, 0]
