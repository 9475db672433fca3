"""Token probabilities by word: what a fit learns from them, and the words to shade."""

import math
import re
from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from statistics import fmean

from hallu.detection.protocol import Case
from hallu.logprobs import TokenLogprobs

SHADED_BELOW = 0.5
SHADED_SHARE = 0.2
# Keeps the logarithm of a surprise from telling apart tokens that are all but certain.
LEAST_SURPRISE = 0.05

# A script without spaces is taken a character at a time.
_WORD = re.compile(r"[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]|\w+(?:[.,'’]\w+)*")


@dataclass(frozen=True)
class Word:
    """`response[start:end]`, and the probability that the model gave its tokens."""

    start: int
    end: int
    text: str
    probability: float


def signals(case: Case, tokens: TokenLogprobs) -> dict[str, float]:
    """Logarithms of surprises. A fact is a name or a number that the question does not hold.

    A model that is unsure only of how to phrase an answer is not unsure of the answer.
    """
    asked = set(_WORD.findall((case.question or "").casefold()))
    words = _surprises(case.response, tokens)
    new = [each for each in words if each[0][0].casefold() not in asked] or words
    facts = [each for each in new if each[0][0][0].isupper() or each[0][0][0].isdigit()] or new
    of_tokens = [-logprob for logprob in tokens.logprobs]
    of_new, of_facts = ([surprise for _, surprise in own] or of_tokens for own in (new, facts))
    found = {
        "mean": fmean(of_tokens),
        "most": max(of_tokens),
        "first": of_tokens[0],
        "new_words": fmean(of_new),
        "facts": fmean(of_facts),
        "surest_fact": min(of_facts),
        "least_sure_fact": max(of_facts),
    }
    return {name: math.log(max(value, 0) + LEAST_SURPRISE) for name, value in found.items()}


def least_sure(response: str, tokens: TokenLogprobs) -> list[Word]:
    """Up to a fifth of the words, of those less likely than not, in the response's order."""
    words = [Word(*at.span(), at[0], math.exp(-own)) for at, own in _surprises(response, tokens)]
    doubted = sorted(
        (w for w in words if w.probability < SHADED_BELOW), key=lambda w: w.probability
    )
    return sorted(doubted[: math.ceil(SHADED_SHARE * len(words))], key=lambda word: word.start)


def _surprises(response: str, tokens: TokenLogprobs) -> list[tuple[re.Match[str], float]]:
    """Each word that the tokens reach, with the negative log-probability of those that spell it."""
    starts, ends = zip(*tokens.offsets, strict=True) if tokens.lengths else ((), ())
    found = []
    for word in _WORD.finditer(response, 0, sum(tokens.lengths)):
        # An empty token is the first bytes of the character that follows it.
        first = min(bisect_right(ends, word.start()), bisect_left(starts, word.start()))
        last = bisect_left(starts, word.end())
        found.append((word, -sum(tokens.logprobs[first:last])))
    return found
