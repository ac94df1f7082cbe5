"""Back to the pages as a run left them. Old bytes are admitted again under today's policy, and pinned."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import datetime

from sqlalchemy import Connection, select

from supportcrawl.curation.diff import reads_alike
from supportcrawl.curation.locating import decision_on, locate
from supportcrawl.curation.replay import carry_out
from supportcrawl.curation.runs import RunRecord, live_at, run_of
from supportcrawl.errors import UsageError
from supportcrawl.extract import PARSER_VERSION
from supportcrawl.extract.document import read
from supportcrawl.ingest import steps
from supportcrawl.ingest.candidate import Candidate, Fetch
from supportcrawl.ingest.identity import content_hash_of
from supportcrawl.ingest.run import Run
from supportcrawl.ingest.tally import Summary
from supportcrawl.ledger import pages
from supportcrawl.ledger.rows import Page, Revision, Source, from_row
from supportcrawl.ledger.schema import revisions
from supportcrawl.policy import admission
from supportcrawl.policy.site import Freshness, Policy
from supportcrawl.reasons import Reason
from supportcrawl.records import Decision, Kind, Outcome, Terms, UnreadableError, now
from supportcrawl.store import Store

_BYTES_LOST = "its stored bytes are lost"


@dataclass(frozen=True, slots=True)
class RolledBack:
    summary: Summary  # a dry run's `decisions` are the pages that it would restore or withdraw
    not_restored: list[Decision]  # these pages stay as they are


@dataclass(frozen=True, slots=True)
class _Old:
    id: int
    revision: Revision


@dataclass(frozen=True, slots=True)
class _Present:
    """What the source says now."""

    source: Source
    content_hash: str
    terms: Terms

    @property
    def hashes(self) -> str:
        return f"{self.source.raw_hash} {self.content_hash}"


def roll_back(
    store: Store, policy: Policy, run_id: int, urls: Collection[str] = (), *, dry_run: bool = False
) -> RolledBack:
    """With `urls`, only those pages."""
    target = run_of(store, policy.site, run_id)
    if now() - target.ended_at > policy.file.retention.revisions:
        # A page whose revision has been let go would look like one added since, and be withdrawn.
        raise UsageError(f"Run {run_id} is older than `retention.revisions`, so its revisions are no longer all kept.")
    with store.ledger.reading() as db:
        only = {_identity_at(db, policy.site, url) for url in urls}
    rollback = _Rollback(Run(store, policy, "rollback", dry_run=dry_run), target, only)
    summary = carry_out(rollback.run, lambda _: rollback.work())
    changes = [each for each in summary.decisions if each.outcome in (Outcome.ACCEPTED, Outcome.WITHDRAWN)]
    return RolledBack(replace(summary, decisions=changes), sorted(rollback.not_restored, key=lambda each: each.url))


class _Rollback:
    def __init__(self, run: Run, target: RunRecord, only: set[str]) -> None:
        self.run, self._target, self._only = run, target, only
        self.not_restored: list[Decision] = []

    def work(self) -> None:
        run = self.run
        with run.store.ledger.reading() as db:
            then = _follow_moves(db, run, _left_at(db, run.site, self._target.ended_at))
            current = {live.revision.identity: live.revision for live in pages.live(db, revisions.c.site == run.site)}
        restoring = []
        for page in list(run.book.pages.values()):
            if self._only and page.identity not in self._only:
                continue
            if (old := then.get(page.identity)) is None:
                if page.published:
                    self._take_back(page)
            elif page.served and reads_alike(old.revision, current[page.identity]) and not self._pin_ended(page):
                run.tally.note([Decision(page.url, Outcome.UNCHANGED, Reason.NOT_MODIFIED)])
            elif present := self._present(page):
                restoring.append((page, old, present))
                # Its present text is about to go, so no restored page may count as a duplicate of it.
                run.book.put(replace(page, pinned_over=present.hashes))
        for page, old, present in restoring:
            if run.error:
                return
            run.wait_for_room()
            self._restore(page, old, present)

    def _pin_ended(self, page: Page) -> bool:
        policy = self.run.policy
        if not (page.pinned_over and page.verified_at and (rule := policy.scope.judge(page.url).rule)):
            return False
        return policy.freshness(rule, page.verified_at, None, now()) is not Freshness.FRESH

    def _take_back(self, page: Page) -> None:
        run, source = self.run, self.run.source(page.url)
        over = page.pinned_over or f"{source.raw_hash if source else page.raw_hash} {page.content_hash}"
        detail = f"not there in run {self._target.run}"
        rule = run.policy.scope.judge(page.url).decided_by
        made = Decision(
            page.url,
            Outcome.WITHDRAWN,
            Reason.ROLLED_BACK,
            detail,
            self._latest(page).found_on,
            (),
            rule,
            page.identity,
        )
        run.effects.take_back(page, over, made)

    def _present(self, page: Page) -> _Present | None:
        """None, with the page counted as not restored, unless the source still publishes an article there."""
        run, verdict = self.run, self.run.policy.scope.judge(page.url)
        if verdict.rule is None:
            return self._leave(page, verdict.refusal)
        source = run.source(page.url)
        if source is None or source.reason == Reason.DUPLICATE:
            return self._leave(page)
        if (body := run.raw.get(source.raw_hash)) is None:
            return self._leave(page, Reason.UNREADABLE, f"{_BYTES_LOST}; crawl first")
        try:
            document = read(body, page.url, source.headers.get("content-type", ""), run.policy.selectors)
        except UnreadableError as error:
            return self._leave(page, error.reason, str(error))
        if document.kind is not Kind.ARTICLE:
            return self._leave(page)
        if refusal := admission.refuse(run.policy, verdict.rule, document, source.headers.get("x-robots-tag"), None):
            return self._leave(page, refusal.reason, refusal.detail)
        return _Present(source, content_hash_of(document), admission.admit(run.policy, verdict.rule, document).terms)

    def _restore(self, page: Page, old: _Old, present: _Present) -> None:
        run, revision = self.run, old.revision
        if (body := run.raw.get(revision.raw_hash)) is None:
            return self._leave(page, Reason.UNREADABLE, _BYTES_LOST)
        fetch = Fetch(page.url, headers=revision.headers, body=body, found_on=self._latest(page).found_on)
        fetch.listed_at, fetch.stored, fetch.restoring_over = revision.modified_at, True, present.hashes
        candidate = Candidate(fetch)
        for step in steps.STEPS[: steps.STEPS.index(steps.chunk)]:
            if not candidate.settled:
                step(run, candidate)
        if candidate.settled:
            return self._leave(page, Reason.NEEDS_BROWSER if candidate.wants_browser else run.tally.latest[page.url][1])
        terms = candidate.admission.terms
        if present.terms.access not in (terms.access, candidate.rule.access):
            return self._leave(page, Reason.NARROWER_VISIBILITY, f"the source now keeps it for {present.terms.access}")
        if (candidate.content_hash, terms) == (present.content_hash, present.terms):
            # The source says this very thing, so there is nothing to hold back.
            candidate.page = replace(candidate.page, pinned_over=None, verified_at=present.source.confirmed_at)
        self._publish(candidate, old)
        return None

    def _publish(self, candidate: Candidate, old: _Old) -> None:
        run, revision, page = self.run, old.revision, candidate.page
        if (page.identity, page.content_hash, PARSER_VERSION) == (
            revision.identity,
            revision.content_hash,
            revision.parser,
        ):
            # Cut again, it could keep blocks that it then shared with other pages, and they would need embedding.
            with run.store.ledger.reading() as db:
                candidate.chunks = pages.chunks_of(db, [old.id])[old.id]
        else:
            steps.chunk(run, candidate)
        if candidate.settled:
            self._leave(page, Reason.NO_TEXT)
        else:
            steps.index(run, candidate)

    def _leave(self, page: Page, reason: Reason | None = None, detail: str = "") -> None:
        """Without a reason, the latest decision on the page gives it."""
        if reason is None:
            latest = self._latest(page)
            reason, detail = latest.reason, latest.detail
        left = Decision(page.url, Outcome.REJECTED, reason, detail, identity=page.identity)
        self.run.tally.note([left])
        self.not_restored.append(left)

    def _latest(self, page: Page) -> Decision:
        with self.run.store.ledger.reading() as db:
            return decision_on(db, self.run.site, page.url) or Decision(page.url, Outcome.REJECTED, Reason.UNLISTED)


def _left_at(db: Connection, site: str, moment: datetime) -> dict[str, _Old]:
    rows = db.execute(select(revisions).where(revisions.c.site == site, live_at(moment)))
    return {row.identity: _Old(row.id, from_row(Revision, row)) for row in rows}


def _follow_moves(db: Connection, run: Run, then: dict[str, _Old]) -> dict[str, _Old]:
    """A page that has moved since gets its old text at its new address, and does not count as added."""
    for identity, old in list(then.items()):
        if (page := run.book.pages.get(identity)) and not page.published:
            for found in locate(db, page.url, run.site):
                if found.identity and found.identity not in then and found.identity in run.book.pages:
                    then[found.identity] = old
                    del then[identity]
    return then


def _identity_at(db: Connection, site: str, url: str) -> str:
    for found in locate(db, url, site):
        if found.identity:
            return found.identity
    raise UsageError(f"{site} has no page at {url}. `supportcrawl why` says what became of an address.")
