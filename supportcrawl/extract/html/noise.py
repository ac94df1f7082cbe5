"""Navigation, banners, widgets and readers' comments: what surrounds an article, or is strewn through it."""

from collections.abc import Set
from enum import IntEnum
from functools import lru_cache

from supportcrawl.extract.html import phrases
from supportcrawl.extract.html.inline import is_permalink
from supportcrawl.extract.html.tree import HEADINGS, Element, name_words


class _Doubt(IntEnum):
    NONE = 0
    IF_LINKS = 1  # a name that content has too: noise if it is mostly links
    IF_MINOR = 2  # a name that wrappers have too: noise unless it holds most of the page
    ALWAYS = 3


_ALWAYS = frozenset(
    [
        "comments",
        "disqus",
        "commentlist",
        "breadcrumb",
        "breadcrumbs",
        "feedback",
        "votes",
        "vote",
        "voting",
        "rating",
        "ratings",
        "helpful",
        "reactions",
        "newsletter",
        "subscribe",
        "sharing",
        "sharedaddy",
        "pagination",
        "pager",
        "paginator",
        "navheader",
        "navfooter",
        "docnav",
        "byline",
        "avatar",
        "advert",
        "advertisement",
        "adsbygoogle",
        "onetrust",
        "cookiebot",
        "editsection",
        "skiplink",
        "linenos",
        "linenodiv",
        "gutter",
    ]
)
_IF_MINOR = frozenset(
    [
        "footer",
        "navbar",
        "navigation",
        "topbar",
        "masthead",
        "sidebar",
        "sidenav",
        "sphinxsidebar",
        "toolbar",
        "modal",
        "popup",
        "popover",
        "share",
        "social",
        "related",
        "relatives",
        "promo",
        "cta",
        "author",
        "meta",
        "metadata",
        "consent",
        "comment",
        "signup",
        "noprint",
    ]
)
_IF_LINKS = frozenset(
    [
        "nav",
        "menu",
        "toc",
        "toctree",
        "header",
        "tags",
        "categories",
        "widget",
        "banner",
        "links",
        "dropdown",
        "skip",
        "prev",
        "next",
        "edit",
        "recent",
    ]
)
_PAIRS = (
    *({"cookie", box} for box in ("banner", "bar", "consent", "popup", "modal", "notification", "law", "dialog")),
    {"cookies", "banner"},
    {"copy", "button"},
    {"site", "header"},
    {"site", "footer"},
    {"material", "icons"},
    {"material", "symbols"},
    {"reading", "time"},
    {"read", "time"},
    {"last", "updated"},
)
_BY_ROLE = {
    **dict.fromkeys(("navigation", "dialog", "alertdialog", "search", "contentinfo", "tooltip"), _Doubt.ALWAYS),
    **dict.fromkeys(("banner", "menu", "menubar", "toolbar", "complementary"), _Doubt.IF_MINOR),
}
_NAMED_BY_AUTHORS = HEADINGS | {"section", "a", "span", "p", "dt", "li", "tr", "td", "table", "details", "article"}
_SECTION_WORDS = frozenset({"section", "sect", "refsect", "chapter", "refentry", "appendix", "table", "figure"})
_NEVER_NOISE = HEADINGS | {"pre", "code", "tr", "th", "dt", "dd", "b", "strong", "em", "figcaption", "summary"}
_TEXT_TAGS = frozenset({"p", "pre", "h2", "h3", "h4"})
_MAX_HEADING = 60


def is_landmark(element: Element) -> bool:
    return element.tag in ("main", "article") or element.get("role") == "main"


def is_chrome(element: Element) -> bool:
    return element.tag == "header" or _doubt(element) >= _Doubt.IF_MINOR


def is_contents(element: Element) -> bool:
    return _is_link_box(element) and (
        not element.words.isdisjoint(("toc", "toctree")) or {"table", "contents"} <= element.words
    )


def prune(body: Element, essential: Set[int]) -> None:
    """Remove noise from the tree, except for the nodes whose keys are in `essential`."""
    _prune(body, essential, body.prose, in_article=False)


def _prune(element: Element, essential: Set[int], total: int, in_article: bool) -> None:
    in_article = in_article or is_landmark(element)
    kept: list[Element | str] = []
    size = element.size
    amid_text = element.has_blocks and _holds_text(element)
    related: Element | None = None
    for child in element.children:
        if not isinstance(child, str):
            if child.key not in essential:
                if _is_noise(child, total, in_article, amid_text):
                    size = -1
                    continue
                if related and child.size and _is_link_box(child):
                    related.children, related.size, size = [], 0, -1
                    continue
            if child.size:
                related = child if _announces_related(child) and child.key not in essential else None
            if len(child.children) > 1 or (child.children and not isinstance(child.children[0], str)):
                before = child.size
                if child.tag != "code":
                    _prune(child, essential, total, in_article)
                if child.size != before:
                    size = -1
        kept.append(child)
    if size < 0:
        element.children = kept
        element.measure()


