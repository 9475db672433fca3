"""Each sentence of a response against the passages of the source that bear on it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hallu.detection.protocol import Case, Finding, Reading, log_odds, prefixed
from hallu.detection.sentences import Sentence, split_sentences, word_count
from hallu.detection.toolkit import Toolkit
from hallu.detection.wording import question_tail, share

PREMISE_WORDS = 70
PREMISE_SENTENCES = 3
# Bounds the work on very long responses. The other sentences are still compared word by word.
MAX_ENTAILED_SENTENCES = 40


@dataclass
class Claim:
    """A sentence of the response, with what the source has to say on it."""

    sentence: Sentence
    hypothesis: str
    premise: str
    cosine: float
    coverage: float
    local_coverage: float
    new_terms: int
    missing: tuple[str, ...]
    flips_negation: bool
    # Where the model is not asked, the wording stands in for it.
    entailed: float
    contradicted: float = 0.01

    @property
    def risk(self) -> float:
        return (
            3.0 * (1 - self.coverage)
            + 1.0 * min(len(self.missing), 2)
            + 1.5 * self.contradicted
            + 0.5 * self.flips_negation
            - 1.5 * self.entailed
            - 0.5
        )

    @property
    def finding(self) -> Finding:
        if self.contradicted > 0.5 and self.local_coverage >= 0.3:
            return Finding(self.sentence, "contradicted", self.premise, self.missing)
        if self.risk > 0:
            return Finding(self.sentence, "unsupported", self.premise, self.missing)
        return Finding(self.sentence, "supported", self.premise)


class Source:
    """A text of any length, from which a short premise is drawn for each sentence."""

    def __init__(self, tools: Toolkit, text: str) -> None:
        self._tools = tools
        self.passages = [sentence.text for sentence in split_sentences(text)] or [text]
        self.wording = tools.wording(text)
        self._terms = [tools.wording(passage).terms for passage in self.passages]
        self._spread = Counter(term for terms in self._terms for term in terms)

    @cached_property
    def _vectors(self) -> np.ndarray:
        return self._tools.vectors(self.passages)

    def claim(self, sentence: Sentence, question: str | None, *, alone: bool) -> Claim:
        tools = self._tools
        said = tools.wording(sentence.text)
        cosines = self._vectors @ tools.vectors([sentence.text])[0]
        chosen = self._passages_for(said.terms, cosines)
        premise = " ".join(self.passages[index] for index in sorted(chosen))
        known = frozenset((*self.wording.words, *tools.wording(question).words))
        # Any sentence starts with a capital, so its first word counts as a name only on its own.
        facts = said.numbers | (said.names - set(said.words[:1] if len(said.words) > 2 else ()))
        missing = [w for w in sentence.text.split() if tools.wording(w).terms & (facts - known)]
        bare = alone and question and len(said.words) <= 5
        local_coverage = share(said.terms, frozenset(tools.wording(premise).words))
        return Claim(
            sentence,
            f"{question_tail(question or '')} {sentence.text}" if bare else sentence.text,
            premise,
            cosine=float(cosines.max()),
            coverage=share(said.terms, known),
            local_coverage=local_coverage,
            new_terms=len(said.terms - known),
            missing=tuple(dict.fromkeys(word.strip(".,;:!?()\"'") for word in missing)),
            flips_negation=said.negated != tools.wording(self.passages[chosen[0]]).negated,
            entailed=local_coverage**2,
        )

    def _passages_for(self, terms: frozenset[str], cosines: np.ndarray) -> list[int]:
        """The nearest passage, then those that add most of the sentence's remaining rare words."""

        def gains(wanted: frozenset[str]) -> np.ndarray:
            weights = [sum(self._spread[t] ** -0.5 for t in wanted & own) for own in self._terms]
            return np.array([weight / max(len(terms), 1) for weight in weights])

        chosen = [int((gains(terms) + 0.5 * cosines).argmax())]
        while len(chosen) < PREMISE_SENTENCES:
            gain = gains(terms.difference(*(self._terms[index] for index in chosen)))
            best = int((gain + 0.01 * cosines).argmax())
            words = sum(word_count(self.passages[index]) for index in (*chosen, best))
            if not gain[best] or words > PREMISE_WORDS:
                break
            chosen.append(best)
        return chosen


