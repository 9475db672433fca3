"""The cells of the grid at one n. Every r takes its distances from those of the largest."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product

import numpy as np

from hallu.arrays import Floats, Ints, Singles
from hallu.paper import distances, metrics, sampling, statistics
from hallu.paper.design import Design, Rows, t_for
from hallu.paper.kde import Kde
from hallu.paper.sampling import Pairs
from hallu.paper.threads import in_threads
from hallu.phrases import CLASS_NAMES

TESTS_PER_STEP = 1024

Figures = dict[str, float | int | bool | None]


@dataclass(frozen=True, eq=False)
class Cell:
    """One (r, p). Pairs go by label; `references` are the rows that a response is scored against.

    With constant distances in a class there are no KDEs, and nothing is tested.
    """

    r: int
    p: float
    figures: Figures
    kdes: tuple[Kde, ...]
    references: tuple[Ints, ...]
    tested: Rows
    margins: Singles


def class_pairs(
    vectors: Singles, design: Design, rs: Sequence[int], ps: Sequence[float], seed: int
) -> list[Pairs]:
    """Each class's pairwise distances. `vectors` has a row for each of the design's table."""
    train = design.train.first(max(rs))
    return [
        Pairs(vectors[train.of_class(label).rows], [design.sizes(r)[label] for r in rs], ps, seed)
        for label in (0, 1)
    ]


def cells(
    vectors: Singles,
    design: Design,
    rs: Sequence[int],
    ps: Sequence[float],
    pairs: Sequence[Pairs],
    *,
    compare: bool = True,
) -> list[Cell]:
    """Train and test each (r, p), from `class_pairs` of the same arguments.

    Without `compare`, the figures that compare the classes' distances are left out.
    """
    keys = list(product(rs, ps))
    sizes = {r: design.sizes(r) for r in rs}

    def train(key: tuple[int, float]) -> tuple[tuple[Kde, ...], Figures]:
        r, p = key
        ascending = [pairs[label].ascending(sizes[r][label], ps.index(p)) for label in (0, 1)]
        genuine, hallucinated = map(Kde.fit, ascending)
        kdes = (genuine, hallucinated) if genuine and hallucinated else ()
        return kdes, _comparison(*ascending) if compare else {}

    trained = dict(zip(keys, in_threads(train, keys), strict=True))
    scorers = [
        _ClassScorer(vectors, design, label, rs, ps, {k: v[0] for k, v in trained.items()})
        for label in (0, 1)
    ]
    found = []
    for (r, p), (kdes, comparison) in trained.items():
        tested = design.test.first(t_for(r) if kdes else 0)
        margins = (scorers[1].scores[r, p] - scorers[0].scores[r, p]).astype(np.float32)
        counts = metrics.confusion(tested.labels, margins)
        figures = comparison | counts._asdict()
        figures |= {
            "accuracy": counts.accuracy,
            "f1": counts.f1,
            "auroc": metrics.auroc(tested.labels, margins),
            "sampled": sampling.is_sampled(max(sizes[r])),
        }
        references = tuple(scorer.references[r] for scorer in scorers)
        found.append(Cell(r, p, figures, kdes, references, tested, margins))
    return found


def _comparison(genuine: Singles, hallucinated: Singles) -> Figures:
    boxes = statistics.box(genuine), statistics.box(hallucinated)
    figures: Figures = {
        "median_difference": boxes[1].median - boxes[0].median,
        "kl": statistics.kl_divergence(hallucinated, genuine),
        "wilcoxon_p": statistics.rank_sum_p(hallucinated, genuine),
        "pairs_genuine": len(genuine),
        "pairs_hallucinated": len(hallucinated),
    }
    for name, box in zip(CLASS_NAMES.values(), boxes, strict=True):
        figures |= {f"{part}_{name}": value for part, value in box._asdict().items()}
    return figures


class _ClassScorer:
    """One class's mean log-density of every test response, for each (r, p)."""

    def __init__(
        self,
        vectors: Singles,
        design: Design,
        label: int,
        rs: Sequence[int],
        ps: Sequence[float],
        kdes: dict[tuple[int, float], tuple[Kde, ...]],
    ) -> None:
        self._kdes = {key: pair[label] for key, pair in kdes.items() if pair}
        self._ps = ps
        members = design.train.of_class(label)
        self.references = {r: members.first(r).rows for r in rs}
        sampled = [r for r in rs if sampling.is_sampled(len(self.references[r]))]
        for r in sampled:
            rows = self.references[r]
            self.references[r] = rows[sampling.references(vectors[rows])]
        self.scores: dict[tuple[int, float], Floats] = {
            (r, p): np.empty(len(design.test.first(t_for(r))) if pair else 0)
            for (r, p), pair in kdes.items()
        }
        # Exact references are prefixes of one another, so one matrix of distances serves them all.
        exact = [r for r in rs if r not in sampled]
        for group in filter(None, [exact, *([r] for r in sampled)]):
            references = vectors[self.references[max(group)]]
            tests = design.test.first(t_for(max(group))).rows
            keys = [key for key in product(group, ps) if key in self._kdes]
            for start in range(0, len(tests), TESTS_PER_STEP):
                block = vectors[tests[start : start + TESTS_PER_STEP]]
                in_threads(
                    partial(self._fill, start, distances.between(block, references, ps)), keys
                )

    def _fill(self, start: int, matrices: Singles, key: tuple[int, float]) -> None:
        r, p = key
        scores = self.scores[key][start : start + TESTS_PER_STEP]
        matrix = matrices[self._ps.index(p), : len(scores)]
        scores[:] = self._kdes[key].mean_log_density(matrix, len(self.references[r]))
