"""Small errors put into real, faithful claims: people's labels hold too few of these."""

import random
import re
from collections.abc import Sequence
from dataclasses import replace

from hallu.models.words import words_of
from training.examples import Example, Status

_NAME = re.compile(r"(?<=[a-z,] )[A-Z][a-z]{2,}(?: [A-Z][a-z]{2,})*")
_FIGURE = re.compile(r"(?<![\w.,:])\d+(?:[.,]\d+)*(?![\w:])")
_VERB = re.compile(
    r"\b(?:is|are|was|were|will|can|should|has been)(?= (?!not\b)[a-z]+(?:ed|e|t)\b)"
)
_CLAUSE = re.compile(
    r", (?:which|including|while|as well as|with|after|making|leading) [^,.;]{15,90}"
)
_OPPOSITES = (
    "increase/decrease increased/decreased before/after more/less higher/lower high/low won/lost "
    "first/last most/least open/closed above/below rose/fell with/without positive/negative "
    "hot/cold large/small early/late supports/opposes approved/rejected always/never many/few "
    "men/women add/remove minutes/hours days/weeks months/years million/billion better/worse"
)
_OPPOSITE = {
    a: b for pair in _OPPOSITES.split() for a, b in (pair.split("/"), pair.split("/")[::-1])
}


def edited(claim: Example, others: Sequence[Example], rng: random.Random) -> Example | None:
    """The claim with a name, figure, word or negation changed, or with another claim's clause."""
    text, excerpt = claim.claim, claim.excerpt
    kinds: list[list[tuple[int, int, str, Status]]] = [
        [
            (*own.span(), rival, "contradicted")
            for own in pattern.finditer(text)
            if own[0] in excerpt
            for rival in pattern.findall(excerpt)
            if not set(rival.split()) & set(re.findall(r"[\w.,]*\w", text))
        ]
        for pattern in (_NAME, _FIGURE)
    ]
    kinds.append(
        [
            (*word.span(), _OPPOSITE[word[0]], "contradicted")
            for word in re.finditer(r"\w+", text)
            if word[0] in _OPPOSITE and f" {word[0]}" in excerpt
        ]
    )
    if rng.random() < 0.3:
        kinds.append([(v.end(), v.end(), " not", "contradicted") for v in _VERB.finditer(text)])
    if rng.random() < 0.5 and text.endswith("."):
        clauses = _CLAUSE.findall(" ".join(other.claim for other in rng.sample(others, 8)))
        kinds.append([(len(text) - 1, len(text) - 1, each, "unsupported") for each in clauses])
    if not any(kinds):
        return None
    start, end, new, status = rng.choice(rng.choice([kind for kind in kinds if kind]))
    text = text[:start] + new + text[end:]
    wrong = [start <= first and last <= start + len(new) for first, last in words_of(text)]
    return replace(claim, kind="edits", claim=text, status=status, wrong=wrong)
