"""Taking out of a sentence what asserts nothing: courtesies, attributions and refusals."""

import re

from hallu.detection.claims.phrasebook import ANNOUNCEMENT, ATTRIBUTION, COURTESY, REFERRAL, REFUSAL
from hallu.detection.claims.traced import Traced

_CLAUSE_BREAK = re.compile(
    r"(?i)[,;]? \b(?:but|because|although|though|however,)\s|, (?:and|so|as|since) |; | [–—-] |—"
)
_SPECIFIC = re.compile(r"\d|@|://|www\.")


def asserted_parts(sentence: Traced) -> list[Traced]:
    """The sentence without its chatter: whole, in the clauses that remain, or not at all."""
    sentence = _unattributed(sentence)
    if _is_question(sentence.text) or ANNOUNCEMENT.search(_typed(sentence.text)):
        return []
    parts, start, kept_from = [], 0, 0
    breaks = [match.span() for match in _CLAUSE_BREAK.finditer(sentence.text)]
    previous_end = 0
    for end, following in [*breaks, (len(sentence.text), len(sentence.text))]:
        if _is_chatter(_unattributed(sentence[start:end]).text):
            parts.append(sentence[kept_from:previous_end])
            kept_from = following
        start, previous_end = following, end
    parts.append(sentence[kept_from:])
    return [part for part in map(_unattributed, parts) if part.has_words]


def is_refusal(text: str) -> bool:
    return bool(REFUSAL.search(_typed(_unattributed(Traced.standing_for(text)).text)))


def is_referral(text: str) -> bool:
    return bool(REFERRAL.search(_typed(text))) and not _SPECIFIC.search(text)


def _is_chatter(clause: str) -> bool:
    typed = _typed(clause)
    return bool(REFUSAL.search(typed) or (COURTESY.search(typed) and not _SPECIFIC.search(typed)))


def _is_question(text: str) -> bool:
    return text.endswith(("?", "？", "؟"))


def _unattributed(text: Traced) -> Traced:
    """Also without a courtesy before a comma, as in "Sure, it opens at nine"."""
    while True:
        edits = [(*match.span(), "") for match in ATTRIBUTION.finditer(_typed(text.text))]
        head, comma, _ = _typed(text.text).partition(", ")
        if not edits and comma and COURTESY.match(head) and not _SPECIFIC.search(head):
            edits = [(0, len(head) + 2, "")]
        if not edits:
            return text.strip()
        text = text.replaced(edits)


def _typed(text: str) -> str:
    return text.replace("’", "'")
