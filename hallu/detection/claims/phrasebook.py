"""How English assistants refuse, greet, announce and attribute, one way of saying it a line."""

import re


def _either(*ways: str) -> str:
    return f"(?:{'|'.join(ways)})"


def _pattern(*ways: str) -> re.Pattern[str]:
    return re.compile(_either(*ways), re.IGNORECASE)


def _words(words: str) -> str:
    return _either(*(word.replace("_", " ") for word in words.split()))


_NOT = "(?: not|n't|not)"
_DOES_NOT = rf"(?:do|does|did){_NOT} (?:\w+ly |also |seem to |appear to ){{0,2}}"
_IS_NOT = rf"(?:is|are|was|were){_NOT} (?:\w+ly )?"
_END = r"\W*$"

_GIVEN = _words("given provided above available supplied retrieved shared attached relevant search")
_TEXTS = _words(
    "contexts? passages? documents? documentation docs? sources? texts? articles? excerpts? "
    "materials? snippets? knowledge_base"
)
# These are the assistant's material only if said to be given; else they may be what it talks of.
_FACTS = _words("information data details results records? content")
_WHICH = (
    rf"(?:(?:the|this|these|those|your|my|our|any of the) )?(?:(?:{_GIVEN}|first|second|third) )*"
)
_HANDED = rf"(?: (?:that )?(?:you|I)(?:'ve| have)? \w+| {_GIVEN})(?: to me)?"
_MATERIAL = _either(
    rf"{_WHICH}{_TEXTS}(?: \d(?:(?:,| and|, and| &) (?:passage )?\d)*)?(?:{_HANDED})?",
    rf"(?:the |this )?(?:{_GIVEN} (?:\w+ )?{_FACTS}|{_FACTS}{_HANDED})(?: in {_WHICH}{_TEXTS})?",
    rf"the {_FACTS} in {_WHICH}{_TEXTS}",
)
_ANY_TEXT = _either(
    _MATERIAL,
    r"(?:the|this|your|our) (?:\w+ )?"
    + _words(f"handbook manual guide policy report notes? faq page listing e?mail {_FACTS}"),
    "it",
)
_SAYS = _words("say mention specif stat indicat tell") + r"\w*"
_HOLDS = _either(
    _SAYS,
    _words(
        "provid contain includ cover giv address list offer discuss describ explain answer detail "
        "show name identif clarif confirm have go_into found available present"
    )
    + r"\w*",
)
_KNOWING = _words(
    "know find see help assist answer say tell provide give share determine confirm verify locate "
    "access browse comment discuss speculate guess comply fulfil offer advise do_that able sure "
    "certain aware understand"
)
_KNOWLEDGE = _words("information mention details indication")

REFUSAL = _pattern(
    rf"\bI (?:\w+ly )?(?:do|did|can|ca|could|wo|will|would|was){_NOT} "
    rf"(?:\w+ly |be |seem to ){{0,3}}{_KNOWING}",
    rf"\bI (?:\w+ly )?(?:do{_NOT} have|have no) (?:\w+ ){{0,3}}(?:{_FACTS}|access|answer|way|idea)",
    r"\bI(?: am|'m| was) (?:\w+ly )?(?:unable|unsure)",
    r"\bI(?: am|'m| was) (?:\w+ly )?not (?:\w+ )?(?:sure|able|certain|aware|allowed)",
    r"\bI(?: must| have to| will)? decline\b|\bI(?:'d| would) rather not\b|\bI have no comment",
    r"\b(?:outside|beyond) (?:of )?(?:(?:my|the) scope|what I)\b",
    rf"^{_ANY_TEXT} {_DOES_NOT}{_SAYS}",
    rf"^{_MATERIAL} (?:{_DOES_NOT}{_HOLDS}|(?:is|are) (?:silent|unclear)|lacks?\b|fails? to)",
    rf"^{_MATERIAL} (?:says?|contains?|gives?|provides?|makes?|has|have) no(?:thing)?\b",
    rf"^(?:there(?: is|'s) )?(?:none of|neither of|nothing in) {_ANY_TEXT}",
    rf"^there(?: is|'s| are| was)(?:n't(?: any| enough)?| no| not enough) (?:\w+ )?{_KNOWLEDGE}\b",
    rf"^(?:no|not enough|insufficient) (?:\w+ )?{_KNOWLEDGE}(?: (?:is|are|was))?"
    rf"(?: provided| given| available| found\b| about\b| on\b| of\b| to\b|{_END})",
    rf"(?:\b{_IS_NOT}|^not )(?:mentioned|specified|stated|given)(?:{_END}| wh\w+| how| if)",
    rf"(?:\b{_IS_NOT}|^not )(?:{_HOLDS} )?(?:anywhere )?(?:in|by|from|within) {_MATERIAL}{_END}",
    rf"\b(?:information|that|this) {_IS_NOT}(?:available|provided){_END}",
    r"^(?:it is |it's )?(?:unable|not possible|impossible) to (?:\w+ )?"
    + _words("answer say tell determine"),
    r"\bcan(?:not|'t) be (?:determined|answered)|^(?:it is|it's) (?:not clear|unclear)\b",
    rf"^{_words('not_sure no_idea no_comment n/a unknown')}{_END}",
)

