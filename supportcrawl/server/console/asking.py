"""Trying a question, and the questions that got no answer."""

from typing import Annotated

from fastapi import APIRouter, Form, Query, Response
from pydantic import BaseModel

from supportcrawl.errors import UsageError
from supportcrawl.retrieval.asking import Asking, attributes_in
from supportcrawl.retrieval.tenants import DEFAULT_TENANT
from supportcrawl.server.console.visits import OWN_FORM, TheDesk, TheVisit, Visit
from supportcrawl.server.desk import Desk
from supportcrawl.server.desk.paging import Piece
from supportcrawl.server.operating_forms import Text
from supportcrawl.server.responses import status_of, told

router = APIRouter()


class Question(BaseModel):
    question: Text = ""
    tenant: Text = DEFAULT_TENANT
    access: list[Text] = []
    as_of: Text = ""
    locale: Text = ""
    version: Text = ""
    attributes: Text = ""

    def asking(self) -> Asking:
        attributes = attributes_in(filter(str.strip, self.attributes.split(",")))
        terms: Asking = {"tenant": self.tenant, "access": self.access, "attributes": attributes}
        return terms | {"as_of": self.as_of or None, "locale": self.locale, "version": self.version}


@router.get("/ask")
def ask_form(visit: TheVisit, desk: TheDesk) -> Response:
    return _ask_page(visit, desk, Question(), latest=desk.latest_questions(10))


# A POST, so that a customer's question stays out of addresses and their logs.
@router.post("/ask", dependencies=OWN_FORM)
async def ask(visit: TheVisit, desk: TheDesk, form: Annotated[Question, Form()]) -> Response:
    return await visit.service.in_turn(lambda: _answer_page(visit, desk, form))


def _answer_page(visit: Visit, desk: Desk, form: Question) -> Response:
    try:
        answer, trace = desk.rehearse(visit.service.knowledge, form.question, form.asking())
    except UsageError as error:
        return _ask_page(visit, desk, form, status_of(error), problem=told(error, desk.caller))
    return _ask_page(visit, desk, form, answer=answer, trace=trace, weighed=desk.weighed(trace))


@router.get("/gaps")
def gaps(
    visit: TheVisit, desk: TheDesk, tenant: Text = "", days: Annotated[int, Query(ge=1, le=3650)] = 30, after: Text = ""
) -> Response:
    listing = desk.gaps(Piece(after, 25), days, tenant)
    return visit.page("gaps", tenants=desk.tenants, tenant=tenant, days=days, listing=listing, after=after)


def _ask_page(visit: Visit, desk: Desk, form: Question, status: int = 200, **shown: object) -> Response:
    return visit.page("ask", status, form=form, tenants=desk.tenants, labels=desk.labels(), **shown)
