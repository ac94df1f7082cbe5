"""The reads and operator actions of the command line, over HTTP. The desk holds each to its caller's key."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query

from supportcrawl.curation.diff import Difference
from supportcrawl.curation.directory import Entry
from supportcrawl.curation.erase import Erased
from supportcrawl.curation.gaps import Gap
from supportcrawl.curation.holds import Hold
from supportcrawl.curation.review import Case, Waiting
from supportcrawl.curation.revoke import Revoked, Standing
from supportcrawl.curation.runs import ManifestEntry, RunRecord
from supportcrawl.curation.status import Health, SiteReport
from supportcrawl.curation.stories import Story
from supportcrawl.reasons import Reason
from supportcrawl.records import Outcome
from supportcrawl.server.callers import TheService, Viewer
from supportcrawl.server.desk import Desk
from supportcrawl.server.desk.acting import HoldEvent, Reinstated
from supportcrawl.server.desk.paging import Listing
from supportcrawl.server.desk.reading import Exported
from supportcrawl.server.desk.results import Ran
from supportcrawl.server.desk.reviewing import Reviewed
from supportcrawl.server.operating_forms import (
    Approval,
    Erasure,
    OnlySite,
    OnlyTenant,
    Paged,
    Replay,
    Rollback,
    Ruling,
    RunNumber,
    Text,
    Verdict,
)

router = APIRouter(prefix="/v1")


def _desk(service: TheService, caller: Viewer) -> Desk:
    return Desk(service.store, service.policies, caller)


TheDesk = Annotated[Desk, Depends(_desk)]


@router.get("/sites", tags=["Sites"])
def status(desk: TheDesk, piece: Paged, tenant: OnlyTenant = None) -> Listing[Health]:
    """What each site serves, how fresh that is, and how its last run went."""
    return desk.health(piece, tenant)


@router.get("/sites/{site}", tags=["Sites"])
def report(desk: TheDesk, site: str) -> SiteReport:
    """A site's addresses by outcome and reason, its freshness, and the first 100 changes of its last run."""
    return desk.report(site)


@router.get("/runs", tags=["Sites"])
def runs(desk: TheDesk, piece: Paged, site: OnlySite = None) -> Listing[RunRecord]:
    """Runs, the newest first."""
    return desk.runs(piece, site)


@router.get("/sites/{site}/runs/{run}", tags=["Sites"])
def run(desk: TheDesk, site: str, run: RunNumber) -> RunRecord:
    """One run, with its counts and alerts."""
    return desk.run(site, run)


@router.get("/sites/{site}/runs/{run}/manifest", tags=["Sites"])
def manifest(desk: TheDesk, piece: Paged, site: str, run: RunNumber) -> Listing[ManifestEntry]:
    """The revisions and chunks that a run left live."""
    return desk.manifest(piece, site, run)


@router.get("/sites/{site}/runs/{run}/diff", tags=["Sites"])
def run_diff(
    desk: TheDesk,
    piece: Paged,
    site: str,
    run: RunNumber,
    since: Annotated[int | None, Query(ge=1, description="Compare with this run, not the one before.")] = None,
) -> Listing[Difference]:
    """The pages that a run added, changed or removed, each with a unified diff."""
    return desk.run_differences(piece, site, run, since)


@router.post("/sites/{site}/replay", tags=["Sites"])
def replay(desk: TheDesk, site: str, form: Replay) -> Ran:
    """Read a site's stored bytes again under today's parser and policy, with no request. Role: operator."""
    return desk.replay(site, dry_run=form.dry_run)


@router.post("/sites/{site}/rollback", tags=["Sites"])
def rollback(desk: TheDesk, site: str, form: Rollback) -> Ran:
    """Serve a site's pages as a run left them, until their source changes again. Role: operator."""
    return desk.roll_back(site, form.run, form.urls, dry_run=form.dry_run)


@router.get("/decisions", tags=["Pages"])
def decisions(
    desk: TheDesk,
    piece: Paged,
    site: OnlySite = None,
    q: Annotated[Text, Query(description="Words that must be in the address or the title.")] = "",
    outcome: Outcome | None = None,
    reason: Reason | None = None,
) -> Listing[Entry]:
    """The latest decision on each address."""
    return desk.decisions(piece, site, q, outcome, reason)


