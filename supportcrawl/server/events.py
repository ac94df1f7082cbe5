"""The endpoint that content systems call when a page changes."""

import os
from collections.abc import Mapping
from typing import Annotated

from fastapi import APIRouter, HTTPException, Request
from fastapi.exceptions import RequestValidationError
from pydantic import AliasChoices, AliasPath, BaseModel, Field, ValidationError
from sqlalchemy import select
from standardwebhooks.webhooks import EmptyWebhookSecretError, Webhook, WebhookVerificationError
from starlette.concurrency import run_in_threadpool

from supportcrawl.curation.announcing import EventType, Receipt, announce
from supportcrawl.errors import NotFoundError, PolicyError
from supportcrawl.ledger.schema import pages
from supportcrawl.policy.credentials import VARIABLE
from supportcrawl.policy.site import Policy
from supportcrawl.policy.values import Lower
from supportcrawl.records import now
from supportcrawl.server.callers import TheService
from supportcrawl.server.responses import Record
from supportcrawl.server.service import Service
from supportcrawl.sources.desk import Desk
from supportcrawl.sources.desks import desk_of
from supportcrawl.sources.webhooks import SignatureError, addresses_for, read_cue

router = APIRouter(prefix="/v1", tags=["Content systems"])


class Event(BaseModel):
    type: Annotated[EventType, Lower]
    url: str = Field(validation_alias=AliasChoices("url", AliasPath("data", "url")))


_SCHEMA = {
    "type": "object",
    "required": ["type", "url"],
    "properties": {"type": {"enum": list(EventType)}, "url": {"type": "string", "format": "uri"}},
}


@router.post(
    "/events/{site}",
    status_code=202,
    response_model=Receipt,
    openapi_extra={"requestBody": {"required": True, "content": {"application/json": {"schema": _SCHEMA}}}},
)
async def take_event(site: str, request: Request, service: TheService) -> Record:
    """A change to one page, signed as Standard Webhooks with the policy's `events.secret`. It needs no key.

    A site whose source is Zendesk or Intercom also takes that help desk's own webhook.

    The event is stored, and an updated or deleted page is no longer served, before this answers.
    """
    receipt = await run_in_threadpool(_take, service, site, dict(request.headers), await request.body())
    request.app.state.fetcher.start()
    return Record(receipt, 202)


def _take(service: Service, site: str, headers: Mapping[str, str], body: bytes) -> Receipt:
    policy = service.policies.get(site) if site in service.policies.files() else None
    if not (policy and policy.file.events):
        raise NotFoundError("No site of this name takes events. Its policy needs `events: {secret: ...}`.")
    if (desk := desk_of(policy)) and desk.signature_header in headers:
        return _take_from_desk(service, policy, desk, headers, body)
    try:
        Webhook(secret_of(policy)).verify(body, dict(headers), json_parse=False)
    except (ValueError, EmptyWebhookSecretError):
        raise PolicyError(f"{site}: events.secret must be base64, like whsec_ and then 32 random bytes.") from None
    except WebhookVerificationError as error:
        raise HTTPException(401, f"The event's signature is refused: {error}.") from None
    try:
        event = Event.model_validate_json(body.removeprefix(b"\xef\xbb\xbf"))
    except ValidationError as error:
        raise RequestValidationError(error.errors()) from None
    return announce(service.store.ledger, policy, headers["webhook-id"], event.type, event.url)


def _take_from_desk(service: Service, policy: Policy, desk: Desk, headers: Mapping[str, str], body: bytes) -> Receipt:
    try:
        cue = read_cue(desk, headers, body, secret_of(policy), now())
    except SignatureError as error:
        raise HTTPException(401, f"The event's signature is refused: {error}.") from None
    if cue is None:  # a vote or a comment; an error would make the help desk stop sending
        return Receipt(repeated=False)
    ledger = service.store.ledger
    with ledger.reading() as db:
        known = db.scalars(select(pages.c.url).where(pages.c.site == policy.site, pages.c.url.contains(cue.key.id)))
        urls = addresses_for(desk, cue, policy, known)
    receipts = [announce(ledger, policy, cue.message, EventType(cue.kind), url) for url in urls]
    suspended = sorted({url for receipt in receipts for url in receipt.suspended})
    return Receipt(bool(receipts) and all(receipt.repeated for receipt in receipts), suspended)


def secret_of(policy: Policy) -> str:
    assert policy.file.events
    written = policy.file.events.secret
    if unset := [name for name in VARIABLE.findall(written) if not os.environ.get(name, "").strip()]:
        raise PolicyError(f"{policy.site}: its events need the environment variable {unset[0]}; set it")
    return VARIABLE.sub(lambda variable: os.environ[variable[1]].strip(), written)
