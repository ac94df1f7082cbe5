"""The `query` section of a policy."""

from supportcrawl.policy.values import Section


class Query(Section):
    pass
