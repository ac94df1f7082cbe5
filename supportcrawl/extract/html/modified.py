"""When a page says that it last changed."""

import re
from collections.abc import Iterator, Mapping
from datetime import datetime
from itertools import islice

from selectolax.lexbor import LexborHTMLParser

from supportcrawl.extract.html import dates
from supportcrawl.extract.html.tree import Element, tidy

_YEAR = re.compile(r"(?:19|20)\d\d")
_META_NAMES = ("article:modified_time", "og:updated_time", "dcterms.modified", "last-modified", "last_modified")
_JSON_LD = re.compile(r'"dateModified"\s*:\s*"([^"]{8,40})"')
_OTHERS_DATES = frozenset({"comment", "comments", "related", "recent", "changelog"})
_MAX_STATED = 3  # a page with more lists the dates of other things


def modified_at(tree: LexborHTMLParser, body: Element, meta: Mapping[str, str], locale: str | None) -> datetime | None:
    places = list(_dated(body))
    stated = list(dict.fromkeys(date for place in places if (date := _stated(place, locale))))
    if 0 < len(stated) <= _MAX_STATED:
        return stated[0]
    hidden = [meta.get(name, "") for name in _META_NAMES]
    for script in tree.css('script[type="application/ld+json"], [itemprop=dateModified]'):
        hidden += _JSON_LD.findall(script.text()) or [script.attrs.get("content") or script.attrs.get("datetime") or ""]
    times = [place.get("datetime") for place in places if place.tag == "time" and _is_byline(place)]
    return next(filter(None, map(dates.from_iso, hidden + times * (len(set(times)) <= _MAX_STATED))), None)


def _dated(element: Element) -> Iterator[Element]:
    """<time> elements, and short texts with a year."""
    stack = [element]
    while stack:
        element = stack.pop()
        if element.tag in ("pre", "code") or not element.size or not _OTHERS_DATES.isdisjoint(element.words):
            continue
        is_dated = element.tag == "time"
        for child in reversed(element.children):
            if not isinstance(child, str):
                stack.append(child)
            elif not is_dated and len(child) > 3 and _YEAR.search(child):
                is_dated = len(child.strip()) <= dates.MAX_LINE
        if is_dated:
            yield element


def _is_byline(time: Element) -> bool:
    """A date in a sentence or a table is about something else."""
    line = next((element for element in time.ancestors() if element.tag not in ("span", "a", "em", "strong")), time)
    return line.tag != "td" and line.size - time.size < (20 if line.tag in ("p", "li") else 100)


def _stated(place: Element, locale: str | None) -> datetime | None:
    exact = dates.from_iso(place.get("datetime"))
    for line in _lines_around(place):
        if not dates.has_label(line):
            continue
        if date := dates.stated_update(line, locale):
            return exact if exact and exact.date() == date.date() else date
        if exact and dates.stated_update(line.replace(place.text(), f" {exact:%Y-%m-%d} "), locale):
            return exact
    return None


def _lines_around(place: Element) -> Iterator[str]:
    """Ever more of the text around a date, since its label may be in another element."""
    if place.size > dates.MAX_LINE:
        yield from (tidy(child) for child in place.children if isinstance(child, str) and len(child) <= dates.MAX_LINE)
        return
    yield place.text()
    inner = place
    for outer in islice(place.ancestors(), 3):
        if outer.tag == "tr" and len(outer.elements()) > 2:
            return
        if outer.size > dates.MAX_LINE:
            if len(outer.children) < 50:
                before = [node for node in outer.elements() if node.order < inner.order and node.size]
                if before and before[-1].size < 40:
                    yield f"{before[-1].text()} {inner.text()}"
            return
        yield tidy(" ".join(map(_caption, outer.children)))
        inner = outer


def _caption(node: Element | str) -> str:
    return node if isinstance(node, str) else node.text() or node.get("title")
