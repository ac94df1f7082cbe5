"""Lists of addresses, in every form that sites publish: sitemaps, feeds and llms.txt."""

import gzip
import html
import re
from dataclasses import dataclass
from datetime import datetime

from supportcrawl.extract.formats import decode


@dataclass(frozen=True, slots=True)
class Entry:
    url: str
    modified_at: datetime | None = None  # in UTC


@dataclass(frozen=True, slots=True)
class Sitemap:
    pages: tuple[Entry, ...] = ()
    sitemaps: tuple[str, ...] = ()
    bad_entries: tuple[str, ...] = ()  # as written


def read_sitemap(body: bytes, url: str) -> Sitemap:
    text = decode(gzip.decompress(body) if body.startswith(b"\x1f\x8b") else body)
    found = [html.unescape(loc).strip() for loc in re.findall("<loc>([^<]*)</loc>", text)]
    return Sitemap(sitemaps=tuple(found)) if "<sitemapindex" in text else Sitemap(tuple(map(Entry, found)))
