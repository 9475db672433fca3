"""From a Table and a column mapping to the one frame of responses that the rest of hallu knows."""

import json
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from typing import Any

import pandas as pd

from hallu import progress
from hallu.corpus import columns, contexts, labels, limits
from hallu.corpus.columns import PAIR
from hallu.corpus.labels import Meaning
from hallu.corpus.table import Table, as_text
from hallu.errors import HalluError

COLUMNS = ("question", "response", "label", "model", "reference", "context", "split", "extra")

# What `hallu responses` prints about a row's place in its study, which is not the row's own.
_BOOKKEEPING = ("response_id", "label_origin", "label_drawn", "split_given")
# These survive a trip through a file, because they decide what a detector may see and claim.
_LASTING_ORIGINS = ("reference match", "model identity")
_ALL_EMPTY = "every response is empty. Choose the column that has them."
_LIST_JOINERS = {"reference": "; ", "context": "\n\n"}
_SPLITS = {"": None, "train": "train", "training": "train", "test": "test", "testing": "test"}
_VALIDATION = frozenset({"validation", "valid", "val", "dev", "development", "eval"})


def frame_of(values: Mapping[str, Sequence[Any]]) -> pd.DataFrame:
    """The canonical frame: COLUMNS, all text but `label` (Int8), and `passages` (tuples of text).

    Only `response` is never null. A context may be anything that `passages_of` takes.
    """
    missing = [None] * len(values["response"])
    passages = [contexts.passages_of(context) for context in values.get("context", missing)]
    values = {**values, "context": [contexts.joined(each) or None for each in passages]}
    frame = pd.DataFrame(
        {
            name: pd.array(values.get(name, missing), dtype="Int8" if name == "label" else "str")
            for name in COLUMNS
        }
    )
    return frame.assign(passages=pd.Series(passages, dtype=object))


def for_import(
    table: Table, chosen: Mapping[str, str] | None = None, label_means: Meaning | None = None
) -> pd.DataFrame:
    """Every response in the table, in order. `chosen` corrects the proposed mapping."""
    _require_rows(table)
    mapping = columns.resolve(table.name, table.columns, chosen)
    values = _shared_values(table, mapping, mapping.values())
    if "split" in mapping:
        values["split"] = _splits(table, mapping["split"])
    if "response" in mapping:
        values["response"] = _texts(table, "response", mapping["response"])
        if "label" in mapping:
            values["label"] = labels.read(table, mapping["label"], label_means)
        elif "label" not in (chosen or {}):
            _note_possible_labels(table, mapping.values())
        frame = frame_of(values)
        if "label_origin" in table.columns:
            origins = pd.Series(_texts(table, "extra", "label_origin"), dtype="str")
            frame["label_origin"] = origins.where(origins.isin(_LASTING_ORIGINS))
        frame = _without_notes(table, frame, mapping["response"])
    else:
        halves = [
            frame_of(
                values
                | {"response": _texts(table, "response", mapping[role])}
                | {"label": [label] * len(table.row_numbers)}
            )
            for label, role in enumerate(PAIR)
        ]
        frame = pd.concat(halves).sort_index(kind="stable")
        frame = frame[frame["response"].str.strip() != ""].reset_index(drop=True)
        if frame.empty:
            raise table.fault(0, mapping[PAIR[0]], _ALL_EMPTY)
    return frame


def for_checking(table: Table, chosen: Mapping[str, str] | None = None) -> pd.DataFrame:
    """One row for each of the table's. Labels and splits are not looked at."""
    _require_rows(table)
    unread = dict.fromkeys(("label", "split", *PAIR), "")
    mapping = columns.resolve(table.name, table.columns, {**(chosen or {}), **unread})
    hidden = [h for role in ("label", "split") for h in columns.candidates(table.columns, role)]
    values = _shared_values(table, mapping, [*mapping.values(), *hidden])
    return frame_of(values | {"response": _texts(table, "response", mapping["response"])})


def _require_rows(table: Table) -> None:
    if not table.row_numbers:
        raise HalluError(
            f"{table.name} has no rows of data. It needs a header, and a row for each response."
        )


