from dataclasses import dataclass

from supportcrawl.ingest.candidate import Candidate
from supportcrawl.ingest.frontier import Lead


@dataclass(slots=True)
class PageItem:
    """One answer from the site, or the lack of one, on its way through the pipelines."""

    candidate: Candidate
    lead: Lead
