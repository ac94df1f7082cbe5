"""Text that a reader cannot see. What a click reveals, as in a closed accordion, is not concealed."""

import re
from collections import Counter
from functools import lru_cache

from selectolax.lexbor import LexborHTMLParser

from supportcrawl.extract.html.tree import Element

_ZERO = r"0(?:\.0+)?(?:px|pt|r?em|%)?\s*(?:[;!]|$)"
_NOT_SHOWN = re.compile(r"(?<![\w-])(?:display\s*:\s*none|visibility\s*:\s*(?:hidden|collapse))", re.IGNORECASE)
_ILLEGIBLE = re.compile(
    rf"(?<![\w-])(?:font-size\s*:\s*{_ZERO}|opacity\s*:\s*{_ZERO}|color\s*:\s*transparent"
    r"|(?:left|top|text-indent)\s*:\s*-(?:\d{4}|999))",
    re.IGNORECASE,
)
_FLAT = re.compile(rf"(?<![\w-])(?:max-)?(?:height|width)\s*:\s*{_ZERO}", re.IGNORECASE)
_HIDING_CLASS = re.compile(
    r"(?:(?!js|print)[a-z]{1,2}-|govuk-|slds-)?(?:hidden|hide|invisible|d-none)|katex-html"
    r"|[\w-]*(?:(?<!not-)sr-only|visually-?hidden|screen-?reader[\w-]*)"
)
_SHOWN_WHEN_WIDE = re.compile(r"(?:sm|md|lg|xl|dark)[:-](?:block|flex|grid|inline|table|contents|not-sr-only)")
_FOLDING = {
    "accordion", "accordions", "collapse", "collapsible", "collapsed", "expand", "expander", "expandable", "faq",
    "answer", "spoiler", "disclosure", "tab", "tabs", "tabbed", "tabcontent", "tabpanel", "pane", "zippy",
}  # fmt: skip
_RULE = re.compile(r"([^{}]*+)([{}]|\Z)")
_SIMPLE_SELECTOR = re.compile(r"[a-z]*([.#][a-zA-Z_][\w-]*)")
_NAME = re.compile(r"[.#][\w-]+")
_MAX_SHEET = 10_000  # larger ones are a theme's, whose scripts switch classes on and off
_MAX_SHEET_SELECTORS = 100


def looks_hidden(element: Element) -> bool:
    attrs = element.attrs
    return (
        _class_hides(element.names)
        or ("hidden" in attrs and attrs["hidden"] != "until-found")
        or ("style" in attrs and _style_hides(element.get("style")))
    )


@lru_cache(maxsize=2048)
def _style_hides(style: str) -> bool:
    return bool(_NOT_SHOWN.search(style) or _ILLEGIBLE.search(style) or _is_clipped(style))


def _is_clipped(style: str) -> bool:
    return "overflow" in style and "hidden" in style and "padding" not in style and bool(_FLAT.search(style))


@lru_cache(maxsize=8192)
def _class_hides(names: str) -> bool:
    return any(map(_name_hides, names.split())) and not _SHOWN_WHEN_WIDE.search(names)


@lru_cache(maxsize=8192)
def _name_hides(name: str) -> bool:
    return bool(_HIDING_CLASS.fullmatch(name[:100].lower())) and name[:3] not in ("xs-", "sm-")


def can_open(element: Element) -> bool:
    if element.get("role") in ("tabpanel", "region"):
        return True
    parent = element.parent
    if not parent or element.tag in ("span", "a", "img", "button", "i"):
        return False
    if not _FOLDING.isdisjoint(element.words):
        return True
    siblings = (child for child in reversed(parent.children[-4:]) if not isinstance(child, str))
    opener = next(siblings, None)
    if not opener or not 0 < opener.size < 300:
        return False
    if opener.tag != "p" and element.tag != "p" and not _FOLDING.isdisjoint(parent.words | opener.words):
        return True
    return any(
        ("aria-expanded" in part.attrs or "aria-controls" in part.attrs) and "aria-haspopup" not in part.attrs
        for part in opener.walk()
    )


def concealed_by_sheets(tree: LexborHTMLParser) -> frozenset[int]:
    """Keys of the nodes that a short <style> hides by a class or id which no other rule there mentions."""
    sheets = (node.text() for node in tree.tags("style") if _applies(node.attrs.get("media")))
    hiding: list[str] = []
    mentions: Counter[str] = Counter()
    for sheet in sheets:
        if len(sheet) > _MAX_SHEET:
            continue
        depth, selectors = 0, ""
        for text, brace in _RULE.findall(re.sub(r"/\*.*?(?:\*/|\Z)", "", sheet, flags=re.DOTALL)):
            if brace == "{":
                depth, selectors = depth + 1, text
                mentions.update(_NAME.findall(text))
            else:
                if depth == 1 and _NOT_SHOWN.search(text):
                    hiding += [selector.strip() for selector in selectors.split(",")]
                depth = max(depth - 1, 0)
    simple = [found[0] for found in map(_SIMPLE_SELECTOR.fullmatch, hiding) if found and mentions[found[1]] == 1]
    query = ",".join(simple[:_MAX_SHEET_SELECTORS])
    return frozenset(node.mem_id for node in tree.css(query)) if query else frozenset()


def _applies(media: str | None) -> bool:
    return media in (None, "all", "screen")
