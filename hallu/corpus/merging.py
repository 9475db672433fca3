"""Which rows of a file a study already has."""

import json
import re
import unicodedata
from collections import Counter, defaultdict, deque
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import Any

import pandas as pd

from hallu import progress
from hallu.corpus import columns
from hallu.phrases import counted

_EVIDENCE = ("question", "model", "reference", "context")
_ROW_NUMBER = re.compile(r"\d{1,6}|test_case_\d+")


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
        progress.warn(
            f"Kept {counted(overruled, 'label')} set in the dashboard, where the file differs."
        )
    for name in (*_EVIDENCE, "split"):
        if incoming[name].isna().all():
            continue
        old, new = _digests(stored[name]), _digests(incoming[name])
        if count := sum(new[row] not in (None, old[match]) for row, match in pairs.items()):
            progress.warn(
                f"The study already has {counted(count, 'row')} with another {name} or none, "
                "which stays. To use the file's, import it into a new study."
            )
    unpaired = incoming.drop(index=list(pairs))
    if pairs and len(unpaired) and (header := _names_the_file(stored, incoming)):
        progress.warn(
            f"The study already has {counted(len(pairs), 'row')} of this file, but for the column "
            f"{header!r}. If that names a version, so that all should count, call it `version`."
        )
    if again := _read_otherwise(stored.drop(index=list(pairs.values())), unpaired):
        progress.warn(
            f"The study already has {counted(len(again), 'row')} of this file, read with another "
            "choice of columns, which stays. To use this choice, import it into a new study."
        )
    return Merge(unpaired.drop(index=again), labels)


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
    old, new = ([_digests(frame[name]) for name in identity] for frame in (stored, incoming))
    # Two logged requests may get the same answer, and both count.
    old_ids, new_ids = _ids(stored), _ids(incoming)
    for header in old_ids.keys() & new_ids.keys():
        old.append(old_ids[header])
        new.append(new_ids[header])
    current, given = values(stored["label"]), values(incoming["label"])
    origins = values(stored["label_origin"])
    pairs: dict[int, int] = {}
    # Repeats that agree on the label pair first, so that a reordered file relabels nothing.
    for by_label in (True, False):
        taken = set(pairs.values())
        waiting: dict[Hashable, deque[int]] = defaultdict(deque)
        for row, key in enumerate(zip(*old, strict=True)):
            if row not in taken and not (by_label and origins[row] == "dashboard"):
                waiting[key, by_label and current[row]].append(row)
        for row, key in enumerate(zip(*new, strict=True)):
            eligible = row not in pairs and not (by_label and given[row] is None)
            if eligible and (matches := waiting.get((key, by_label and given[row]))):
                pairs[row] = matches.popleft()
    return pairs


def _ids(frame: pd.DataFrame) -> dict[str, list[int | None]]:
    """The columns that name a request or a version, or give a time as a log's import writes it."""
    extras = _extras(frame)
    headers = dict.fromkeys(header for extra in extras for header in extra)
    found: dict[str, list[int | None]] = {}
    for header in columns.id_headers(headers)[:1]:
        # Row numbers change when a file is sorted.
        if not all(_ROW_NUMBER.fullmatch(str(extra.get(header, 0))) for extra in extras):
            found[header] = [hash(str(extra.get(header))) for extra in extras]
    for header in columns.version_headers(headers):
        # A spreadsheet saves the version 2.0 as 2.
        found[header] = [hash(str(extra.get(header)).removesuffix(".0")) for extra in extras]
    # A spreadsheet would respell other times on saving.
    if any(str(extra.get("timestamp")).endswith("+00:00") for extra in extras):
        found["timestamp"] = [hash(str(extra.get("timestamp"))) for extra in extras]
    return found


def _extras(frame: pd.DataFrame) -> list[dict[str, Any]]:
    return [json.loads(extra) for extra in frame["extra"].fillna("{}")]


def _names_the_file(stored: pd.DataFrame, incoming: pd.DataFrame) -> str | None:
    """A column that has one value in the whole file, and only other values in the study."""
    old, new = _extras(stored), _extras(incoming)
    for header, value in new[0].items():
        constant = all(extra.get(header) == value for extra in new)
        if constant and all(extra.get(header, value) != value for extra in old):
            return header
    return None


def _read_otherwise(stored: pd.DataFrame, incoming: pd.DataFrame) -> list[int]:
    """Incoming rows that hold the same texts as a stored row, in other roles."""
    if stored.empty or incoming.empty:
        return []
    waiting = Counter(_contents(stored))
    again = []
    for row, content in zip(incoming.index, _contents(incoming), strict=True):
        if waiting[content]:
            waiting[content] -= 1
            again.append(row)
    return again


def _contents(frame: pd.DataFrame) -> Iterator[int]:
    texts = (values(frame[name]) for name in ("extra", "response", *_EVIDENCE))
    for extra, *cells in zip(*texts, strict=True):
        cells.extend(json.loads(extra or "{}").values())
        yield hash(tuple(sorted(str(cell).strip() for cell in cells if cell)))


def _digests(column: pd.Series) -> list[int | None]:
    """Small stand-ins for the texts, blind to what saving in another program changes."""
    return [
        None
        if text is None
        else hash(unicodedata.normalize("NFC", text.strip().replace("\r\n", "\n")))
        for text in values(column)
    ]
