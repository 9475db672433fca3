"""The five detection tasks, cut from public data that people labelled."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from hallu.corpus import datasets

NAMES = ("known", "text", "samples", "reference", "source")
COLUMNS = ["question", "response", "label", "model", "reference", "context"]


@dataclass(frozen=True)
class Task:
    train: pd.DataFrame
    test: pd.DataFrame
    samples: bool = True


def load(name: str, folder: Path | None) -> Task:
    if name == "source":
        rows = datasets.load("begin", folder)
        train = rows[rows["split"] == "train"]
        test = rows[(rows["split"] == "test") & ~rows["question"].isin(train["question"])]
        return Task(train[COLUMNS], _by_hash(test, "response")[:1000][COLUMNS])
    dataset = "truthfulqa" if name in ("known", "text") else "evouna-nq"
    rows = _by_hash(datasets.load(dataset, folder), "question")[COLUMNS]
    if name == "known":
        sizes = pd.crosstab(rows["question"], rows["label"]).min(axis="columns")
        rows = rows[rows["question"].map(sizes) >= 7]
        rows = rows[_question_number(rows) < 100]
        place = rows.groupby(["question", "label"]).cumcount()
        return Task(rows[place < 5], rows[place.between(5, 6)], samples=False)
    number = _question_number(rows)
    if name == "text":
        return Task(rows[number < 650], rows[number >= 650], samples=False)
    if name == "samples":
        rows = rows.drop(columns="reference")
    return Task(rows[number < 300], rows[number.between(300, 599)])


def _by_hash(rows: pd.DataFrame, column: str) -> pd.DataFrame:
    digests = rows[column].map(lambda text: hashlib.sha256(text.encode()).hexdigest())
    return rows.loc[digests.sort_values(kind="stable").index]


def _question_number(rows: pd.DataFrame) -> pd.Series:
    return rows.groupby("question", sort=False).ngroup()
