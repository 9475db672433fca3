"""Text that can be cut and rewritten, and still say where each character came from."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Self

Place = tuple[int, int]


@dataclass(frozen=True)
class Traced:
    """`places` has, for each character, its stretch of the original; None for added text."""

    text: str = ""
    places: tuple[Place | None, ...] = ()

    @classmethod
    def of(cls, text: str) -> Self:
        return cls(text, tuple((index, index + 1) for index in range(len(text))))

    @classmethod
    def standing_for(cls, text: str, place: Place | None = None) -> Self:
        return cls(text, (place,) * len(text))

    @classmethod
    def joined(cls, separator: str, parts: Iterable["Traced"]) -> Self:
        texts: list[str] = []
        places: list[Place | None] = []
        for part in parts:
            places += (None,) * (len(separator) if texts else 0) + part.places
            texts.append(part.text)
        return cls(separator.join(texts), tuple(places))

    def __getitem__(self, part: slice) -> "Traced":
        return Traced(self.text[part], self.places[part])

    @property
    def place(self) -> Place | None:
        """The stretch of the original that all of it covers."""
        known = [place for place in self.places if place]
        return (min(known)[0], max(end for _, end in known)) if known else None

    @property
    def has_words(self) -> bool:
        return any(character.isalnum() for character in self.text)

    def lstrip(self, characters: str | None = None) -> "Traced":
        return self[len(self.text) - len(self.text.lstrip(characters)) :]

    def strip(self, characters: str | None = None) -> "Traced":
        return self[: len(self.text.rstrip(characters))].lstrip(characters)

    def replaced(self, edits: Iterable[tuple[int, int, str]]) -> "Traced":
        """Apply (start, end, new text) edits, which must be in order and must not overlap."""
        parts, position = [], 0
        for start, end, new in edits:
            if new != self.text[start:end]:
                parts += [self[position:start], Traced.standing_for(new, self[start:end].place)]
                position = end
        return Traced.joined("", [*parts, self[position:]]) if parts else self

    def sub(self, pattern: re.Pattern[str], new: str | Callable[[re.Match[str]], str]) -> "Traced":
        return self.replaced(
            (*match.span(), new if isinstance(new, str) else new(match))
            for match in pattern.finditer(self.text)
        )
