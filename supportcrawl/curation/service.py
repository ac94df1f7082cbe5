"""Whether a page is served right now, and if not why, in words."""

from datetime import date

from supportcrawl.curation.stories import Service
from supportcrawl.ledger import events
from supportcrawl.ledger.pages import LiveRevision
from supportcrawl.policy.site import Freshness, Policy
from supportcrawl.reasons import Reason
from supportcrawl.records import PUBLIC, now
from supportcrawl.retrieval.standing import Standing, standing_of


def not_served(reason: Reason, detail: str = "") -> Service:
    return Service(False, reason, f"{reason.meaning} ({detail})" if detail else reason.meaning, reason.remedy)


def service_of(live: LiveRevision, policy: Policy | None) -> Service:
    site = live.revision.site
    if policy is None:
        return Service(
            False, "no_policy", f"{site} has no policy file", f"Put {site}.yaml back in the policies folder."
        )
    standing = standing_of(live, policy, now())
    if standing is None:
        return _out_of_policy(live, policy)
    match standing.withheld_for:
        case None if standing.late:
            return Service(True, Freshness.LATE, f"{_readers(standing)}, marked as late", f"Crawl {site}.")
        case None:
            return Service(True, "served", _readers(standing))
        case Freshness.STALE:
            because = f"not confirmed since {live.verified_at:%Y-%m-%d %H:%M} UTC, which is too long for its class"
            return Service(False, Freshness.STALE, because, f"Run `supportcrawl crawl {site}`.")
        case Freshness.TOO_OLD:
            return not_served(Reason.TOO_OLD)
        case events.SUSPENDED:
            because = "an event said that it changed, and the source has not yet answered for it"
            return Service(False, events.SUSPENDED, because, f"Run `supportcrawl crawl {site} --due`.")
        case hold:
            reason = next((reason for reason in Reason if reason == hold), None)
            because = f"frozen until someone reviews it: {reason.meaning}" if reason else f"it is {hold}"
            return Service(False, hold, because, reason.remedy if reason else "")


def _out_of_policy(live: LiveRevision, policy: Policy) -> Service:
    verdict = policy.scope.judge(live.revision.url)
    if verdict.refusal:
        return not_served(verdict.refusal, f"by today's policy: {verdict.decided_by or 'no rule matches'}")
    if policy.file.tenant != live.revision.tenant:
        because = f"it was admitted for tenant {live.revision.tenant}, and the policy now says {policy.file.tenant}"
        return Service(False, "tenant_changed", because, f"Run `supportcrawl replay {policy.site}`.")
    return Service(
        False, "never_in_effect", "its effective dates leave no day", "Correct them on the page or its rule."
    )


def _readers(standing: Standing) -> str:
    needs = [*sorted(standing.access - {PUBLIC}), *(f"{key}={value}" for key, value in sorted(standing.attributes))]
    who = f"to askers with {' and '.join(needs)}" if needs else "to everyone"
    days = [
        *([f"from {standing.first_day}"] if standing.first_day > date.min else []),
        *([f"up to {standing.last_day}"] if standing.last_day < date.max else []),
    ]
    return f"{who} in tenant {standing.tenant}" + (f", for questions dated {' '.join(days)}" if days else "")
