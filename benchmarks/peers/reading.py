"""Crawl4AI, turning a sitemap's pages into Markdown: `python reading.py ORIGIN FOLDER CHROMIUM`.

By default it opens each page in a browser. With an empty CHROMIUM it uses plain HTTP, which is its fastest way.
"""

import asyncio
import json
import re
import sys
from urllib.request import urlopen

from crawl4ai import AsyncWebCrawler, CacheMode, CrawlerRunConfig, SemaphoreDispatcher
from crawl4ai.async_crawler_strategy import AsyncHTTPCrawlerStrategy, AsyncPlaywrightCrawlerStrategy


def strategy_with(chromium: str) -> AsyncHTTPCrawlerStrategy | AsyncPlaywrightCrawlerStrategy:
    if not chromium:
        return AsyncHTTPCrawlerStrategy()
    strategy = AsyncPlaywrightCrawlerStrategy()
    # It has no option for an installed browser.
    arguments = strategy.browser_manager._build_browser_args() | {"executable_path": chromium}
    strategy.browser_manager._build_browser_args = lambda: arguments
    return strategy


async def read(origin: str, folder: str, chromium: str) -> int:
    with urlopen(f"{origin}/sitemap.xml") as sitemap:
        urls = re.findall(r"<loc>(.*?)</loc>", sitemap.read().decode())
    config = CrawlerRunConfig(cache_mode=CacheMode.BYPASS, verbose=False)
    async with AsyncWebCrawler(crawler_strategy=strategy_with(chromium), base_directory=folder) as crawler:
        # Its default dispatcher pauses between the requests to one host.
        results = await crawler.arun_many(urls, config, dispatcher=SemaphoreDispatcher(16, 16))
    return sum(bool(result.success and result.markdown) for result in results)


if __name__ == "__main__":
    print(json.dumps({"embedded": 0, "accepted": asyncio.run(read(*sys.argv[1:]))}))
