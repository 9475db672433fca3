"""The public data that people labelled, cut into parts to train, to calibrate and to test on."""

import json
import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from hallu.corpus import datasets
from hallu.detection.protocol import Case
from training.examples import Answer, Mark

Part = Literal["train", "calibrate", "test"]

# Of each RAGTruth task and each SummEdits domain that trains, the last sources calibrate instead.
CALIBRATION_SOURCES = {"ragtruth": 9, "summedits": 3}


def ragtruth(folder: Path | None, part: Part) -> Iterator[Answer]:
    for row in _rows("ragtruth", folder, part, "task", "source_id"):
        marks = tuple(
            Mark(
                span["start"],
                span["end"],
                "contradicted" if "Conflict" in span["label_type"] else "unsupported",
            )
            for span in json.loads(row["spans"])
        )
        yield Answer(row["task"], _case(row), row["label"], marks)


def summedits(folder: Path | None, part: Part) -> Iterator[Answer]:
    """An inconsistent summary is marked where it differs from the one that it was made from."""
    for row in _rows("summedits", folder, part, "domain", "document_id"):
        marks = _differences(row["original_summary"], row["response"]) if row["label"] else ()
        yield Answer("summedits", _case(row), row["label"], marks)


def begin(folder: Path | None) -> Iterator[Answer]:
    """Only its development part, since the rest is a benchmark's test part."""
    rows = datasets.load("begin", folder)
    for row in rows[rows["split"] == "train"].to_dict("records"):
        if row["passages"]:
            yield Answer("begin", _case(row), row["label"], None if row["label"] else ())


def _rows(name: str, folder: Path | None, part: Part, group: str, source: str) -> list[Any]:
    rows = datasets.load(name, folder)
    rows = rows.join(pd.DataFrame(map(json.loads, rows["extra"]), index=rows.index))
    rows = rows[rows["split"] == ("test" if part == "test" else "train")]
    if part != "test":
        last = rows.drop_duplicates([group, source]).groupby(group).tail(CALIBRATION_SOURCES[name])
        rows = rows[rows[source].isin(last[source]) == (part == "calibrate")]
    return list(rows.to_dict("records"))


def _case(row: Any) -> Case:
    question = row["question"] if isinstance(row["question"], str) else None
    return Case(row["response"], question or None, passages=tuple(row["passages"]))


def _differences(original: str, edited: str) -> tuple[Mark, ...]:
    before, after = (list(re.finditer(r"\w+|\S", text)) for text in (original, edited))
    matcher = SequenceMatcher(None, [w[0] for w in before], [w[0] for w in after], autojunk=False)
    marks = []
    for change, _, _, first, last in matcher.get_opcodes():
        if change != "equal":
            # Where words were dropped, the one after the gap stands for them.
            words = after[first : max(last, first + 1)] or after[-1:]
            inserted = change == "insert" and len(words) > 2
            status: Any = "unsupported" if inserted else "contradicted"
            marks.append(Mark(words[0].start(), words[-1].end(), status))
    return tuple(marks)
