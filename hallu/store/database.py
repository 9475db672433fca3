"""Short, locked transactions on the workspace's DuckDB file.

DuckDB lets one process hold the file, so nobody keeps a connection: compute outside a
transaction, and commit per batch.
"""

from __future__ import annotations

import os
import shutil
import tempfile
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import duckdb
from filelock import FileLock, Timeout

from hallu.errors import HalluError
from hallu.store import schema

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

FILE_NAME = "hallu.duckdb"
LOCK_TIMEOUT_SECONDS = 120
CONFIG: dict[str, Any] = {
    "storage_compatibility_version": "v1.4.0",
    # Vectors and distances hardly compress, and trying is most of the cost of storing them.
    "disabled_compression_methods": "alp,alprd",
    "autoinstall_known_extensions": False,
}
_DAMAGE = ("Could not read enough bytes", "not a valid DuckDB database", "Corrupt database file")
_UNUSABLE = (OSError, duckdb.IOException, duckdb.TransactionException, duckdb.FatalException)


def now() -> datetime:
    """UTC without a zone, as the TIMESTAMP columns hold it."""
    return datetime.now(UTC).replace(tzinfo=None)


class Transaction:
    """An open connection. Values reach SQL only as `?` parameters or as attached tables."""

    def __init__(self, connection: duckdb.DuckDBPyConnection) -> None:
        self._connection = connection

    def run(self, sql: str, *parameters: object) -> None:
        self._connection.execute(sql, parameters)

    def rows(self, sql: str, *parameters: object) -> list[tuple[Any, ...]]:
        return self._connection.execute(sql, parameters).fetchall()

    def value(self, sql: str, *parameters: object) -> Any:
        """The first column of the first row, or None without rows."""
        rows = self.rows(sql, *parameters)
        return rows[0][0] if rows else None

    def arrow(self, sql: str, *parameters: object) -> pa.Table:
        return self._connection.sql(sql, params=parameters).to_arrow_table()

    def frame(self, sql: str, *parameters: object) -> pd.DataFrame:
        return self._connection.execute(sql, parameters).df()

    @contextmanager
    def attached(self, name: str, table: pa.Table | pd.DataFrame) -> Iterator[None]:
        """Let the enclosed SQL read an in-memory table as `name`."""
        self._connection.register(name, table)
        yield
        self._connection.unregister(name)

    def insert(self, into: str, study_id: int, table: pa.Table | pd.DataFrame) -> None:
        """Append rows to a study's part of a table, matching columns by name."""
        with self.attached("incoming", table):
            self.run(f"INSERT INTO {into} BY NAME SELECT ? AS study_id, * FROM incoming", study_id)


