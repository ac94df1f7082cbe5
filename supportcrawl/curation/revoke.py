"""Revoke and reinstate. A revocation needs no lease, so it works at once while a crawl runs."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from sqlalchemy import ColumnElement, Connection, delete, insert, select, update

from supportcrawl.curation.sites import Effect, Signature, judge_again, known_sites
from supportcrawl.curation.targets import Cover, Extent, Survey, Target, allows
from supportcrawl.errors import ForbiddenError, UsageError
from supportcrawl.ingest import identity
from supportcrawl.ingest.coverage import Inventory, Reach
from supportcrawl.ledger import changes, decisions, schema
from supportcrawl.ledger.database import batches, upsert
from supportcrawl.ledger.rows import from_row, to_row
from supportcrawl.ledger.rulings import Revocations
from supportcrawl.ledger.schema import pages, revocations, revoked_keys
from supportcrawl.policy.loading import PolicyFolder
from supportcrawl.reasons import Reason
from supportcrawl.records import Outcome, now
from supportcrawl.store import Store


@dataclass(frozen=True, slots=True)
class Standing:
    id: int
    scope: str
    subject: str
    erased: bool
    by: str
    why: str
    at: datetime


@dataclass(frozen=True, slots=True)
class Revoked:
    revocation: int
    target: Target
    withdrawn: list[str]  # the pages that were published until now
    crawled: bool  # False for an allowed address at which nothing is stored


@dataclass(frozen=True, slots=True)
class Reinstated:
    target: Target
    lifted: list[Standing]
    still_covering: list[Standing]  # other revocations of some or all of these pages
    effects: list[Effect]

    @property
    def blocked(self) -> bool:
        """Whether a revocation that is at least as wide still stands."""
        order = list(Extent)
        return any(order.index(Extent(each.scope)) >= order.index(self.target.scope) for each in self.still_covering)


def revoke(store: Store, policies: PolicyFolder, targets: Sequence[Target], signature: Signature) -> list[Revoked]:
    """All of the targets, or none if one is unknown."""
    with store.ledger.writing() as db:
        survey = Survey(db, store, known_sites(db, policies).values())
        return [record(db, survey, survey.known_cover(target), signature) for target in targets]


def record(db: Connection, survey: Survey, cover: Cover, signature: Signature) -> Revoked:
    """The same ruling made twice is one revocation."""
    ruling = to_row(cover.target, by=signature.by, why=signature.why)
    number = db.scalar(select(revocations.c.id).filter_by(**ruling, lifted_at=None))
    if number is None:
        new = insert(revocations).values(**ruling, erased=False, at=signature.at)
        number = db.execute(new.returning(revocations.c.id)).scalar_one()
    upsert(db, revoked_keys, [{"site": site, "key": key, "revocation_id": number} for site, key in cover.keys])
    withdrawn = [url for site, reach in cover.reaches.items() for url in take_down(db, site, reach, signature.by)]
    return Revoked(number, cover.target, sorted(withdrawn), survey.has_content(cover))


def take_down(db: Connection, site: str, reach: Reach, by: str) -> list[str]:
    """Withdraw the pages, and take them out of the review queue. Returns those that were published."""
    withdrawn = set(unpublish(db, site, reach.identities))
    for batch in batches(reach.urls):
        made = [
            replace(
                decision,
                outcome=Outcome.WITHDRAWN if decision.url in withdrawn else Outcome.REJECTED,
                reason=Reason.REVOKED,
                detail=f"by {by}",
                findings=(),
                at=now(),
            )
            for decision in decisions.latest(db, site, schema.decisions.c.url.in_(batch))
            if decision.url in withdrawn or decision.outcome in (Outcome.QUARANTINED, Outcome.FAILED)
        ]
        decisions.record(db, site, None, made)
    return list(withdrawn)


def unpublish(db: Connection, site: str, identities: Iterable[str]) -> list[str]:
    """The new epoch, with no writer, makes the ledger refuse what a running crawl still has to say of these pages."""
    urls = []
    for batch in batches(identities):
        live = (pages.c.site == site, pages.c.identity.in_(batch), pages.c.revision_id.is_not(None))
        rows = db.execute(select(pages.c.url, pages.c.revision_id).where(*live)).all()
        cleared = dict.fromkeys(("revision_id", "fingerprint", "hold", "pinned_over", "writer"))
        db.execute(update(pages).where(*live).values(**cleared, repeatable="", omitted="", epoch=pages.c.epoch + 1))
        changes.retire(db, [row.revision_id for row in rows])
        urls += [row.url for row in rows]
    return urls


def standing(store: Store) -> list[Standing]:
    with store.ledger.reading() as db:
        return _standing(db)


def reinstate(
    store: Store, policies: PolicyFolder, target: Target, signature: Signature, *, also_erased: bool = True
) -> Reinstated:
    """Lift the revocations of just this scope. Narrower and wider ones were rulings of their own, and stand."""
    with store.ledger.writing() as db:
        survey = Survey(db, store, known_sites(db, policies).values())
        lifted = _standing(db, revocations.c.scope == target.scope, revocations.c.id.in_(_naming(db, survey, target)))
        if not also_erased and any(each.erased for each in lifted):
            raise ForbiddenError(f"{target.subject} was erased. Only those who may erase can let it back in.")
        cover = survey.cover(target) if lifted else survey.known_cover(target)
        numbers = [each.id for each in lifted]
        theirs = revoked_keys.c.revocation_id.in_(numbers)
        freed = {(row.site, row.key) for row in db.execute(select(revoked_keys).where(theirs))}
        db.execute(delete(revoked_keys).where(theirs))
        lifting = {f"lifted_{name}": value for name, value in to_row(signature).items()}
        db.execute(update(revocations).where(revocations.c.id.in_(numbers)).values(lifting))
        others = {
            number
            for site, inventory in survey.inventories.items()
            for number in _covering(db, inventory, cover.reaches.get(site, Reach()), survey, target)
        }
        still_covering = [each for each in _standing(db) if each.id in others]
        if not (lifted or still_covering):
            raise UsageError(f"No revocation stands on {target}. `supportcrawl revocations` lists those that do.")
        returning = {site: _returning(survey.inventories[site], reach) for site, reach in survey.reaches(freed).items()}
    effects = [judge_again(store, policies, site, urls, "reinstate") for site, urls in returning.items() if urls]
    return Reinstated(target, lifted, still_covering, effects)


def _standing(db: Connection, *conditions: ColumnElement[bool]) -> list[Standing]:
    query = select(revocations).where(revocations.c.lifted_at.is_(None), *conditions).order_by(revocations.c.id)
    return [from_row(Standing, row) for row in db.execute(query)]


def _naming(db: Connection, survey: Survey, target: Target) -> set[int]:
    where, key = target.key
    found = Revocations(db, where).covering([key])
    for site, inventory in survey.inventories.items() if target.is_page else ():
        led_to = (inventory.leads_to.get(url) for url in inventory.spellings(target.subject))
        found |= Revocations(db, site).covering({key}.union(*(identity.own_keys((), name) for name in led_to)))
    return {revocation.id for revocation in found}


def _covering(db: Connection, inventory: Inventory, reach: Reach, survey: Survey, target: Target) -> set[int]:
    keys = set()
    for page in inventory.readings(reach.identities):
        if inventory.leads_to.get(page.url) == page.identity:  # a page that has moved away cannot come back
            keys |= identity.own_keys([page.url], page.identity, page.content_hash)
            keys |= identity.group_keys(inventory.tenant, page.url, page.family)
    if reach.whole_site:
        keys |= {identity.SITE_KEY, identity.tenant_key(inventory.tenant)}
    elif reach or allows(survey.sites[inventory.site], target):
        keys |= identity.group_keys(inventory.tenant, target.subject)
    return {revocation.id for revocation in Revocations(db, inventory.site).covering(keys)}


def _returning(inventory: Inventory, reach: Reach) -> set[str]:
    """The addresses to read again. Those of erased pages are among them, though they have no bytes."""
    stored = {url for url in reach.urls if url in inventory.stored and inventory.stored[url].identity}
    without_bytes = reach.identities - {inventory.stored[url].identity for url in stored}
    cited = (page for page in inventory.readings(without_bytes) if inventory.leads_to.get(page.url) == page.identity)
    return stored | {page.url for page in cited}
