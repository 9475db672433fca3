from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist, pdist, squareform

from hallu.errors import HalluError
from hallu.paper import distances, gpu

EVERY_KERNEL = [2.0, 0.1, 0.5, 3.0, 1.0, 1.5, 40.0, 0.03]


def awkward_vectors(seed, rows=70, width=768):
    """With a repeat, a near repeat, shared coordinates and an outlier."""
    vectors = np.random.default_rng(seed).normal(0, 0.4, (rows, width)).astype(np.float32)
    vectors[1] = vectors[0]
    vectors[3] = vectors[2] + 1e-4
    vectors[5, : width // 2] = vectors[4, : width // 2]
    vectors[6] *= 1000
    return vectors


def scale(p, width):
    return width ** (1 / p) if distances.is_rescaled(p, width) else 1


@pytest.mark.parametrize("width", [1, 7, 384, 768])
def test_every_p_matches_scipy_within_1e_5(width):
    vectors = awkward_vectors(width, width=width)
    triangles = distances.within(vectors, EVERY_KERNEL)
    matrices = distances.between(vectors[:9], vectors, EVERY_KERNEL)
    for p, triangle, matrix in zip(EVERY_KERNEL, triangles, matrices, strict=True):
        expected = squareform(pdist(vectors, "minkowski", p=p)) / scale(p, width)
        assert_allclose(triangle, expected[np.tril_indices(len(vectors), -1)], rtol=1e-5)
        assert_allclose(matrix, expected[:9], rtol=1e-5)


def test_a_huge_p_gives_the_largest_difference():
    vectors = awkward_vectors(0, rows=10)
    found = distances.between(vectors, vectors, [1e9, 1e300])
    assert_allclose(found, [cdist(vectors, vectors, "chebyshev")] * 2, rtol=1e-5)


def test_fewer_rows_are_exactly_a_prefix():
    vectors = awkward_vectors(1, rows=150, width=32)
    whole = distances.within(vectors, distances.PAPER_P)
    part = distances.within(vectors[:77], distances.PAPER_P)
    assert_array_equal(whole[:, : distances.pair_count(77)], part)


def test_threads_may_call_at_once():
    inputs = [awkward_vectors(seed, rows=200, width=64) for seed in range(6)]
    with ThreadPoolExecutor(6) as pool:
        together = list(pool.map(lambda vectors: distances.within(vectors, [1, 3]), inputs))
    for vectors, found in zip(inputs, together, strict=True):
        assert_array_equal(found, distances.within(vectors, [1, 3]))


@pytest.mark.parametrize("p", [0, -1, float("inf"), float("nan")])
def test_p_must_be_positive_and_finite(p):
    with pytest.raises(HalluError, match="above 0"):
        distances.within(awkward_vectors(0), [p])


@pytest.mark.parametrize("device", ["cpu", "cuda"])
@pytest.mark.parametrize("triangle", [True, False])
def test_the_torch_path_agrees_with_the_kernels(device, triangle, monkeypatch):
    if device == "cuda" and not gpu.available():
        pytest.skip("No NVIDIA GPU")
    vectors = awkward_vectors(2, rows=25)
    left = vectors if triangle else vectors[:10]
    monkeypatch.setattr(gpu, "DIFFERENCES_PER_STEP", 7 * vectors.size)
    rescaled = [distances.is_rescaled(p, 768) for p in EVERY_KERNEL]
    found = gpu.distances(left, vectors, EVERY_KERNEL, rescaled, triangle=triangle, device=device)
    if triangle:
        expected = distances.within(vectors, EVERY_KERNEL)
    else:
        expected = distances.between(left, vectors, EVERY_KERNEL).reshape(len(EVERY_KERNEL), -1)
    assert_allclose(found, expected, rtol=1e-5)