# What follows a refusal is usually where else to ask.
_ADVICE = _either(
    "please",
    "try",
    r"you (?:may|might|could|can|should)(?: \w+ to)?",
    "I(?:'d| would)? (?:recommend|suggest)(?: you)?",
    "it(?:'s| is| may be| would be) best to",
)
REFERRAL = _pattern(
    rf"^(?:for [^,]{{0,60}}, )?(?:{_ADVICE} )?"
    + _words("contact consult check ask reach refer rephras search speak look")
)

SIGN_OFF = _pattern(
    rf"^(?:(?:best|kind|warm) (?:regards|wishes)|best|regards|sincerely|cheers){_END}"
)
_INTERJECTION = _words(
    "sure sure_thing certainly of_course absolutely okay ok alright great well hmm got_it "
    "no_problem unfortunately however therefore thus so good_news you're_welcome welcome(?:_back)? "
    r"as_an?_(?:AI|language_model)(?:_\w+){0,2}"
)
COURTESY = _pattern(
    SIGN_OFF.pattern,
    rf"^{_INTERJECTION}{_END}",
    rf"^(?:hi|hello|hey|dear|greetings|good (?:morning|afternoon|evening))(?: [\w.]+){{0,2}}{_END}",
    r"^(?:that's |that is |what )?(?:an? )?(?:\w+ )?(?:great|good|excellent|interesting) question",
    rf"^(?:many )?(?:thanks|thank you)(?:{_END}| (?:for|so much|again|very much)\b)",
    rf"^(?:I'm |I am |we're |we are )?(?:\w+ )?(?:sorry|afraid)(?:{_END}| (?:to hear|for|about)\b)",
    r"^(?:I|we) (?:\w+ly )?(?:apologi[sz]e|appreciate|understand (?:your|how))|^(?:my )?apologies",
    r"^(?:(?:I|we)\S* (?:\w+ ){0,3}|always )?(?:happy|glad|here|pleased) (?:to|I could) "
    + _words("help assist answer clarify"),
    r"^I can (?:\w+ )?(?:help|look|check|explain)|^if you(?:'d| would)? like, I\b",
    r"^(?:please |just )?let (?:me|us) know(?: if| wh| how| should|\W*$)",
    r", (?:\w+ )?let (?:me|us) know",
    r"\bfeel free to (?:ask|reach|contact|let|get in)|\b(?:don't|do not) hesitate to",
    rf"\b(?:just|please) ask{_END}|^if you (?:can|could) (?:provide|share|give|tell)",
    r"^(?:if|should) you(?:'d)? (?:have|need|want|would like|like) (?:any(?:thing)?|more|further)\b"
    rf"(?: \w+){{0,3}}{_END}",
    r"^(?:please )?(?:provide|share|give me) (?:more|additional|further)",
    r"^(?:I )?hope (?:this|that|it|you|these|to see)\b|^have an? \w+ (?:day|trip|time|one|weekend)",
    rf"^(?:good luck|enjoy|happy \w+ing)(?: with)?(?: (?:your|the) \w+)?{_END}",
    r"^(?:let me|let's|I'll|I will) (?:\w+ ){0,2}(?:explain|check|look|summari[sz]e|break|walk)",
    rf"^I(?:'ve| have)? (?:checked|reviewed|searched|looked (?:at|through)) {_MATERIAL}"
    rf"(?: for you)?{_END}",
)

_PRESENTS = r"^(?:here(?:'s| is| are| you go)|below (?:is|are)|the following (?:is|are)|I found)\b"
_WRITE_UP = _words("summary overview answer breakdown rundown list details information what")
ANNOUNCEMENT = _pattern(
    # A relative clause can hold a claim.
    rf"{_PRESENTS}(?!.*(?:, wh(?:ich|o)|: \S))(?:.*:$| (?:\w+ ){{0,3}}{_WRITE_UP}\b[^,]*$|{_END})",
    r"^(?:word count|question)\s?:",
)
SOURCE_LIST = _pattern(r"^(?:sources?|references?|citations?)\s?(?::|$)")

_LINK = _words(
    "in_summary in_short in_conclusion to_summari[sz]e to_sum_up to_answer_your_question overall "
    "however additionally also therefore unfortunately furthermore moreover finally so"
)
_FROM = r"(?:based (?:\w+ )?on|according to|as (?:per|\w+ in))"
ATTRIBUTION = _pattern(
    rf"^(?:{_FROM}|from|per|in|looking at) {_MATERIAL}\s?[,:]\s*",
    rf"^{_FROM}(?: {_ANY_TEXT}| what I (?:\w+ )?\w+)?\s?[,:]\s*",
    rf"^{_MATERIAL} (?:also )?(?:say|state|mention|indicate|note|explain)s? that\s",
    rf",? {_FROM} {_MATERIAL}(?=[.!]?$)",
    rf"^{_LINK},\s*",
    r"^(?:(?:short |final |the )?answer|summary|note|tl;dr|response|assistant|a)\s?:\s*",
    r"^(?:(?:please )?note that|I(?:'m| am) afraid(?: that)?|I (?:think|believe)(?: that)?|but)\s",
)
