"""The spider behind every policy file."""

import asyncio
import os
from collections.abc import AsyncIterator, Iterator
from importlib.metadata import version
from typing import Any, ClassVar, Self, cast

from scrapy import Request, Spider, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import DontCloseSpider
from scrapy.http import HtmlResponse, Response
from scrapy.settings import BaseSettings
from twisted.python.failure import Failure

from supportcrawl import resolver, wiring
from supportcrawl.downloadermiddlewares.pace import PaceMiddleware
from supportcrawl.downloadermiddlewares.robots import RobotsMiddleware
from supportcrawl.errors import SupportcrawlError, UsageError
from supportcrawl.ingest.candidate import Candidate, Fetch
from supportcrawl.ingest.crawl import Crawl
from supportcrawl.ingest.frontier import Lead
from supportcrawl.ingest.sitemaps import SitemapLead
from supportcrawl.ingest.tally import Summary
from supportcrawl.items import PageItem
from supportcrawl.locations import data_folder
from supportcrawl.policy.addresses import host_of, is_loopback, normalize
from supportcrawl.policy.credentials import Credentials
from supportcrawl.policy.robots import AGENT
from supportcrawl.policy.scope import Purpose
from supportcrawl.policy.site import Policy
from supportcrawl.reasons import Reason
from supportcrawl.spiders import answers
from supportcrawl.store import Store

POLITE_CONCURRENCY, LOOPBACK_CONCURRENCY = 4, 16


