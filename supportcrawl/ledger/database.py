"""The connection to the ledger, its transactions and its migrations."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from sqlalchemy import URL, Connection, Engine, Insert, Table, create_engine, event, inspect, text
from sqlalchemy.dialects.sqlite import insert
from sqlalchemy.exc import DatabaseError, IntegrityError, ProgrammingError

from supportcrawl.errors import StorageError
from supportcrawl.ledger.schema import FORMAT_VERSION

T = TypeVar("T")
_WAIT_FOR_WRITER_SECONDS = 120


class Ledger:
    def __init__(self, path: Path) -> None:
        self.path = path
        # FULL, because the ledger must outlive a power cut.
        self._engine = _connect(path, _WAIT_FOR_WRITER_SECONDS, "FULL")
        self._hasty_engine = _connect(path, 0.01, "NORMAL")
        with self.reading() as db:
            current = _stored_version(db)
        if current != FORMAT_VERSION:
            self._migrate(current)

    def reading(self) -> AbstractContextManager[Connection]:
        """One consistent view of the ledger."""
        return self._transaction(self._engine, "BEGIN")

    def writing(self) -> AbstractContextManager[Connection]:
        """One change, made whole or not at all. Writers take turns, so what it reads stays true until it ends."""
        return self._transaction(self._engine, "BEGIN IMMEDIATE")

    def noting(self) -> AbstractContextManager[Connection]:
        """A write that can be lost or tried again: it waits neither for other writers nor for the disk."""
        return self._transaction(self._hasty_engine, "BEGIN IMMEDIATE")

    def scrub(self) -> None:
        """Leave no deleted text in the write-ahead log."""
        with self._transaction(self._engine, None) as db:
            if db.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").one()[0]:
                raise StorageError("Another process kept the ledger busy, so deleted text may remain. Run this again.")

    def close(self) -> None:
        self._engine.dispose()
        self._hasty_engine.dispose()

    @contextmanager
    def _transaction(self, engine: Engine, begin: str | None) -> Iterator[Connection]:
        try:
            with engine.begin() as db:
                if begin:
                    db.exec_driver_sql(begin)
                yield db
        except (IntegrityError, ProgrammingError):
            raise
        except DatabaseError as error:
            raise StorageError(f"The ledger at {self.path} cannot be used: {error.orig}") from error

    def _migrate(self, current: str | None) -> None:
        if current and current > FORMAT_VERSION:
            raise StorageError(
                f"{self.path.parent} was written by a newer release (format {current}; this one reads up to "
                f"{FORMAT_VERSION}). Upgrade supportcrawl."
            )
        from alembic.command import upgrade
        from alembic.config import Config

        with self.writing() as db:
            config = Config(attributes={"connection": db})
            config.set_main_option("script_location", "supportcrawl.ledger:migrations")
            upgrade(config, "head")


def upsert(db: Connection, table: Table, rows: Sequence[Mapping[str, Any]]) -> None:
    if rows:
        db.execute(_upsert_into(table), rows)


def batches(values: Iterable[T], size: int = 500) -> Iterator[list[T]]:
    """Pieces small enough for `IN (...)`."""
    remaining = iter(values)
    while batch := list(islice(remaining, size)):
        yield batch


@cache
def _upsert_into(table: Table) -> Insert:
    statement = insert(table)
    others = {column.name: statement.excluded[column.name] for column in table.columns if not column.primary_key}
    return (
        statement.on_conflict_do_update(list(table.primary_key), set_=others)
        if others
        else statement.on_conflict_do_nothing()
    )


def _stored_version(db: Connection) -> str | None:
    return (
        db.scalar(text("SELECT version_num FROM alembic_version")) if inspect(db).has_table("alembic_version") else None
    )


def _connect(path: Path, wait_seconds: float, synchronous: str) -> Engine:
    engine = create_engine(
        URL.create("sqlite", database=str(path)),
        connect_args={"timeout": wait_seconds, "isolation_level": None},
        hide_parameters=True,
        max_overflow=-1,
    )

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        # secure_delete, because `erase` must leave nothing behind.
        for pragma in ("journal_mode=WAL", f"synchronous={synchronous}", "secure_delete=ON"):
            connection.execute(f"PRAGMA {pragma}")

    return engine
