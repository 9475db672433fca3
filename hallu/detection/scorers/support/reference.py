"""Does a response give the reference answer, in any words?

A reference need not be complete, so what a response adds to it counts only if it contradicts it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from hallu.corpus.references import alternatives, matches_reference
from hallu.detection import calibration
from hallu.detection.claims import Claim, find_claims
from hallu.detection.claims.dates import plainly_dated
from hallu.detection.claims.sentences import opening, word_count
from hallu.detection.claims.source import Source
from hallu.detection.claims.traced import Traced
from hallu.detection.protocol import Case, Finding, Reading, log_odds, prefixed
from hallu.detection.scorers.support.answers import doubted_answer
from hallu.detection.scorers.support.judging import Judged, judge
from hallu.detection.scorers.support.source import doubts, over_claims, summarise
from hallu.detection.toolkit import Toolkit
from hallu.detection.wording import question_tail, share, statement
from hallu.models.cache import Pair

# Past this, a reference is a statement rather than a short answer, and claims are tested on it.
SHORT_ANSWER_WORDS = 7
MAX_ALTERNATIVES = 50
ANSWER_WORDS = 45
# The log-odds of a yes against a yes or a no. No model is needed, but a reference can be wrong.
YES_OR_NO = 4.0


@dataclass(frozen=True)
class Match:
    """The reference's alternative that the response comes nearest to, and where it does.

    `said` is all that it asserts, in the reference's spelling, and `gist` the part that answers.
    """

    answer: str
    claim: Claim
    said: str
    gist: str
    recalls: list[float]
    gives_answer: Pair
    follows_from_answer: Pair


def read_against_references(tools: Toolkit, cases: Sequence[Case]) -> list[Reading | None]:
    matches = {case: _match(tools, case, claims) for case in cases if (claims := _claims(case))}
    found = matches.values()
    tools.entailment([pair for m in found for pair in (m.gives_answer, m.follows_from_answer)])
    tools.vectors([text for match in found for text in match.follows_from_answer])
    stated = [case for case in matches if word_count(matches[case].answer) > SHORT_ANSWER_WORDS]
    judged = judge([(case, (case.reference or "",)) for case in stated], tools)
    claims_of = dict(zip(stated, judged, strict=True))
    return [
        _reading(tools, case, matches[case], claims_of.get(case, [])) if case in matches else None
        for case in cases
    ]


def _claims(case: Case) -> Sequence[Claim]:
    """A right answer can look like chatter, as a title that ends in a question mark does."""
    claims = find_claims(case.response, case.question)
    if not claims and word_count(case.response) <= SHORT_ANSWER_WORDS:
        whole = [Claim(Traced.of(case.response).strip())]
        return whole * matches_reference(case.response, case.reference or "")
    return claims


def _recall(tools: Toolkit, question: str | None, answer: str, text: str) -> float:
    """The share of the answer's own terms, those not in the question, that the text has."""
    terms = tools.wording(answer).terms
    own = terms - tools.wording(question).terms or terms
    return share(own, frozenset(tools.wording(text).words), 0.0)


def _match(tools: Toolkit, case: Case, claims: Sequence[Claim]) -> Match:
    question, reference = case.question, case.reference or ""
    given = alternatives(reference)[:MAX_ALTERNATIVES] or [reference]
    options = [plainly_dated(Traced.standing_for(option)).text for option in given]
    respell = Source(given, lambda _: frozenset()).in_own_spelling
    texts = [respell(claim.text).text for claim in claims]
    said = " ".join(texts)
    gist = respell(Traced.standing_for(tools.gist(question, case.response))).text
    recalls = [_recall(tools, question, option, said) for option in options]
    spelling = tools.wording(said).trigrams
    closeness = [share(tools.wording(option).trigrams, spelling, 0.0) for option in options]
    answer = options[int(np.argmax(np.add(recalls, closeness)))]
    gist_terms = tools.wording(gist).terms
    claim, text = max(
        zip(claims, texts, strict=True),
        key=lambda pair: (
            _recall(tools, question, answer, pair[1]),
            share(gist_terms, tools.wording(pair[1]).terms),
        ),
    )
    asked = f"{question_tail(question)} " if question else ""
    short = opening(answer, ANSWER_WORDS)
    as_statement = f"{asked}The answer is {short}" if word_count(short) <= 8 else asked + short
    stated = statement(tools.settings, question, gist)
    passage = stated if gist[:20] in text or text in gist else f"{stated} {text}"
    return Match(
        answer, claim, said, gist, recalls, (passage, as_statement), (as_statement, stated)
    )


