"""Pages whose job is to lead to other pages."""

from collections import Counter
from itertools import islice

from supportcrawl.extract.html.noise import is_contents
from supportcrawl.extract.html.tree import BLOCK_TAGS, HEADINGS, Element

_MAX_CARD = 500
_CAPTION = 30  # shorter text is a caption or a count, not prose
_SENTENCE = 50
_INTRODUCTION = 130
_LONG_INTRODUCTION = 400
_DIRECTORY = 30  # entries


def is_listing(region: Element, title: Element | None, url: str | None) -> bool:
    tally = _Tally(title, url)
    tally.add(region)
    if tally.entries < 3:
        return tally.entries + tally.variants > 0 and tally.prose == 0 and tally.sentences == 0
    if tally.contents:  # the table of contents is left out, so what stands above it is all there is to lose
        return tally.prose < _SENTENCE
    return tally.prose < (_LONG_INTRODUCTION if tally.entries >= _DIRECTORY else _INTRODUCTION)


class _Tally:
    """Counts the entries that lead elsewhere on the site, and the prose outside them."""

    def __init__(self, title: Element | None, url: str | None) -> None:
        self._title = title
        self._host = "".join((url or "").split("/")[2:3])
        self.entries = self.prose = self.sentences = self.contents = 0
        self.variants = 0  # lines of links that differ from this page by the query: an article has language links too

    def add(self, element: Element) -> None:
        if not element.size or element is self._title or self.prose >= _LONG_INTRODUCTION:
            return
        if element.tag == "pre":
            self.prose += _INTRODUCTION
        elif is_contents(element):
            self.contents += 1
            self.entries += sum(map(self._leads_on, element.walk()))
        elif element.tag == "table" and _holds_data(element):
            self.prose += element.prose
        elif self._leads_on(element):
            self.entries += 1
        elif not element.has_blocks:
            self._add_line(element)
        else:
            children = [child for child in element.elements() if child.size]
            cards = {id(child) for child in children if self._is_card(child)}
            alike = Counter(child.tag for child in children if id(child) in cards)
            loose = element.size - sum(child.size for child in children)
            self.prose += loose if loose >= _CAPTION and not self._is_card(element) else 0
            for child in children:
                if id(child) in cards and alike[child.tag] >= 3 and alike[child.tag] * 2 >= len(children):
                    self.entries += 1
                else:
                    self.add(child)

    def _add_line(self, element: Element) -> None:
        size, linked = element.size, element.linked
        links = sum(map(self._leads_on, element.walk())) if linked else 0
        if links and (linked * 5 >= size * 4 or (self._is_card(element) and not element.text().endswith("."))):
            self.entries += links
        elif linked * 5 >= size * 4 and any(len(href := a.get("href")) > 1 and href[0] == "?" for a in element.walk()):
            self.variants += 1
        elif element.tag not in HEADINGS and not (self._title and element.order < self._title.order):
            self.prose += size if size >= _CAPTION and "©" not in element.raw_text()[:30] else 0
            self.sentences += element.tag == "p"

    def _is_card(self, element: Element) -> bool:
        """A link to a page, perhaps with a few words about it."""
        if not element.linked or element.prose > max(_MAX_CARD, element.linked) or element.tag == "tr":
            return False
        line, first = element, element.first_with_text()
        while isinstance(first, Element) and first.tag != "a":
            line, first = first if first.tag in BLOCK_TAGS else line, first.first_with_text()
        if not isinstance(first, Element) or not self._leads_on(first):
            return False
        if element.parent and element.parent.tag == "ol":  # steps may start with links too
            return element.prose < _CAPTION
        return line.prose < _CAPTION or line.has_blocks or any(part.tag == "br" for part in line.elements()[:2])

    def _leads_on(self, element: Element) -> bool:
        if element.tag != "a" or not element.size:
            return False
        href = element.get("href").strip()
        if href.startswith(("http:", "https:", "//")):
            return not self._host or href.split("/")[2:3] == [self._host]
        return bool(href) and not href.startswith(("#", "?", "mailto:", "tel:", "javascript:"))


def _holds_data(table: Element) -> bool:
    has_header = any(part.tag == "th" for part in islice(table.walk(), 10))
    return has_header and table.prose > max(table.linked, _LONG_INTRODUCTION)
