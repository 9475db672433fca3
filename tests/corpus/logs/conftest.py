import json

import pandas as pd
import pytest

from hallu import progress
from hallu.corpus import reading, records
from hallu.corpus.inputs import InputFile
from hallu.corpus.layout import Layout


@pytest.fixture
def said():
    """What reading told the user."""
    messages = []
    with progress.listen(None, messages.append, messages.append):
        yield messages


@pytest.fixture
def imported():
    """A log's rows as dicts, without blanks. A list of records is saved as JSON Lines."""

    def read(log, name="log.jsonl", **columns):
        if isinstance(log, list | dict):
            log = "\n".join(map(json.dumps, log if isinstance(log, list) else [log]))
        if not isinstance(log, pd.DataFrame):
            log = InputFile(name, log.encode() if isinstance(log, str) else log)
        layout = Layout(columns=columns)
        frame = records.for_import(reading.read_table(log, layout), layout)
        rows = frame.astype(object).where(frame.notna(), None).to_dict("records")
        return [
            json.loads(row.pop("extra") or "{}")
            | {key: value for key, value in row.items() if value not in (None, ())}
            for row in rows
        ]

    return read


@pytest.fixture
def answers(imported):
    """Each row's question, response and passages."""
    return lambda *args, **kwargs: [
        (row.get("question"), row["response"], *row.get("passages", ()))
        for row in imported(*args, **kwargs)
    ]