def _holds_text(element: Element) -> bool:
    return any(
        not isinstance(child, str) and child.size and (child.tag in _TEXT_TAGS or child.attrs.get("class") == "para")
        for child in element.children
    )


def _announces_related(element: Element) -> bool:
    if element.size > _MAX_HEADING or not (element.tag in HEADINGS or element.tag in ("p", "div")):
        return False
    return bool(phrases.pattern(phrases.RELATED).fullmatch(phrases.plain(element.text().rstrip("¶#"))))


def _is_link_box(element: Element) -> bool:
    return element.linked * 2 >= element.size


def _is_noise(element: Element, total: int, in_article: bool, amid_text: bool) -> bool:
    tag = element.tag
    if tag in _NEVER_NOISE or element.label:
        return False
    if tag == "footer":
        return not any(ancestor.tag == "blockquote" for ancestor in element.ancestors())
    if tag == "header" and not in_article and not amid_text:
        return element.prose * 2 < total or _is_link_box(element)
    if tag == "aside" or (tag == "div" and element.attrs.get("class") == "sidebar"):
        is_note = not element.words.isdisjoint(("footnote", "callout", "admonition", "note", "warning", "tip"))
        if is_note or (amid_text and not _is_link_box(element) and element.words <= {"sidebar", "topic"}):
            return False
        if not amid_text or _is_link_box(element):
            return element.prose * 2 < total or _is_link_box(element) or _doubt(element) is _Doubt.ALWAYS
    if tag == "form":
        return element.prose < 300 or element.prose * 2 < total
    if not element.attrs:
        return False
    doubt = _doubt(element)
    if not doubt:
        return False
    if tag in ("a", "span", "td", "li", "button", "img") and doubt < _Doubt.ALWAYS and _in_sentence(element):
        return False
    if doubt is _Doubt.IF_LINKS:
        return _is_link_box(element) and not is_contents(element) and not _holds_heading(element)
    return doubt is _Doubt.ALWAYS or element.prose * 2 < total or _is_link_box(element)


def _in_sentence(element: Element) -> bool:
    parent = element.parent
    return parent is not None and (parent.tag in ("p", "tr", "li", "td", "dt", "dd") or parent.tag in HEADINGS)


def _holds_heading(element: Element) -> bool:
    """A section's or an accordion's header, whose link only leads to itself."""
    links = [part for part in element.walk() if part.tag == "a" and part.size]
    return element.size < 300 and len(links) <= 1 and all(link.get("href").startswith("#") for link in links)


def _doubt(element: Element) -> _Doubt:
    attrs = element.attrs
    doubt = _doubt_of_name(attrs.get("class") or "")
    if role := attrs.get("role"):
        doubt = max(doubt, _BY_ROLE.get(role, _Doubt.NONE))
    if (name := attrs.get("id")) and _doubt_of_name(name) > doubt and not _is_named_after_its_subject(element):
        doubt = _doubt_of_name(name)
    if attrs.get("aria-hidden") == "true" and not element.has_blocks and element.tag != "div":
        return _Doubt.ALWAYS  # an icon
    return doubt


def _is_named_after_its_subject(element: Element) -> bool:
    """Generators make ids of headings, so a section on "Comments" or "Navigation" has that id."""
    if element.tag == "section" and element.get("id") == "comments":
        heading = next((part for part in element.walk() if part.tag in HEADINGS), None)
        return heading is not None and any(map(is_permalink, heading.walk()))
    if element.tag in _NAMED_BY_AUTHORS or not element.words.isdisjoint(_SECTION_WORDS):
        return True
    heading = next((part for part in element.walk() if part.tag in HEADINGS), None)
    words = name_words(element.get("id"))
    return heading is not None and words == name_words(heading.text()) and "comments" not in words


@lru_cache(maxsize=8192)
def _doubt_of_name(names: str) -> _Doubt:
    doubt = _Doubt.NONE
    for name in names.split():
        words = name_words(name.partition("--")[0])
        if not words.isdisjoint(_ALWAYS) or any(pair <= words for pair in _PAIRS):
            return _Doubt.ALWAYS
        if not words.isdisjoint(_IF_MINOR):
            doubt = _Doubt.IF_MINOR
        elif not words.isdisjoint(_IF_LINKS):
            doubt = max(doubt, _Doubt.IF_LINKS)
    return doubt
