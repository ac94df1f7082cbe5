"""Which addresses a crawl has met, and the budgets that keep calendars and filters from trapping it."""

import re
from collections import Counter
from dataclasses import dataclass
from datetime import datetime

from supportcrawl.ingest.candidate import Fetch
from supportcrawl.ingest.run import Run
from supportcrawl.ingest.steps import process
from supportcrawl.policy.addresses import normalize
from supportcrawl.reasons import Reason

_NEVER_TEXT = re.compile(
    r"[^?]*\.(?:png|jpe?g|gif|webp|avif|svg|ico|bmp|tiff?|mp[34]|m4[av]|mov|avi|webm|ogg|wav|woff2?|ttf|otf|eot"
    r"|zip|tgz|tar|bz2|xz|7z|rar|dmg|exe|msi|apk|deb|rpm|iso|docx?|xlsx?|pptx?|epub)(?:\?.*)?",
    re.IGNORECASE,
)
_DIGITS = re.compile(r"\d+")
_CALENDAR = re.compile(r"\b(?:19|20|21)\d\d[-/]\d\d?\b|[?&](?:date|day|week|month|year)=", re.IGNORECASE)
_FRUITLESS = {Reason.LISTING, Reason.DUPLICATE, Reason.SOFT_NOT_FOUND, Reason.NO_TEXT}
_NO_ARTICLE = {Reason.LISTING, Reason.NOT_FOUND, Reason.SOFT_NOT_FOUND, Reason.REDIRECTED, Reason.OUTSIDE_PREFIX}


@dataclass(frozen=True, slots=True)
class Lead:
    url: str
    found_on: str | None = None
    depth: int = 0  # links from a start address or a sitemap
    follow: bool = True  # False for a known page that is only being checked


class Frontier:
    def __init__(self, run: Run) -> None:
        self._run, self._limits = run, run.policy.file.limits
        self.seen: set[str] = set()
        self.in_sitemaps: dict[str, datetime | None] = {}
        self.put_off: list[Lead] = []
        self._taken = 0
        self._lookalikes: Counter[str] = Counter()

    def take(self, lead: Lead, *, now: bool = False) -> bool:
        """Whether to request this address. One that is new and refused gets its decision here."""
        url = normalize(lead.url) or lead.url
        if url in self.seen:
            return False
        if url.endswith(".md") and not now:
            self.put_off.append(lead)  # it may be the Markdown copy of a page that is yet to be read
            return False
        self.seen.add(url)
        refusal, detail = self._run.policy.scope.judge(lead.url).refusal, ""
        if not refusal and _NEVER_TEXT.fullmatch(url):
            refusal = Reason.UNSUPPORTED_TYPE
        elif not refusal and (original := self._original_of(url)):
            refusal, detail = Reason.DUPLICATE, f"the Markdown copy of {original}"
        if refusal:
            process(self._run, Fetch(url, found_on=lead.found_on, refusal=refusal, detail=detail))
            return False
        if spent := self._spent_budget(url, lead):
            process(self._run, Fetch(url, found_on=lead.found_on, failure=Reason.OVER_BUDGET, detail=spent))
            return False
        self._taken += 1
        return True

    def count_answer(self, url: str) -> None:
        """Addresses that differ only in numbers or query draw on one budget, unless each is plainly an article."""
        if url not in self.in_sitemaps and (shape := _shape(url)):
            fruitless = self._run.tally.latest.get(url, (None, None))[1] in _FRUITLESS
            self._lookalikes[shape] += fruitless or "&" in url or bool(_CALENDAR.search(url))

    def trapped_at(self, url: str) -> str | None:
        """Asked again just before sending, since a trap fills the queue faster than its answers come."""
        if url in self.in_sitemaps or self._lookalikes.get(_shape(url), 0) < self._limits.lookalikes:
            return None
        return self._exceeded("lookalikes", url)

    def _spent_budget(self, url: str, lead: Lead) -> str | None:
        if self._taken >= self._limits.pages:
            return self._exceeded("pages", url)
        if lead.depth > self._limits.depth and url not in self.in_sitemaps:
            return self._exceeded("depth", url)
        return self.trapped_at(url)

    def _exceeded(self, budget: str, url: str) -> str:
        spent = f"limits.{budget} ({getattr(self._limits, budget):,})"
        self._run.alert("budget", f"The crawl hit {spent} at {url}. Deny the trap, or raise the limit.")
        return spent

    def _original_of(self, url: str) -> str | None:
        if not url.endswith(".md"):
            return None
        stem = url.removesuffix(".md")
        twins = (stem, f"{stem}/", f"{stem}.html", re.sub(r"index(?:\.html)?$", "", stem))
        # Whatever was decided on the page itself, a draft or a revocation included, holds for its copy.
        decided = self._run.tally.latest
        return next((twin for twin in twins if twin in decided and decided[twin][1] not in _NO_ARTICLE), None)


def _shape(url: str) -> str:
    path, query, _ = url.partition("?")
    origin = url.find("/", len("https://"))
    shape = path[:origin] + _DIGITS.sub("#", path[origin:]) + query
    return "" if shape == url else shape