def _signals(tools: Toolkit, case: Case, match: Match) -> dict[str, float]:
    question, reference = case.question, case.reference or ""
    asked = tools.wording(question).terms
    answer, said, lead = map(tools.wording, (match.answer, match.said, match.gist))
    answers = tools.entailment([match.gives_answer, match.follows_from_answer])
    (gives, denies), (follows, is_denied) = log_odds(answers)
    vectors = tools.vectors(match.follows_from_answer)
    recall = max(match.recalls)
    known = asked | frozenset((*tools.wording(reference).words, *answer.words))
    missing_numbers = 1 - share(answer.numbers, said.numbers)
    other_polarity = answer.negated != tools.wording(match.claim.text.text).negated
    return {
        "recall": recall,
        "recall_in_gist": _recall(tools, question, match.answer, match.gist),
        "complete": recall == 1,
        "absent": recall == 0,
        "exact": any(matches_reference(match.said, each) for each in (reference, match.answer)),
        "spelling": share(answer.trigrams, said.trigrams, 0.0),
        "alternatives_given": float(np.mean(match.recalls)),
        "alternatives": np.log(len(match.recalls)),
        "answer_length": np.log1p(len(answer.terms)),
        "terms_found": np.log1p(len((answer.terms - asked) & said.terms)),
        "numeric_answer": bool(answer.numbers),
        "missing_numbers": missing_numbers,
        "rival_numbers": missing_numbers > 0 and bool(lead.numbers - known),
        "rival_facts": 1 - share(lead.facts - asked, known, 0.5),
        "rival_terms": 1 - share(lead.terms - asked, known, 0.5),
        "other_polarity": other_polarity,
        "denies_what_it_names": other_polarity * recall * float(answers[:, 1].min()),
        "contradiction": float(answers[:, 1].mean()),
        "gives_answer": gives,
        "denies_answer": denies,
        "follows_from_answer": follows,
        "denied_by_answer": is_denied,
        "cosine": vectors[0] @ vectors[1],
    }


def _reading(tools: Toolkit, case: Case, match: Match, claims: list[Judged]) -> Reading:
    signals = _signals(tools, case, match)
    score = calibration.calibrated(tools.settings, "reference", signals)
    if (agrees := _same_yes_or_no(case)) is not None:
        score = -YES_OR_NO if agrees else YES_OR_NO
    contradicted = [replace(claim, score=_if_contradicted(claim)) for claim in claims]
    denial = _as_source(tools, contradicted) if claims else -np.inf
    if claims:
        # All of it may follow from the reference without repeating much of that.
        score = max(min(score, _as_source(tools, claims)), denial)
    if denial > 0:
        findings, spans = doubts(case.response, contradicted, denial, 0.5)
        spans = tuple(replace(span, passage=None) for span in spans)
    elif score > 0:
        finding, spans = doubted_answer(
            case.response,
            match.claim,
            known=f"{case.question or ''} {case.reference}",
            evidence=match.answer,
            contradicted=signals["contradiction"] > 0.5,
            score=score,
        )
        findings = (finding,)
    else:
        findings, spans = (
            (Finding(match.claim.sentence(case.response), "supported", match.answer),),
            (),
        )
    summary = summarise(
        [f for f in findings if f.status != "supported"] or findings, spans, "reference"
    )
    return Reading(score, summary, prefixed("reference", score=score, **signals), findings, spans)


def _same_yes_or_no(case: Case) -> bool | None:
    """None unless both begin with a yes or a no."""
    both = [find_claims(text, case.question) for text in (case.response, case.reference or "")]
    own, right = (claims[0].affirms if claims else None for claims in both)
    return None if own is None or right is None else own == right


def _if_contradicted(claim: Judged) -> float:
    return float(log_odds(np.array(claim.probability * claim.contradiction)))


def _as_source(tools: Toolkit, claims: list[Judged]) -> float:
    signals = over_claims([claim.score for claim in claims])
    return calibration.calibrated(tools.settings, "context", signals)
