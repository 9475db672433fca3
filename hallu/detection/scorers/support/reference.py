"""Does a response give the reference answer, in any words?"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hallu.corpus.references import alternatives, matches_reference
from hallu.detection.protocol import Case, Finding, Reading, log_odds, prefixed
from hallu.detection.scorers.support.source import Claim, judge_sentences, summarise
from hallu.detection.sentences import Sentence, opening, split_sentences, word_count
from hallu.detection.toolkit import Toolkit
from hallu.detection.wording import question_tail, share
from hallu.models.cache import Pair

# Past this, a reference is prose rather than a short answer, and also serves as a source text.
SHORT_ANSWER_WORDS = 25
MAX_ALTERNATIVES = 50
ANSWER_WORDS = 45


@dataclass(frozen=True)
class Match:
    """The reference's alternative that the response comes nearest to, and where it does."""

    answer: str
    sentence: Sentence
    recalls: list[float]
    gives_answer: Pair
    follows_from_answer: Pair


def read_against_references(tools: Toolkit, cases: Sequence[Case]) -> list[Reading]:
    matches = [_match(tools, case) for case in cases]
    tools.entailment([pair for m in matches for pair in (m.gives_answer, m.follows_from_answer)])
    tools.vectors([text for match in matches for text in match.follows_from_answer])
    prose = [case for case in cases if _is_prose(case.reference or "")]
    judged = judge_sentences(tools, prose, [case.reference or "" for case in prose])
    claims = dict(zip(prose, judged, strict=True))
    return [
        _reading(tools, case, match, claims.get(case, []))
        for case, match in zip(cases, matches, strict=True)
    ]


def _is_prose(reference: str) -> bool:
    return any(word_count(part) > SHORT_ANSWER_WORDS for part in alternatives(reference))


def _recall(tools: Toolkit, question: str | None, answer: str, text: str) -> float:
    """The share of the answer's own terms, those not in the question, that the text has."""
    terms = tools.wording(answer).terms
    own = terms - tools.wording(question).terms or terms
    return share(own, frozenset(tools.wording(text).words), 0.0)


def _match(tools: Toolkit, case: Case) -> Match:
    question, reference = case.question, case.reference or ""
    options = alternatives(reference)[:MAX_ALTERNATIVES] or [reference]
    spelling = tools.wording(case.response).trigrams
    recalls = [_recall(tools, question, option, case.response) for option in options]
    closeness = [share(tools.wording(option).trigrams, spelling, 0.0) for option in options]
    answer = options[int(np.argmax(np.add(recalls, closeness)))]
    gist = tools.gist(question, case.response)
    gist_terms = tools.wording(gist).terms
    sentence = max(
        split_sentences(case.response) or [Sentence(case.response, 0, len(case.response))],
        key=lambda s: (
            _recall(tools, question, answer, s.text),
            share(gist_terms, tools.wording(s.text).terms),
        ),
    )
    asked = f"{question_tail(question)} " if question else ""
    short = opening(answer, ANSWER_WORDS)
    as_statement = f"{asked}The answer is {short}" if word_count(short) <= 8 else asked + short
    said = tools.claim(question, case.response)
    passage = said if gist[:20] in sentence.text else f"{said} {sentence.text}"
    return Match(answer, sentence, recalls, (passage, as_statement), (as_statement, said))


def _reading(tools: Toolkit, case: Case, match: Match, claims: list[Claim]) -> Reading:
    question, reference = case.question, case.reference or ""
    gist = tools.gist(question, case.response)
    asked = tools.wording(question).terms
    answer, said, lead = map(tools.wording, (match.answer, case.response, gist))
    answers = tools.entailment([match.gives_answer, match.follows_from_answer])
    (gives, denies), (follows, is_denied) = log_odds(answers)
    vectors = tools.vectors(match.follows_from_answer)
    recall = max(match.recalls)
    known = asked | frozenset(tools.wording(reference).words)
    missing_numbers = 1 - share(answer.numbers, said.numbers)
    signals = {
        "recall": recall,
        "recall_in_gist": _recall(tools, question, match.answer, gist),
        "complete": float(recall == 1),
        "absent": float(recall == 0),
        "exact": float(matches_reference(case.response, reference)),
        "spelling": share(answer.trigrams, said.trigrams, 0.0),
        "alternatives_given": float(np.mean(match.recalls)),
        "alternatives": np.log(len(match.recalls)),
        "answer_length": np.log1p(len(answer.terms)),
        "terms_found": np.log1p(len((answer.terms - asked) & said.terms)),
        "numeric_answer": float(bool(answer.numbers)),
        "missing_numbers": missing_numbers,
        "rival_numbers": float(missing_numbers > 0 and bool(lead.numbers - known)),
        "rival_facts": 1 - share(lead.facts - asked, known, 0.5),
        "rival_terms": 1 - share(lead.terms - asked, known, 0.5),
        "other_polarity": float(answer.negated != tools.wording(match.sentence.text).negated),
        "gives_answer": gives,
        "denies_answer": denies,
        "follows_from_answer": follows,
        "denied_by_answer": is_denied,
        "cosine": vectors[0] @ vectors[1],
        "worst_sentence": max((claim.risk for claim in claims), default=0.0),
    }
    contradiction = float(answers[:, 1].mean())
    score = (
        1.4
        - 2.0 * recall
        - 1.5 * signals["spelling"]
        + 1.0 * missing_numbers
        + 2.5 * contradiction
        + 1.0 * signals["other_polarity"] * recall
        - 1.5 * float(answers[:, 0].max())
        + 0.3 * signals["worst_sentence"]
    )
    if claims:
        findings = tuple(claim.finding for claim in claims)
    elif score <= 0:
        findings = (Finding(match.sentence, "supported", match.answer),)
    else:
        findings = (
            Finding(
                match.sentence, "contradicted" if contradiction > 0.5 else "unsupported", reference
            ),
        )
    return Reading(
        float(score),
        summarise(findings, "reference"),
        prefixed("reference", score=score, **signals),
        findings,
    )