class Database:
    """A workspace folder's DuckDB file, created or migrated on first use.

    A workspace that cannot be written to can still be read.
    """

    def __init__(self, home: Path) -> None:
        self.home = home
        self.path = home / FILE_NAME
        self.read_only = os.access(self.path, os.R_OK) and not all(
            os.access(path, os.W_OK) for path in (home, self.path)
        )
        with self.locked():
            if not self.path.exists():
                self._create()
            self._migrate()

    @contextmanager
    def read(self) -> Iterator[Transaction]:
        with self.locked(), connect(self.path, read_only=True) as connection:
            yield Transaction(connection)

    @contextmanager
    def write(self) -> Iterator[Transaction]:
        """All of the enclosed statements are stored, or none. Transactions do not nest."""
        self.require_writable()
        with self.locked(), connect(self.path) as connection:
            connection.begin()
            yield Transaction(connection)
            connection.commit()

    def require_writable(self) -> None:
        if self.read_only:
            raise HalluError(
                f"The workspace {self.home} is read-only, so its studies can be listed, read and "
                "exported but not changed. Make it writable, or set HALLU_HOME to a copy."
            )

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep every other hallu process and thread off the file, and explain storage faults."""
        try:
            if self.read_only:
                # DuckDB's own lock still keeps a reader away from a writer.
                yield
                return
            self.home.mkdir(parents=True, exist_ok=True)
            with FileLock(self.home / "hallu.lock").acquire(LOCK_TIMEOUT_SECONDS, 0.005):
                yield
        except Timeout as error:
            raise HalluError(
                f"Another hallu process has held {self.path} for {LOCK_TIMEOUT_SECONDS} s. "
                "Let it finish or stop it, then try again."
            ) from error
        except (OSError, duckdb.Error) as error:
            if explanation := self._explain(error):
                raise HalluError(explanation) from error
            raise

    def _explain(self, error: Exception) -> str | None:
        """None for a fault in hallu's own SQL."""
        cause = str(error).partition("\n")[0]
        if "Could not set lock" in cause or "being used by another process" in cause:
            return (
                f"Another program holds {self.path}, such as a DuckDB shell or a notebook. "
                "Close it there and try again. Nothing was changed."
            )
        if any(sign in cause for sign in ("No space left", "quota exceeded", "File too large")):
            return (
                f"The disk that holds {self.home} is full. Free some space and try again. "
                "Everything stored before is whole."
            )
        if isinstance(error, duckdb.SerializationException) or any(s in cause for s in _DAMAGE):
            return (
                f"{self.path} is damaged: {cause.rstrip('.!')}. It was left as it is. Put back a "
                "copy of it, or move it away and import your exported studies again."
            )
        if isinstance(error, duckdb.OutOfMemoryException):
            return "There is too little memory for this. Free some, or work with fewer responses."
        if isinstance(error, _UNUSABLE):
            return (
                f"Cannot use the workspace {self.home}: {cause}. "
                "Check the folder and its permissions, or set HALLU_HOME to another."
            )
        return None

    def _create(self) -> None:
        # Built aside, so that a crash cannot leave a workspace without its tables.
        draft = self.path.with_suffix(".new")
        for leftover in self.home.glob(f"{draft.name}*"):
            leftover.unlink()
        with connect(draft) as connection:
            connection.execute(schema.MIGRATIONS[0])
            connection.execute("INSERT INTO meta VALUES ('format', '1')")
        draft.replace(self.path)

    def _migrate(self) -> None:
        with connect(self.path, read_only=True) as connection:
            try:
                query = "SELECT value::INTEGER FROM meta WHERE key = 'format'"
                found = Transaction(connection).value(query)
            except duckdb.CatalogException as error:
                raise HalluError(
                    f"{self.path} is not a hallu workspace. Set HALLU_HOME to another folder."
                ) from error
        schema.refuse_newer(found, f"The workspace {self.home}")
        if found < schema.FORMAT:
            if self.read_only:
                self._move_to_a_copy()
            with connect(self.path) as connection:
                connection.begin()
                for script in schema.MIGRATIONS[found:]:
                    connection.execute(script)
                connection.execute(
                    "UPDATE meta SET value = ? WHERE key = 'format'", [schema.FORMAT]
                )
                connection.commit()

    def _move_to_a_copy(self) -> None:
        """An older workspace that cannot be migrated is read from a copy that can."""
        folder = Path(tempfile.mkdtemp(prefix="hallu-"))
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        for name in (FILE_NAME, f"{FILE_NAME}.wal"):
            with suppress(FileNotFoundError):
                shutil.copyfile(self.home / name, folder / name)
        self.path = folder / FILE_NAME


@contextmanager
def connect(path: Path, *, read_only: bool = False) -> Iterator[duckdb.DuckDBPyConnection]:
    # DuckDB takes all after a "?" for a URL's query, and so logs "a?b/file" to "a.wal?b/file".
    log_folder = Path(str(path).replace("?", ".wal?", 1)).parent
    elsewhere = log_folder != path.parent and not read_only
    if elsewhere:
        log_folder.mkdir(parents=True, exist_ok=True)
    try:
        with duckdb.connect(path, read_only=read_only, config=CONFIG) as connection:
            yield connection
    finally:
        if elsewhere:
            with suppress(OSError):
                os.removedirs(log_folder)
