"""Crawl4AI, turning a sitemap's pages into Markdown: `python reading.py ORIGIN FOLDER`.

It uses plain HTTP, which is its fastest way, and not its default browser.
"""

import asyncio
import json
import re
import sys
from pathlib import Path
from urllib.request import urlopen

from crawl4ai import AsyncWebCrawler, CacheMode, CrawlerRunConfig, SemaphoreDispatcher
from crawl4ai.async_crawler_strategy import AsyncHTTPCrawlerStrategy


async def read(origin: str, folder: Path) -> int:
    with urlopen(f"{origin}/sitemap.xml") as sitemap:
        urls = re.findall(r"<loc>(.*?)</loc>", sitemap.read().decode())
    config = CrawlerRunConfig(cache_mode=CacheMode.BYPASS, verbose=False)
    async with AsyncWebCrawler(crawler_strategy=AsyncHTTPCrawlerStrategy(), base_directory=str(folder)) as crawler:
        # Its default dispatcher pauses between the requests to one host.
        results = await crawler.arun_many(urls, config, dispatcher=SemaphoreDispatcher(16, 16))
    return sum(bool(result.success and result.markdown) for result in results)


if __name__ == "__main__":
    print(json.dumps({"embedded": 0, "accepted": asyncio.run(read(sys.argv[1], Path(sys.argv[2])))}))