def _shared_values(
    table: Table, mapping: Mapping[str, str], used: Collection[str]
) -> dict[str, Sequence[Any]]:
    values: dict[str, Sequence[Any]] = {
        # Stripped, so that a stray space does not make another question or model.
        role: [text.strip() or None for text in _texts(table, role, mapping[role])]
        for role in ("question", "model", "reference")
        if role in mapping
    }
    if "context" in mapping:
        _texts(table, "context", mapping["context"])
        values["context"] = table.columns[mapping["context"]]
    left_out = {*used, *(_BOOKKEEPING if "label_origin" in table.columns else ())}
    if others := [header for header in table.columns if header not in left_out]:
        names = [f"{header} (file)" if header in COLUMNS[:-1] else header for header in others]
        rows = zip(*(_texts(table, "extra", header) for header in others), strict=True)
        values["extra"] = [_extra(names, row) for row in rows]
    return values


def _extra(names: Sequence[str], row: Sequence[str]) -> str | None:
    kept = {name: text for name, text in zip(names, row, strict=True) if text}
    # A canonical frame that is imported again has its other columns packed already.
    if kept.get("extra", "").startswith("{"):
        with suppress(ValueError, RecursionError):
            kept |= {as_text(k): as_text(v) for k, v in json.loads(kept["extra"]).items()}
            del kept["extra"]
    return json.dumps(kept, ensure_ascii=False) if kept else None


def _texts(table: Table, role: str, header: str) -> list[str]:
    limit = limits.MAX_RESPONSE_CHARACTERS if role == "response" else limits.MAX_CELL_CHARACTERS
    texts = []
    for index, cell in enumerate(table.columns[header]):
        if isinstance(cell, str):
            text = cell
        elif role in _LIST_JOINERS:
            text = _LIST_JOINERS[role].join(filter(None, map(as_text, cell)))
        elif role != "response":
            text = as_text(cell)
        elif len(cell) > 1 or any(isinstance(item, dict | list) for item in cell):
            raise table.fault(index, header, "this is a list. Give each response a row, as text.")
        else:
            text = "".join(map(as_text, cell))
        if len(text) > limit:
            raise table.fault(
                index,
                header,
                f"the text has {len(text):,} characters, and the limit is {limit:,}. "
                "Shorten it, or look for a quote that was left open.",
            )
        texts.append(text)
    return texts


def _splits(table: Table, header: str) -> list[str | None]:
    words = [as_text(cell).strip().casefold() for cell in table.columns[header]]
    meanings = dict(_SPLITS)
    if validation := sorted(_VALIDATION.intersection(words)):
        named = {meanings.get(word) for word in set(words)}
        side = "test" if "train" in named and "test" not in named else "train"
        meanings |= dict.fromkeys(validation, side)
        progress.warn(f"Rows whose split is {' or '.join(map(repr, validation))} count as {side}.")
    for index, word in enumerate(words):
        if word not in meanings:
            raise table.fault(
                index,
                header,
                f"{word[:60]!r} is not a split. Use train or test, or leave it empty.",
            )
    return [meanings[word] for word in words]


def _without_notes(table: Table, frame: pd.DataFrame, header: str) -> pd.DataFrame:
    """An empty response with a label or a model is a real one. Other such rows are footnotes."""
    empty = frame["response"].str.strip() == ""
    if empty.all():
        raise table.fault(0, header, _ALL_EMPTY)
    notes = empty & frame["label"].isna() & frame["model"].isna()
    for rows, fate in ((notes, "left out"), (empty & ~notes, "kept, and cannot be scored")):
        if rows.any():
            problem = f"the response is empty. Such rows ({rows.sum():,}) are {fate}."
            progress.warn(str(table.fault(int(rows.argmax()), header, problem)))
    return frame[~notes].reset_index(drop=True)


def _note_possible_labels(table: Table, used: Collection[str]) -> None:
    for header in table.columns:
        if header not in used and labels.could_be_labels(table, header):
            progress.warn(
                f"The rows are unlabelled. If {header!r} holds labels, "
                "choose it with --label-column."
            )
