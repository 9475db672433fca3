"""Everyday answers from the invented facts in facts.txt, each right or wrong in a known place."""

import random
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from hallu.detection.protocol import Case
from training.examples import Answer, Mark, Status
from training.values import MAKERS, kind_of, other_value, rounded

# A stretch of a claim, and how it stands against the source.
Piece = tuple[str, Status]

_OPENERS = ("The", "A", "It", "You", "Your", "She", "They", "There", "If", "In", "To", "For")
_SLOT = re.compile(r"\{(\w+)\}")
_VARIABLE = re.compile(r"(\[[^\]]*\]|\{\w+\})")


@dataclass(frozen=True)
class Fact:
    wordings: list[str]
    values: dict[str, str]

    @property
    def source(self) -> str:
        return self.filled(self.wordings[0])

    @property
    def claims(self) -> list[str]:
        return [wording for wording in self.wordings[1:] if "?" not in wording]

    def filled(self, template: str) -> str:
        return _SLOT.sub(lambda match: self.values[match[1]], template)


def topics() -> list[list[list[str]]]:
    text = Path(__file__).with_name("facts.txt").read_text(encoding="utf-8")
    blocks = text.strip().split("\n\n")[1:]
    return [[line.split(" | ") for line in block.split("\n")] for block in blocks]


def answers(chosen: list[list[list[str]]], count: int, rng: random.Random) -> Iterator[Answer]:
    for _ in range(count):
        facts = _with_values(rng.choice(chosen), rng)
        fact = rng.choice(facts)
        others = [each for each in facts if each is not fact]
        others = rng.sample(others, rng.choice([0, 1, 2, 2, 3]))
        question, pieces = _response(rng, fact, others)
        given = [each for each in facts if each is fact or each in others]
        if others and len(pieces) < 12 and rng.random() < 0.12:
            # The source is silent on it.
            given.remove(fact)
            question, pieces = _response(rng, fact, [], faithful=True)
            pieces = [(text, "unsupported") for text, _ in pieces]
        yield answer_of("everyday", question, pieces, " ".join(each.source for each in given))


def short_question(
    chosen: list[list[list[str]]], rng: random.Random
) -> tuple[str, str, Callable[[bool], str]]:
    """A question, its answer, and a way to draw a right (True) or a wrong answer to it."""
    asked = [
        (fact, wording.split(" = "))
        for fact in _with_values(rng.choice(chosen), rng)
        for wording in fact.wordings
        if re.search(r" = .*(?:\[|\{(?!big)[a-z])", wording)
    ]
    fact, (question, template) = rng.choice(asked)

    def draw(faithful: bool) -> str:
        return "".join(text for text, _ in _written(rng, template, fact, [], faithful=faithful))

    return fact.filled(question), draw(True), draw


def answer_of(kind: str, question: str | None, pieces: list[Piece], source: str) -> Answer:
    marks, start = [], 0
    for text, status in pieces:
        if status != "supported":
            marks.append(Mark(start, start + len(text), status))
        start += len(text)
    case = Case("".join(text for text, _ in pieces), question, passages=(source,))
    return Answer(kind, case, int(bool(marks)), tuple(marks))


def _with_values(topic: list[list[str]], rng: random.Random) -> list[Fact]:
    shared = {slot: MAKERS[slot.lower()](rng) for slot in ("Org", "Name", "Town", "Product")}
    return [
        Fact(line, {s: MAKERS[kind_of(s)](rng) for s in _SLOT.findall(line[0])} | shared)
        for line in topic
    ]


def _response(
    rng: random.Random, fact: Fact, others: list[Fact], *, faithful: bool | None = None
) -> tuple[str | None, list[Piece]]:
    nearby = [
        (slot, each.values[slot])
        for each in (fact, *others)
        for slot in _SLOT.findall(each.wordings[0])
    ]

    def written(template: str, own: Fact, *, faithful: bool) -> list[Piece]:
        return _written(rng, template, own, nearby, faithful=faithful)

    faithful = rng.random() < 0.48 if faithful is None else faithful
    wording = rng.choice([*fact.wordings, *fact.wordings[1:]])
    if " = " in wording:
        question, answer = wording.split(" = ")
        return fact.filled(question), written(answer, fact, faithful=faithful)
    if wording.endswith("?"):
        asked = written(wording, fact, faithful=faithful)
        status: Status = "contradicted" if any(s != "supported" for _, s in asked) else "supported"
        return "".join(text for text, _ in asked), [("Yes.", status)]
    pieces = written(wording.removeprefix("Agent: "), fact, faithful=faithful)
    if others and rng.random() < 0.35:
        other = rng.choice(others)
        second = written(rng.choice(other.claims), other, faithful=rng.random() < 0.8)
        pieces = _combined(rng, *rng.sample([pieces, second], 2))
    # A question may hold the same wrong value as its answer, and is no evidence for it.
    questions = [each.partition(" = ")[0] for each in fact.wordings if "?" in each]
    if not questions or rng.random() < 0.4:
        return None, pieces
    asked = written(rng.choice(questions), fact, faithful=rng.random() < 0.6)
    return "".join(text for text, _ in asked), pieces


def _combined(rng: random.Random, first: list[Piece], second: list[Piece]) -> list[Piece]:
    """Two claims in two sentences, or in one."""
    (last, status), (opening, own) = first[-1], second[0]
    if opening.partition(" ")[0] in _OPENERS:
        opening = opening[0].lower() + opening[1:]
    if rng.random() < 0.4 or not last.endswith("."):
        return [*first, (" " if last.endswith(".") else "\n", "supported"), *second]
    joined: list[Piece] = [(last[:-1], status), (", and ", "supported")]
    return [*first[:-1], *joined, (opening, own), *second[1:]]


def _written(
    rng: random.Random, template: str, fact: Fact, nearby: list[tuple[str, str]], *, faithful: bool
) -> list[Piece]:
    """The template filled in. Unless `faithful`, one of its variable parts is wrong."""
    parts = _VARIABLE.split(template)
    variable = [n for n in range(1, len(parts), 2) if not re.fullmatch(r"\{[A-Z]\w+\}", parts[n])]
    wrong = None if faithful or not variable else rng.choice(variable)
    pieces: list[Piece] = []
    for place, part in enumerate(parts):
        if part.startswith("[+"):
            pieces += [(part[2:-1], "unsupported")] * (place == wrong)
        elif part.startswith("["):
            right, *others = fact.filled(part[1:-1]).split("/")
            pieces.append(
                (rng.choice(others), "contradicted") if place == wrong else (right, "supported")
            )
        elif part.startswith("{"):
            value = fact.values[part[1:-1]]
            if part == "{big}" and not template.endswith("?") and rng.random() < 0.4:
                value = rounded(rng, value, faithful=place != wrong)
            elif place == wrong:
                value = other_value(rng, part[1:-1], value, nearby)
            pieces.append((value, "contradicted" if place == wrong else "supported"))
        else:
            pieces.append((part, "supported"))
    return [piece for piece in pieces if piece[0]]
