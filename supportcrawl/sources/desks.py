"""The help desks that a policy can name."""

from supportcrawl.policy.site import Policy
from supportcrawl.sources.desk import Desk
from supportcrawl.sources.intercom import Intercom
from supportcrawl.sources.zendesk import Zendesk

_DESKS = {desk.name: desk for desk in (Zendesk, Intercom)}


def desk_of(policy: Policy) -> Desk | None:
    source = policy.file.source
    return _DESKS[source.kind](source) if source and source.kind in _DESKS else None
