"""Decisions, and the story of a page, a chunk or an answer."""

from typing import Annotated, Literal

from fastapi import APIRouter, Form, Response

from supportcrawl.curation.stories import QueryStory
from supportcrawl.curation.targets import Extent, Target
from supportcrawl.reasons import Reason
from supportcrawl.records import Outcome
from supportcrawl.server.console.visits import OWN_FORM, TheDesk, TheVisit
from supportcrawl.server.desk.paging import Piece
from supportcrawl.server.operating_forms import Text

router = APIRouter()


@router.get("/pages")
def decisions(
    visit: TheVisit,
    desk: TheDesk,
    q: Text = "",
    site: Text = "",
    outcome: Outcome | Literal[""] = "",
    reason: Reason | Literal[""] = "",
    after: Text = "",
) -> Response:
    listing = desk.decisions(Piece(after), site, q, outcome or None, reason or None)
    filters = {"q": q, "site": site, "outcome": outcome, "reason": reason}
    return visit.page("pages", sites=desk.sites, filters=filters, listing=listing, after=after)


@router.get("/why")
def why(visit: TheVisit, desk: TheDesk, subject: Text, site: Text = "") -> Response:
    stories = desk.why(subject)
    story = next((each for each in stories if getattr(each, "site", None) == site), stories[0])
    if isinstance(story, QueryStory):
        return visit.page("query", story=story, weighed=desk.weighed(story.detail))
    return visit.page("page", story=story, others=[each for each in stories if each is not story])


@router.get("/diff")
def difference(visit: TheVisit, desk: TheDesk, url: Text, site: Text = "", old: Text = "", new: Text = "") -> Response:
    return visit.page("difference", site=site, difference=desk.page_difference(url, old, new, site))


@router.post("/revoke", dependencies=OWN_FORM)
def revoke(visit: TheVisit, desk: TheDesk, url: Text, site: Text, why: Annotated[Text, Form()] = "") -> Response:
    desk.revoke([Target.of(Extent.PAGE, url)], why)
    return visit.go("/why", subject=url, site=site, done="revoked")


@router.post("/reinstate", dependencies=OWN_FORM)
def reinstate(visit: TheVisit, desk: TheDesk, url: Text, site: Text, why: Annotated[Text, Form()] = "") -> Response:
    result = desk.reinstate(Target.of(Extent.PAGE, url), why)
    waits = any(effect.put_off or effect.alerts for effect in result.effects)
    done = "blocked" if result.blocked or not result.lifted else "put_off" if waits else "reinstated"
    return visit.go("/why", subject=url, site=site, done=done)
