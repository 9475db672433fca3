"""Which responses train and test at each r."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hallu.arrays import Ints

PAPER_R = (4, 6, 8, 10, 12, 14, 16)
# Two responses have one distance, which has no spread.
MIN_TRAINING_RESPONSES = 3


def t_for(r: int) -> int:
    """Test responses per question and class: the paper's seven pairs all follow this rule."""
    return max(1, r // 4)


@dataclass(frozen=True, eq=False)
class Rows:
    """Responses by sample number, then question, so that every cap selects a prefix.

    `rows` are their places in the table of responses, and in its matrix of vectors.
    """

    rows: Ints
    samples: Ints
    questions: Ints
    labels: Ints

    def __len__(self) -> int:
        return len(self.rows)

    def where(self, keep: NDArray[np.bool_]) -> "Rows":
        return Rows(self.rows[keep], self.samples[keep], self.questions[keep], self.labels[keep])

    def first(self, cap: int) -> "Rows":
        """The first `cap` responses of each question and class."""
        return self.where(self.samples < cap)

    def of_class(self, label: int) -> "Rows":
        return self.where(self.labels == label)


@dataclass(frozen=True, eq=False)
class Design:
    train: Rows
    test: Rows

    @classmethod
    def of(cls, responses: pd.DataFrame) -> Self:
        """From labelled responses in their stored order, with `question`, `label` and `split`."""
        questions = pd.factorize(responses["question"])[0].astype(np.int64)
        alone = questions < 0
        questions[alone] = len(questions) + np.flatnonzero(alone)
        labels = responses["label"].to_numpy(np.int64)
        tested = (responses["split"] == "test").to_numpy()
        group = pd.Series(4 * questions + 2 * labels + tested)
        samples = np.asarray(group.groupby(group).cumcount(), np.int64)
        order = np.lexsort((questions, samples))
        ordered = Rows(order, samples[order], questions[order], labels[order])
        return cls(ordered.where(~tested[order]), ordered.where(tested[order]))

    def keeping(self, kept: NDArray[np.bool_]) -> "Design":
        """Without some rows of the table. The others keep their sample numbers."""
        return Design(*(part.where(kept[part.rows]) for part in (self.train, self.test)))

    def up_to(self, r: int) -> "Design":
        return Design(self.train.first(r), self.test.first(t_for(r)))

    def renumbered(self) -> tuple["Design", Ints]:
        """The design over a table of only the rows that it uses, and which rows those are."""
        used = np.sort(np.concatenate([self.train.rows, self.test.rows]))
        train, test = (
            replace(part, rows=np.searchsorted(used, part.rows)) for part in (self.train, self.test)
        )
        return Design(train, test), used

    def sizes(self, r: int) -> tuple[int, int]:
        """Training responses by label."""
        genuine, hallucinated = np.bincount(self.train.first(r).labels, minlength=2)
        return int(genuine), int(hallucinated)

    def useful(self, rs: Iterable[int]) -> list[int]:
        """Those with enough training responses, and not the same ones as an r listed before."""
        by_sizes: dict[tuple[int, int], int] = {}
        for r in rs:
            if min(sizes := self.sizes(r)) >= MIN_TRAINING_RESPONSES:
                by_sizes.setdefault(sizes, r)
        return sorted(by_sizes.values())