@router.get("/why", tags=["Pages"])
def why(
    desk: TheDesk, subject: Annotated[Text, Query(description="An address, a chunk id or a query id.")]
) -> list[Story]:
    """The chain from discovery to citation. An address has a story for each site that knows it."""
    return desk.why(subject)


@router.get("/diff", tags=["Pages"])
def page_diff(
    desk: TheDesk, url: Text, old: Text | None = None, new: Text | None = None, site: OnlySite = None
) -> Difference:
    """Two revisions of a page, named by label or number. By default, its last edit."""
    return desk.page_difference(url, old, new, site)


@router.get("/export", tags=["Pages"])
def export(desk: TheDesk, piece: Paged, site: OnlySite = None) -> Listing[Exported]:
    """Every chunk that an asker within this key could be served now."""
    return desk.export(piece, site)


@router.get("/gaps", tags=["Pages"])
def gaps(
    desk: TheDesk, piece: Paged, tenant: OnlyTenant = None, days: Annotated[int, Query(ge=1, le=3650)] = 30
) -> Listing[Gap]:
    """The questions that got no source or a withheld one, grouped by meaning, the most asked first."""
    return desk.gaps(piece, days, tenant)


@router.get("/reviews", tags=["Review"])
def review_queue(desk: TheDesk, piece: Paged, site: OnlySite = None, reason: Reason | None = None) -> Listing[Waiting]:
    """The pages that wait for a person."""
    return desk.queue(piece, site, reason)


@router.get("/reviews/case", tags=["Review"])
def review_case(desk: TheDesk, url: Text, site: OnlySite = None) -> Case:
    """A page's findings, and how it differs from the text that was last served. Doubted values are masked."""
    return desk.case(url, site)


@router.post("/reviews/approve", tags=["Review"])
def approve(desk: TheDesk, form: Approval) -> Reviewed:
    """Approve the findings on some pages, or every finding with one reason. Role: operator."""
    return desk.review(_chosen(desk, form), form.why, approved=True, findings=form.findings)


@router.post("/reviews/reject", tags=["Review"])
def reject(desk: TheDesk, form: Verdict) -> Reviewed:
    """Reject the present text of some pages, or of every page with one reason. Role: operator."""
    return desk.review(_chosen(desk, form), form.why, approved=False)


@router.get("/revocations", tags=["Rulings"])
def revocations(desk: TheDesk, piece: Paged) -> Listing[Standing]:
    """The revocations that stand."""
    return desk.revocations(piece)


@router.post("/revocations", tags=["Rulings"])
def revoke(desk: TheDesk, form: Ruling) -> Revoked:
    """Stop serving pages at once, whatever is crawled, until they are reinstated. Role: operator."""
    return desk.revoke([form.target], form.why)[0]


@router.post("/revocations/lift", tags=["Rulings"])
def reinstate(desk: TheDesk, form: Ruling) -> Reinstated:
    """Lift a revocation, and serve its pages again if the policy admits them. Role: operator; admin if erased."""
    return desk.reinstate(form.target, form.why)


@router.post("/erasures", tags=["Rulings"])
def erase(desk: TheDesk, form: Erasure) -> Erased:
    """Revoke pages, and delete all that is stored of them. Pages in `held` are only revoked. Role: admin."""
    return desk.erase([form.target], form.why)[0]


@router.get("/holds", tags=["Rulings"])
def holds(desk: TheDesk, piece: Paged) -> Listing[Hold]:
    """The legal holds that stand."""
    return desk.holds(piece)


@router.get("/holds/history", tags=["Rulings"])
def hold_history(desk: TheDesk, piece: Paged) -> Listing[HoldEvent]:
    """Each placing and lifting of a hold, the oldest first."""
    return desk.hold_history(piece)


@router.post("/holds", tags=["Rulings"])
def place_hold(desk: TheDesk, form: Ruling) -> Hold:
    """Keep pages from erasure and retention. Role: admin."""
    return desk.place_holds([form.target], form.why)[0]


@router.post("/holds/lift", tags=["Rulings"])
def lift_hold(desk: TheDesk, form: Ruling) -> list[Hold]:
    """Lift a legal hold. Role: admin."""
    return desk.lift_holds([form.target], form.why)


def _chosen(desk: Desk, form: Verdict) -> list[Waiting]:
    if form.reason:
        return desk.waiting(form.site, form.reason)
    return list(dict.fromkeys(desk.doubted(url, form.site) for url in form.urls))
