"""How far a study's generation has come: the samples that are stored, and those skipped."""

from collections.abc import Sequence

from hallu.store.database import Transaction

SOURCE = "generated"

# A writer's index, a question and a sample's number.
Slot = tuple[int, str, int]


def stored_slots(tx: Transaction, study_id: int, per_writer: int) -> list[Slot]:
    # Format 1 did not record the writer, but stored each one's `per_writer` responses in turn.
    return tx.rows(
        "SELECT coalesce((generation ->> 'writer')::INTEGER, "
        "(row_number() OVER (ORDER BY response_id) - 1) // ?), question, "
        "(generation ->> 'sample')::INTEGER FROM responses WHERE study_id = ? AND source = ?",
        *(per_writer, study_id, SOURCE),
    )


def skipped(tx: Transaction, study_id: int) -> list[tuple[str, int, str]]:
    """Each question with skipped samples: how many, and the server's reason."""
    return tx.rows(
        "SELECT question, count(*), min(reason) FROM skipped_samples WHERE study_id = ? "
        "GROUP BY question ORDER BY question",
        study_id,
    )


def note_skipped(
    tx: Transaction, study_id: int, asked: Sequence[Slot], rows: Sequence[tuple[int, str, int, str]]
) -> None:
    """Of the slots just `asked` for, only `rows` remain skipped. Each ends with its reason."""
    tx.run(
        "DELETE FROM skipped_samples WHERE study_id = ? AND (writer, question, sample) IN "
        "(SELECT unnest(?::INTEGER[]), unnest(?::VARCHAR[]), unnest(?::INTEGER[]))",
        *(study_id, *map(list, zip(*asked, strict=True))),
    )
    for row in rows:
        tx.run("INSERT INTO skipped_samples VALUES (?, ?, ?, ?, ?)", study_id, *row)


def forget_skipped(tx: Transaction, study_id: int) -> None:
    tx.run("DELETE FROM skipped_samples WHERE study_id = ?", study_id)
