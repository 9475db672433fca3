"""Every method on the same responses and the same folds of unseen questions."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from hallu import progress
from hallu.arrays import Floats, Ints
from hallu.audit.controls import controls
from hallu.audit.costs import MeteredToolkit
from hallu.audit.methods import METHODS
from hallu.detection.combined import Combined
from hallu.detection.folds import splits, unseen_folds
from hallu.detection.intervals import Bootstrap, has_both_classes, interval
from hallu.detection.protocol import Case, Labelled, Scorer, fitted, learns, read, scores
from hallu.detection.reader import Reader
from hallu.detection.scorers.probe import Probe
from hallu.detection.scorers.rivals.asking import SelfEvaluation, Verbalize
from hallu.detection.scorers.rivals.ccs import ContrastConsistentSearch
from hallu.detection.scorers.rivals.eigenscore import EigenScore
from hallu.detection.scorers.rivals.haloscope import HaloScope
from hallu.detection.scorers.rivals.lexical_similarity import LexicalSimilarity
from hallu.detection.scorers.rivals.likelihood import (
    LengthNormalisedEntropy,
    Likelihoods,
    Perplexity,
)
from hallu.detection.scorers.rivals.selfcheck import SelfCheck
from hallu.detection.scorers.rivals.semantic_entropy import SemanticEntropy
from hallu.detection.toolkit import Toolkit
from hallu.errors import HalluError

_NO_SAMPLES = "Needs samples: several responses to one question."
_NO_READER = "Needs a reader."
_NO_SCORE = {
    "perplexity": "Needs token probabilities: the writer's, or a reader's.",
    "ln_entropy": "Needs token probabilities: the writer's, or a reader's.",
    "verbalize": "Needs a chat model that states a confidence from 0 to 100 as the reader.",
    "paper": "Needs responses that have keywords.",
}


@dataclass(frozen=True)
class Outcome:
    """Out-of-fold `scores`, NaN for none, and the `verdicts` at each fold's own threshold."""

    scores: Floats
    verdicts: Ints
    seconds: float = 0.0


def entrants(
    reader: Reader | None, likelihoods: Likelihoods, combined: Combined
) -> dict[str, Scorer]:
    """All but the paper's method. Those that need a reader are left out without one."""
    found: list[Scorer] = [
        Perplexity(likelihoods),
        LengthNormalisedEntropy(likelihoods),
        SemanticEntropy(likelihoods),
        LexicalSimilarity(),
        SelfCheck(),
        *controls(),
    ]
    if reader:
        kinds = EigenScore, Verbalize, SelfEvaluation, ContrastConsistentSearch, HaloScope, Probe
        found += [kind(reader) for kind in kinds]
    return {each.name: each for each in (*found, combined)} | {"combined_no_samples": combined}


def compare(
    scorers: dict[str, Scorer], rows: Labelled, measured: Ints, tools: MeteredToolkit
) -> list[dict[str, Any]]:
    """A row a method. All `rows` train; the figures are of those in `measured`."""
    outcomes = dict(_outcomes(scorers, rows, tools))
    labels = rows.labels[measured]
    found = {
        name: own
        for name, outcome in outcomes.items()
        if has_both_classes(labels[~np.isnan(own := outcome.scores[measured])], 2)
    }
    bootstrap = Bootstrap.over_questions(labels, rows.groups[measured], tools.settings.seed)
    beaten = _beaten(bootstrap, found)
    table = []
    for name in (name for name in METHODS if name != "combined_no_samples" or name in outcomes):
        row: dict[str, Any] = dict.fromkeys(("auroc", "auroc_low", "auroc_high", "accuracy"))
        row |= {"seconds": None, "responses": 0, "beats": [], "missing": None}
        if name in found:
            scored = ~np.isnan(found[name])
            summary = bootstrap.summary(found[name])
            row |= {key: summary[key] for key in ("auroc", "auroc_low", "auroc_high")} | {
                "accuracy": float((outcomes[name].verdicts[measured] == labels)[scored].mean()),
                "seconds": outcomes[name].seconds,
                "responses": int(scored.sum()),
                "beats": beaten[name],
            }
        else:
            row["missing"] = _what_is_missing(name, scorers.get(name), rows)
        table.append({"method": name} | row)
    return table


