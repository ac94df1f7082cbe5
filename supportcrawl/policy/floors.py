"""The `gate` section of a policy."""

from supportcrawl.policy.values import Section


class Gate(Section):
    pass
