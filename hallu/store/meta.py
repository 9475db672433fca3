"""What a workspace remembers about itself."""

from hallu.store.database import Transaction


def bundled_added(tx: Transaction) -> set[str]:
    """The bundled studies that this workspace has been offered, whatever became of them."""
    return {name for (name,) in tx.rows("SELECT value FROM meta WHERE key = 'bundled'")}


def note_bundled(tx: Transaction, name: str) -> None:
    tx.run("INSERT INTO meta VALUES ('bundled', ?)", name)