def held_out(scorer: Scorer, rows: Labelled, tools: Toolkit, *, own_threshold: bool) -> Outcome:
    """With `own_threshold` a verdict is the score's sign; else a training fold sets the cut."""
    found, verdicts = np.full(len(rows), np.nan), np.zeros(len(rows), np.int64)
    for kept, held in splits(unseen_folds(rows.groups, tools.settings.seed)):
        training = rows.take(kept)
        ready = fitted(scorer, training, tools) if learns(scorer) else scorer
        if own_threshold:
            found[held], cut = scores(read(ready, rows.take(held).cases, tools)), 0.0
        else:
            every = scores(read(ready, rows.cases, tools))
            found[held], cut = every[held], best_threshold(every[kept], training.labels)
        verdicts[held] = found[held] > cut
    return Outcome(found, verdicts)


def best_threshold(values: Floats, labels: Ints) -> float:
    """The cut above which "hallucinated" is right most often. NaN values are left out."""
    scored = ~np.isnan(values)
    levels, level = np.unique(values[scored], return_inverse=True)
    gains = np.bincount(level, 1 - 2 * labels[scored], len(levels)).cumsum()
    cuts = np.array([-np.inf, *(levels[:-1] + levels[1:]) / 2, np.inf])
    return float(cuts[np.append(0, gains).argmax()])


def one_set_a_question(cases: list[Case]) -> list[Case]:
    """For the methods that score a question: each case is replaced by the same one of its own.

    Past the limit on samples, a question's responses hold different sets. The commonest is used.
    """
    sets: dict[object, Counter[tuple[str, ...]]] = defaultdict(Counter)
    for case in cases:
        sets[case.topic or case][tuple(sorted((case.response, *case.samples)))] += 1
    chosen = {key: min(own, key=lambda texts: (-own[texts], texts)) for key, own in sets.items()}
    return [
        replace(case, response=texts[0], samples=texts[1:], reference=None, logprobs=None)
        for case in cases
        for texts in [chosen[case.topic or case]]
    ]


def _outcomes(
    scorers: dict[str, Scorer], rows: Labelled, tools: MeteredToolkit
) -> Iterator[tuple[str, Outcome]]:
    by_question = replace(rows, cases=one_set_a_question(rows.cases))
    alone = replace(rows, cases=[replace(case, samples=()) for case in rows.cases])
    names = [name for name in scorers if name != "combined_no_samples" or alone.cases != rows.cases]
    for done, name in enumerate(names):
        method = METHODS[name]
        progress.report(f"Scoring with {name}", done, len(names))
        own = by_question if method.per_question else alone if name.endswith("no_samples") else rows
        try:
            with tools.measuring() as cost:
                outcome = held_out(scorers[name], own, tools, own_threshold=method.kind != "rival")
        except HalluError as error:
            if name != "paper":
                raise
            progress.warn(f"The paper's method is left out. {error}")
            continue
        # Which class is larger can differ by fold, and that is no ranking.
        ranking = np.zeros(len(rows)) if name == "majority" else outcome.scores
        yield name, Outcome(ranking, outcome.verdicts, cost.seconds)


def _beaten(bootstrap: Bootstrap, found: dict[str, Floats]) -> dict[str, list[str]]:
    """For each method, those that it clearly beats on the same rows and the same resamples."""
    draws: dict[tuple[str, bytes], Floats] = {}

    def aurocs(name: str, other: str) -> Floats:
        shared = found[name] + 0 * found[other]
        key = name, np.isnan(shared).tobytes()
        if key not in draws:
            draws[key] = bootstrap.metrics(shared)["auroc"]
        return draws[key]

    def beats(name: str, other: str) -> bool:
        comparable = has_both_classes(bootstrap.labels[~np.isnan(found[name] + found[other])], 2)
        return comparable and interval(aurocs(name, other) - aurocs(other, name))[1] > 0

    return {name: [other for other in found if beats(name, other)] for name in found}


def _what_is_missing(name: str, scorer: Scorer | None, rows: Labelled) -> str:
    if scorer is None:
        return _NO_READER
    if "samples" in scorer.evidence and not any(case.samples for case in rows.cases):
        return _NO_SAMPLES
    return _NO_SCORE.get(name, "Too few responses of each class have the evidence that it needs.")
