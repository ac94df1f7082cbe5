from scrapy import Request
from scrapy.http import Response
from scrapy.spidermiddlewares.base import BaseSpiderMiddleware

from supportcrawl.component import Component, purpose_of
from supportcrawl.ingest.frontier import Lead
from supportcrawl.policy.addresses import normalize
from supportcrawl.policy.scope import Purpose


class ScopeMiddleware(Component, BaseSpiderMiddleware):
    """Drops each page request that was met before, is out of scope or is denied, and records why.

    This keeps the queue clean. The guarantee lies with the downloader's gate, which no request can go around.
    """

    def get_processed_request(self, request: Request, response: Response | None) -> Request | None:
        if purpose_of(request) is not Purpose.PAGE:
            return request
        job = self.spider.job
        if lead := request.meta.get("lead"):
            return request if job.frontier.take(lead) else None
        # A subclass's own request. One with a callback may be a sign-in, which a check of a few pages needs too.
        if job.only and not request.callback and normalize(request.url) not in job.only:
            return None
        found_on = response.url if response else None
        depth = response.meta["lead"].depth + 1 if response and "lead" in response.meta else 0
        request.meta["lead"] = lead = Lead(request.url, found_on, depth, follow=not job.only)
        return request if job.frontier.take(lead, now=True) or request.dont_filter else None
