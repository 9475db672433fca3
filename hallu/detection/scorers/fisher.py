"""For a question that has labelled responses: which class does this one resemble?

The core is the follow-up by the paper's authors (APORIA): project embeddings on the question's
Fisher axis and compare distance distributions. Entailment and wording add to it.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from hashlib import sha256

import numpy as np

from hallu.arrays import Floats, Ints
from hallu.detection.folds import balanced_by_design
from hallu.detection.protocol import Case, Labelled, Reading, State, log_odds, prefixed
from hallu.detection.toolkit import Toolkit
from hallu.detection.wording import jaccard
from hallu.models.cache import Pair
from hallu.phrases import CLASS_NAMES

SHRINKAGE = 1.2
MIN_FOR_WASSERSTEIN = 3
MAX_PER_CLASS = 32
ENTAILED_PER_CLASS = 3


@dataclass(frozen=True)
class Neighbours:
    """Labelled responses to a case's question, by class. `copies` count those that equal it."""

    texts: list[list[str]]
    counts: list[int]
    copies: list[int]


def fisher_axis(genuine: Floats, hallucinated: Floats) -> Floats:
    """The unit vector along (S_W + λ·tr(S_W)/d·I)⁻¹(μ₁ − μ₀).

    S_W = AᵀA for the few centred rows A, so Woodbury's identity needs only a small solve.
    """
    rows = np.vstack([(x - x.mean(0)) / np.sqrt(len(x)) for x in (genuine, hallucinated)])
    difference = hallucinated.mean(0) - genuine.mean(0)
    ridge = max(SHRINKAGE * (rows**2).sum() / rows.shape[1], 1e-9)
    gram = rows @ rows.T + ridge * np.eye(len(rows))
    axis = difference - rows.T @ np.linalg.solve(gram, rows @ difference)
    return np.asarray(axis / max(float(np.linalg.norm(axis)), 1e-12))


def wasserstein_score(own: float, genuine: Floats, hallucinated: Floats) -> float:
    """W₀ − W₁ on the axis: how its distances to each class compare with that class's own."""
    from scipy.stats import wasserstein_distance

    w0, w1 = (
        wasserstein_distance(np.abs(z - own), np.abs(z[:, None] - z)[np.triu_indices(len(z), 1)])
        for z in (genuine, hallucinated)
    )
    return float(w0 - w1)


class Fisher:
    """For each topic and class its state has some labelled responses, and a count of each text."""

    name = "fisher"
    version = 1
    evidence = ("question",)
    state: State

    def fit(self, training: Labelled, tools: Toolkit) -> None:
        self.state = {
            topic: [
                {
                    # One spare, for when one is left out.
                    "responses": [training.cases[r].response for r in rows[: MAX_PER_CLASS + 1]],
                    "count": len(rows),
                    "copies": Counter(_digest(training.cases[row].response) for row in rows),
                }
                for rows in by_class
            ]
            for topic, by_class in _rows_by_topic(training, tools).items()
        }

    def read(self, cases: Sequence[Case], tools: Toolkit) -> list[Reading | None]:
        return _Comparison(tools).read(cases, [self.neighbours(case) for case in cases])

    def read_held_out(self, training: Labelled, rows: Ints, tools: Toolkit) -> list[Reading | None]:
        """Readings of some of the rows that it was fitted on, each as if it had been left out."""
        found = self.neighbours_held_out(training, rows, tools)
        return _Comparison(tools).read(training.take(rows).cases, found)

    def neighbours(
        self, case: Case, left_out: Mapping[int, tuple[int, str]] | None = None
    ) -> Neighbours | None:
        """`left_out` maps a class to the place and text of a labelled response to do without."""
        texts, counts, copies, digest = [], [], [], _digest(case.response)
        for label, own in enumerate(self.state.get(case.topic or "", ())):
            place, gone = (left_out or {}).get(label, (None, None))
            kept = [text for at, text in enumerate(own["responses"]) if at != place]
            texts.append(kept[:MAX_PER_CLASS])
            counts.append(own["count"] - (gone is not None))
            copies.append(own["copies"].get(digest, 0) - bool(gone and _digest(gone) == digest))
        return Neighbours(texts, counts, copies) if sum(counts) else None

    def neighbours_held_out(
        self, training: Labelled, rows: Ints, tools: Toolkit
    ) -> list[Neighbours | None]:
        designed = balanced_by_design(training.labels, training.topics)
        topics = _rows_by_topic(training, tools)
        places = {r: at for both in topics.values() for own in both for at, r in enumerate(own)}

        def without_own(row: int) -> Neighbours | None:
            case, label = training.cases[row], int(training.labels[row])
            if not case.topic:
                return None
            gone = {label: row}
            if designed and (others := topics[case.topic][1 - label]):
                gone[1 - label] = others[row % len(others)]
            left_out = {c: (places[r], training.cases[r].response) for c, r in gone.items()}
            return self.neighbours(case, left_out)

        return list(map(without_own, rows.tolist()))


