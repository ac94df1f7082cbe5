"""A process that stays up with the model warm, and runs spiders as events arrive and sites fall due."""

import asyncio
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

from supportcrawl.errors import SiteBusyError, SupportcrawlError
from supportcrawl.in_force import policies_in_force
from supportcrawl.ingest import schedule
from supportcrawl.ingest.embedding import warm_model
from supportcrawl.launch import Result, new_process, result_of
from supportcrawl.ledger import events
from supportcrawl.locations import data_folder
from supportcrawl.records import now
from supportcrawl.store import Store, model_for

EVENTS_EVERY_SECONDS = 0.1
SCHEDULE_EVERY_SECONDS = 30
CHECKS_AT_ONCE = 4  # beside one whole crawl, so that no event waits for the crawl of another site
_PAUSE_WHEN_BUSY_SECONDS, _PAUSE_AFTER_ERROR_SECONDS = 1, 30

Task = tuple[str, Sequence[str]]  # a site, and the only addresses to check, or none for all


class Worker:
    def __init__(self, report: Callable[[Result], None], *, crawls_due: bool) -> None:
        self._report, self._crawls_due = report, crawls_due
        self._policies, self._store = policies_in_force(), Store(data_folder())
        self._process = new_process()
        self._running: dict[str, Sequence[str]] = {}
        self._paused_until: dict[str, float] = {}
        self._schedule_at = 0.0
        self._stopping = False

    def run(self) -> None:
        """Until SIGTERM or Ctrl-C."""
        from twisted.internet import reactor

        self._warm_up()
        watching = asyncio.ensure_future(self._watch())
        watching.add_done_callback(lambda _: self._stopping or reactor.stop())
        reactor.addSystemEventTrigger("before", "shutdown", setattr, self, "_stopping", True)
        self._process.start(stop_after_crawl=False)
        if watching.done():
            watching.result()

    def _warm_up(self) -> None:
        with suppress(SupportcrawlError):  # the first run reports it, and can still withdraw pages
            if entry := self._store.index_entry():
                self._store.table(entry)
                warm_model(model_for(entry))

    async def _watch(self) -> None:
        while not self._stopping:
            try:
                for site, only in await asyncio.to_thread(self._tasks):
                    if self._has_room(site, only):
                        self._start(site, only)
            except SupportcrawlError as error:
                self._report(error)
                await asyncio.sleep(5)
            await asyncio.sleep(EVENTS_EVERY_SECONDS)

    def _tasks(self) -> Sequence[Task]:
        with self._store.ledger.reading() as db:
            if not self._crawls_due or time.monotonic() < self._schedule_at:
                return list(events.due(db, now()).items())
            self._schedule_at = time.monotonic() + SCHEDULE_EVERY_SECONDS
            return schedule.due(db, self._policies, self._policies.files(), now(), self._report)

    def _has_room(self, site: str, only: Sequence[str]) -> bool:
        if self._stopping or site in self._running or time.monotonic() < self._paused_until.get(site, 0):
            return False
        alike = sum(bool(other) == bool(only) for other in self._running.values())
        return alike < (CHECKS_AT_ONCE if only else 1)

    def _start(self, site: str, only: Sequence[str]) -> None:
        try:
            crawler = self._process.create_crawler(site)
        except SupportcrawlError as error:
            return self._ended(site, error)
        self._running[site] = only
        self._process.crawl(crawler, only=only).add_done_callback(lambda _: self._ended(site, result_of(crawler)))
        return None

    def _ended(self, site: str, result: Result) -> None:
        if self._running.pop(site, None) == ():
            self._schedule_at = 0  # the next site that is due need not wait
        if isinstance(result, SiteBusyError):
            self._paused_until[site] = time.monotonic() + _PAUSE_WHEN_BUSY_SECONDS
            return
        if isinstance(result, SupportcrawlError) or any(alert.code == "error" for alert in result.alerts):
            self._paused_until[site] = time.monotonic() + _PAUSE_AFTER_ERROR_SECONDS
        elif any(alert.code == "stopped" for alert in result.alerts):
            self._stopping = True
        self._report(result)
