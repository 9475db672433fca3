"""Small pieces of English that messages share."""

import re
from collections.abc import Sequence

CLASS_NAMES = {0: "genuine", 1: "hallucinated"}

_FLAG_IN_BRACKETS = re.compile(r""" \(--[a-z](?:'[^']*'|"[^"]*"|[^()])*\)""")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(items: Sequence[str], last: str = "and") -> str:
    return f" {last} ".join(filter(None, (", ".join(items[:-1]), *items[-1:])))


def percent(share: float, *, certain: bool = True) -> str:
    """Never rounded to none or to all. A share that is not `certain` is never either."""
    if share < 0.01 and (share > 0 or not certain):
        return "under 1%"
    if share > 0.99 and (share < 1 or not certain):
        return "over 99%"
    return f"{share:.0%}"


def ranged(value: float, low: float, high: float, *, share: bool = False) -> str:
    """A figure and its interval, such as "0.81 (0.78 to 0.84)" or "25% (22% to 28%)".

    Digits are added until the ends differ, and until the figure reads as 0 or 1 only if it is.
    An exact figure has no interval.
    """
    figures = (value, low, high)
    places = next(
        (
            places
            for places in range(2, 6)
            if (low == high or round(low, places) != round(high, places))
            and (value in (0, 1) or round(value, places) not in (0, 1))
        ),
        6,
    )
    value_text, *ends = (f"{x:.{places - 2}%}" if share else f"{x:.{places}f}" for x in figures)
    return value_text if low == high else f"{value_text} ({' to '.join(ends)})"


def without_flags(message: str) -> str:
    """For a reader who is not at the command line."""
    return _FLAG_IN_BRACKETS.sub("", message)
