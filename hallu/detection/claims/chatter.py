"""English words that assert nothing: courtesies, announcements, attributions and refusals."""

import re

from hallu.detection.claims.traced import Traced

_MATERIAL = (
    r"(?:(?:the|this|these|those|your|my|our|any of the|that) )?"
    r"(?:(?:given|provided|above|available|supplied|retrieved|shared|following|attached|relevant"
    r"|structured|search|source|current|first|second|third|three|two) ){0,3}"
    r"(?:contexts?|passages?|documents?|documentation|docs|sources?|texts?|articles?|information"
    r"|data|excerpts?|materials?|results|records?|knowledge base|snippets?|details|content)"
    r"(?: \d(?:(?:,| and|, and| &) (?:passage )?\d)*)?"
    r"(?: (?:that )?(?:you|I|you've|I've) (?:have )?\w+| provided| given| above| available)?"
    r"(?: (?:to me|(?:in|from) (?:the )?(?:\w+ )?(?:context|passages?|documents?|text)(?: \d)?))?"
)
_NOT = r"(?: not|n't|not)"
_TELLS = (
    r"(?:say|mention|specif|provid|contain|includ|stat|cover|giv|address|indicat|list|offer"
    r"|discuss|describ|explain|tell|answer|detail|show|name|identif|clarif|confirm|have|go into)\w*"
)
_MANNER = r"(?:\w+ly |also |currently |seem to |appear to ){0,2}"
_REFUSAL = re.compile(
    rf"(?i)\bI (?:{_MANNER})(?:do|did|can|ca|could|wo|will|would|was|am){_NOT} {_MANNER}"
    r"(?:be )?(?:know|find|see|help|assist|answer|say|tell|provide|give|share|determine|confirm"
    r"|verify|locate|access|comment|discuss|speculate|comply|fulfil|offer|advise|do that|able|sure"
    r"|certain|aware|understand|have (?:\w+ ){0,3}(?:information|access|details|data|answer|way))"
    r"|\bI(?: am|'m| was) (?:\w+ly )?(?:unable|unsure|not (?:\w+ )?"
    r"(?:sure|able|certain|aware|allowed))"
    r"|\bI have no (?:\w+ )?(?:idea|information|comment|way|access|details|data|record)"
    rf"|^{_MATERIAL} (?:(?:do|does|did){_NOT} {_MANNER}{_TELLS}|(?:is|are) "
    r"(?:silent|unclear|insufficient)"
    r"|lacks?|fails? to|(?:says?|contains?|gives?|provides?|makes?|has|have) no(?:thing)?\b)"
    rf"|^(?:none of|neither of|nothing in) {_MATERIAL}"
    r"|^(?:there(?: is|'s| are| was) (?:no|not enough|insufficient)|there isn't(?: any| enough)?|no"
    r"|not enough|insufficient) (?:\w+ )?(?:information|mention|details|indication)\b"
    rf"|\b(?:is|are|was|were){_NOT} {_MANNER}(?:(?:mentioned|specified|stated)\W*$"
    rf"|(?:{_TELLS}|available|found|clear|present) (?:anywhere )?"
    rf"(?:in|by|from|within) {_MATERIAL}\W*$)"
    r"|^(?:it is |it's )?(?:unable|not possible|impossible|difficult) to (?:\w+ly )?"
    r"(?:answer|say|tell|determine|provide)|\bcan(?:not|'t) be (?:determined|answered)"
    r"|^(?:it is|it's) (?:not clear|unclear)\b|^(?:not sure|no idea|no comment|n/a)\W*$"
    r"|\b(?:outside|beyond) (?:of )?(?:my|the) scope\b"
)
_COURTESY = re.compile(
    r"(?i)^(?:hi|hello|hey|dear|greetings|good (?:morning|afternoon|evening))(?: [\w.]+){0,3}\W*$"
    r"|^(?:sure(?: thing)?|certainly|of course|absolutely|okay|ok|alright|great|well|got it"
    r"|no problem"
    r"|unfortunately|however|therefore|thus|so|cheers|enjoy|good (?:luck|news)|sincerely"
    r"|you're welcome"
    r"|(?:best|kind|warm)(?: regards| wishes)?|regards|as an AI(?: \w+){0,2})\W*$"
    r"|^(?:that's |that is |what )?(?:an? )?(?:\w+ )?(?:great|good|excellent|interesting) question"
    r"|^(?:many )?(?:thanks|thank you)(?:\W*$| (?:for|so much|again|very much)\b)"
    r"|^(?:I'm |I am |we're |we are )?(?:\w+ )?(?:sorry|afraid)(?:\W*$| (?:to hear|for|about)\b)"
    r"|^(?:I|we) (?:\w+ly )?(?:apologi[sz]e|appreciate|understand (?:your|how|that you))|^"
    r"(?:my )?apologies"
    r"|\b(?:happy|glad|here|pleased) to (?:\w+ )?(?:help|assist|answer|clarify)|^I can "
    r"(?:\w+ )?help"
    r"|\blet (?:me|us) know\b|\bfeel free to (?:ask|reach|contact|let|get in)|\bdon't hesitate to"
    r"|^(?:I )?hope (?:this|that|it|you|these)\b|^have an? \w+ (?:day|trip|time|one|weekend)"
    r"|^(?:if|should) you(?:'d)? (?:have|need|want|would like|like|require) "
    r"(?:any(?:thing)?|more|further"
    r"|additional|other)\b(?: \w+){0,3}(?:questions?|help|else|information|details|assistance"
    r"|concerns)?\W*$"
    r"|^(?:just|please) ask\b|^if you (?:can|could) (?:provide|share|give|tell)"
    r"|^(?:please )?(?:provide|share|give me) (?:more|additional|further)"
    r"|^(?:let me|let's|I'll|I will) (?:\w+ ){0,2}"
    r"(?:explain|check|look|summari[sz]e|break|walk|go through)"
)
# What follows a refusal is usually where else to ask.
_REFERRAL = re.compile(
    r"(?i)^(?:for [^,]{0,60}, )?(?:please|you (?:may|might|could|can|should)(?: \w+ to)?|I"
    r"(?:'d| would)?"
    r" (?:recommend|suggest)(?: you)?|it(?:'s| is| may be| would be) best to|try)?\s?"
    r"(?:contact|consult|check|ask|reach|refer|rephras|search|speak|look)\w*\b"
)
_ANNOUNCEMENT = re.compile(
    r"(?i)^(?:here(?:'s| is| are)|below (?:is|are)|the following (?:is|are))\b"
    r"(?!.*(?:, wh(?:ich|o)|: \S))"
    r"|^(?:sources?|references?|citations?|word count|question)\s?:"
)
_ATTRIBUTION = re.compile(
    r"(?i)^(?:(?:based (?:\w+ )?on|according to|from|per|as (?:per|\w+ in)|in"
    rf"|looking at) {_MATERIAL}\s?[,:]"
    rf"|{_MATERIAL} (?:also )?(?:says?|states?|mentions?|indicates?|notes?|explains?|shows?"
    r"|suggests?) that"
    r"|(?:in (?:summary|short|conclusion|brief)|to (?:summari[sz]e|sum up|answer your question)"
    r"|overall"
    r"|however|additionally|also|therefore|unfortunately|furthermore|moreover|finally|so),"
    r"|(?:(?:short |final |the )?answer|summary|note|tl;dr|response|assistant|a)\s?:|"
    r"(?:please )?note that"
    r"|I(?:'m| am) afraid(?: that)?|but\b(?! for))\s*"
    rf"|,? (?:according to|based on|as \w+ in) {_MATERIAL}(?=[.!]?$)"
)
_CLAUSE_BREAK = re.compile(
    r"(?i)[,;]? \b(?:but|because|although|though|however,)\s|, (?:and|so|as|since) |; | [–—-] |—"
)
_SPECIFIC = re.compile(r"\d|@|://|www\.")


