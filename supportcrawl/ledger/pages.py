"""Reads of a site's pages, sources and revisions."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, bindparam, select

from supportcrawl.ledger.database import batches
from supportcrawl.ledger.events import HOLD
from supportcrawl.ledger.rows import Page, Revision, Source, StoredChunk, from_row
from supportcrawl.ledger.schema import chunks, pages, revisions, sources

_ONE_SOURCE = select(sources).where(sources.c.site == bindparam("site"), sources.c.url == bindparam("url"))
_LIVE = select(revisions, HOLD, pages.c.verified_at, pages.c.modified_at.label("page_modified_at")).join_from(
    pages, revisions, pages.c.revision_id == revisions.c.id
)


@dataclass(frozen=True, slots=True)
class LiveRevision:
    """A page's current revision, with the clocks and the hold that can move without a new one."""

    id: int
    revision: Revision
    hold: str | None
    verified_at: datetime
    modified_at: datetime | None
    indexed_at: datetime


def of_site(db: Connection, site: str) -> dict[str, Page]:
    return {row.identity: from_row(Page, row) for row in db.execute(select(pages).where(pages.c.site == site))}


def source(db: Connection, site: str, url: str) -> Source | None:
    row = db.execute(_ONE_SOURCE, {"site": site, "url": url}).first()
    return from_row(Source, row) if row else None


def source_reasons(db: Connection, site: str) -> dict[str, str]:
    """Each address with stored bytes, and what was decided on them."""
    return {
        row.url: row.reason for row in db.execute(select(sources.c.url, sources.c.reason).where(sources.c.site == site))
    }


def live(db: Connection, *conditions: ColumnElement[bool]) -> Iterator[LiveRevision]:
    return map(_live_revision, db.execute(_LIVE.where(*conditions).order_by(revisions.c.site, revisions.c.url)))


def chunks_of(db: Connection, revision_ids: Collection[int]) -> dict[int, list[StoredChunk]]:
    found: dict[int, list[StoredChunk]] = {revision_id: [] for revision_id in revision_ids}
    for batch in batches(revision_ids):
        query = select(chunks).where(chunks.c.revision_id.in_(batch)).order_by(chunks.c.revision_id, chunks.c.ordinal)
        for row in db.execute(query):
            found[row.revision_id].append(from_row(StoredChunk, row))
    return found


def _live_revision(row: Row[Any]) -> LiveRevision:
    return LiveRevision(
        row.id, from_row(Revision, row), row.hold, row.verified_at, row.page_modified_at, row.indexed_at
    )
