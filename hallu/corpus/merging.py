"""Which rows of a file a study already has."""

import unicodedata
from collections import defaultdict, deque
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import pandas as pd

from hallu import progress


@dataclass(frozen=True)
class Merge:
    """`labels` are the file's new labels for stored rows, by response id."""

    new: pd.DataFrame
    labels: dict[int, int]


def merge(stored: pd.DataFrame, incoming: pd.DataFrame) -> Merge:
    """Pair each incoming row with at most one stored row, so that further repeats are new."""
    if stored.empty:
        return Merge(incoming, {})
    pairs = _pairs(stored, incoming)
    current, given = values(stored["label"]), values(incoming["label"])
    changed = {
        stored_row: given[row]
        for row, stored_row in pairs.items()
        if given[row] is not None and given[row] != current[stored_row]
    }
    origins = values(stored["label_origin"])
    labels = {row: label for row, label in changed.items() if origins[row] != "dashboard"}
    if overruled := len(changed) - len(labels):
        progress.warn(f"Kept {overruled:,} labels set in the dashboard, where the file has others.")
    for name in ("question", "model", "reference", "context", "split"):
        if incoming[name].isna().all():
            continue
        old, new = _digests(stored[name]), _digests(incoming[name])
        if count := sum(new[row] not in (None, old[match]) for row, match in pairs.items()):
            progress.warn(
                f"{count:,} rows are already in the study with another {name}, which stays. "
                "To use the file's, import it into a new study."
            )
    return Merge(incoming.drop(index=list(pairs)), labels)


def values(column: pd.Series) -> list[Any]:
    """As a list, with None for what is missing."""
    return column.astype(object).where(column.notna(), None).tolist()


def _pairs(stored: pd.DataFrame, incoming: pd.DataFrame) -> dict[int, int]:
    # A column that one side lacks altogether cannot tell rows apart.
    identity = [
        name
        for name in ("response", "question", "model", "context")
        if stored[name].notna().any() and incoming[name].notna().any()
    ]
    old, new = (
        list(zip(*(_digests(frame[name]) for name in identity), strict=True))
        for frame in (stored, incoming)
    )
    current, given = values(stored["label"]), values(incoming["label"])
    origins = values(stored["label_origin"])
    pairs: dict[int, int] = {}
    # Repeats that agree on the label pair first, so that a reordered file relabels nothing.
    for by_label in (True, False):
        taken = set(pairs.values())
        waiting: dict[Hashable, deque[int]] = defaultdict(deque)
        for row, key in enumerate(old):
            if row not in taken and not (by_label and origins[row] == "dashboard"):
                waiting[key, by_label and current[row]].append(row)
        for row, key in enumerate(new):
            eligible = row not in pairs and not (by_label and given[row] is None)
            if eligible and (matches := waiting.get((key, by_label and given[row]))):
                pairs[row] = matches.popleft()
    return pairs


def _digests(column: pd.Series) -> list[int | None]:
    """Small stand-ins for the texts, blind to what saving in another program changes."""
    return [
        None
        if text is None
        else hash(unicodedata.normalize("NFC", text.strip().replace("\r\n", "\n")))
        for text in values(column)
    ]
