"""Does a response keep to its source? Each claim is tested against the statements nearest to it."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from hallu.detection import calibration
from hallu.detection.claims.layout import without_markup
from hallu.detection.claims.sentences import opening
from hallu.detection.protocol import Case, Finding, Reading, Span, prefixed, probability_of
from hallu.detection.scorers.support.judging import Judged, any_wrong, judge
from hallu.detection.scorers.support.marking import bearing_on, stretches
from hallu.detection.toolkit import Toolkit
from hallu.detection.wording import share
from hallu.phrases import listed

QUOTED_SPANS = 3
QUOTED_WORDS = 12


def read_against_sources(tools: Toolkit, cases: Sequence[Case]) -> list[Reading | None]:
    judged = judge([(case, case.passages) for case in cases], tools)
    return [
        _reading(tools, case, claims) if claims else None
        for case, claims in zip(cases, judged, strict=True)
    ]


def over_claims(scores: Sequence[float]) -> dict[str, float]:
    """The signals that a response's log-odds are calibrated on."""
    return {"any_claim": any_wrong(scores), "worst_claim": max(scores)}


def doubts(
    response: str, claims: Sequence[Judged], score: float, threshold: float
) -> tuple[tuple[Finding, ...], tuple[Span, ...]]:
    """Words are doubted from `threshold`. A response that leans wrong always has some."""
    if score > 0:
        threshold = min(threshold, 0.7 * max(claim.probability for claim in claims))
    findings = []
    spans: list[Span] = []
    marked: list[str] = []
    for claim in claims:
        doubted = claim.probability >= threshold and not _inherits_doubt(claim, marked, threshold)
        findings.append(claim.finding(response, doubted=doubted))
        if doubted:
            marked.append(claim.probe.claim.text.text)
            spans += _spans(response, claim, threshold)
    return tuple(findings), tuple(spans)


def _inherits_doubt(claim: Judged, marked: Sequence[str], threshold: float) -> bool:
    """Read after a wrong heading or sentence, a claim looks wrong though none of its words does."""
    lead = claim.probe.claim.lead
    leans = bool(lead) and any(lead in text or text in lead for text in marked)
    return leans and probability_of(claim.signals["worst_word"]) < threshold


def _spans(response: str, claim: Judged, threshold: float) -> Iterator[Span]:
    text = claim.probe.text
    wrong = stretches(text, claim.probability * claim.blame >= threshold)
    statements = claim.against[: len(wrong)] or claim.probe.statements
    for (start, end), part in wrong.items():
        shown = statements[bearing_on(text.text, part, [each.headed for each in statements])]
        probability = round(claim.probability, 4)
        yield Span(
            start, end, response[start:end], claim.fault, probability, shown.original, shown.passage
        )


def summarise(findings: Sequence[Finding], spans: Sequence[Span], evidence: str) -> str:
    counts = Counter(finding.status for finding in findings)
    verbs = {"supported": "supports", "contradicted": "contradicts"}
    if len(counts) == 1:
        how_many = "any" if counts["unsupported"] else "each"
        what = "it" if len(findings) == 1 else f"{how_many} of its {len(findings)} claims"
        summary = f"The {evidence} {verbs.get(findings[0].status, 'does not support')} {what}."
    else:
        parts = [
            f"{verbs.get(status, 'does not support')} {counts[status]}"
            for status in ("supported", "contradicted", "unsupported")
            if counts[status]
        ]
        summary = f"Of its {len(findings)} claims the {evidence} {listed(parts)}."
    if worst := sorted(spans, key=lambda span: -(span.probability or 0))[:QUOTED_SPANS]:
        summary += f" Doubted: {'; '.join(_quoted(span.text) for span in worst)}."
    return summary


def _quoted(text: str) -> str:
    text = without_markup(text)
    short = opening(text, QUOTED_WORDS)
    return f"“{' '.join(short.split())}{'' if short == text else '…'}”"


def _reading(tools: Toolkit, case: Case, claims: list[Judged]) -> Reading:
    combined = over_claims([claim.score for claim in claims])
    score = calibration.calibrated(tools.settings, "context", combined)
    threshold = calibration.weights_of(tools.settings, "spans")["threshold"]
    findings, spans = doubts(case.response, claims, score, threshold)
    sizes = [len(claim.probe.text.text) for claim in claims]
    signals = prefixed(
        "context",
        score=score,
        worst_claim=combined["worst_claim"],
        mean_claim=np.average([claim.score for claim in claims], weights=sizes),
        worst_word=max(claim.signals["worst_word"] for claim in claims),
        contradicted=max(claim.probability * claim.contradiction for claim in claims),
        most_new_terms=max(claim.signals["new_terms"] for claim in claims),
        new_number=max(claim.signals["new_number"] for claim in claims),
        claims=np.log(len(claims)),
        claimed_share=min(sum(sizes) / len(case.response), 1),
        **_shared_wording(tools, case, claims),
    )
    return Reading(score, summarise(findings, spans, "source"), signals, findings, spans)


def _shared_wording(tools: Toolkit, case: Case, claims: list[Judged]) -> dict[str, float]:
    """Only a fit weighs these. They help on text like its own, and mislead on small edits."""
    said, source = tools.wording(case.response), tools.wording(case.context)
    source_words = frozenset(source.words)
    new_words = [word for word in said.words if word not in source_words]
    near = tools.wording(" ".join(claim.probe.excerpt for claim in claims))
    return {
        "words_in_source": 1 - len(new_words) / max(len(said.words), 1),
        "terms_in_source": share(said.terms, source_words),
        "terms_in_excerpts": share(said.terms, frozenset(near.words)),
        "pairs_in_source": share(said.word_pairs, source.word_pairs),
        "source_used": share(source.terms, said.terms),
        "new_words": float(np.log1p(len(set(new_words)))),
        "new_terms": float(np.log1p(len(said.terms - source_words))),
        "new_names": float(np.log1p(len(said.names - source_words))),
        "flips_negation": float(said.negated != near.negated),
    }
