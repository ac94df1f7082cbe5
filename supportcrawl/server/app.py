"""The application, put together."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from importlib.metadata import version

from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from fastapi_offline import FastAPIOffline
from starlette.middleware.body_limit import RequestBodyLimitMiddleware

from supportcrawl.errors import PolicyError, SupportcrawlError
from supportcrawl.server import asking, events, monitoring, operating, responses
from supportcrawl.server.console import create_console
from supportcrawl.server.door import Door
from supportcrawl.server.fetcher import Fetcher
from supportcrawl.server.limits import MAX_BODY_BYTES, REQUESTS_PER_MINUTE
from supportcrawl.server.mcp import OverHttp
from supportcrawl.server.service import Service


def create_app(
    service: Service, fetcher: Fetcher, *, keyless: bool = False, per_minute: int = REQUESTS_PER_MINUTE
) -> FastAPI:
    """`keyless` is only for a server that listens on loopback."""
    mcp = OverHttp(service)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        if _takes_events(service):
            fetcher.start()
        try:
            async with mcp.sessions.run():
                yield
        finally:
            fetcher.stop()

    app = FastAPIOffline(
        title="supportcrawl",
        version=version("supportcrawl"),
        summary="Current, permitted and cited passages of your help centres.",
        redoc_url=None,
        lifespan=lifespan,
        exception_handlers={SupportcrawlError: responses.on_failure, RequestValidationError: responses.on_invalid},
    )
    app.state.service, app.state.fetcher = service, fetcher
    app.include_router(asking.router)
    app.include_router(events.router)
    app.include_router(operating.router)
    app.include_router(monitoring.router)
    app.mount("/console", create_console(service))
    app.router.routes.append(mcp.route)
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=MAX_BODY_BYTES)
    app.add_middleware(Door, service.store.ledger, keyless=keyless, per_minute=per_minute)
    return app


def _takes_events(service: Service) -> bool:
    for path in service.policies.files().values():
        with suppress(PolicyError):
            if service.policies.load(path).file.events:
                return True
    return False
