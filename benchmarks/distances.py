"""All pairs of 1,024 vectors of 768 dimensions in three norms, beside torch and SciPy."""

import numpy as np
import torch
from scipy.spatial.distance import pdist

from benchmarks.measuring import Row, median_seconds, row, show
from hallu.paper import distances, gpu
from hallu.paper.distances import PAPER_P

WORK = "Three norms, 1,024 × 768"


def run() -> list[Row]:
    vectors = np.random.default_rng(0).normal(0, 0.4, (1024, 768)).astype(np.float32)
    tensor = torch.from_numpy(vectors)
    # Once untimed, which compiles the kernels on a first run.
    distances.within(vectors, [*PAPER_P, 3.0])
    ours = median_seconds(lambda: distances.within(vectors, PAPER_P), 21)
    by_torch = median_seconds(lambda: [torch.pdist(tensor, p) for p in PAPER_P], 5)
    by_scipy = median_seconds(lambda: [pdist(vectors, "minkowski", p=p) for p in PAPER_P], 3)
    ours_cubic = median_seconds(lambda: distances.within(vectors, [3.0]), 5)
    torch_cubic = median_seconds(lambda: torch.pdist(tensor, 3.0), 3)
    name = "hallu (GPU)" if gpu.available() else "hallu"
    added = "An added p = 3, 1,024 × 768"
    return [
        row(WORK, name, ours, f"{by_torch / ours:.0f}× torch, {by_scipy / ours:.0f}× SciPy"),
        row(WORK, "torch.pdist", by_torch, "on the CPU"),
        row(WORK, "SciPy pdist", by_scipy),
        row(added, name, ours_cubic, f"{torch_cubic / ours_cubic:.1f}× torch"),
        row(added, "torch.pdist", torch_cubic, "on the CPU"),
    ]


if __name__ == "__main__":
    show(run())
