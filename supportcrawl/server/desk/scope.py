"""The sites that are a caller's. To the caller, the others do not exist."""

from collections.abc import Collection
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from supportcrawl.curation.holds import Hold
from supportcrawl.curation.keys import Caller
from supportcrawl.curation.revoke import Standing
from supportcrawl.curation.roles import Role
from supportcrawl.curation.sites import KnownSite, known_sites
from supportcrawl.curation.stories import Ruling
from supportcrawl.curation.targets import Extent, Target, allows
from supportcrawl.errors import ForbiddenError, NotFoundError
from supportcrawl.policy.loading import PolicyFolder
from supportcrawl.policy.site import Policy
from supportcrawl.retrieval.asking import label
from supportcrawl.server.desk.sight import Sight
from supportcrawl.store import Store

Ruled = TypeVar("Ruled", Standing, Hold, Ruling)


class SomePolicies(PolicyFolder):
    """The folder as if it held only these sites, so that not even an error's hint names another."""

    def __init__(self, whole: PolicyFolder, sites: Collection[str]) -> None:
        super().__init__(whole.path)
        self._whole = whole
        self._files = {site: path for site, path in whole.files().items() if site in sites}

    def files(self) -> dict[str, Path]:
        return self._files

    def load(self, path: Path) -> Policy:
        return self._whole.load(path)


class Scope:
    def __init__(self, store: Store, policies: PolicyFolder, caller: Caller) -> None:
        self.caller, self._store, self._every_policy = caller, store, policies
        self._sights: dict[str, Sight] = {}

    @cached_property
    def sites(self) -> dict[str, KnownSite]:
        """By name. Nothing says whose a broken policy file is until it has been crawled."""
        own = {name: site for name, site in self._every_site.items() if self.caller.serves(site.tenant)}
        broken = self._every_policy.files().keys() - self._every_site.keys() if self.caller.tenants is None else ()
        return dict(sorted((own | {name: KnownSite(name, "", None) for name in broken}).items()))

    @property
    def tenants(self) -> list[str]:
        return sorted({site.tenant for site in self.sites.values() if site.tenant})

    @property
    def unlimited(self) -> bool:
        return self.caller.tenants is None and self.caller.access is None

    def sight(self, site: str) -> Sight:
        if site not in self._sights:
            self._named(site)
            with self._store.ledger.reading() as db:
                self._sights[site] = Sight.of(db, self.sites[site], self.caller)
        return self._sights[site]

    def require(self, role: Role) -> None:
        if not self.caller.has(role):
            raise ForbiddenError(f"This takes a key with the role {role}, and this one's is {self.caller.role}.")

    @cached_property
    def _every_site(self) -> dict[str, KnownSite]:
        with self._store.ledger.reading() as db:
            return known_sites(db, self._every_policy)

    @cached_property
    def _policies(self) -> PolicyFolder:
        return SomePolicies(self._every_policy, self.sites)

    def _named(self, site: str | None, tenant: str | None = None) -> list[str]:
        """All of the caller's sites, or those that the names pick."""
        if site and site not in self.sites:
            raise NotFoundError(f"There is no site named {site[:200]}.")
        if tenant and label(tenant) not in self.tenants:
            raise NotFoundError(f"There is no tenant named {tenant[:200]}.")
        names = [site] if site else list(self.sites)
        return [name for name in names if not tenant or self.sites[name].tenant == label(tenant)]

    def _whole(self, site: str) -> None:
        if not self.sight(site).whole:
            raise ForbiddenError(f"This can touch any page of {site}, and some of them are above this key's access.")

    def _claims(self, url: str) -> bool:
        """Whether a rule of the caller's allows this address."""
        return any(
            site.policy and site.policy.scope.judge(url).rule and self.sight(name).sees(url)
            for name, site in self.sites.items()
        )

    def _concerns(self, ruling: Ruled) -> bool:
        target = Target(Extent(ruling.scope), ruling.subject)
        if self.unlimited or (target.scope is Extent.TENANT and self.caller.serves(target.subject)):
            return True
        if not target.is_address:
            return target.scope is Extent.SITE and target.subject in self.sites
        rules = (rule for site in self.sites.values() if site.policy for rule in site.policy.file.allow)
        above = any(target.is_above(rule.prefix) and self.caller.holds([rule.access]) for rule in rules)
        return above or self._claims(target.subject)

    def _told(self, ruling: Ruled) -> Ruled:
        """The grounds for a wide ruling can speak of any page under it."""
        target = Target(Extent(ruling.scope), ruling.subject)
        if self.unlimited or target.is_page:
            return ruling
        reached = [
            name
            for name, site in self._every_site.items()
            if (allows(site, target) if target.is_address else target.subject in (name, site.tenant))
        ]
        return (
            ruling
            if all(name in self.sites and self.sight(name).whole for name in reached)
            else replace(ruling, why="")
        )
