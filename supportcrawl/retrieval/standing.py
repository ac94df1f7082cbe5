"""Whether a live revision may be served now, under the policy as it stands now, and to whom."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, datetime

from supportcrawl.ledger.pages import LiveRevision
from supportcrawl.policy.site import Freshness, Policy


@dataclass(frozen=True, slots=True)
class Asker:
    tenant: str
    access: frozenset[str]
    attributes: frozenset[tuple[str, str]]
    day: date

    def meets(self, attributes: Mapping[str, str]) -> bool:
        return attributes.items() <= self.attributes


@dataclass(frozen=True, slots=True)
class Standing:
    """The stored terms and the current rule's must both be met, so an edit to a policy only ever narrows at once."""

    tenant: str
    access: frozenset[str]
    attributes: frozenset[tuple[str, str]]
    first_day: date
    last_day: date
    withheld_for: str | None  # stale, or the hold on the page: it can be referred to, but not quoted
    late: bool

    def is_open_to(self, asker: Asker) -> bool:
        return (
            self.tenant == asker.tenant
            and self.access <= asker.access
            and self.attributes <= asker.attributes
            and self.first_day <= asker.day <= self.last_day
        )


def standing_of(live: LiveRevision, policy: Policy | None, at: datetime) -> Standing | None:
    """None if nobody may even be told of it."""
    revision = live.revision
    rule = policy and policy.scope.judge(revision.url).rule
    if not policy or not rule or policy.file.tenant != revision.tenant or not revision.access:
        return None
    freshness = policy.freshness(rule, live.verified_at, live.modified_at, at)
    standing = Standing(
        tenant=revision.tenant,
        access=frozenset((revision.access, rule.access)),
        attributes=frozenset((*revision.attributes.items(), *rule.attributes.items())),
        first_day=max(filter(None, (revision.effective_from, rule.effective_from, date.min))),
        last_day=min(filter(None, (revision.effective_to, rule.effective_to, date.max))),
        withheld_for=live.hold or (freshness.value if freshness in (Freshness.STALE, Freshness.TOO_OLD) else None),
        late=freshness is Freshness.LATE,
    )
    return standing if standing.first_day <= standing.last_day else None
