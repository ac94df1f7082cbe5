"""Navigation, banners, widgets and readers' comments: what surrounds an article, or is strewn through it."""

from collections.abc import Set
from enum import IntEnum
from functools import lru_cache
from itertools import islice

from supportcrawl.extract.html import phrases
from supportcrawl.extract.html.inline import is_permalink
from supportcrawl.extract.html.tree import HEADINGS, Element, name_words


class _Doubt(IntEnum):
    NONE = 0
    IF_LINKS = 1  # a name that content has too: noise if it is mostly links
    IF_MINOR = 2  # a name that wrappers have too: noise unless it holds most of the page
    ALWAYS = 3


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
)
_BY_ROLE = {
    **dict.fromkeys(("navigation", "dialog", "alertdialog", "search", "contentinfo", "tooltip"), _Doubt.ALWAYS),
    **dict.fromkeys(("banner", "menu", "menubar", "toolbar", "complementary"), _Doubt.IF_MINOR),
}
_NAMED_BY_AUTHORS = HEADINGS | {"section", "a", "span", "p", "dt", "li", "tr", "td", "table", "details", "article"}
_SECTION_WORDS = frozenset({"section", "sect", "refsect", "chapter", "refentry", "appendix", "table", "figure"})
_NEVER_NOISE = HEADINGS | {"pre", "code", "tr", "th", "dt", "dd", "b", "strong", "em", "figcaption", "summary"}
_TEXT_TAGS = frozenset({"p", "pre", "h2", "h3", "h4"})
_SUSPECT_TAGS = {"header", "footer", "aside", "form"}
_NOTE_WORDS = {"footnote", "footnotes", "callout", "admonition", "note", "warning", "tip", "caution", "topic"}
_NO_NOTE_WORDS = {"cookie", "cookies", "feedback", "footer", "comment", "comments", "related", "nav", "tooltip"}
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
        return not (element.parent and element.parent.tag == "blockquote")
    prose = element.size - element.linked
    is_minor = prose * 2 < total or prose < _PASSAGE
    if tag == "form":
        return is_minor
    if tag == "header" and not in_article and not _is_amid_text(element):
        return is_minor or _is_link_box(element)
    doubt = _doubt(element)
    if (tag == "aside" or element.names == "sidebar") and doubt < _Doubt.ALWAYS:
        return not _is_note(element) and (_is_link_box(element) or (is_minor and not _is_amid_text(element)))
    if doubt and _is_note(element):
        return False
    if not doubt:
        return tag == "a" and element.get("href").startswith("javascript:") and "print" in element.get("href")
    if tag in ("a", "span", "td", "li", "button", "img") and doubt < _Doubt.ALWAYS and _in_sentence(element):
        return False
    if doubt is _Doubt.IF_LINKS:
        return _is_link_box(element) and not is_contents(element) and not _holds_heading(element)
    if doubt is _Doubt.ALWAYS or _is_link_box(element):
        return True
    return is_minor and not (prose > _PASSAGE and element.linked * 10 < prose and _is_amid_text(element))


def _is_note(element: Element) -> bool:
    words = element.words
    return (element.get("role") == "note" or not words.isdisjoint(_NOTE_WORDS)) and words.isdisjoint(_NO_NOTE_WORDS)


def _in_sentence(element: Element) -> bool:
    parent = element.parent
    return parent is not None and (parent.tag in ("p", "tr", "li", "td", "dt", "dd") or parent.tag in HEADINGS)


def _holds_heading(element: Element) -> bool:
    """A section's or an accordion's header, whose link only leads to itself."""
    links = [part for part in element.walk() if part.tag == "a" and part.size]
    return element.size < 300 and len(links) <= 1 and all(link.get("href").startswith("#") for link in links)


def _doubt(element: Element) -> _Doubt:
    attrs = element.attrs
    doubt = _doubt_of_names(element.names)
    if "role" in attrs:
        doubt = max(doubt, _BY_ROLE.get(element.get("role"), _Doubt.NONE))
    if "id" in attrs and (element.tag not in _NAMED_BY_AUTHORS or attrs["id"] == "comments"):
        by_id = _doubt_of_names(element.get("id"))
        if by_id > doubt and not _is_named_after_its_subject(element):
            doubt = by_id
    if "aria-hidden" in attrs and attrs["aria-hidden"] == "true" and not element.has_blocks and element.tag != "div":
        return _Doubt.ALWAYS  # an icon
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
    return _Doubt.NONE if words.isdisjoint(_IF_LINKS) else _Doubt.IF_LINKS
