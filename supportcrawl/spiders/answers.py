"""Scrapy's responses and failures, as the plain `Fetch` that the core reads."""

from scrapy import Request, exceptions
from scrapy.http import Response

from supportcrawl import resolver
from supportcrawl.component import Dropped, Refused
from supportcrawl.ingest.candidate import KEPT_HEADERS, Fetch
from supportcrawl.policy.addresses import host_of
from supportcrawl.reasons import Reason

_FAILURES: dict[type[BaseException], Reason] = {
    exceptions.DownloadTimeoutError: Reason.TIMEOUT,
    exceptions.ResponseDataLossError: Reason.CUT_OFF,
    exceptions.DownloadCancelledError: Reason.TOO_LARGE,
    exceptions.IgnoreRequest: Reason.REDIRECT_LOOP,
    ValueError: Reason.SERVER_ERROR,  # a Location that is no address
}


def from_response(response: Response) -> Fetch:
    request = response.request
    assert request
    headers = {
        name: b"\n".join(values).decode("latin-1")
        for name in KEPT_HEADERS
        if (values := response.headers.getlist(name))
    }
    fetch = _of(request)
    fetch.status, fetch.headers, fetch.body = response.status, headers, response.body
    fetch.rendered = bool(request.meta.get("render"))
    return fetch


def from_error(error: BaseException, request: Request) -> Fetch:
    fetch = _of(request)
    fetch.status, fetch.detail = 0, str(error)
    if isinstance(error, Refused):
        fetch.refusal, fetch.detail = error.reason, error.detail
    elif isinstance(error, Dropped):
        fetch.failure, fetch.detail = error.reason, error.detail
    elif isinstance(error, exceptions.CannotResolveHostError) and (
        address := resolver.refused.get(host_of(request.url))
    ):
        fetch.failure, fetch.detail = Reason.PRIVATE_ADDRESS, address
    elif isinstance(error, exceptions.DownloadFailedError) and _is_about_tls(fetch.detail):
        fetch.failure, fetch.detail = Reason.BAD_CERTIFICATE, ""
    else:
        fetch.failure = next((why for kind, why in _FAILURES.items() if isinstance(error, kind)), Reason.UNREACHABLE)
    return fetch


def _of(request: Request) -> Fetch:
    lead = request.meta.get("lead")
    return Fetch(request.url, via=request.meta.get("redirect_urls", ()), found_on=lead and lead.found_on)


def _is_about_tls(message: str) -> bool:
    return "certificate verify failed" in message or "VerificationError" in message
