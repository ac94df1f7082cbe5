"""A crawl's sitemaps: which to read, what they list, and whether a known one failed."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from supportcrawl.extract.links import web_address
from supportcrawl.extract.sitemaps import read_sitemap
from supportcrawl.ingest.candidate import Fetch
from supportcrawl.ingest.copies import page_copied_by
from supportcrawl.ingest.frontier import Frontier, Lead
from supportcrawl.ingest.run import Run
from supportcrawl.ledger import decisions, schema
from supportcrawl.policy.addresses import clipped, normalize
from supportcrawl.reasons import Reason
from supportcrawl.records import Decision, Outcome, UnreadableError

MAX_SITEMAPS = 5000
_UNLISTED = (Reason.OUTSIDE_PREFIX, Reason.OTHER_ORIGIN)
_ABSENT = (Reason.NOT_FOUND, Reason.UNSUPPORTED_TYPE)


@dataclass(frozen=True, slots=True)
class SitemapLead:
    url: str
    found_on: str | None = None
    guessed: bool = False  # tried because sites often have one there


class Sitemaps:
    def __init__(self, run: Run, frontier: Frontier) -> None:
        self._run, self._frontier = run, frontier
        self._seen: set[str] = set()
        self.failed: list[str] = []
        with run.store.ledger.reading() as db:
            once_read = schema.decisions.c.reason.in_((Reason.SITEMAP, Reason.SITEMAP_FAILED))
            earlier = list(decisions.latest(db, run.site, once_read))
        self._known = {each.url: each.reason for each in earlier}
        self._named_before = [
            SitemapLead(each.url, each.found_on, guessed=True)
            for each in earlier
            if (each.found_on or "").endswith("/robots.txt")
        ]

    def first(self, named_in_robots: Sequence[SitemapLead]) -> list[SitemapLead]:
        policy = self._run.policy
        roots = [*policy.scope.origins, *(rule.prefix.removesuffix("/") for rule in policy.file.allow)]
        guesses = (f"{root}/{name}" for root in roots for name in ("sitemap.xml", "llms.txt"))
        # A robots.txt that names none today may only be missing today.
        naming = {lead.found_on for lead in named_in_robots}
        remembered = (lead for lead in self._named_before if lead.found_on not in naming)
        leads = [*map(SitemapLead, policy.file.sitemaps), *named_in_robots, *remembered]
        return self.unseen([*leads, *(SitemapLead(url, guessed=True) for url in guesses)])

    def unseen(self, leads: Iterable[SitemapLead]) -> list[SitemapLead]:
        fresh = []
        for lead in leads:
            if not (url := normalize(web_address(lead.found_on or lead.url, lead.url) or "")):
                self._note_invalid(lead.url, lead.found_on)
            elif url not in self._seen:
                if len(self._seen) >= MAX_SITEMAPS:
                    self._run.alert("budget", f"The site names more than {MAX_SITEMAPS:,} sitemaps.")
                    break
                self._seen.add(url)
                fresh.append(SitemapLead(url, lead.found_on, lead.guessed))
        return fresh

    def read(self, lead: SitemapLead, fetch: Fetch) -> Iterator[Lead | SitemapLead]:
        if problem := fetch.refusal or fetch.failure or _problem_of(fetch.status):
            return self._unread(lead, fetch, problem, fetch.detail or f"status {fetch.status}")
        try:
            sitemap = read_sitemap(fetch.body, fetch.url)
        except UnreadableError as error:
            return self._unread(lead, fetch, error.reason, str(error))
        self._decide(lead, fetch, Outcome.REJECTED, Reason.SITEMAP)
        for entry in sitemap.bad_entries:
            self._note_invalid(entry, lead.url)
        for page in sitemap.pages:
            url = normalize(page.url) or page.url
            self._frontier.in_sitemaps[url] = page.modified_at or self._frontier.in_sitemaps.get(url)
            yield Lead(url, lead.url)
            if (original := page_copied_by(url)) and self._run.policy.scope.judge(original).rule:
                yield Lead(original, lead.url)
        yield from self.unseen(SitemapLead(url, lead.url) for url in sitemap.sitemaps)

    def _unread(self, lead: SitemapLead, fetch: Fetch, problem: Reason, detail: str) -> None:
        before = self._known.get(lead.url)
        if fetch.refusal and not (fetch.via and before):
            if before or not lead.guessed:  # one that the policy refuses is no failure
                advice = "list it under `sitemaps` to have it read" if problem in _UNLISTED and not fetch.via else ""
                self._decide(lead, fetch, Outcome.REJECTED, Reason.REDIRECT_REFUSED if fetch.via else problem, advice)
        elif problem in _ABSENT and (before is None or (lead.guessed and before is Reason.SITEMAP_FAILED)):
            if before or not lead.guessed:
                self._decide(lead, fetch, Outcome.REJECTED, problem, detail)
        elif before or not lead.guessed:
            self.failed.append(lead.url)
            self._decide(lead, fetch, Outcome.FAILED, Reason.SITEMAP_FAILED, f"{problem}: {detail}")

    def _note_invalid(self, entry: str, found_on: str | None) -> None:
        self._run.effects.note(Decision(clipped(entry), Outcome.REJECTED, Reason.INVALID_URL, found_on=found_on))

    def _decide(self, lead: SitemapLead, fetch: Fetch, outcome: Outcome, reason: Reason, detail: str = "") -> None:
        if reason is Reason.UNSUPPORTED_TYPE and self._run.policy.scope.judge(lead.url).rule:
            self._frontier.put_off.setdefault(lead.url, Lead(lead.url, lead.found_on))  # a page of contents
            return
        self._frontier.seen.add(lead.url)
        redirects = (*fetch.via, fetch.url)[1:]
        self._run.effects.note(Decision(lead.url, outcome, reason, detail, lead.found_on, redirects))


def _problem_of(status: int) -> Reason | None:
    return None if status == 200 else Reason.NOT_FOUND if status in (404, 410) else Reason.SERVER_ERROR
