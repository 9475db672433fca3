"""How likely a language model found each token of a response."""

import codecs
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Any, Literal

# The writer's own, kept by local generation, sent by a server or found in a log; or a reader's.
Origin = Literal["local", "server", "log", "reader"]

# Servers write -9999 or null for a token too unlikely to report, which would swamp any mean.
UNREPORTED_BELOW = -9000.0
UNREPORTED_LOGPROB = -20.0


@dataclass(frozen=True)
class TokenLogprobs:
    """Token i has `lengths[i]` characters and the natural log-probability `logprobs[i]`.

    The tokens tile the response. Of those that share a character, the last holds it and the others
    are empty. The prompt, any reasoning and the token that ended the response are left out.
    """

    lengths: tuple[int, ...]
    logprobs: tuple[float, ...]
    model: str | None
    origin: Origin

    @property
    def offsets(self) -> list[tuple[int, int]]:
        """Each token's start and end in the response."""
        return list(pairwise(accumulate(self.lengths, initial=0)))


def align(
    response: str, tokens: Iterable[tuple[str, float]], model: str | None, origin: Origin
) -> TokenLogprobs | None:
    """The tokens that spell `response`, or None if they do not.

    `tokens` are texts with their log-probabilities, and may go on before and after the response.
    """
    tokens = list(tokens)
    # From the right, as reasoning comes first and often drafts the answer word for word.
    first = "".join(text for text, _ in tokens).rfind(response)
    if not response or first < 0:
        return None
    last = first + len(response)
    offsets = pairwise(accumulate((len(text) for text, _ in tokens), initial=0))
    kept = [
        (min(end, last) - max(start, first), logprob)
        for (start, end), (_, logprob) in zip(offsets, tokens, strict=True)
        if start < last and (end > first or start == first)
    ]
    lengths, logprobs = zip(*kept, strict=True)
    return TokenLogprobs(lengths, logprobs, model, origin)


def from_openai(
    response: str, logprobs: Any, model: str | None, origin: Origin
) -> TokenLogprobs | None:
    """Read the `logprobs` of a chat completion's choice, a completion's, or a Responses API part.

    Returns None if there are none, or if they are malformed or spell another text.
    """
    try:
        if isinstance(logprobs, Mapping):
            logprobs = logprobs.get("content") or [
                {"token": token, "logprob": logprob}
                for token, logprob in zip(
                    logprobs["tokens"], logprobs["token_logprobs"], strict=True
                )
            ]
        return align(response, _decoded(logprobs), model, origin)
    except (KeyError, TypeError, ValueError, AttributeError):
        return None


def _decoded(entries: Sequence[Mapping[str, Any]]) -> Iterable[tuple[str, float]]:
    # A token can be part of a character, which only its bytes can say.
    decoder = codecs.getincrementaldecoder("utf-8")("replace")
    for entry in entries:
        text = decoder.decode(bytes(list(entry.get("bytes") or entry["token"].encode())))
        logprob = -math.inf if entry["logprob"] is None else float(entry["logprob"])
        yield text, min(logprob, 0.0) if logprob > UNREPORTED_BELOW else UNREPORTED_LOGPROB
