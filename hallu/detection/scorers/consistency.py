"""Does the response agree with other samples for the same question?

A model that knows an answer repeats it; one that invents, invents differently each time.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from hallu.detection import calibration
from hallu.detection.claims import find_claims
from hallu.detection.protocol import (
    MAX_SAMPLES,
    Case,
    Reading,
    log_odds,
    prefixed,
)
from hallu.detection.scorers.support.answers import answering_claim, doubted_answer
from hallu.detection.toolkit import Toolkit
from hallu.detection.wording import asserted, jaccard, share
from hallu.models.cache import Pair
from hallu.phrases import counted

MAX_ENTAILED_SAMPLES = 4


class Consistency:
    name = "consistency"
    version = 2
    evidence = ("samples",)

    def read(self, cases: Sequence[Case], tools: Toolkit) -> list[Reading | None]:
        asserting = [case for case in cases if find_claims(case.response, case.question)]
        readings = dict(zip(asserting, _Comparison(tools).read(asserting), strict=True))
        return [readings.get(case) for case in cases]


class _Comparison:
    def __init__(self, tools: Toolkit) -> None:
        self._tools = tools

    def read(self, cases: Sequence[Case]) -> list[Reading]:
        tools = self._tools
        # The response's claim comes first in each list.
        claims = [
            [tools.claim(c.question, t) for t in (c.response, *c.samples[:MAX_ENTAILED_SAMPLES])]
            for c in cases
        ]
        # Each stage is asked for whole, so that the models see large batches.
        tools.vectors([claim for group in claims for claim in group])
        links = [self._candidate_links(group) for group in claims]
        forward = [
            (group[a], group[b]) for group, ab in zip(claims, links, strict=True) for a, b in ab
        ]
        tools.entailment([*forward, *((other, own) for own, *others in claims for other in others)])
        tools.entailment([pair[::-1] for pair in forward if self._entails(pair)])
        return list(map(self._read_one, cases, claims, links))

    def _candidate_links(self, claims: list[str]) -> list[tuple[int, int]]:
        """Which claims to test for equal meaning: a tree of nearest neighbours, not every pair."""
        from scipy.sparse.csgraph import minimum_spanning_tree

        vectors = self._tools.vectors(claims)
        tree = minimum_spanning_tree(np.triu(2 - vectors @ vectors.T, 1))
        return [(int(max(a, b)), int(min(a, b))) for a, b in zip(*tree.nonzero(), strict=True)]

    def _entails(self, pair: Pair) -> bool:
        return bool(self._tools.entailment([pair])[0, 0] > 0.5)

    def _meanings(self, claims: list[str], links: list[tuple[int, int]]) -> np.ndarray:
        """A cluster number per claim. Claims that entail each other both ways share one."""
        from scipy.sparse.csgraph import connected_components

        same = np.zeros((len(claims), len(claims)), bool)
        for a, b in links:
            same[a, b] = self._entails((claims[a], claims[b])) and self._entails(
                (claims[b], claims[a])
            )
        return np.asarray(connected_components(same, directed=False)[1])

    def _read_one(self, case: Case, claims: list[str], links: list[tuple[int, int]]) -> Reading:
        own, *others = claims
        entailed, contradicted = self._tools.entailment([(other, own) for other in others]).T
        vectors = self._tools.vectors(claims)
        cosines = vectors[1:] @ vectors[0]
        meanings = self._meanings(claims, links)
        shares = np.bincount(meanings) / len(claims)
        signals = self._shared_wording(case) | {
            "entailed": log_odds(entailed).mean(),
            "best_entailed": log_odds(entailed).max(),
            "contradicted": contradicted.mean(),
            "least_contradicted": contradicted.min(),
            "contradicted_odds": log_odds(contradicted).mean(),
            "cosine": cosines.mean(),
            "best_cosine": cosines.max(),
            "semantic_entropy": -(shares * np.log(shares)).sum() / np.log(len(claims)),
            "same_meaning": (meanings[1:] == meanings[0]).mean(),
        }
        score = calibration.calibrated(self._tools.settings, "samples", signals)
        summary = (
            f"Of {counted(len(others), 'other sample')} compared, {(entailed > 0.5).sum()} support "
            f"its main answer and {(contradicted > 0.5).sum()} contradict it; with it they hold "
            f"{counted(len(shares), 'distinct meaning')}."
        )
        found = Reading(score, summary, prefixed("samples", score=score, **signals))
        return self._marked(found, case, contradicted) if score > 0 else found

    def _shared_wording(self, case: Case) -> dict[str, float]:
        """Overlap of what the answers add to the question: repeating it proves nothing."""
        tools = self._tools
        asked = tools.wording(case.question).terms
        texts = (case.response, *case.samples[:MAX_SAMPLES])
        whole, *wholes = (tools.wording(asserted(case.question, text)) for text in texts)
        lead, *leads = (tools.wording(tools.gist(case.question, text)) for text in texts)
        added = [other.terms - asked for other in leads]
        votes = Counter(term for terms in added for term in terms)
        consensus = frozenset(term for term, count in votes.items() if 2 * count > len(leads))
        fact_votes = Counter(fact for other in wholes for fact in other.facts - asked)
        backed = [share(lead.terms - asked, other.terms, 0.0) for other in wholes]
        facts_backed = [share(lead.facts - asked, other.terms, 0.4) for other in wholes]
        anywhere = asked.union(*(other.terms for other in wholes))
        numbers = lead.numbers - asked
        rival_numbers = [
            bool(numbers - full.numbers and other.numbers - asked - whole.numbers)
            for other, full in zip(leads, wholes, strict=True)
        ]
        among_samples = [jaccard(a, b) for a, b in combinations(added, 2)]
        return {
            "gist_in_samples": float(np.mean(backed)),
            "gist_in_best_sample": max(backed),
            "samples_in_response": float(
                np.mean([share(terms, whole.terms, 0.0) for terms in added])
            ),
            "facts_in_samples": float(np.mean(facts_backed)),
            "facts_in_best_sample": max(facts_backed),
            "their_facts_in_response": float(
                np.mean([share(other.facts - asked, whole.terms, 0.4) for other in leads])
            ),
            "gist_overlap": float(np.mean([jaccard(lead.terms - asked, terms) for terms in added])),
            "whole_in_samples": float(
                np.mean([share(whole.terms - asked, o.terms, 0.0) for o in wholes])
            ),
            "unbacked_facts": float(np.log1p(len(whole.facts - anywhere))),
            "unbacked_share": 1 - share(whole.terms, anywhere),
            "best_backed_fact": max((fact_votes[f] for f in lead.facts - asked), default=0)
            / len(wholes),
            "consensus_kept": share(consensus, whole.terms, 0.5),
            "consensus_missed": float(np.log1p(len(consensus - whole.terms))),
            "rival_numbers": float(np.mean(rival_numbers)),
            "other_polarity": float(np.mean([other.negated != lead.negated for other in leads])),
            "samples_negated": float(np.mean([other.negated for other in leads])),
            "relative_length": float(
                np.log1p(len(whole.words)) - np.mean([np.log1p(len(o.words)) for o in wholes])
            ),
            "samples_agree": float(np.mean(among_samples)) if among_samples else 0.3,
        }

    def _marked(self, reading: Reading, case: Case, contradicted: np.ndarray) -> Reading:
        """With the words of its answer that the most opposed sample lacks."""
        tools = self._tools
        rival = tools.gist(case.question, case.samples[int(contradicted.argmax())])
        finding, spans = doubted_answer(
            case.response,
            answering_claim(case, tools),
            known=f"{case.question or ''} {rival}",
            evidence=f"Another sample: {rival}",
            contradicted=bool(contradicted.mean() > 0.5),
            score=reading.score,
        )
        return replace(reading, findings=(finding,), spans=spans)
