"""The LanceDB table of chunks: vectors, full text and citation columns."""

import os
import shutil
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any

from supportcrawl.errors import StorageError
from supportcrawl.records import digest

if TYPE_CHECKING:
    import pyarrow as pa

# Below this, comparing a question with every row is as quick as a vector index, and exact.
VECTOR_INDEX_FROM_ROWS = 20_000
# A search reads one version of the table for milliseconds, so older versions need not stay long.
OLD_VERSIONS_KEPT = timedelta(minutes=2)
_CITATION_COLUMNS = ("site", "url", "source_url", "title", "anchor", "revision", "locale", "version", "parser", "model")
_TERMS_COLUMNS = ("owner", "content_class", "tenant", "access", "attributes")


@dataclass(frozen=True, slots=True)
class Filter:
    """The rows that an asker could be served. It is applied before ranking."""

    tenant: str
    access: Collection[str]
    attributes: Collection[str]  # each set of attributes that the asker meets, as `attributes_text` writes it
    day: date
    without_revisions: Collection[int] = ()

    def sql(self) -> str:
        conditions = [
            f"tenant = {_quoted([self.tenant])}",
            f"access IN ({_quoted(self.access)})",
            f"attributes IN ({_quoted(self.attributes)})",
            f"effective_from <= DATE '{self.day.isoformat()}' AND effective_to >= DATE '{self.day.isoformat()}'",
        ]
        if self.without_revisions:
            conditions.append(f"NOT {_of_revisions(self.without_revisions)}")
        return " AND ".join(conditions)


@dataclass(frozen=True, slots=True)
class Hit:
    revision_id: int
    ordinal: int
    score: float  # cosine, or BM25


class ChunkTable:
    def __init__(self, folder: Path, name: str, *, create_with_dimensions: int | None = None) -> None:
        import lancedb
        from lancedb.index import FTS

        self.folder = folder
        with self._explained():
            # Without this interval a handle never sees what other processes write.
            database = lancedb.connect(folder, read_consistency_interval=timedelta(0))
            if create_with_dimensions:
                self._table = database.create_table(name, schema=_schema(create_with_dimensions))
                self._table.create_index("text", config=FTS(base_tokenizer="icu/split", max_token_length=80))
            else:
                self._table = database.open_table(name)

    def add(self, rows: Sequence[Mapping[str, Any]]) -> None:
        """Each row's `vector` is its float32 bytes."""
        import numpy as np
        import pyarrow as pa

        with self._explained():
            schema = self._table.schema
            numbers = np.frombuffer(b"".join(row["vector"] for row in rows), np.float32)
            vectors = pa.FixedSizeListArray.from_arrays(numbers, type=schema.field("vector").type)
            others = pa.Table.from_pylist(rows, schema.remove(0))
            self._table.add(others.add_column(0, schema.field(0), vectors))

    def nearest(self, vector: Any, where: Filter, limit: int) -> list[Hit]:
        with self._explained():
            query = self._table.search(vector).distance_type("dot").refine_factor(5)
            found = _hits(query, "_distance", where, limit)
            if len(found) < limit:  # a narrow filter can leave the probed partitions short of rows
                found = _hits(query.bypass_vector_index(), "_distance", where, limit)
        return [Hit(hit.revision_id, hit.ordinal, 1 - hit.score) for hit in found]

    def matching(self, words: str, where: Filter, limit: int) -> list[Hit]:
        from lancedb.query import MatchQuery

        with self._explained():
            return _hits(self._table.search(MatchQuery(words, "text")), "_score", where, limit)

    def rows_by_revision(self) -> Counter[int]:
        with self._explained():
            return Counter(self._table.search().select(["revision_id"]).limit(None).to_arrow()[0].to_pylist())

    def read_through(self) -> None:
        """Raises `StorageError` if a file of the table or of its indexes is damaged."""
        from lancedb.query import MatchQuery

        with self._explained():
            sample = None
            for batch in self._table.search().limit(None).to_batches():
                sample = sample or batch.slice(0, 1).to_pylist()
            for row in sample or ():
                self._table.search(MatchQuery(row["text"], "text")).limit(1).to_arrow()
                self._table.search(row["vector"]).distance_type("dot").limit(1).to_arrow()

    def delete(self, revision_ids: Collection[int]) -> None:
        if revision_ids:
            with self._explained():
                self._table.delete(_of_revisions(revision_ids))

    def optimize(self) -> None:
        """Compact, bring the indexes up to date, and add the vector index once it pays."""
        from lancedb.index import IvfSq

        with self._explained():
            self._table.optimize(cleanup_older_than=OLD_VERSIONS_KEPT)
            has_one = any(index.columns == ["vector"] for index in self._table.list_indices())
            if not has_one and self._table.count_rows() >= VECTOR_INDEX_FROM_ROWS:
                self._table.create_index("vector", config=IvfSq(distance_type="dot"))

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (OSError, RuntimeError, ValueError) as error:
            cause = str(error).partition(", location:")[0].partition(", /")[0]
            raise StorageError(
                f"The index at {self.folder} cannot be used: {cause}. "
                "The next crawl, or `supportcrawl doctor --repair`, rebuilds it from the ledger."
            ) from error


def attributes_text(attributes: Mapping[str, str]) -> str:
    return "\n".join(f"{key}\t{value}" for key, value in sorted(attributes.items()))


def files_stamp(folder: Path) -> str:
    """Changes when any file of the index does. It takes no LanceDB import to read."""
    listing = []
    for parent, _, names in os.walk(folder):
        for path in (Path(parent, name) for name in names):
            try:
                status = path.stat()
            except FileNotFoundError:  # another process is cleaning up
                continue
            listing.append((str(path.relative_to(folder)), status.st_size, status.st_mtime_ns))
    return digest(*sorted(listing))


def drop_other_tables(folder: Path, kept: str) -> None:
    """By their files, since a damaged table cannot be opened."""
    for path in folder.glob("*.lance"):
        if path.stem != kept:
            shutil.rmtree(path)


def _hits(query: Any, score: str, where: Filter, limit: int) -> list[Hit]:
    columns = ["revision_id", "ordinal", score]
    found = query.where(where.sql()).select(columns).limit(limit).to_arrow()
    return list(map(Hit, *(found[name].to_pylist() for name in columns)))


def _quoted(values: Collection[str]) -> str:
    return ", ".join("'" + value.replace("'", "''") + "'" for value in values)


def _of_revisions(revision_ids: Collection[int]) -> str:
    return f"revision_id IN ({', '.join(map(str, revision_ids))})"


def _schema(dimensions: int) -> "pa.Schema":
    import pyarrow as pa

    return pa.schema(
        [
            ("vector", pa.list_(pa.float32(), dimensions)),
            ("revision_id", pa.int64()),
            ("ordinal", pa.int32()),
            ("offset", pa.int32()),
            ("section", pa.list_(pa.string())),
            *((name, pa.string()) for name in ("chunk_id", "text", *_CITATION_COLUMNS, *_TERMS_COLUMNS)),
            *((name, pa.date32()) for name in ("effective_from", "effective_to")),
            *((name, pa.timestamp("us", "UTC")) for name in ("modified_at", "verified_at", "indexed_at")),
        ]
    )
