"""Where unit-length response embeddings lie: on a map, beside each other, and within a group."""

import numpy as np
from numpy.typing import NDArray
from sklearn.decomposition import PCA
from sklearn.manifold import TSNE

from hallu.arrays import Singles

ROWS_PER_STEP = 2048


def plane(vectors: Singles, seed: int) -> Singles:
    """Two coordinates a row, by t-SNE. Equal rows are placed once, then spread a little."""
    distinct, index = np.unique(vectors, axis=0, return_inverse=True)
    places = np.zeros((len(distinct), 2))
    if len(distinct) > 3:
        reduced = PCA(min(50, *distinct.shape), random_state=seed).fit_transform(distinct)
        perplexity = min(30, (len(distinct) - 1) / 3)
        places = TSNE(perplexity=perplexity, max_iter=400, random_state=seed).fit_transform(reduced)
    jitter = np.random.default_rng(seed).normal(scale=0.02, size=(len(vectors), 2))
    return np.asarray(places[index] / max(places.std(), 1e-9) + jitter, np.float32)


def nearest(vectors: Singles, among: NDArray[np.int64], count: int) -> list[list[int]]:
    """For each row the nearest of the rows `among`, nearest first, without itself."""
    found: list[list[int]] = []
    kept = min(count + 1, len(among))
    for start in range(0, len(vectors), ROWS_PER_STEP):
        distances = -vectors[start : start + ROWS_PER_STEP] @ vectors[among].T
        best = np.argpartition(distances, kept - 1, axis=1)[:, :kept]
        best = np.take_along_axis(best, np.take_along_axis(distances, best, 1).argsort(1), 1)
        found += [
            [other for other in others if other != row][:count]
            for row, others in enumerate(among[best].tolist(), start)
        ]
    return found


def tightness(vectors: Singles) -> float | None:
    """The mean cosine over all pairs, from the sum of the rows. None without a pair."""
    count = len(vectors)
    if count < 2:
        return None
    return float((np.square(vectors.sum(0)).sum() - count) / (count * (count - 1)))