def asserted_parts(sentence: Traced) -> list[Traced]:
    """The sentence without its chatter: whole, in the clauses that remain, or not at all."""
    sentence = _unattributed(sentence)
    if _is_question(sentence.text) or _ANNOUNCEMENT.search(_typed(sentence.text)):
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
    return bool(_REFUSAL.search(_typed(_unattributed(Traced.standing_for(text)).text)))


def is_referral(text: str) -> bool:
    return bool(_REFERRAL.search(_typed(text))) and not _SPECIFIC.search(text)


def _is_chatter(clause: str) -> bool:
    typed = _typed(clause)
    return bool(_REFUSAL.search(typed) or (_COURTESY.search(typed) and not _SPECIFIC.search(typed)))


def _is_question(text: str) -> bool:
    return text.endswith(("?", "？", "؟"))


def _unattributed(text: Traced) -> Traced:
    """Also without a courtesy before a comma, as in "Sure, it opens at nine"."""
    while True:
        edits = [(*match.span(), "") for match in _ATTRIBUTION.finditer(_typed(text.text))]
        head, comma, _ = _typed(text.text).partition(", ")
        if not edits and comma and _COURTESY.match(head) and not _SPECIFIC.search(head):
            edits = [(0, len(head) + 2, "")]
        if not edits:
            return text.strip()
        text = text.replaced(edits)


def _typed(text: str) -> str:
    return text.replace("’", "'")