def judge_sentences(
    tools: Toolkit, cases: Sequence[Case], texts: Sequence[str]
) -> list[list[Claim]]:
    """Every sentence of each case's response against the text given for that case."""
    sources = {text: Source(tools, text) for text in set(texts)}
    sentences = [_assertions(case.response) for case in cases]
    tools.vectors(
        [passage for source in sources.values() for passage in source.passages]
        + [sentence.text for group in sentences for sentence in group]
    )
    claims = [
        [sources[text].claim(sentence, case.question, alone=len(group) == 1) for sentence in group]
        for case, text, group in zip(cases, texts, sentences, strict=True)
    ]
    asked = [
        claim
        for group in claims
        for claim in sorted(group, key=lambda claim: -claim.risk)[:MAX_ENTAILED_SENTENCES]
    ]
    answers = tools.entailment([(claim.premise, claim.hypothesis) for claim in asked])
    for claim, answer in zip(asked, answers.tolist(), strict=True):
        claim.entailed, claim.contradicted = answer
    return claims


def read_against_sources(tools: Toolkit, cases: Sequence[Case]) -> list[Reading]:
    judged = judge_sentences(tools, cases, [case.context or "" for case in cases])
    return [_reading(tools, case, claims) for case, claims in zip(cases, judged, strict=True)]


def _assertions(response: str) -> list[Sentence]:
    """A line that ends in a colon only announces what follows."""
    sentences = split_sentences(response) or [Sentence(response, 0, len(response))]
    return [sentence for sentence in sentences if not sentence.text.endswith(":")] or sentences


def _reading(tools: Toolkit, case: Case, claims: list[Claim]) -> Reading:
    said, source = tools.wording(case.response), tools.wording(case.context)
    source_words = frozenset(source.words)
    sizes = np.array([len(tools.wording(claim.sentence.text).words) + 1 for claim in claims])
    # Headings and "Sure!" are rarely supported and rarely the trouble, so they count for less.
    substance = np.minimum(sizes / min(sizes.max(), 10), 1)
    risks = np.array([claim.risk for claim in claims])
    risks = np.where(risks > 0, risks * substance, risks)
    entailed = log_odds(np.array([claim.entailed for claim in claims]))
    findings = tuple(claim.finding for claim in claims)
    flagged = np.array([finding.status != "supported" for finding in findings])
    new_words = [word for word in said.words if word not in source_words]
    score = 0.6 * risks.max() + 0.4 * np.average(risks, weights=sizes)
    signals = prefixed(
        "context",
        score=score,
        words_in_source=1 - len(new_words) / max(len(said.words), 1),
        terms_in_source=share(said.terms, source_words),
        pairs_in_source=share(said.word_pairs, source.word_pairs),
        source_used=share(source.terms, said.terms),
        new_words=np.log1p(len(set(new_words))),
        new_terms=np.log1p(sum(claim.new_terms for claim in claims)),
        most_new_terms=np.log1p(max(claim.new_terms for claim in claims)),
        missing_facts=np.log1p(sum(len(claim.missing) for claim in claims)),
        missing_numbers=np.log1p(len(said.numbers - source.numbers)),
        worst_gap=max(
            (1 - c.coverage) * weight for c, weight in zip(claims, substance, strict=True)
        ),
        local_coverage=np.average([claim.local_coverage for claim in claims], weights=sizes),
        furthest=max((1 - c.cosine) * weight for c, weight in zip(claims, substance, strict=True)),
        entailed=np.average(entailed, weights=sizes),
        least_entailed=entailed.min(),
        contradicted=max(claim.contradicted * claim.local_coverage for claim in claims),
        flips_negation=max(claim.flips_negation * claim.local_coverage for claim in claims),
        flagged_share=np.average(flagged, weights=sizes),
        flagged_count=np.log1p((flagged * substance).sum()),
        sentences=np.log(len(claims)),
    )
    return Reading(float(score), summarise(findings, "source"), signals, findings)


def summarise(findings: Sequence[Finding], evidence: str) -> str:
    counts = Counter(finding.status for finding in findings)
    if len(findings) == 1:
        verb = {"supported": "supports", "unsupported": "does not support"}
        summary = f"The {evidence} {verb.get(findings[0].status, 'contradicts')} it."
    else:
        summary = (
            f"Of its {len(findings)} sentences the {evidence} supports {counts['supported']}, "
            f"contradicts {counts['contradicted']} and does not support {counts['unsupported']}."
        )
    if missing := list(dict.fromkeys(word for finding in findings for word in finding.missing)):
        summary += f" Not in the {evidence}: {', '.join(missing[:8])}."
    if len(findings) > MAX_ENTAILED_SENTENCES:
        summary += (
            f" Entailment was tested on the {MAX_ENTAILED_SENTENCES} most doubtful; the rest were "
            "compared by their words."
        )
    return summary
