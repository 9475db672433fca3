"""What the paper's method works on: a study's labelled responses, arranged for the grid."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from itertools import product

import numpy as np
import pandas as pd

from hallu.arrays import Ints, Singles
from hallu.errors import HalluError
from hallu.paper.design import MIN_TRAINING_RESPONSES, PAPER_R, Design
from hallu.paper.distances import PAPER_P
from hallu.paper.keywords import MAX_KEYWORDS, Keywords
from hallu.store import grid as stored
from hallu.store import results
from hallu.store.grid import CellKey
from hallu.store.studies import StudyRecord
from hallu.studies.analysis.features import keyword_vectors, keywords_of

N_VALUES = tuple(range(1, MAX_KEYWORDS + 1))
# A read scans all of a study's vectors whatever it asks for, so it takes as many n as this allows.
MAX_VECTORS_HELD = 32_000


@dataclass(frozen=True, eq=False)
class Inputs:
    """`design`'s rows index `response_ids`, `keywords` and `vectors(n)`.

    `labelled` has every labelled response, with `scorable` and `cut`, also those beyond the caps.
    """

    study: StudyRecord
    fingerprint: str
    labelled: pd.DataFrame
    design: Design
    response_ids: Ints
    keywords: list[Keywords]
    rs: list[int]
    ps: list[float]
    _held: dict[int, Singles] = field(default_factory=dict)

    @property
    def cells(self) -> set[CellKey]:
        return {CellKey(*key) for key in product(self.rs, N_VALUES, self.ps)}

    def strings(self, n: int) -> list[str]:
        return [keywords.string(n) for keywords in self.keywords]

    def vectors(self, n: int) -> Singles:
        if n not in self._held:
            ns = N_VALUES[n - 1 :][: max(1, MAX_VECTORS_HELD // len(self.keywords))]
            self._held.clear()
            strings = [string for each in ns for string in self.strings(each)]
            parts = np.split(keyword_vectors(self.study, strings), len(ns))
            self._held.update(zip(ns, parts, strict=True))
        vectors = self._held[n]
        if not np.isfinite(vectors).all():
            raise HalluError(
                f"The model {self.study.settings.embedding_model!r} gave vectors that are not "
                "finite. Use a study with another embedding model, or with float32 precision."
            )
        return vectors

    def missing(self, n: int, done: Collection[CellKey]) -> Iterator[tuple[list[int], list[float]]]:
        """The cells at n that are not done, as products of some rs and some ps."""
        groups: dict[tuple[int, ...], list[float]] = {}
        for p in self.ps:
            if rs := tuple(r for r in self.rs if CellKey(r, n, p) not in done):
                groups.setdefault(rs, []).append(p)
        return ((list(rs), ps) for rs, ps in groups.items())


def load(study: StudyRecord) -> Inputs:
    """Read the study and extract any missing keywords."""
    with study.db.read() as tx:
        fingerprint = results.fingerprint(tx, study.id, "grid")
        labelled = stored.labelled_responses(tx, study.id)
        added_rs, added_ps = stored.additions(tx, study.id)
    design = Design.of(labelled)
    wanted_rs = [*PAPER_R, *added_rs]
    # Before any model is loaded, and again when it is known which responses have keywords.
    _require_enough(study, design, max(wanted_rs), "training responses")
    keywords = keywords_of(study, labelled["response"].tolist())
    scorable = np.array([bool(found.words) for found in keywords])
    design = design.keeping(scorable)
    with_keywords = "training responses with keywords, which answers such as 'No.' and '7' lack"
    _require_enough(study, design, max(wanted_rs), with_keywords)
    rs = design.useful(wanted_rs)
    design, used = design.up_to(max(rs)).renumbered()
    return Inputs(
        study,
        fingerprint,
        labelled.assign(scorable=scorable, cut=[found.cut for found in keywords]),
        design,
        labelled["response_id"].to_numpy(np.int64)[used],
        [keywords[row] for row in used],
        rs,
        sorted({*PAPER_P, *added_ps}),
    )


def _require_enough(study: StudyRecord, design: Design, r: int, which: str) -> None:
    if not design.useful([r]):
        genuine, hallucinated = design.sizes(r)
        raise HalluError(
            f"Too few responses: the study {study.name!r} has {hallucinated} hallucinated and "
            f"{genuine} genuine {which}. The paper's method needs {MIN_TRAINING_RESPONSES} of "
            "each. Import, generate or label more responses, then analyse again."
        )
