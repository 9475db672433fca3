"""A source as short statements, and the few of them that bear on one claim."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from hallu.arrays import Floats
from hallu.detection.claims.amounts import amounts, respelled
from hallu.detection.claims.dates import ambiguous_dates, plainly_dated
from hallu.detection.claims.finding import FRAGMENT_WORDS, POINTS_BACK
from hallu.detection.claims.layout import visible_lines
from hallu.detection.claims.sentences import ending, split_sentences, word_count
from hallu.detection.claims.traced import Traced

Terms = Callable[[str], frozenset[str]]

# An excerpt grows to the first size with whatever is nearest in meaning, and to the second only
# with statements that hold more of the claim's words.
FEWEST_WORDS = 75
MOST_WORDS = 140
HEADING_WORDS = 16
LEAD_WEIGHT = 0.3
MEANING_WEIGHT = 0.6

_SPEAKER = re.compile(r"([^\W\d][\w .'’#-]{0,30}): ")


@dataclass(frozen=True)
class Statement:
    """A sentence or row of a passage, under its heading, speaker or record."""

    passage: int
    heading: str
    text: str
    original: str

    @property
    def headed(self) -> str:
        return f"{self.heading}: {self.text}" if self.heading else self.text

    @property
    def gist(self) -> str:
        """Without the outer headings, which would make all statements of a record look alike."""
        return f"{self.heading.rpartition(', ')[2]} {self.text}".strip()


class Source:
    """Passages of any length. `terms` gives a text's content words, as stems."""

    def __init__(self, passages: Sequence[str], terms: Terms) -> None:
        self._terms = terms
        self.statements = [
            statement
            for number, passage in enumerate(passages)
            for statement in _statements(number, passage)
        ] or [Statement(0, "", passages[0], passages[0])]
        self._sizes = np.array([word_count(statement.text) for statement in self.statements])
        self._holders: dict[str, list[int]] = defaultdict(list)
        # Retrieved passages often overlap.
        self._twins: dict[str, list[int]] = defaultdict(list)
        for row, statement in enumerate(self.statements):
            self._twins[statement.headed].append(row)
            for term in terms(statement.headed):
                self._holders[term].append(row)
        text = "\n".join(statement.text for statement in self.statements)
        self._amounts = list({amount.text: amount for amount in amounts(text)}.values())
        self._text, self._dates = text, ambiguous_dates(text)

    @property
    def is_short(self) -> bool:
        """Short enough to be read whole."""
        return bool(self._sizes.sum() <= FEWEST_WORDS)

    def holds(self, term: str) -> bool:
        return term in self._holders

    def in_own_spelling(self, text: Traced) -> Traced:
        """The text with each date and amount that the source also has, as the source writes it."""
        text = plainly_dated(text)
        same = {plain: written for written, both in self._dates.items() for plain in both}
        for written, both in ambiguous_dates(text.text).items():
            same[written] = next((plain for plain in both if plain in self._text), written)
        for old, new in same.items():
            if old in text.text and old not in self._text:
                text = text.sub(re.compile(re.escape(old)), new)
        return respelled(text, self._amounts)

    def nearest(self, claim: str, lead: str, similarities: Sequence[float] | None) -> list[int]:
        """The statements for a claim, best first. Each adds most to what the others lack.

        `similarities` are the claim's cosines with the statements, which a short source can spare.
        """
        weights = dict.fromkeys(self._terms(lead), LEAD_WEIGHT) | dict.fromkeys(
            self._terms(claim), 1
        )
        total = sum(weights.values()) or 1
        wanted = {
            term: weight / total * len(self._holders[term]) ** -0.4
            for term, weight in sorted(weights.items())
            if term in self._holders
        }
        meaning = MEANING_WEIGHT * np.array(similarities or 0.0)
        standing = meaning + 0.3 * self._gains(wanted)
        chosen: list[int] = []
        while (size := self._sizes[chosen].sum()) < MOST_WORDS:
            gains = self._gains(wanted)
            merit = np.where(self._sizes + size <= MOST_WORDS, 2 * gains + standing, -np.inf)
            merit[
                [twin for row in chosen for twin in self._twins[self.statements[row].headed]]
            ] = -np.inf
            if size >= FEWEST_WORDS:
                merit[gains < 0.03] = -np.inf
            if not np.isfinite(merit.max()):
                break
            best = int(merit.argmax())
            chosen += [best, *(row for row in self._antecedent(best) if row not in chosen)]
            wanted = {t: w for t, w in wanted.items() if best not in self._holders[t]}
        return chosen

    def excerpt(self, rows: Sequence[int]) -> str:
        """The statements in the source's order, each heading once."""
        parts: list[str] = []
        before: list[str] = []
        statements = (self.statements[row] for row in sorted(rows))
        for (_, heading), group in groupby(statements, lambda each: (each.passage, each.heading)):
            first, *others = (each.text for each in group)
            path = heading.split(", ")
            shared = max(size for size in range(len(path) + 1) if path[:size] == before[:size])
            new = ", ".join(path[shared:])
            parts += [f"{new}: {first}" if new else first, *others]
            before = path
        return " ".join(f"{part}." if part[-1].isalnum() else part for part in parts)

    def _gains(self, wanted: dict[str, float]) -> Floats:
        gains = np.zeros(len(self.statements))
        for term, weight in wanted.items():
            gains[self._holders[term]] += weight
        return gains

    def _antecedent(self, row: int) -> list[int]:
        """The statement before one that begins with a pronoun or answers a question."""
        own, before = self.statements[row], self.statements[row - 1]
        leans = POINTS_BACK.match(own.text) or before.text.endswith("?")
        fits = row and before.passage == own.passage and self._sizes[row - 1] <= FEWEST_WORDS // 2
        return [row - 1] if leans and fits else []


def _statements(number: int, passage: str) -> Iterator[Statement]:
    section = introduction = ""
    for line in visible_lines(Traced.of(passage)):
        text = line.text.text
        if line.kind == "prose":
            introduction = ""
        heading = line.under or ", ".join(filter(None, (section, introduction)))
        speaker = _SPEAKER.match(text) if line.kind == "prose" else None
        for sentence in split_sentences(text):
            traced = line.text[sentence.start : sentence.end]
            own = speaker[1] if speaker and sentence.start else heading
            yield Statement(
                number,
                "" if line.kind == "heading" else ending(own, HEADING_WORDS),
                plainly_dated(traced).text,
                sentence.text,
            )
        if line.kind == "heading":
            section, introduction = text.rstrip(":"), ""
        elif text.endswith(":") and word_count(text) <= 3 * FRAGMENT_WORDS:
            introduction = text.rstrip(":")
