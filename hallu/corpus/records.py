"""From a Table and its columns' roles to the frame of responses that the rest of hallu knows."""

import json
import math
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from typing import Any

import pandas as pd

from hallu import logprobs, progress
from hallu.corpus import contexts, labels, limits
from hallu.corpus.columns import PAIR
from hallu.corpus.layout import AUTOMATIC, Layout
from hallu.corpus.literals import parsed, unquoted
from hallu.corpus.references import as_reference
from hallu.corpus.roles import Roles, Survey, opened
from hallu.corpus.table import Table, as_text, is_blank
from hallu.errors import HalluError
from hallu.phrases import counted, listed

COLUMNS = ("question", "response", "label", "model", "reference", "context", "split", "extra")
LOGPROBS = "logprobs"

# What `hallu responses` prints about a row's place in its study, which is not the row's own.
_BOOKKEEPING = ("response_id", "label_origin", "label_drawn", "split_given")
# These survive a trip through a file, because they decide what a detector may see and claim.
_LASTING_ORIGINS = ("reference match", "model identity")
# Backed by the Python strings that were read. Arrow would hold a second copy of each.
_TEXT = pd.StringDtype("python", na_value=math.nan)
_as_json = json.JSONEncoder(ensure_ascii=False).encode
_ALL_EMPTY = "every response is empty. Choose the column that has them."
_SPLITS = {"": None, "train": "train", "training": "train", "test": "test", "testing": "test"}
_VALIDATION = frozenset({"validation", "valid", "val", "dev", "development", "eval"})


def frame_of(values: Mapping[str, Sequence[Any]]) -> pd.DataFrame:
    """The canonical frame: COLUMNS, all text but `label` (Int8), then `passages` and `logprobs`.

    Only `response` is never null. `passages` are tuples of text, and `context` is their joined
    text. If there are none, they come from `context`, which may be whatever `passages_of` takes.
    """
    missing = [None] * len(values["response"])
    passages = values.get("passages") or list(
        map(contexts.passages_of, values.get("context", missing))
    )
    values = {**values, "context": [contexts.joined(each) or None for each in passages]}
    texts = {
        name: pd.array(values.get(name, missing), dtype="Int8" if name == "label" else _TEXT)
        for name in COLUMNS
    }
    objects = {"passages": passages, LOGPROBS: values.get(LOGPROBS, missing)}
    return pd.DataFrame(texts | {name: pd.Series(v, dtype=object) for name, v in objects.items()})


def for_import(table: Table, layout: Layout = AUTOMATIC) -> pd.DataFrame:
    """Every response in the table, in order."""
    roles = Survey(table.name, layout, [table]).roles()
    table, mapping = opened(table, layout), roles.headers
    values = values_of(table, roles)
    used = [*mapping.values(), *([LOGPROBS] if LOGPROBS in values else [])]
    values["extra"] = _extras(table, used)
    if "split" in mapping:
        values["split"] = _splits(table, mapping["split"])
    if "response" not in mapping:
        return _both_of_each_pair(table, roles, values)
    if "label" in mapping:
        values["label"] = labels.read(table, mapping["label"], layout)
    elif layout.label_values:
        raise HalluError(f"{table.name} has no column of labels. Choose one (--label-column).")
    elif "label" not in layout.columns:
        _note_possible_labels(table, mapping.values())
    frame = frame_of(values)
    if "label_origin" in table.columns:
        origins = pd.Series(map(as_text, table.columns["label_origin"]), dtype="str")
        frame["label_origin"] = origins.where(origins.isin(_LASTING_ORIGINS))
    return _without_notes(table, frame, mapping["response"])


def values_of(table: Table, roles: Roles) -> dict[str, Sequence[Any]]:
    """The responses and their evidence, held to the limits, as `frame_of` takes them."""
    values: dict[str, Sequence[Any]] = {
        # Stripped, so that a stray space does not make another question or model.
        role: [text.strip() or None for text in _texts(table, roles, role)]
        for role in ("question", "model", "reference")
        if role in roles.headers
    }
    if "context" in roles.headers:
        header = roles.headers["context"]
        values["passages"] = list(map(contexts.passages_of, _cells(table, roles, header)))
        _require_short(table, header, [sum(map(len, each)) for each in values["passages"]])
    if "response" in roles.headers:
        values["response"] = _texts(table, roles, "response")
        if LOGPROBS in table.columns and (found := _logprobs(table, values)):
            values[LOGPROBS] = found
    return values