class SiteSpider(Spider):
    """Discovers a site by robots.txt, sitemaps and links, and hands each answer to the pipelines.

    A subclass takes the `name` of its policy file. It can yield requests of its own from `start` or `parse`;
    they pass the same gates.
    """

    policy: ClassVar[Policy]  # bound by the spider loader
    job: Crawl
    credentials: Credentials

    def __init__(
        self, *, dry_run: object = False, withdraw_unlisted: object = False, only: tuple[str, ...] = (), **kwargs: Any
    ) -> None:
        if unknown := [name for name in kwargs if hasattr(SiteSpider, name) or name in SiteSpider.__annotations__]:
            raise UsageError(f"{unknown[0]} cannot be given as a spider argument")
        super().__init__(**kwargs)
        self._options: dict[str, Any] = {
            "dry_run": _flag(dry_run),
            "withdraw_unlisted": _flag(withdraw_unlisted),
            "only": only,
        }
        self.summary: Summary | None = None
        self.start_error: SupportcrawlError | None = None
        self._closing: asyncio.Task[None] | None = None

    @classmethod
    def update_settings(cls, settings: BaseSettings) -> None:
        network = cls.policy.file.network
        local = all(is_loopback(host_of(origin)) for origin in cls.policy.scope.origins)
        about = f"knowledge base of a support bot{f'; {network.contact}' if network.contact else ''}"
        values = {
            "CONCURRENT_REQUESTS": network.concurrency or (LOOPBACK_CONCURRENCY if local else POLITE_CONCURRENCY),
            "DOWNLOAD_TIMEOUT": network.timeout.total_seconds(),
            "USER_AGENT": f"{AGENT}/{version('supportcrawl')} ({about})",
        }
        settings.setdict(values, priority="spider")
        super().update_settings(settings)

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        spider = super().from_crawler(crawler, *args, **kwargs)
        crawler.signals.connect(spider._open, signals.spider_opened)
        crawler.signals.connect(spider._take_leftovers, signals.spider_idle)
        crawler.signals.connect(spider._crashed, signals.item_error)
        crawler.signals.connect(spider._crashed, signals.spider_error)
        crawler.signals.connect(spider._close, signals.spider_closed)
        return spider

    async def start(self) -> AsyncIterator[Any]:
        # Sitemaps come first, so that a page has its listed date however it is reached.
        listed = await self._read_sitemaps() if self.job.reads_sitemaps else []
        for lead in (*self.job.start(), *listed):
            if request := self.request(lead):
                yield request

    def parse(self, response: Response, **kwargs: Any) -> Iterator[Any]:
        fetch = answers.from_response(response)
        fetch.body = self.credentials.scrub(fetch.body)
        lead = response.meta.get("lead") or Lead(response.url)
        if (
            self.policy.file.render == "always"
            and fetch.status == 200
            and not fetch.rendered
            and isinstance(response, HtmlResponse)
        ):
            return self._render(fetch, lead)
        leads, feeds = self.job.survey(fetch, lead)
        yield PageItem(Candidate(fetch), lead)
        yield from filter(None, map(self.request, leads))
        yield from map(self._sitemap_request, self.job.sitemaps.unseen(SitemapLead(url, fetch.url) for url in feeds))

    def parse_failure(self, failure: Failure) -> Iterator[Any]:
        request = failure.request
        fetch, lead = answers.from_error(failure.value, request), request.meta["lead"]
        if fetch.failure is not Reason.STOPPED:
            self.job.survey(fetch, lead)
            yield PageItem(Candidate(fetch), lead)

    def request(self, lead: Lead) -> Request | None:
        if url := normalize(lead.url):
            return Request(url, errback=self.parse_failure, meta={"lead": lead, "revalidate": True})
        self.job.frontier.take(lead, now=True)  # for its decision
        return None

    async def download(self, url: str, purpose: Purpose) -> Fetch:
        """One answer, outside the queue but through every gate."""
        chain: list[Request] = []
        request = Request(url, meta={"purpose": purpose, "hops": chain})
        try:
            return answers.from_response(await self.crawler.engine.download_async(request))
        except Exception as error:
            return answers.from_error(error, chain[-1] if chain else request)

    def settled(self, item: PageItem) -> None:
        if item.candidate.wants_browser:
            self._render(item.candidate.fetch, item.lead)
        self.job.answered(item.candidate, item.lead)
        if self.job.run.error:
            self._shut_down("error")

    def stop(self, alert: str, message: str) -> None:
        self.job.run.alert(alert, message)
        self._shut_down(alert)

    @property
    def stopping(self) -> bool:
        return self._closing is not None or not self.crawler.engine.running

    @property
    def pace(self) -> PaceMiddleware:
        return cast("PaceMiddleware", self.crawler.get_downloader_middleware(PaceMiddleware))

    async def _read_sitemaps(self) -> list[Lead]:
        robots = cast("RobotsMiddleware", self.crawler.get_downloader_middleware(RobotsMiddleware))
        named: list[SitemapLead] = []
        for origin in self.policy.scope.origins:
            if rules := await robots.of(origin):
                named += (SitemapLead(url, f"{origin}/robots.txt") for url in rules.sitemaps)
        waiting, listed = self.job.sitemaps.first(named), []
        while waiting and not self.stopping:
            batch, waiting = waiting[:POLITE_CONCURRENCY], waiting[POLITE_CONCURRENCY:]
            fetches = await asyncio.gather(*(self.download(lead.url, Purpose.SITEMAP) for lead in batch))
            for found in (
                found for pair in zip(batch, fetches, strict=True) for found in self.job.sitemaps.read(*pair)
            ):
                if isinstance(found, Lead):
                    listed.append(found)
                else:
                    waiting.append(found)
        return listed

    def _sitemap_request(self, lead: SitemapLead) -> Request:
        return Request(
            lead.url, self._parse_feed, errback=self._parse_feed, meta={"purpose": Purpose.SITEMAP, "sitemap": lead}
        )

    def _parse_feed(self, answer: Any) -> Iterator[Any]:
        request = answer.request
        fetch = (
            answers.from_error(answer.value, request) if isinstance(answer, Failure) else answers.from_response(answer)
        )
        for found in self.job.sitemaps.read(request.meta["sitemap"], fetch):
            if following := self.request(found) if isinstance(found, Lead) else self._sitemap_request(found):
                yield following

    def _render(self, shell: Fetch, lead: Lead) -> None:
        meta = {"lead": lead, "render": shell, "download_handler": "browser", "redirect_urls": list(shell.via)}
        if not self.stopping:
            self.crawler.engine.crawl(Request(shell.url, errback=self.parse_failure, meta=meta, priority=1))

    async def _open(self) -> None:
        try:
            wiring.check(self.crawler)
            self.credentials = Credentials(self.policy, os.environ)
            self.job = Crawl(
                Store.for_run(data_folder(), dry_run=self._options["dry_run"]), self.policy, **self._options
            )
        except SupportcrawlError as error:
            self.start_error = error
        finally:
            if not hasattr(self, "job"):
                await self.crawler.engine.close_spider_async(reason="not started", error=True)
        if self.policy.file.network.allow_private:
            file = self.policy.file
            resolver.private_allowed.update(map(host_of, (*self.policy.scope.origins, *file.sitemaps, *file.assets)))

    def _take_leftovers(self) -> None:
        try:
            requests = [] if self.stopping else list(filter(None, map(self.request, self.job.leftovers())))
        except Exception:
            return self._crashed(Failure())
        for request in requests:
            self.crawler.engine.crawl(request)
        if requests:
            raise DontCloseSpider
        return None

    def _crashed(self, failure: Failure) -> None:
        self.job.run.crashed(failure.value)
        self._shut_down("error")

    def _shut_down(self, reason: str) -> None:
        self._closing = self._closing or asyncio.ensure_future(
            self.crawler.engine.close_spider_async(reason=reason, error=True)
        )

    async def _close(self, reason: str) -> None:
        if hasattr(self, "job"):
            stopped_by = reason if reason != "finished" else "error" if self._closing else None
            self.summary = await asyncio.to_thread(self.job.finish, stopped_by)


def _flag(value: object) -> bool:
    """`scrapy crawl -a` gives text."""
    return str(value).lower() in ("true", "1", "yes")
