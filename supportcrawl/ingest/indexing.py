"""Revisions as rows of the index."""

from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import Future
from datetime import date

from supportcrawl.index.table import attributes_text
from supportcrawl.index.text import indexed_text
from supportcrawl.ledger.rows import Revision, StoredChunk, to_row
from supportcrawl.records import now


def texts_of(revision: Revision, chunks: Iterable[StoredChunk]) -> dict[str, str]:
    return {chunk.text_hash: indexed_text(revision.title, chunk.section, chunk.text) for chunk in chunks}


def rows_of(
    revision_id: int | None,
    revision: Revision,
    chunks: Iterable[StoredChunk],
    vectors: Mapping[str, Future[bytes]],
    model: str,
) -> Iterator[dict[str, object]]:
    shared = to_row(
        revision,
        revision_id=revision_id,
        revision=revision.label,
        model=model,
        attributes=attributes_text(revision.attributes),
        # A filter drops rows whose date is NULL, so open ends are far dates.
        effective_from=revision.effective_from or date.min,
        effective_to=revision.effective_to or date.max,
        verified_at=revision.fetched_at,
        indexed_at=now(),
    )
    for chunk in chunks:
        text = indexed_text(revision.title, chunk.section, chunk.text)
        yield shared | to_row(chunk, text=text, vector=vectors[chunk.text_hash].result())
