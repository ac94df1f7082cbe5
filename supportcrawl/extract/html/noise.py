"""Navigation, banners, widgets and readers' comments: what surrounds an article, or is strewn through it."""

import re
from collections.abc import Set
from enum import IntEnum
from functools import lru_cache
from itertools import islice

from supportcrawl.extract.html import phrases
from supportcrawl.extract.html.inline import is_permalink
from supportcrawl.extract.html.tree import BLOCK_TAGS, HEADINGS, Element, name_words
from supportcrawl.extract.procedures import warns


class _Doubt(IntEnum):
    NONE = 0
    IF_LINKS = 1  # a name that content has too: noise if it is mostly links
    IF_BUTTONS = 2  # a subject of articles too: noise if it is short and asks for a click
    IF_MINOR = 3  # a name that wrappers have too: noise unless it holds most of the page
    ALWAYS = 4


_ALWAYS = {
    "comments", "comment", "disqus", "commentlist", "breadcrumb", "breadcrumbs", "feedback", "votes", "vote", "voting",
    "rating", "ratings", "helpful", "reactions", "footer", "relatives", "newsletter", "subscribe", "sharing",
    "sharedaddy", "pagination", "pager", "paginator", "navheader", "navfooter", "docnav", "byline", "avatar", "advert",
    "advertisement", "adsbygoogle", "onetrust", "cookiebot", "editsection", "skiplink", "linenos", "linenodiv",
}  # fmt: skip
_IF_MINOR = {
    "navbar", "navigation", "topbar", "masthead", "sidebar", "sidenav", "sphinxsidebar", "toolbar", "modal", "popup",
    "popover", "share", "social", "related", "promo", "cta", "author", "meta", "metadata", "signup",
}  # fmt: skip
_IF_LINKS = {
    "nav", "menu", "toc", "toctree", "header", "tags", "categories", "widget", "banner", "links", "dropdown", "skip",
    "prev", "next", "edit", "recent", "print",
    "attachments",
}  # fmt: skip
_IF_BUTTONS = {"cookie", "cookies", "gdpr", "consent"}
_PAIRS = (
    *({"cookie", box} for box in ("banner", "bar", "consent", "popup", "modal", "notification", "law", "dialog")),
    {"cookies", "banner"},
    {"copy", "button"},
    *({what, how} for what in ("language", "version") for how in ("selection", "selector", "switcher", "picker")),
    {"dropdown", "menu"},
    {"dropdown", "panel"},
    {"dropdown", "trigger"},
    {"site", "header"},
    {"site", "footer"},
    {"material", "icons"},
    {"material", "symbols"},
    {"reading", "time"},
    {"read", "time"},
    {"last", "updated"},
    {"published", "dates"},
    {"consent", "banner"},
    {"related", "articles"},
    {"related", "posts"},
    {"announcement", "bar"},
    {"more", "questions"},
)
_BY_ROLE = {
    **dict.fromkeys(("navigation", "dialog", "alertdialog", "search", "contentinfo", "tooltip"), _Doubt.ALWAYS),
    **dict.fromkeys(("banner", "menu", "menubar", "toolbar", "complementary"), _Doubt.IF_MINOR),
}
_DESCRIPTIONS = frozenset({"itemprop", "aria-label", "data-testid"})
_READERS_BOXES = frozenset({"comment", "comments", "feedback", "article-feedback", "page-feedback"})
_NAMED_BY_AUTHORS = HEADINGS | {"section", "a", "span", "p", "dt", "li", "tr", "td", "table", "details", "article"}
_SECTION_WORDS = frozenset({"section", "sect", "refsect", "chapter", "refentry", "appendix", "table", "figure"})
_NEVER_NOISE = HEADINGS | {
    "pre",
    "code",
    "tr",
    "th",
    "dt",
    "dd",
    "b",
    "strong",
    "em",
    "figcaption",
    "summary",
    "thead",
    "tbody",
    "tfoot",
}
_INLINE_NOISE = {"material", "editsection", "linenos", "copy", "tooltip"}
_NO_SUBJECT = {
    "comments",
    "comment",
    "commentlist",
    "disqus",
    "footer",
    "onetrust",
    "cookiebot",
    "modal",
    "linenodiv",
    "linenos",
}
_SHARES = re.compile(r"/(?:intent/(?:tweet|post)|sharer(?:\.php)?|shareArticle|share-offsite)\b")
_TEXT_TAGS = frozenset({"p", "pre", "h2", "h3", "h4"})
_SUSPECT_TAGS = {"header", "footer", "aside", "form"}
_NOTE_WORDS = {
    "footnote",
    "footnotes",
    "callout",
    "admonition",
    "note",
    "warning",
    "tip",
    "caution",
    "topic",
    "danger",
    "important",
    "alert",
}
_NO_NOTE_WORDS = {"cookie", "cookies", "feedback", "footer", "comment", "comments", "related", "nav", "tooltip"}
_SENTENCE = 40
_PASSAGE = 300
_MAX_HEADING = 60
_NEAR = 30  # siblings to look at


