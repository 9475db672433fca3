"""What a text says, as sets that can be compared: content words, names, numbers, negation."""

import re
from dataclasses import dataclass
from functools import lru_cache

from hallu import reasoning
from hallu.corpus.references import plain_words
from hallu.detection.claims import find_claims
from hallu.detection.claims.dates import plainly_dated
from hallu.detection.claims.sentences import opening, split_sentences, word_count
from hallu.paper.cleaning import stemmer, stop_words
from hallu.settings import Settings

GIST_WORDS = 32

_CITATION = re.compile(r"\[\^?\d{1,2}\^?\]")
_IDEOGRAPH = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]")
_ONE_LETTER = re.compile(r"[^\d\u3040-\u30ff\u3400-\u9fff]")
_CAPITALISED = re.compile(r"\b[^\W\d_a-z][^\W\d_]+")
_NEGATION = re.compile(
    r"\b(?:no|not|never|none|nothing|nobody|nowhere|neither|nor|cannot|without)\b|n ?['’] ?t\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Wording:
    """`words` keeps order and stop words. The sets hold stems; `facts` are names and numbers."""

    words: tuple[str, ...]
    terms: frozenset[str]
    names: frozenset[str]
    numbers: frozenset[str]
    negated: bool

    @property
    def facts(self) -> frozenset[str]:
        return self.names | self.numbers

    @property
    def word_pairs(self) -> frozenset[tuple[str, str]]:
        return frozenset(zip(self.words, self.words[1:], strict=False))

    @property
    def trigrams(self) -> frozenset[str]:
        """Letter triples of the terms, which forgive another spelling."""
        padded = [f" {term} " for term in self.terms]
        return frozenset(term[i : i + 3] for term in padded for i in range(len(term) - 2))


@lru_cache(maxsize=4000)
def wording(settings: Settings, text: str | None) -> Wording:
    text = _CITATION.sub(" ", text or "")
    stem, dropped = stemmer(settings), stop_words(settings)
    words = plain_words(_IDEOGRAPH.sub(r" \g<0> ", text))
    kept = [word for word in words if word not in dropped and not _ONE_LETTER.fullmatch(word)]
    # A leading "No" is the whole point of an answer, and "The Who" is all stop words.
    kept = [*kept, words[0]] if words[:1] == ["no"] else kept or words
    terms = frozenset(map(stem, kept))
    capitalised = " ".join(word for word in _CAPITALISED.findall(text) if word[0].isupper())
    numbers = frozenset(term for term in terms if term[0].isdigit())
    return Wording(
        words=tuple(map(stem, words)),
        terms=terms,
        names=(terms & frozenset(map(stem, plain_words(capitalised)))) - numbers,
        numbers=numbers,
        negated=bool(_NEGATION.search(text)),
    )


def share(part: frozenset[object], whole: frozenset[object], if_empty: float = 1.0) -> float:
    """How much of `part` is in `whole`."""
    return len(part & whole) / len(part) if part else if_empty


def jaccard(first: frozenset[object], second: frozenset[object]) -> float:
    return len(first & second) / len(first | second) if first or second else 1.0


@lru_cache(maxsize=2000)
def asserted(question: str | None, response: str) -> str:
    """The response's claims as one plain text. Of a refusal, all but the reasoning."""
    texts = [plainly_dated(claim.text).text for claim in find_claims(response, question)]
    stopped = [f"{text}." if text[-1].isalnum() else text for text in texts[:-1]]
    return " ".join([*stopped, *texts[-1:]]) or reasoning.split(response)[1]


@lru_cache(maxsize=2000)
def gist(settings: Settings, question: str | None, response: str) -> str:
    """The part that answers: a short response whole, else the early sentence most on the point."""
    response = asserted(question, response)
    sentences = split_sentences(response)[:3]
    if word_count(response) <= GIST_WORDS // 2 or not sentences:
        return response
    asked = wording(settings, question).terms

    def relevance(index: int) -> float:
        said = wording(settings, sentences[index].text).terms
        is_answer = bool(said - asked) and not sentences[index].text.endswith("?")
        return 0.4 * share(asked, said) + is_answer - 0.2 * index

    best = sentences[max(range(len(sentences)), key=relevance)]
    # "No." and "Paris." lean on the sentence after them.
    return opening(best.text if word_count(best.text) > 3 else response[best.start :], GIST_WORDS)


def statement(settings: Settings, question: str | None, answer: str) -> str:
    """An answer that can be read alone: after its question, unless it repeats that."""
    asked = wording(settings, question).terms
    if not question or share(asked, wording(settings, answer).terms) >= 0.4:
        return answer
    return f"{question_tail(question)} {answer}"


def question_tail(question: str) -> str:
    """A long prompt usually ends with what it asks."""
    tail = " ".join(question.split()[-GIST_WORDS:])[-8 * GIST_WORDS :]
    return tail if tail.endswith(("?", ".", "!", ":")) else f"{tail}?"
