"""The review queue, as far as it is the caller's."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from supportcrawl.curation import review
from supportcrawl.curation.review import Case, Waiting
from supportcrawl.curation.roles import Role
from supportcrawl.curation.sites import Signature
from supportcrawl.curation.targets import Extent, Target
from supportcrawl.errors import NotFoundError, UsageError
from supportcrawl.reasons import Reason
from supportcrawl.records import Decision
from supportcrawl.server.desk.paging import Listing, Piece
from supportcrawl.server.desk.results import Applied
from supportcrawl.server.desk.scope import Scope, SomePolicies

_UNKNOWN = "No page that this key may see waits for review at that address."


@dataclass(frozen=True, slots=True)
class Reviewed:
    decisions: Sequence[Decision]  # those that stand now
    effects: Sequence[Applied]


class Reviewing(Scope):
    def waiting(self, site: str | None = None, reason: Reason | None = None) -> list[Waiting]:
        self.require(Role.VIEWER)
        found = review.queue(self._store, SomePolicies(self._policies, self._named(site)), None, reason)
        return [page for page in found if self.sight(page.site).sees(page.url)]

    def queue(self, piece: Piece, site: str | None = None, reason: Reason | None = None) -> Listing[Waiting]:
        return piece.among(self.waiting(site, reason), place_in_queue)

    def doubted(self, url: str, site: str | None = None) -> Waiting:
        """The page that waits at this address, or that was rejected and can still be approved."""
        self.require(Role.VIEWER)
        address = Target.of(Extent.PAGE, url).subject
        sites = [name for name in self._named(site) if self.sight(name).sees(address)]
        page = review.find(self._store, SomePolicies(self._policies, sites), url) if sites else None
        if not (page and self.sight(page.site).sees(page.url)):
            raise NotFoundError(_UNKNOWN)
        return page

    def case(self, url: str, site: str | None = None) -> Case:
        page = self.doubted(url, site)
        case = review.show(self._store, self._policies, page, self.sight(page.site).closed_revisions)
        if case.access and not self.caller.holds([case.access]):  # the text has the last word
            raise NotFoundError(_UNKNOWN)
        return case

    def review(
        self, pages: Sequence[Waiting], why: str, *, approved: bool, findings: Collection[str] | None = None
    ) -> Reviewed:
        """`findings` are the fingerprints that the reviewer saw. An approval then covers no later ones."""
        self.require(Role.OPERATOR)
        if not all(self.sight(page.site).sees(page.url) for page in pages):
            raise NotFoundError(_UNKNOWN)
        if approved and findings is not None:
            pages = [replace(p, findings=tuple(f for f in p.findings if f.fingerprint in findings)) for p in pages]
            if changed := next((page for page in pages if not page.findings), None):
                raise UsageError(f"{changed.url} has other findings than those shown. Look at it again.")
        rule = review.approve if approved else review.reject
        ruled = rule(self._store, self._policies, pages, Signature.of(self.caller.name, why))
        return Reviewed(
            [self.sight(page.site).judged(decision) for page, decision in ruled.pages],
            [Applied.of(effect, self.sight(effect.site)) for effect in ruled.effects],
        )


def place_in_queue(page: Waiting) -> str:
    return f"{page.site} {page.url}"