def is_landmark(element: Element) -> bool:
    return element.tag in ("main", "article") or element.get("role") == "main"


def is_chrome(element: Element) -> bool:
    return element.tag == "header" or _doubt(element) >= _Doubt.IF_MINOR or "menu" in element.words


def is_contents(element: Element) -> bool:
    """A table of contents, or a book's index."""
    if not element.names or not element.linked:
        return False
    if element.names == "toc" or (element.names == "index" and element.linked * 5 > element.size):
        return not any(part.tag == "h1" for part in islice(element.walk(), _NEAR))
    words = element.words
    return _is_link_box(element) and (not words.isdisjoint(("toc", "toctree")) or {"table", "contents"} <= words)


def prune(body: Element, essential: Set[int]) -> None:
    """Remove noise from the tree, except for the nodes whose keys are in `essential`."""
    _prune(body, essential, body.prose, in_article=False)


def _prune(element: Element, essential: Set[int], total: int, in_article: bool) -> bool:
    """Returns whether anything went."""
    in_article = in_article or (element.has_blocks and is_landmark(element))
    gone: set[int] = set()
    changed = False
    previous: Element | None = None
    for child in element.children:
        if isinstance(child, str):
            continue
        if child.key not in essential:
            if (child.attrs or child.tag in _SUSPECT_TAGS) and _is_noise(child, total, in_article):
                gone.add(child.key)
                continue
            if previous and child.linked and _is_link_box(child) and _announces_related(previous):
                gone |= {child.key, previous.key} - essential
                continue
        if child.size:
            previous = child
        inner = child.children
        if (len(inner) > 1 or (inner and not isinstance(inner[0], str))) and child.tag != "code":
            changed |= _prune(child, essential, total, in_article)
    if gone:
        element.children = [child for child in element.children if isinstance(child, str) or child.key not in gone]
    if gone or changed:
        element.measure()
    return bool(gone) or changed


def _is_amid_text(element: Element) -> bool:
    siblings = element.parent.children[:_NEAR] if element.parent else []
    return any(
        not isinstance(sibling, str) and sibling.size and (sibling.tag in _TEXT_TAGS or sibling.names == "para")
        for sibling in siblings
    )


def _announces_related(element: Element) -> bool:
    if element.size > _MAX_HEADING or not (element.tag in HEADINGS or element.tag in ("p", "div")):
        return False
    return bool(phrases.pattern(phrases.RELATED).fullmatch(phrases.plain(element.text().rstrip("¶#"))))


def _is_link_box(element: Element) -> bool:
    return element.linked * 2 >= element.size


def _is_noise(element: Element, total: int, in_article: bool) -> bool:
    tag = element.tag
    if tag in _NEVER_NOISE or element.label:
        return False
    if tag == "footer":
        return not (element.parent and element.parent.tag in ("blockquote", "figure"))
    prose = element.size - element.linked
    is_minor = prose * 2 < total or prose < _PASSAGE
    if tag == "form":
        return is_minor and not _instructs(element)
    if tag == "header" and not in_article and not _is_amid_text(element):
        return is_minor or _is_link_box(element)
    doubt = _doubt(element)
    if (tag == "aside" or element.names == "sidebar") and doubt < _Doubt.ALWAYS:
        return not _is_note(element) and (_is_link_box(element) or (is_minor and not _is_in_the_text(element)))
    if not doubt:
        return tag == "a" and _is_page_tool(element) and not _in_sentence(element)
    if _is_note(element) or _is_wording(element):
        return False
    if doubt is _Doubt.IF_LINKS:
        return _is_link_box(element) and not is_contents(element) and not _holds_heading(element)
    if doubt is _Doubt.IF_BUTTONS:
        return element.size < 3 * _PASSAGE and any(part.tag == "button" for part in element.walk())
    if _is_link_box(element):
        return not (tag in ("a", "span", "li", "button", "img") and doubt < _Doubt.ALWAYS and _is_in_line(element))
    if element.words.isdisjoint(_NO_SUBJECT) and element.get("id") != "comments" and _instructs(element):
        return False
    if doubt is _Doubt.ALWAYS:
        return not ("card" in element.words and "footer" in element.words and in_article and not element.linked)
    return is_minor and not (prose > _PASSAGE and element.linked * 10 < prose and _is_amid_text(element))


def _is_page_tool(link: Element) -> bool:
    href = link.get("href")
    if link.attrs.get("rel") in ("prev", "next"):
        return True
    return (href.startswith("javascript:") and "print" in href) or (href[:4] == "http" and bool(_SHARES.search(href)))


def _is_wording(element: Element) -> bool:
    """Words in a sentence or a table's cell are content, whatever their class is called."""
    if element.tag in BLOCK_TAGS and element.tag != "td":
        return False
    if "aria-hidden" in element.attrs or "role" in element.attrs or not element.words.isdisjoint(_INLINE_NOISE):
        return False
    if element.tag == "td":
        return not element.has_blocks and not element.linked
    is_code = element.parent is not None and "line" in element.parent.words
    return not element.has_blocks and (is_code or _in_sentence(element))