def _rows_by_topic(training: Labelled, tools: Toolkit) -> dict[str, tuple[list[int], list[int]]]:
    """By class, in a seeded order."""
    found: dict[str, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for row in np.random.default_rng(tools.settings.seed).permutation(len(training)).tolist():
        if topic := training.cases[row].topic:
            found[topic][training.labels[row]].append(row)
    return found


class _Comparison:
    def __init__(self, tools: Toolkit) -> None:
        self._tools = tools

    def read(self, cases: Sequence[Case], found: list[Neighbours | None]) -> list[Reading | None]:
        known = {i: near for i, near in enumerate(found) if near}
        self._tools.vectors(
            [
                t
                for i, near in known.items()
                for t in (cases[i].response, *near.texts[0], *near.texts[1])
            ]
        )
        pairs = {i: [self._pairs(cases[i], texts) for texts in n.texts] for i, n in known.items()}
        asked = [pair for by_class in pairs.values() for group in by_class for pair in group]
        self._tools.entailment([*asked, *(pair[::-1] for pair in asked)])
        return [
            self._reading(case, known[i], pairs[i]) if i in known else None
            for i, case in enumerate(cases)
        ]

    def _similarities(self, case: Case, texts: list[str]) -> Floats:
        """Cosine, and overlap of what each adds to the question: shape (2, texts)."""
        tools = self._tools
        vectors = tools.vectors([case.response, *texts])
        asked = tools.wording(case.question).trigrams
        own, *others = (tools.wording(text).trigrams - asked for text in (case.response, *texts))
        return np.array([vectors[1:] @ vectors[0], [jaccard(own, other) for other in others]])

    def _pairs(self, case: Case, texts: list[str]) -> list[Pair]:
        """The nearest distinct responses of a class, each as a premise for this one."""
        distinct = list(dict.fromkeys(texts))
        nearest = np.argsort(-self._similarities(case, distinct).sum(0), kind="stable")
        own = self._tools.claim(case.question, case.response)
        chosen = [distinct[index] for index in nearest[:ENTAILED_PER_CLASS]]
        return [(self._tools.claim(case.question, text), own) for text in chosen]

    def _closeness(self, case: Case, texts: list[str], pairs: list[Pair]) -> dict[str, float]:
        """How near the case is to one class. A class with no responses is as far as can be."""
        if not texts:
            far = {"cosine": 0.3, "mean_cosine": 0.3, "overlap": 0.0, "mean_overlap": 0.0}
            unrelated = {"entailed": -5.0, "entails": -5.0, "agrees": -2.0, "mean_agrees": -2.0}
            return far | unrelated | {"contradicts": 0.5, "polarity": 0.5}
        tools = self._tools
        cosines, overlaps = self._similarities(case, texts)
        forward, backward = (tools.entailment(p) for p in (pairs, [pair[::-1] for pair in pairs]))
        odds = (log_odds(forward) + log_odds(backward)) / 2
        agreement = (odds[:, 0] - odds[:, 1]) / 2
        negated = tools.wording(case.response).negated
        return {
            "cosine": cosines.max(),
            "mean_cosine": cosines.mean(),
            "overlap": overlaps.max(),
            "mean_overlap": overlaps.mean(),
            "entailed": log_odds(forward[:, 0]).max(),
            "entails": log_odds(backward[:, 0]).max(),
            "agrees": agreement.max(),
            "mean_agrees": agreement.mean(),
            "contradicts": float((forward[:, 1] + backward[:, 1]).mean() / 2),
            "polarity": float(np.mean([tools.wording(text).negated == negated for text in texts])),
        }

    def _projection(self, case: Case, near: Neighbours) -> tuple[float, float]:
        """The position on the axis (−1 and 1 are the class means), and the Wasserstein score."""
        if not all(near.texts):
            return 0.0, 0.0
        genuine, hallucinated = (self._tools.vectors(t).astype(np.float64) for t in near.texts)
        axis = fisher_axis(genuine, hallucinated)
        own = float(self._tools.vectors([case.response])[0] @ axis)
        low, high = genuine @ axis, hallucinated @ axis
        position = (2 * own - low.mean() - high.mean()) / max(high.mean() - low.mean(), 1e-6)
        enough = min(near.counts) >= MIN_FOR_WASSERSTEIN
        return float(np.clip(position, -2, 2)), wasserstein_score(own, low, high) if enough else 0.0

    def _reading(self, case: Case, near: Neighbours, pairs: list[list[Pair]]) -> Reading:
        genuine, hallucinated = (self._closeness(case, near.texts[c], pairs[c]) for c in (0, 1))
        leaning = {name: hallucinated[name] - genuine[name] for name in genuine}
        position, wasserstein = self._projection(case, near)
        twins = (near.copies[1] - near.copies[0]) / (sum(near.copies) + 0.5)
        score = position + 2 * wasserstein + 0.4 * leaning["agrees"] + 2 * twins
        signals = prefixed(
            "labelled",
            score=score,
            position=position,
            wasserstein=wasserstein,
            twins=twins,
            base_rate=np.log((near.counts[1] + 1) / (near.counts[0] + 1)),
            one_class=float(not near.counts[0]) - float(not near.counts[1]),
            genuine_agrees=genuine["agrees"],
            genuine_entails=genuine["entailed"],
            genuine_cosine=genuine["cosine"],
            genuine_overlap=genuine["overlap"],
            **leaning,
        )
        leans = int(score > 0)
        likeness = (
            f"is more like the {CLASS_NAMES[leans]}"
            if near.counts[leans]
            else "stands apart from them"
        )
        summary = (
            f"Beside this question's {near.counts[0]} genuine and {near.counts[1]} hallucinated "
            f"labelled responses, it {likeness}."
        )
        return Reading(float(score), summary, signals)


def _digest(response: str) -> str:
    plain = " ".join(response.casefold().split()).rstrip(".!")
    return sha256(plain.encode(errors="replace")).hexdigest()[:12]
