"""A study's responses as one flat table."""

import json

import pandas as pd

from hallu.store import responses
from hallu.store.studies import StudyRecord

COLUMNS = ["response_id", "question", "response", "label", "model", "reference", "context", "split"]


def flat_responses(study: StudyRecord) -> pd.DataFrame:
    """The fixed columns, the label's origin, then imported columns and generation settings."""
    with study.db.read() as tx:
        rows = responses.load(tx, study.id)
    flat = pd.concat(
        [rows[[*COLUMNS, "label_origin"]], _spread(rows["extra"]), _spread(rows["generation"])],
        axis="columns",
    )
    return flat.loc[:, ~flat.columns.duplicated()]


def _spread(documents: pd.Series) -> pd.DataFrame:
    records = [json.loads(document) for document in documents.fillna("{}")]
    return pd.DataFrame(records, index=documents.index, dtype=object).convert_dtypes()
