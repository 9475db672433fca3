"""Small pieces of English that messages share."""

from collections.abc import Sequence

CLASS_NAMES = {0: "genuine", 1: "hallucinated"}


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(items: Sequence[str], last: str = "and") -> str:
    return f" {last} ".join(filter(None, (", ".join(items[:-1]), *items[-1:])))