def _instructs(element: Element) -> bool:
    """Whether it holds code, steps, or a section of plain prose: then its name says what it is about."""
    if not element.has_blocks or element.linked * 5 > element.size:
        return False
    parts = [part for part in islice(element.walk(), 10 * _NEAR) if part.size]
    tags = {part.tag for part in parts}
    if "pre" in tags or any(part.tag == "ol" and part.prose > _SENTENCE for part in parts):
        return "time" not in tags
    is_section = any(part.tag in ("h2", "h3", "h4") for part in parts[:3]) and element.prose > _SENTENCE
    is_topical = _doubt_of_names(element.names) is _Doubt.NONE or (element.prose > _PASSAGE and _is_amid_text(element))
    return is_section and is_topical and tags.isdisjoint(("button", "form", "label", "time")) and _is_amid_text(element)


def _is_in_the_text(aside: Element) -> bool:
    """A note stands among paragraphs or in a step, perhaps in a wrapper, or says itself that it is a warning."""
    outer = aside
    while outer.parent and outer.parent.size == aside.size:
        outer = outer.parent
    in_step = any(above.tag == "li" for above in islice(aside.ancestors(), 3))
    return in_step or _is_amid_text(outer) or (aside.size < 3 * _PASSAGE and warns(aside.text()))


def _is_note(element: Element) -> bool:
    words = element.words
    return (element.get("role") == "note" or not words.isdisjoint(_NOTE_WORDS)) and words.isdisjoint(_NO_NOTE_WORDS)


def _is_in_line(element: Element) -> bool:
    parent = element.parent
    return parent is not None and (parent.tag in ("p", "li", "td", "dt", "dd") or parent.tag in HEADINGS)


def _in_sentence(element: Element) -> bool:
    """Whether words stand right beside it, or beside the emphasis around it."""
    parent = element.parent
    if parent and parent.tag in ("b", "strong", "em", "i", "u"):
        parent = parent.parent
    nodes = parent.children[:_NEAR] if parent else []
    return any(isinstance(node, str) and any(map(str.isalpha, node)) for node in nodes)


def _holds_heading(element: Element) -> bool:
    """A section's or an accordion's header, whose link only leads to itself."""
    links = [part for part in element.walk() if part.tag == "a" and part.size]
    stays = "accordion" in element.words or all(link.get("href").startswith("#") for link in links)
    return element.size < 300 and len(links) <= 1 and stays


def _doubt(element: Element) -> _Doubt:
    attrs = element.attrs
    doubt = _doubt_of_names(element.names)
    if "role" in attrs:
        doubt = max(doubt, _BY_ROLE.get(element.get("role"), _Doubt.NONE))
    if "id" in attrs and (element.tag not in _NAMED_BY_AUTHORS or attrs["id"] == "comments"):
        by_id = _doubt_of_names(element.get("id"))
        if by_id > doubt and not _is_named_after_its_subject(element):
            doubt = by_id
    if element.has_blocks and not _DESCRIPTIONS.isdisjoint(attrs):
        doubt = _Doubt.ALWAYS if any(element.get(name).lower() in _READERS_BOXES for name in _DESCRIPTIONS) else doubt
    if attrs.get("aria-hidden") == "true" and not element.has_blocks and (element.tag != "div" or len(attrs) == 1):
        return _Doubt.ALWAYS  # an icon, or text that is not meant to be read
    return doubt


def _is_named_after_its_subject(element: Element) -> bool:
    """Generators make ids of headings, so a section on "Comments" or "Navigation" has that id."""
    if not element.words.isdisjoint(_SECTION_WORDS) or not element.has_blocks:
        return element.has_blocks or element.tag != "div"
    heading = next((part for part in islice(element.walk(), _NEAR) if part.tag in HEADINGS), None)
    words = name_words(element.get("id"))
    if heading is None or "comments" in words:
        return heading is not None and any(map(is_permalink, heading.walk()))
    return words == name_words(heading.text())


@lru_cache(maxsize=16384)
def _doubt_of_names(names: str) -> _Doubt:
    if len(several := names.split()) > 1:
        return max(map(_doubt_of_names, several))
    words = name_words(names.partition("--")[0])
    if not words.isdisjoint(_ALWAYS) or (len(words) > 1 and any(map(words.issuperset, _PAIRS))):
        return _Doubt.ALWAYS
    if not words.isdisjoint(_IF_MINOR):
        return _Doubt.IF_MINOR
    if not words.isdisjoint(_IF_BUTTONS) and words.isdisjoint(_IF_LINKS):
        return _Doubt.IF_BUTTONS
    return _Doubt.NONE if words.isdisjoint(_IF_LINKS) else _Doubt.IF_LINKS
