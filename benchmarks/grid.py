"""All 210 cells of the bundled study from stored embeddings, beside the usual libraries.

The study comes without embeddings, so they are computed first, untimed, which takes minutes on a
CPU. Set HALLU_BENCHMARK_HOME to a workspace folder to keep them between runs, or pass
`--synthetic` for a study of the same size whose embeddings are made up.
"""

import os
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import torch
from scipy import signal, stats
from scipy.spatial.distance import cdist
from sklearn.metrics import f1_score, roc_auc_score

from benchmarks.measuring import Row, median_seconds, row, show, time_command
from benchmarks.synthetic import PAPER_QUESTIONS, synthetic_study
from hallu import Workspace
from hallu.arrays import Floats, Singles
from hallu.paper.distances import pair_count
from hallu.store import studies
from hallu.store.database import Database
from hallu.studies.analysis import analysis_inputs
from hallu.studies.analysis.analysis_inputs import N_VALUES, Inputs

WORK = "All 210 cells from stored embeddings"
SAMPLED_N = 5
FFT_BINS = 4096


def run(*, synthetic: bool = False) -> list[Row]:
    with TemporaryDirectory() as folder:
        home = Path(folder if synthetic else os.environ.get("HALLU_BENCHMARK_HOME", folder))
        workspace, name = Workspace(home), "made-up" if synthetic else "cutoff"
        if synthetic:
            synthetic_study(Database(home), name, questions=PAPER_QUESTIONS)
        workspace.study(name).analyze()
        return compare(home, name)


def compare(home: Path, name: str) -> list[Row]:
    ours, peak = time_command(home, f"analyze {name} --redo grid", 3)
    inputs = analysis_inputs.load(studies.get(Database(home), name))
    vectors = inputs.vectors(SAMPLED_N)
    libraries = len(N_VALUES) * median_seconds(partial(with_libraries, inputs, vectors), 3)
    note = f"whole command, storing included; peak {peak / 1e6:.0f} MB"
    return [
        row(WORK, "hallu analyze --redo grid", ours, f"{libraries / ours:.1f}× libraries; {note}"),
        row(
            WORK,
            "torch, FFT KDE, SciPy's test",
            libraries,
            f"one n timed, times {len(N_VALUES)}; no start-up, reading or storing",
        ),
        row(WORK, "literal SciPy", literal_seconds(inputs, vectors), "extrapolated from a sample"),
    ]


def with_libraries(inputs: Inputs, vectors: Singles) -> list[tuple[Any, ...]]:
    """One n's cells. It too measures once for the largest r; its tails are clipped."""
    design, figures = inputs.design, []
    classes = [torch.from_numpy(vectors[design.train.of_class(c).rows]) for c in (0, 1)]
    tests = torch.from_numpy(vectors[design.test.rows])
    # torch.pdist lists the upper triangle by rows, so on reversed vectors each r is a suffix.
    for p in inputs.ps:
        own = [torch.pdist(members.flip(0), p).numpy() for members in classes]
        across = [torch.cdist(tests, members, p).numpy() for members in classes]
        for r in inputs.rs:
            sizes, labels = design.sizes(r), design.up_to(r).test.labels
            pairs = [own[c][-pair_count(sizes[c]) :] for c in (0, 1)]
            span = min(x.min() for x in pairs), max(x.max() for x in pairs)
            counts = [np.histogram(x, 100, span)[0] + 0.5 for x in pairs]
            scores = [
                _fft_log_density(pairs[c], across[c][: len(labels), : sizes[c]]).mean(axis=1)
                for c in (0, 1)
            ]
            margins = scores[1] - scores[0]
            figures.append(
                (
                    [np.percentile(x, [25, 50, 75]) for x in pairs],
                    stats.entropy(counts[1], counts[0]),
                    stats.mannwhitneyu(pairs[1], pairs[0]).pvalue,
                    f1_score(labels, margins > 0),
                    roc_auc_score(labels, margins),
                )
            )
    return figures


def _fft_log_density(values: Singles, at: Singles) -> Floats:
    bandwidth = float(values.std(ddof=1)) * len(values) ** -0.2
    span = values.min() - 8 * bandwidth, values.max() + 8 * bandwidth
    density, edges = np.histogram(values, FFT_BINS, span, density=True)
    step = float(span[1] - span[0]) / FFT_BINS
    kernel = signal.windows.gaussian(2 * int(8 * bandwidth / step) + 1, bandwidth / step)
    smooth = signal.fftconvolve(density, kernel / kernel.sum(), mode="same")
    found: Floats = np.interp(at, edges[:-1] + step / 2, np.log(np.maximum(smooth, 1e-300)))
    return found


def literal_seconds(inputs: Inputs, vectors: Singles) -> float:
    """The cost of a distance and of a kernel evaluation, times their numbers in the grid."""
    some = vectors[:200]
    per_pair = sum(
        median_seconds(partial(cdist, some, some, "minkowski", p=p), 3) / len(some) ** 2
        for p in inputs.ps
    )
    sample = np.random.default_rng(0).normal(size=200_000)
    per_kernel = median_seconds(partial(stats.gaussian_kde(sample).logpdf, sample[:50]), 3)
    per_kernel *= len(inputs.ps) / (50 * len(sample))
    seconds = 0.0
    for r in inputs.rs:
        tests = len(inputs.design.up_to(r).test)
        for size in inputs.design.sizes(r):
            seconds += (pair_count(size) + tests * size) * per_pair
            seconds += tests * size * pair_count(size) * per_kernel
    return len(N_VALUES) * seconds


if __name__ == "__main__":
    show(run(synthetic="--synthetic" in sys.argv))