def _both_of_each_pair(
    table: Table, roles: Roles, values: dict[str, Sequence[Any]]
) -> pd.DataFrame:
    halves = [
        frame_of(
            values
            | {"response": _texts(table, roles, role), "label": [label] * len(table.row_numbers)}
        )
        for label, role in enumerate(PAIR)
    ]
    frame = pd.concat(halves).sort_index(kind="stable")
    frame = frame[frame["response"].str.strip() != ""].reset_index(drop=True)
    if frame.empty:
        raise table.fault(0, roles.headers[PAIR[0]], _ALL_EMPTY)
    return frame


def _cells(table: Table, roles: Roles, header: str) -> list[Any]:
    # A part of a file may lack a column that other parts have.
    cells = table.columns.get(header) or [None] * len(table.row_numbers)
    return list(map(unquoted, cells)) if header in roles.quoted else cells


def _texts(table: Table, roles: Roles, role: str) -> list[str]:
    header, is_response = roles.headers[role], role in ("response", *PAIR)
    texts = []
    for index, cell in enumerate(_cells(table, roles, header)):
        if role == "reference":
            cell = as_reference(cell)
        elif is_response and isinstance(cell, list | tuple):
            if len(cell) > 1 or any(isinstance(item, dict | list) for item in cell):
                raise table.fault(
                    index, header, "this is a list. Give each response a row, as text."
                )
            cell = "".join(map(as_text, cell))
        texts.append(as_text(cell))
    limit = limits.MAX_RESPONSE_CHARACTERS if is_response else limits.MAX_CELL_CHARACTERS
    _require_short(table, header, list(map(len, texts)), limit)
    return texts


def _require_short(
    table: Table, header: str, lengths: list[int], limit: int = limits.MAX_CELL_CHARACTERS
) -> None:
    if (longest := max(lengths, default=0)) > limit:
        raise table.fault(
            lengths.index(longest),
            header,
            f"the text has {longest:,} characters, and the limit is {limit:,}. "
            "Shorten it, or look for a quote that was left open.",
        )


def _logprobs(table: Table, values: Mapping[str, Sequence[Any]]) -> list[Any] | None:
    """None where the column holds something else than tokens that spell the responses."""
    cells = table.columns[LOGPROBS]
    models = values.get("model") or [None] * len(cells)
    found = [
        cell
        if cell is None or isinstance(cell, logprobs.TokenLogprobs)
        else logprobs.from_openai(response, parsed(cell), model, "log")
        for cell, response, model in zip(cells, values["response"], models, strict=True)
    ]
    if lost := sum(not f and not is_blank(cell) for f, cell in zip(found, cells, strict=True)):
        progress.warn(
            f"In {counted(lost, 'row')}, {LOGPROBS!r} does not hold the response's tokens as "
            "OpenAI's API gives them, and is not used as evidence."
        )
    return found if any(found) else None


def _extras(table: Table, used: Collection[str]) -> list[str | None]:
    """Each row's other columns, as a JSON object of texts."""
    left_out = {*used, *(_BOOKKEEPING if "label_origin" in table.columns else ())}
    others = {}
    for header, cells in table.columns.items():
        if header not in left_out:
            texts = list(map(as_text, cells))
            _require_short(table, header, list(map(len, texts)))
            others[f"{header} (file)" if header in COLUMNS[:-1] else header] = texts
    if not others:
        return [None] * len(table.row_numbers)
    return [_extra(others, row) for row in zip(*others.values(), strict=True)]


def _extra(names: Collection[str], row: Sequence[str]) -> str | None:
    kept = {name: text for name, text in zip(names, row, strict=True) if text}
    # A canonical frame that is imported again has its other columns packed already.
    if kept.get("extra", "").startswith("{"):
        with suppress(ValueError, RecursionError):
            kept |= {as_text(k): as_text(v) for k, v in json.loads(kept["extra"]).items()}
            del kept["extra"]
    return _as_json(kept) if kept else None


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
    fitting = [repr(h) for h in table.columns if h not in used and labels.could_be_labels(table, h)]
    if fitting:
        progress.warn(
            f"The rows are unlabelled. If {listed(fitting[:5], 'or')} holds labels, "
            "choose it as the label (--label-column)."
        )
