"""The cache of keywords, keyed by text and by the recipe (model and settings) used."""

from collections.abc import Mapping, Sequence

import pyarrow as pa

from hallu.store.database import Transaction

# Words, stems, and whether the text was cut.
Row = tuple[tuple[str, ...], tuple[str, ...], bool]

_SCHEMA = pa.schema(
    {
        "text": pa.string(),
        "words": pa.list_(pa.string()),
        "stems": pa.list_(pa.string()),
        "cut": pa.bool_(),
    }
)


def load(tx: Transaction, study_id: int, recipe: str, texts: Sequence[str]) -> dict[str, Row]:
    with tx.attached("wanted", pa.table({"text": pa.array(texts, pa.string())})):
        rows = tx.rows(
            "SELECT text, words, stems, cut FROM keywords SEMI JOIN wanted USING (text) "
            "WHERE study_id = ? AND recipe = ?",
            study_id,
            recipe,
        )
    return {text: (tuple(words), tuple(stems), cut) for text, words, stems, cut in rows}


def save(tx: Transaction, study_id: int, recipe: str, rows: Mapping[str, Row]) -> None:
    """Add the rows that the study lacks, unless it has been deleted meanwhile."""
    columns = [list(rows), *map(list, zip(*rows.values(), strict=True))]
    with tx.attached("incoming", pa.table(columns, schema=_SCHEMA)):
        tx.run(
            "INSERT INTO keywords SELECT $1, $2, * FROM incoming "
            "WHERE text NOT IN (SELECT text FROM keywords WHERE study_id = $1 AND recipe = $2) "
            "AND $1 IN (SELECT study_id FROM studies)",
            study_id,
            recipe,
        )


def discard(tx: Transaction, study_id: int, embedding_recipes: Sequence[str]) -> None:
    """Forget a study's keywords, and its embeddings of these recipes."""
    tx.run("DELETE FROM keywords WHERE study_id = ?", study_id)
    tx.run(
        "DELETE FROM embeddings WHERE study_id = ? AND list_contains(?, recipe)",
        study_id,
        list(embedding_recipes),
    )
