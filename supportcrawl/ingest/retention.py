"""Let go of what the policy no longer keeps, so that the data folder does not grow without bound."""

from sqlalchemy import select, union

from supportcrawl.ledger.schema import revisions, sources
from supportcrawl.policy.site import Policy
from supportcrawl.store import Store


def apply(store: Store, policy: Policy) -> None:
    """Call this while holding the site."""
    site = policy.site
    with store.ledger.reading() as db:
        wanted = union(*(select(table.c.raw_hash).where(table.c.site == site) for table in (sources, revisions)))
        store.raw(site).keep_only(set(db.scalars(wanted)))
