"""Runs one site's spider to its end, for `scrapy crawl` and `supportcrawl crawl` alike."""

import os
from typing import Any

from scrapy.crawler import AsyncCrawlerProcess, CrawlerProcessBase
from scrapy.utils.project import ENVVAR, get_project_settings

from supportcrawl.cli.progress import showing_progress
from supportcrawl.errors import SupportcrawlError
from supportcrawl.ingest.tally import Summary
from supportcrawl.spiders.site import SiteSpider


def new_process() -> AsyncCrawlerProcess:
    """With the settings of the Scrapy project that we are in, if it is one of ours."""
    settings = get_project_settings()
    if "supportcrawl" not in settings["SPIDER_LOADER_CLASS"]:
        os.environ[ENVVAR] = "supportcrawl.settings"
        settings = get_project_settings()
    return AsyncCrawlerProcess(settings)


def run_spider(process: CrawlerProcessBase, site: str, **arguments: Any) -> Summary:
    crawler = process.create_crawler(site)
    process.crawl(crawler, **arguments)
    with showing_progress(site, lambda: getattr(getattr(crawler.spider, "job", None), "run", None)):
        process.start()
    spider = crawler.spider
    if isinstance(spider, SiteSpider) and spider.start_error:
        raise spider.start_error
    if not isinstance(spider, SiteSpider) or not spider.summary:
        raise SupportcrawlError(f"The crawl of {site} could not run. The log above says why.")
    return spider.summary
