"""The overview of all sites, one site, and one run."""

from collections import Counter
from collections.abc import Iterable

from fastapi import APIRouter, Response

from supportcrawl.curation.activity import ALERTED, CLEAN, Activity
from supportcrawl.curation.runs import RunState
from supportcrawl.curation.status import ClassFreshness, SiteStatus
from supportcrawl.retrieval.answers import Status
from supportcrawl.server.console.charts import Chart, stacked
from supportcrawl.server.console.visits import TheDesk, TheVisit
from supportcrawl.server.desk.paging import Piece
from supportcrawl.server.operating_forms import RunNumber, Text

DAYS = 14
_STATES = ("fresh", "late", "stale", "frozen")
_TONES = ("bad", "warn", "plain", "good")  # the most pressing first

router = APIRouter()


@router.get("/")
def overview(visit: TheVisit, desk: TheDesk, tenant: Text = "") -> Response:
    healths = desk.health(Piece(limit=len(desk.sites) + 1), tenant).items
    activity = desk.activity(DAYS, tenant=tenant)
    sites = [
        {
            "status": each.status,
            "tenant": desk.sites[each.status.site].tenant,
            "verdict": _verdict(each.status),
            "states": {state: sum(getattr(kind, state) for kind in each.classes) for state in _STATES},
            "runs": _runs_chart(activity, [each.status.site]),
        }
        for each in sorted(healths, key=lambda each: _TONES.index(_verdict(each.status)[0]))
    ]
    return visit.page(
        "overview",
        tenant=tenant,
        tenants=desk.tenants,
        sites=sites,
        statuses=[each.status for each in healths],
        classes=_by_class(kind for each in healths for kind in each.classes),
        runs=_runs_chart(activity, activity.runs),
        answers=stacked(_labels(activity), activity.answers, list(Status)),
        days=DAYS,
    )


@router.get("/sites/{site}")
def one_site(visit: TheVisit, desk: TheDesk, site: str, after: Text = "") -> Response:
    report = desk.report(site)
    return visit.page(
        "site",
        site=site,
        tenant=desk.sites[site].tenant,
        report=report,
        verdict=_verdict(report.status),
        classes=_by_class(report.classes),
        chart=_runs_chart(desk.activity(DAYS, site), [site]),
        runs=desk.runs(Piece(after, 15), site),
        after=after,
        days=DAYS,
    )


@router.get("/sites/{site}/runs/{run}")
def one_run(visit: TheVisit, desk: TheDesk, site: str, run: RunNumber, after: Text = "") -> Response:
    differences = desk.run_differences(Piece(after, 20), site, run)
    return visit.page("run", site=site, run=desk.run(site, run), differences=differences, after=after)


def _verdict(status: SiteStatus) -> tuple[str, str]:
    """A tone, and the most pressing thing to say."""
    if status.policy_problem:
        return "bad", "Policy broken"
    if status.last_run is None:
        return "plain", "Not crawled yet"
    if status.alerts or status.last_run.state is RunState.KILLED:
        return "bad", "Alert"
    if status.stale:
        return "warn", "Stale pages"
    if status.waiting_for_review:
        return "warn", "Needs review"
    if status.frozen:
        return "warn", "Frozen pages"
    return ("good", "Healthy") if status.served else ("warn", "Nothing served")


def _by_class(classes: Iterable[ClassFreshness]) -> dict[str, Counter[str]]:
    found: dict[str, Counter[str]] = {}
    for each in classes:
        found.setdefault(each.name, Counter()).update({state: getattr(each, state) for state in _STATES})
    return dict(sorted(found.items(), key=lambda pair: -pair[1].total()))


def _runs_chart(activity: Activity, sites: Iterable[str]) -> Chart:
    days: list[Counter[str]] = [Counter() for _ in activity.days]
    for site in sites:
        for day, counts in zip(days, activity.runs[site], strict=True):
            day.update(counts)
    return stacked(_labels(activity), days, (CLEAN, ALERTED))


def _labels(activity: Activity) -> list[str]:
    return [f"{day.day} {day:%b}" for day in activity.days]
