"""From an address as someone pasted it to the page that it means."""

from dataclasses import dataclass

from sqlalchemy import Connection, select

from supportcrawl.curation.runs import crawled_sites
from supportcrawl.ledger import decisions, schema
from supportcrawl.policy.addresses import normalize
from supportcrawl.reasons import Reason
from supportcrawl.records import Decision


@dataclass(frozen=True, slots=True)
class Located:
    site: str
    url: str  # the last of `way`
    identity: str | None  # None if the address never was a page
    way: tuple[Decision, ...]  # on the address given, and on each redirect or duplicate after it


def locate(db: Connection, address: str, site: str | None = None) -> list[Located]:
    """One for each site that has met the address. Sites that merely link to another's page are left out."""
    found = []
    for name in [site] if site else crawled_sites(db):
        if first := next(filter(None, (decision_on(db, name, url) for url in spellings(address))), None):
            found.append(_follow(db, name, first))
    own = [each for each in found if each.way[0].reason not in (Reason.OTHER_ORIGIN, Reason.OUTSIDE_PREFIX)]
    return own or found


def spellings(address: str) -> list[str]:
    """The likeliest first. People leave out the scheme, and add or drop the last slash."""
    address = address.encode(errors="replace").decode().strip().strip("<>")
    whole = [address] if "://" in address else [f"{scheme}://{address}" for scheme in ("https", "http")]
    normal = list(filter(None, map(normalize, whole)))
    return [*normal, *(url.removesuffix("/") if url.endswith("/") else f"{url}/" for url in normal), address]


def decision_on(db: Connection, site: str, url: str) -> Decision | None:
    return next(decisions.latest(db, site, schema.decisions.c.url == url), None)


def _follow(db: Connection, site: str, first: Decision) -> Located:
    way = {first.url: first}
    last = first
    while (url := _leads_to(db, site, last)) and url not in way and (further := decision_on(db, site, url)):
        last = way[url] = further
    # A decision on a page that was already withdrawn does not name it.
    revisions = schema.revisions
    once_here = select(revisions.c.identity).where(revisions.c.site == site, revisions.c.url == last.url)
    identity = last.identity or db.scalar(once_here.order_by(revisions.c.id.desc()).limit(1))
    return Located(site, last.url, identity, tuple(way.values()))


def _leads_to(db: Connection, site: str, decision: Decision) -> str | None:
    if decision.redirects:
        return decision.redirects[-1]
    pages = schema.pages
    return db.scalar(select(pages.c.url).where(pages.c.site == site, pages.c.identity == decision.identity))
