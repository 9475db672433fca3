"""The claim in which a response gives its answer, and the words of it to doubt."""

from hallu.detection.claims import Claim, find_claims
from hallu.detection.claims.traced import Traced
from hallu.detection.protocol import Case, Finding, Span, probability_of
from hallu.detection.scorers.support.marking import Fault, stretches, unknown_words
from hallu.detection.toolkit import Toolkit
from hallu.detection.wording import jaccard
from hallu.models.words import words_of


def answering_claim(case: Case, tools: Toolkit) -> Claim:
    gist = tools.wording(tools.gist(case.question, case.response)).terms
    claims = find_claims(case.response, case.question) or [Claim(Traced.of(case.response))]
    return max(claims, key=lambda claim: jaccard(gist, tools.wording(claim.text.text).terms))


def doubted_answer(
    response: str, claim: Claim, *, known: str, evidence: str, contradicted: bool, score: float
) -> tuple[Finding, tuple[Span, ...]]:
    """Of the words that `known` lacks, the names and figures if there are any."""
    text = claim.text.text
    words = [text[start:end] for start, end in words_of(text)]
    new = unknown_words(text, known)
    facts = [
        is_new and (word[0].isdigit() or (word[0].isupper() and (place > 0 or len(words) < 4)))
        for place, (word, is_new) in enumerate(zip(words, new, strict=True))
    ]
    status: Fault = "contradicted" if contradicted else "unsupported"
    probability = round(probability_of(score), 4)
    return Finding(claim.sentence(response), status, evidence), tuple(
        Span(start, end, response[start:end], status, probability, evidence)
        for start, end in stretches(claim.text, facts if any(facts) else new)
    )
