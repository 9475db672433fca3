"""Tables in and out of a detector."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields, replace
from pathlib import Path

import pandas as pd

from hallu.corpus import merging, reading, records, splits
from hallu.corpus.checking import Batch, read_for_checking
from hallu.corpus.layout import Layout, Meaning
from hallu.detection.cases import cases_of
from hallu.detection.dataset import Dataset
from hallu.detection.protocol import Case
from hallu.detection.result import Check

Source = str | Path | pd.DataFrame
Columns = Mapping[str, str] | Layout | None

MIN_PURITY = 0.95


def check_rows(
    check: Callable[[list[Case]], list[Check]], table: Source, columns: Columns, *, samples: bool
) -> pd.DataFrame:
    batch = read_for_checking(table, _layout(columns))
    return frame_of_checks(check(cases_of(batch.rows, samples=samples)), batch)


def frame_of_checks(checks: Sequence[Check], batch: Batch) -> pd.DataFrame:
    """`Check`'s fields, the question and the response, then the user's own columns and index."""
    names = [field.name for field in fields(Check)]
    found = pd.DataFrame([vars(check) for check in checks], batch.rows.index, names)
    found = found.astype({"score": "Float64", "probability": "Float64"})
    return batch.beside(found.join(batch.rows[["question", "response"]]))


def read_labelled(
    table: Source, columns: Columns, label_means: Meaning | None, seed: int
) -> Dataset:
    """The rows, split as a study would split them."""
    layout = _layout(columns)
    layout = replace(layout, label_means=label_means or layout.label_means)
    rows = records.for_import(reading.read_table(table, layout), layout)
    values = (merging.values(rows[name]) for name in splits.Row._fields)
    sides = splits.assign(list(map(splits.Row, *values)), seed)
    origin = rows.get("label_origin")
    given = rows["split"].notna()
    return Dataset.of(
        rows.assign(split_given=given, split=sides, label_origin=origin, label_drawn=None)
    )


def labels_name_the_model(rows: pd.DataFrame) -> bool:
    """Whether each model wrote nearly only one class. A study asks the same of its store."""
    labelled = rows[rows["label"].notna()]
    by_model = labelled["label"].astype(int).groupby(labelled["model"], dropna=False)
    size, ones = by_model.size(), by_model.sum()
    agreeing = ones.where(2 * ones > size, size - ones)
    confounded = (
        agreeing[agreeing.index.notna()].sum() >= MIN_PURITY * size.sum()
        and (2 * ones > size).nunique() == 2
        and size.sum() >= 2 * len(size)
        and (size - agreeing).sum() <= 0.2 * min(ones.sum(), (size - ones).sum())
    )
    return bool(confounded or 2 * (rows["label_origin"] == "model identity").sum() > len(labelled))


def _layout(columns: Columns) -> Layout:
    return columns if isinstance(columns, Layout) else Layout(columns=columns or {})
