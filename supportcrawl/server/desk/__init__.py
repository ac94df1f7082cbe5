"""The reads and actions of the command line, within one caller's role, tenants and access labels."""

from supportcrawl.server.desk.acting import Acting
from supportcrawl.server.desk.explaining import Explaining
from supportcrawl.server.desk.reviewing import Reviewing


class Desk(Explaining, Reviewing, Acting):
    """Make one for each request: it remembers the policies and the labels as they stood."""
