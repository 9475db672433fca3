"""Questions to put to a model."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Question:
    text: str
    reference: str | None = None
