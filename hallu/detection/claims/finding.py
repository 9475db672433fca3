"""The claims of a response, each with what it must be read after."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from hallu.detection.claims import chatter
from hallu.detection.claims.layout import Line, visible_lines, without_reasoning
from hallu.detection.claims.phrasebook import SIGN_OFF, SOURCE_LIST
from hallu.detection.claims.sentences import Sentence, ending, split_sentences, word_count
from hallu.detection.claims.traced import Traced

LEAD_WORDS = 24
QUESTION_WORDS = 32
# Up to this length a line that introduces others is a label, and an answer needs its question.
FRAGMENT_WORDS = 6

POINTS_BACK = re.compile(
    r"(?i)(?:\w+, )?(?:it|its|he|she|his|her|they|their|this|that|these|those|both|there,)\b"
)
_YES_OR_NO = re.compile(
    r"(?i)(?:(?P<yes>yes|yeah|yep|true|correct|that's (?:right|correct|true))"
    r"|no|nope|false|incorrect|not quite)\s?(?:[,.!:;–—-]+\s*|$)"
)
_AFTER_ANSWER = " ,.!:;–—-"
_AUXILIARY = r"(?:is|are|was|were|am|do|does|did|can|could|will|would|should|may|must|has|have|had)"
_POLAR_QUESTION = re.compile(rf"(?i)(?:^|, ){_AUXILIARY}\b|\btrue or false\b|\b(?:right|correct)\?")
_TRUE_OR_FALSE = re.compile(r"(?i)\W*\b(?:true or false|yes or no)\b\W*")


@dataclass(frozen=True)
class Claim:
    """One thing that a response asserts.

    Attributes:
        text: Its words without markup, traced to the response.
        lead: The question, heading or sentence that it leans on. That is no evidence for it.
        affirms: For a yes or a no, which of the two it is. The lead is then what it answers.
    """

    text: Traced
    lead: str = ""
    affirms: bool | None = None

    @property
    def is_fragment(self) -> bool:
        return word_count(self.text.text) <= FRAGMENT_WORDS

    @property
    def needs_lead(self) -> bool:
        """It is a few words in answer to a question, or under a label."""
        return word_count(self.text.text) <= FRAGMENT_WORDS // 2 and not self.lead.endswith(".")

    def sentence(self, response: str) -> Sentence:
        start, end = self.text.place or (0, len(response))
        return Sentence(response[start:end], start, end)


@lru_cache(maxsize=256)
def find_claims(response: str, question: str | None = None) -> tuple[Claim, ...]:
    """In order. Empty for a response that asserts nothing, such as a refusal or a greeting."""
    return tuple(_claims(response, question))


def asserts_something(response: str, question: str | None = None) -> bool:
    """Whether there is a claim. Quicker than finding them all."""
    return next(_claims(response, question), None) is not None


def _claims(response: str, question: str | None) -> Iterator[Claim]:
    asked = _asked(question or "")
    introduction = previous = ""
    for line, part, introduces in _parts(visible_lines(without_reasoning(Traced.of(response)))):
        if part is None:
            introduction = ""
            continue
        text = part
        if not previous and (answer := _yes_or_no(part, asked)):
            yield answer
            text, previous = part[len(answer.text.text) :].lstrip(_AFTER_ANSWER), asked or part.text
        if text.has_words and not (introduces and _is_label(line, text)):
            lead = _lead(line, text.text, introduction, previous or asked, asked)
            yield Claim(text, ending(lead, QUESTION_WORDS))
            previous = ending(text.text, LEAD_WORDS)
        if introduces:
            introduction = ending(text.text, LEAD_WORDS)


def _parts(lines: list[Line]) -> Iterator[tuple[Line, Traced | None, bool]]:
    """What is not chatter, and whether it introduces the lines below. None ends an introduction."""
    refused = False
    lines = list(_without_back_matter(lines))
    for number, line in enumerate(lines):
        introduces = number + 1 < len(lines) and _introduces(line)
        if line.kind == "prose" and number and lines[number - 1].kind in ("item", "code"):
            yield line, None, False
        parts = []
        for sentence in split_sentences(line.text.text):
            whole = line.text[sentence.start : sentence.end]
            own = [whole] if line.kind == "code" else chatter.asserted_parts(whole)
            refused = refused or (not own and chatter.is_refusal(sentence.text))
            parts += [part for part in own if not (refused and chatter.is_referral(part.text))]
        for part in parts:
            yield line, part, introduces and part is parts[-1]
        if introduces and not parts:
            yield line, None, False


def _without_back_matter(lines: list[Line]) -> Iterator[Line]:
    """A list of sources, and the name under a sign-off, are no claims."""
    below = False
    for line in lines:
        text = line.text.text
        brief = line.kind != "row" and word_count(text) <= 2 * FRAGMENT_WORDS
        if brief and (mark := SOURCE_LIST.match(text) or SIGN_OFF.match(text)):
            below = mark.end() == len(text)
        elif not (below and brief and not text.endswith((".", "!")) and not _introduces(line)):
            below = False
            yield line


def _introduces(line: Line) -> bool:
    return line.kind == "heading" or (line.kind != "code" and line.text.text.endswith((":", "：")))


def _is_label(line: Line, part: Traced) -> bool:
    """A heading, or a few words before a colon, unless it gives a figure."""
    if re.search(r"\d", re.sub(r"(?i)^(?:[a-z]+ )?\d\d?\b", "", part.text)):
        return False
    announces = line.kind == "heading" or part.text.endswith((":", "："))
    return announces and word_count(part.text) <= FRAGMENT_WORDS


def _lead(line: Line, text: str, introduction: str, previous: str, asked: str) -> str:
    if line.under:
        return f"{line.under}:"
    if line.kind == "row":
        return ""
    if POINTS_BACK.match(text):
        return previous
    words = word_count(text)
    if line.kind in ("item", "code") and words <= 3 * FRAGMENT_WORDS:
        return introduction or asked
    return introduction or previous if words <= FRAGMENT_WORDS else ""


def _asked(question: str) -> str:
    """A long prompt usually ends with what it asks."""
    sentences = [sentence.text for sentence in split_sentences(question[-2000:])]
    asking = [text for text in sentences if text.endswith(("?", "？", "؟"))]
    tail = ending(asking[-1] if asking else " ".join(sentences), QUESTION_WORDS)
    return f"{tail}?" if tail[-1:].isalnum() else tail


def _yes_or_no(part: Traced, asked: str) -> Claim | None:
    answer = _YES_OR_NO.match(part.text)
    if not answer or not (_POLAR_QUESTION.search(asked) or asked.endswith(".") or not asked):
        return None
    lead = _TRUE_OR_FALSE.sub(" ", asked).strip()
    return Claim(part[: answer.end()].strip(_AFTER_ANSWER), lead, bool(answer["yes"]))
