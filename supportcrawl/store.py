"""The data folder: the ledger, the raw bytes, the index, and the locks that keep their writers apart."""

import os
import shutil
import tempfile
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from supportcrawl.errors import ModelError, SiteBusyError, StorageError
from supportcrawl.index.models import DEFAULT_MODEL, model_id
from supportcrawl.index.table import ChunkTable
from supportcrawl.ledger import catalogue
from supportcrawl.ledger.catalogue import IndexEntry
from supportcrawl.ledger.database import Ledger
from supportcrawl.ledger.raw import RawStore

LEDGER_FILE = "ledger.sqlite"


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder, self.index_folder = folder, folder / "index"
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # it holds staff pages and quarantined ones
            (folder / "locks").mkdir(exist_ok=True)
        except OSError as error:
            raise StorageError(f"Cannot use {folder} as the data folder: {error.strerror}") from error
        # SQLite does not wait for others when it first turns on its write-ahead log.
        with self._lock("ledger"):
            self.ledger = Ledger(folder / LEDGER_FILE)
        self._open: tuple[IndexEntry, ChunkTable] | None = None

    @classmethod
    def for_run(cls, folder: Path, *, dry_run: bool) -> "Store":
        """A dry run leaves no data folder where there was none."""
        if not dry_run or (folder / LEDGER_FILE).exists():
            return cls(folder)
        store = cls(Path(tempfile.mkdtemp()))
        weakref.finalize(store, shutil.rmtree, store.folder, ignore_errors=True)
        return store

    def raw(self, site: str) -> RawStore:
        return RawStore(self.folder / "raw" / site)

    @contextmanager
    def holding(self, site: str, wait_seconds: float = 0) -> Iterator[None]:
        """The lease on a site. The operating system frees it when its holder dies."""
        lease = self._lock(f"site-{site}")
        try:
            lease.acquire(timeout=wait_seconds)
        except Timeout:
            raise SiteBusyError(f"Another run holds {site}. Try again when it has finished.") from None
        try:
            yield
        finally:
            lease.release()

    def maintaining_index(self) -> FileLock:
        """Any number of runs may add rows, but one process at a time deletes, compacts or replaces the table."""
        return self._lock("index")

    def index_entry(self) -> IndexEntry | None:
        with self.ledger.reading() as db:
            return catalogue.current(db)

    def table(self, entry: IndexEntry) -> ChunkTable:
        opened = self._open
        if not opened or opened[0] != entry:
            opened = self._open = entry, ChunkTable(self.index_folder, entry.table)
        return opened[1]

    def _lock(self, name: str) -> FileLock:
        return FileLock(self.folder / "locks" / name, thread_local=False)


def model_for(entry: IndexEntry | None) -> str:
    """The index's own model. Vectors of two models cannot be compared, so asking for another is an error."""
    wanted = model_id(os.environ.get("SUPPORTCRAWL_MODEL") or (entry.model if entry else DEFAULT_MODEL))
    if entry and wanted != entry.model:
        raise ModelError(
            f"The index was built with {entry.model}, not {wanted}. "
            f"Unset SUPPORTCRAWL_MODEL, or run `supportcrawl reindex --model {wanted}`."
        )
    return wanted
