"""What a workspace remembers about itself."""

from hallu.store.database import Transaction


def facts(tx: Transaction) -> dict[str, str]:
    """Every key that has one value."""
    return dict(tx.rows("SELECT key, value FROM meta WHERE key <> 'bundled'"))


def put(tx: Transaction, key: str, value: str | None) -> None:
    """Set a key's value, or with None remove it."""
    tx.run("DELETE FROM meta WHERE key = ?", key)
    if value is not None:
        tx.run("INSERT INTO meta VALUES (?, ?)", key, value)


def bundled_added(tx: Transaction) -> set[str]:
    """The bundled studies that this workspace has been offered, whatever became of them."""
    return {name for (name,) in tx.rows("SELECT value FROM meta WHERE key = 'bundled'")}


def note_bundled(tx: Transaction, name: str) -> None:
    tx.run("INSERT INTO meta VALUES ('bundled', ?)", name)
