"""A study's responses as one flat table, and the user's own columns beside any result."""

import json
import re
from collections.abc import Collection

import pandas as pd

from hallu.corpus import columns
from hallu.corpus.checking import beside_names
from hallu.store import responses
from hallu.store.studies import StudyRecord

COLUMNS = ["response_id", "question", "response", "label", "model", "reference", "context", "split"]
_ENDS_IN_ID = re.compile(r"[\W_](id|Id|ID)$|[a-z](Id|ID)$")


def flat_responses(study: StudyRecord) -> pd.DataFrame:
    """The fixed columns, the label's origin, then imported columns and generation settings."""
    with study.db.read() as tx:
        rows = responses.load(tx, study.id)
    fixed = rows[[*COLUMNS, "label_origin"]]
    own, generated = own_columns(rows, fixed.columns), _spread(rows["generation"])
    # Imported and generated rows may both have, say, a temperature.
    for name in own.columns.intersection(generated.columns):
        own[name] = own[name].astype(object).fillna(generated.pop(name).astype(object))
    flat = pd.concat([fixed, own, generated], axis="columns")
    return flat.loc[:, ~flat.columns.duplicated()]


def own_columns(rows: pd.DataFrame, taken: Collection[str] = ()) -> pd.DataFrame:
    """The columns that were imported with `rows`. One whose name is `taken` gets a prefix."""
    own = _spread(rows["extra"])
    return own.set_axis(beside_names(own.columns, taken), axis="columns")


def with_own_columns(study: StudyRecord, results: pd.DataFrame) -> pd.DataFrame:
    """`results`, which have a `response_id`, followed by the user's own columns."""
    with study.db.read() as tx:
        extras = responses.extras(tx, study.id, results["response_id"].tolist())
    rows = extras.reindex(results["response_id"]).set_axis(results.index).to_frame()
    return pd.concat([results, own_columns(rows, results.columns)], axis="columns")


def id_column(headers: Collection[str]) -> str | None:
    """Which of the user's own columns names a response."""
    ending_in_id = (header for header in headers if _ENDS_IN_ID.search(header))
    return next(iter(columns.id_headers(headers)), None) or next(ending_in_id, None)


def _spread(documents: pd.Series) -> pd.DataFrame:
    records = [json.loads(document) for document in documents.fillna("{}")]
    return pd.DataFrame(records, index=documents.index, dtype=object).convert_dtypes()
