"""Whole studies and the whole file: copying, deleting, and giving space back."""

import os

from hallu.store.database import CONFIG, Database, Transaction, connect


def study_tables(tx: Transaction) -> list[str]:
    """Every table whose rows belong to a study, `studies` among them."""
    rows = tx.rows(
        "SELECT table_name FROM duckdb_columns() SEMI JOIN duckdb_tables() USING (table_oid) "
        "WHERE column_name = 'study_id' AND database_name = current_database() "
        "AND schema_name = 'main' ORDER BY table_name"
    )
    # An analyst's own tables may have any name.
    return [name for (name,) in rows if name.isidentifier()]


def delete(tx: Transaction, study_id: int) -> None:
    for table in study_tables(tx):
        tx.run(f"DELETE FROM {table} WHERE study_id = ?", study_id)


def copy_responses(tx: Transaction, from_id: int, to_id: int) -> None:
    """With their label history, and the plan and credit that say where they came from."""
    for table in ("responses", "labels", "token_logprobs", "skipped_samples"):
        tx.run(
            f"INSERT INTO {table} SELECT * REPLACE (? AS study_id) FROM {table} WHERE study_id = ?",
            *(to_id, from_id),
        )
    tx.run(
        "UPDATE studies SET plan = old.plan, credit = old.credit FROM studies old "
        "WHERE studies.study_id = ? AND old.study_id = ?",
        *(to_id, from_id),
    )


def compact(db: Database) -> int:
    """Rewrite the file without its unused blocks, and return the bytes saved.

    The copy is built aside and takes the file's place in one step, so a crash loses nothing.
    """
    draft = db.path.with_suffix(".compact")

    def clear() -> None:
        for leftover in db.home.glob(f"{draft.name}*"):
            leftover.unlink()

    db.require_writable()
    with db.locked():
        clear()
        try:
            with connect(db.path) as connection:
                # The log is part of the data, and would not fit the new file.
                connection.execute("CHECKPOINT")
                before = db.path.stat().st_size
                target = str(draft).replace("'", "''")
                version = CONFIG["storage_compatibility_version"]
                connection.execute(f"ATTACH '{target}' AS draft (STORAGE_VERSION '{version}')")
                connection.execute(f"COPY FROM DATABASE {db.path.stem} TO draft")
                connection.execute("CHECKPOINT draft")
            saved = before - draft.stat().st_size
            if saved > 0:
                with draft.open("rb+") as file:
                    os.fsync(file.fileno())
                draft.chmod(db.path.stat().st_mode)
                draft.replace(db.path)
        finally:
            clear()
    return max(saved, 0)
