"""What each query was asked and what it cited."""

from collections.abc import Mapping, Sequence

from sqlalchemy import Connection, insert

from supportcrawl.ledger.schema import citations, traces
from supportcrawl.records import now


def record(
    db: Connection,
    query_id: str,
    *,
    tenant: str,
    question: str,
    status: str,
    detail: Mapping[str, object],
    cited: Sequence[tuple[str, int]],
) -> None:
    """`cited` holds a chunk id and a revision id for each passage. `detail` holds no text of any page."""
    trace = {
        "query_id": query_id,
        "at": now(),
        "tenant": tenant,
        "question": question,
        "status": status,
        "detail": detail,
    }
    db.execute(insert(traces), trace)
    rows = [
        {"query_id": query_id, "rank": rank, "chunk_id": chunk_id, "revision_id": revision_id}
        for rank, (chunk_id, revision_id) in enumerate(cited, 1)
    ]
    if rows:
        db.execute(insert(citations), rows)
