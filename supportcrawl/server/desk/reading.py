"""How the caller's sites stand: status, decisions, runs, passages and gaps."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

from sqlalchemy import select

from supportcrawl.curation import directory, status
from supportcrawl.curation.activity import Activity, activity
from supportcrawl.curation.gaps import Gap, gaps
from supportcrawl.curation.review import waiting_in
from supportcrawl.curation.roles import Role
from supportcrawl.curation.runs import ManifestEntry, RunRecord, manifest, recent_runs, run_of
from supportcrawl.errors import NotFoundError
from supportcrawl.ledger import pages, schema
from supportcrawl.reasons import Reason
from supportcrawl.records import PUBLIC, Outcome, now
from supportcrawl.retrieval.answers import Passage
from supportcrawl.retrieval.standing import standing_of
from supportcrawl.server.desk.paging import Listing, Piece, numbered
from supportcrawl.server.desk.scope import Scope

CHANGES_NAMED = 100
_REVISIONS_AT_ONCE = 100


@dataclass(frozen=True, slots=True)
class Exported:
    site: str
    tenant: str
    access: list[str]  # an asker needs each of these labels
    attributes: dict[str, str]
    passage: Passage


class Reading(Scope):
    def health(self, piece: Piece, tenant: str | None = None) -> Listing[status.Health]:
        self.require(Role.VIEWER)
        names = piece.among(self._named(None, tenant), str)
        found = [status.health_of(self._store, self._policies, name) for name in names.items]
        return Listing([replace(each, status=self._status(each.status)) for each in found], names.next)

    def report(self, site: str) -> status.SiteReport:
        self.require(Role.VIEWER)
        sight = self.sight(site)
        report = status.report_of(self._store, self._policies, site)
        oldest, newest = (
            each and replace(each, url=sight.address(each.url))
            for each in (report.oldest_verified, report.newest_verified)
        )
        return replace(
            report,
            status=self._status(report.status),
            oldest_verified=oldest,
            newest_verified=newest,
            stale_pages=[page for page in report.stale_pages if sight.sees(page.url)],
            changes=list(islice(filter(sight.sees_change, report.changes), CHANGES_NAMED)),
        )

    def activity(self, days: int, site: str | None = None, tenant: str | None = None) -> Activity:
        self.require(Role.VIEWER)
        names = self._named(site, tenant)
        return activity(self._store, names, {self.sites[name].tenant for name in names}, days)

    def decisions(
        self,
        piece: Piece,
        site: str | None = None,
        words: str = "",
        outcome: Outcome | None = None,
        reason: Reason | None = None,
    ) -> Listing[directory.Entry]:
        self.require(Role.VIEWER)
        after_site, _, after_url = piece.after.partition(" ")
        found = directory.entries(
            self._store, self._named(site), words=words, outcome=outcome, reason=reason, after=(after_site, after_url)
        )
        seen = (
            each
            for each in found
            if all(map(self.sight(each.site).sees, filter(None, (each.decision.url, each.cited_as))))
        )
        listing = piece.first(seen, lambda each: f"{each.site} {each.decision.url}")
        shown = [replace(each, decision=self.sight(each.site).judged(each.decision)) for each in listing.items]
        return replace(listing, items=shown)

    def runs(self, piece: Piece, site: str | None = None) -> Listing[RunRecord]:
        """The newest first."""
        self.require(Role.VIEWER)
        earlier = [schema.runs.c.id < piece.numbers(1)[0]] if piece.after else []
        theirs = schema.runs.c.site.in_(self._named(site))
        found = recent_runs(self._store, None, piece.limit + 1, theirs, *earlier)
        return piece.first((self.sight(each.site).run(each) for each in found), lambda each: numbered(each.run))

    def run(self, site: str, number: int) -> RunRecord:
        self.require(Role.VIEWER)
        sight = self.sight(site)
        try:
            return sight.run(run_of(self._store, site, number))
        except NotFoundError:  # its message names the site that the run does belong to
            raise NotFoundError(f"{site} has no run {number}.") from None

    def manifest(self, piece: Piece, site: str, number: int) -> Listing[ManifestEntry]:
        record, sight = self.run(site, number), self.sight(site)
        entries = manifest(self._store, record, sight.closed_revisions)
        return piece.among(entries, lambda each: each.url, lambda each: sight.sees(each.url))

    def export(self, piece: Piece, site: str | None = None) -> Listing[Exported]:
        """Every chunk that an asker within this key could be served now."""
        self.require(Role.VIEWER)
        revision, ordinal = piece.numbers(2) if piece.after else (0, 0)
        found = (pair for pair in self._servable(self._named(site), revision) if pair[0] > numbered(revision, ordinal))
        listing = piece.first(found, lambda pair: pair[0])
        return Listing([each for _, each in listing.items], listing.next)

    def gaps(self, piece: Piece, days: int, tenant: str | None = None) -> Listing[Gap]:
        self.require(Role.VIEWER)
        tenants = {self.sites[name].tenant for name in self._named(None, tenant)}
        found = gaps(self._store, self._every_policy, days, tenants, self.caller.access)
        listing = piece.among(enumerate(found, 1), lambda pair: numbered(pair[0]), lambda pair: self._sees_gap(pair[1]))
        return Listing([gap for _, gap in listing.items], listing.next)

    def _sees_gap(self, gap: Gap) -> bool:
        page = gap.page
        return not page or (page.site in self.sites and self.sight(page.site).sees(page.url))

    def _status(self, found: status.SiteStatus) -> status.SiteStatus:
        has_nothing_to_hide = not (found.waiting_for_review or found.alerts or found.policy_problem)
        if has_nothing_to_hide or (sight := self.sight(found.site)).whole:
            return found
        with self._store.ledger.reading() as db:
            waiting = {page.identity for page in waiting_in(db, found.site) if sight.sees(page.url)}
        return replace(
            found,
            waiting_for_review=len(waiting),
            last_run=found.last_run and sight.run(found.last_run),
            alerts=sight.alerts(found.alerts),
            policy_problem=sight.problem(found.policy_problem),
        )

    def _servable(self, sites: list[str], first: int) -> Iterator[tuple[str, Exported]]:
        """With their cursors, from this revision on."""
        live_ids = schema.pages.c.revision_id
        numbers = select(live_ids).where(schema.pages.c.site.in_(sites)).order_by(live_ids).limit(_REVISIONS_AT_ONCE)
        while True:
            with self._store.ledger.reading() as db:
                batch = db.scalars(numbers.where(live_ids >= first)).all()
                lives, chunks = list(pages.live(db, live_ids.in_(batch))), pages.chunks_of(db, batch)
            if not batch:
                return
            first = batch[-1] + 1
            for live in sorted(lives, key=lambda live: live.id):
                site = live.revision.site
                standing = standing_of(live, self.sites[site].policy, now())
                if standing and not standing.withheld_for and self.caller.holds(standing.access):
                    labels, attributes = sorted(standing.access - {PUBLIC}) or [PUBLIC], dict(standing.attributes)
                    for chunk in chunks[live.id]:
                        passage = Passage.of(live, chunk, late=standing.late)
                        yield (
                            numbered(live.id, chunk.ordinal),
                            Exported(site, standing.tenant, labels, attributes, passage),
                        )
