"""The seeded 80/20 split of rows that do not bring their own."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from typing import NamedTuple

TEST_SHARE = 0.2
RESPONSES_TO_SPLIT_A_CLASS = 5


class Row(NamedTuple):
    question: str | None
    response: str
    label: int | None
    split: str | None


def assign(rows: Sequence[Row], seed: int) -> list[str]:
    """Every row's split. Those that have one keep it, and the rest are placed around them.

    A question is split inside when each class that it has holds five or more responses. Other
    questions go whole to one side, and their later responses follow them.
    """
    groups: dict[str | int, list[int]] = defaultdict(list)
    for index, row in enumerate(rows):
        groups[index if row.question is None else row.question].append(index)
    # A stratum is a list of units that go to one side together, and is split 80/20 on its own.
    strata: dict[Hashable, list[list[int]]] = defaultdict(list)
    for question, members in groups.items():
        if _splits_inside([rows[index] for index in members]):
            for index in members:
                strata[question, rows[index].label].append([index])
        else:
            strata[frozenset(rows[index].label for index in members)].append(members)
    sides = ["train"] * len(rows)
    for units in strata.values():
        for unit, side in zip(units, _sides(rows, units, seed), strict=True):
            for index in unit:
                sides[index] = rows[index].split or side
    return sides


def _splits_inside(rows: Sequence[Row]) -> bool:
    if placed := {row.split for row in rows if row.split}:
        return len(placed) > 1
    if len(rows) < RESPONSES_TO_SPLIT_A_CLASS:
        return False
    if sizes := Counter(row.label for row in rows if row.label is not None):
        return min(sizes.values()) >= RESPONSES_TO_SPLIT_A_CLASS
    # Not labelled yet: inside only if both classes could turn out large enough.
    return len(rows) >= 2 * RESPONSES_TO_SPLIT_A_CLASS


def _sides(rows: Sequence[Row], units: Sequence[list[int]], seed: int) -> list[str]:
    sides = [next((rows[i].split for i in unit if rows[i].split), None) for unit in units]
    repeats: Counter[str] = Counter()

    def lot(place: int) -> bytes:
        # Drawn from the text, so that the order of the file's rows does not matter.
        first = rows[units[place][0]]
        whole = len(units[place]) > 1
        text = f"{seed}\n{first.question}\n{'' if whole else first.response}"
        repeats[text] += 1
        return hashlib.sha256(f"{repeats[text]}\n{text}".encode()).digest()

    undecided = sorted((place for place, side in enumerate(sides) if side is None), key=lot)
    wanted = round(TEST_SHARE * len(units)) - sides.count("test")
    # Making up for a user's all-train rows must not send a whole new file to the test side.
    for place in undecided[: max(0, min(wanted, int(TEST_SHARE * len(undecided)) + 1))]:
        sides[place] = "test"
    return [side or "train" for side in sides]
