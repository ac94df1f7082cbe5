"""What makes two addresses one page, two pages one article, and a page the object of a revocation."""

import re
from collections.abc import Iterable
from urllib.parse import urlsplit

from supportcrawl.ledger.rows import Page
from supportcrawl.policy.addresses import lenient_segments, origin_of
from supportcrawl.policy.schema import Rule
from supportcrawl.records import PUBLIC, Document, digest

_TRANSLATION_KEY = re.compile(r"(?:hl|lang|language|locale|version)=", re.IGNORECASE)


def identity_of(url: str, document: Document, rule: Rule) -> str:
    """The platform's article id where there is one, since such addresses change with the title."""
    if not document.article_id:
        return url
    # Two areas of one site can number their articles alike, and must not become one page.
    area = "" if rule.access == PUBLIC and not rule.attributes else rule.prefix
    return " ".join(filter(None, (family_of(url, document), document.locale, document.version, area)))


def family_of(url: str, document: Document) -> str:
    """What an article shares with its translations and versions."""
    if document.article_id:
        return article_family(url, document.article_id)
    marks = [re.escape(document.version)] if document.version else []
    if document.locale:
        marks.append(re.escape(document.locale.partition("-")[0]) + r"(?:[-_][a-z]{2,4})?")
    parts = urlsplit(url)
    path = re.sub(rf"[/.](?:{'|'.join(marks)})(?=[/.]|$)", "", parts.path, flags=re.IGNORECASE) if marks else parts.path
    query = "&".join(pair for pair in parts.query.split("&") if not _TRANSLATION_KEY.match(pair))
    return f"{origin_of(url)}{path.removesuffix('/')}{'?' if query else ''}{query}"


def article_family(url: str, article_id: str) -> str:
    return f"{origin_of(url)} article {article_id}"


def article_id_in(family: str | None) -> str:
    return (family or "").partition(" article ")[2]


def content_hash_of(document: Document) -> str:
    return digest(document.title, document.text)


def outranks(url: str, canonical: str | None, other: Page) -> bool:
    """Which of two addresses of one page is cited. The answer does not depend on the order of the crawl."""
    if (canonical == other.url) != (other.canonical == url):
        return other.canonical == url
    return address_rank(url) < address_rank(other.url)


def address_rank(url: str) -> tuple[bool, int, str]:
    return "?" in url, len(url), url


# A revocation or a legal hold is a set of keys, and covers each page that has one of them.
SITE_KEY = "site"


def tenant_key(tenant: str) -> str:
    return f"tenant {tenant}"


def prefix_key(url: str) -> str:
    return _prefix_keys(url)[-1]


def address_key(url: str) -> str:
    return f"url {url.removesuffix('/')}"


def family_key(family: str) -> str:
    return f"family {family}"


def own_keys(urls: Iterable[str], identity: str | None = None, content_hash: str | None = None) -> set[str]:
    """The keys that name this page and no other."""
    named = {"page": identity, "content": content_hash}
    return {address_key(url) for url in urls} | {f"{kind} {name}" for kind, name in named.items() if name}


def group_keys(tenant: str, url: str, family: str | None = None) -> set[str]:
    """The keys that a page shares with others."""
    return {SITE_KEY, tenant_key(tenant), *_prefix_keys(url), *([family_key(family)] if family else [])}


def _prefix_keys(url: str) -> list[str]:
    segments = lenient_segments(urlsplit(url).path)
    return [f"prefix {'/'.join((origin_of(url), *segments[:n]))}" for n in range(len(segments) + 1)]
