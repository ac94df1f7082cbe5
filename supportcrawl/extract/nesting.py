"""Parse HTML, unless it is nested so deeply that the parser would stall."""

import re
from collections import Counter

from selectolax.lexbor import LexborHTMLParser

from supportcrawl.records import Reason, UnreadableError

MAX_DEPTH = 512

# The parser's time grows with tags times depth. So few tags are quick at any depth.
_HARMLESS_TAGS = 4000
# The scan does not repair markup as the parser does, so it refuses only what is far past the limit.
_HOPELESS_DEPTH = 4 * MAX_DEPTH
_TAG = re.compile(
    r"<(?:!--.*?(?:-->|\Z)|(script|style|textarea)\b.*?(?:</\1|\Z)|(/?)([a-z][^\s/>]*+)[^>]*+((?<=/))?)",
    re.DOTALL | re.IGNORECASE,
)
_VOID = frozenset(
    ["area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "param", "source", "track", "wbr"]
)
_CLOSES_ITSELF = frozenset(
    [
        "a",
        "p",
        "li",
        "dt",
        "dd",
        "tr",
        "td",
        "th",
        "tbody",
        "thead",
        "tfoot",
        "option",
        "optgroup",
        "rt",
        "rp",
        "html",
        "head",
        "body",
    ]
)
_CLOSES_CHILDREN = _CLOSES_ITSELF - {"a"} | frozenset(
    [
        "div",
        "ul",
        "ol",
        "dl",
        "table",
        "section",
        "article",
        "aside",
        "nav",
        "main",
        "header",
        "footer",
        "form",
        "blockquote",
        "pre",
        "svg",
        "math",
    ]
)


def too_deep() -> UnreadableError:
    return UnreadableError(Reason.TOO_DEEP, f"elements are nested more than {MAX_DEPTH} deep")


def parse(html: str) -> LexborHTMLParser:
    if html.count("<") > _HARMLESS_TAGS and _is_hopeless(html):
        raise too_deep()
    return LexborHTMLParser(html)


def _is_hopeless(html: str) -> bool:
    stack: list[str] = []
    opened: Counter[str] = Counter()
    depth = 0
    for found in _TAG.finditer(html):
        _, closing, name, self_closed = found.groups()
        if not name or (name := name.lower()) in _VOID:
            continue
        if not closing:
            if self_closed is None or not (opened["svg"] or opened["math"]):
                stack.append(name)
                opened[name] += 1
                depth += name not in _CLOSES_ITSELF
                if depth > _HOPELESS_DEPTH:
                    return True
        elif opened[name] and (stack[-1] == name or name in _CLOSES_CHILDREN):
            closed = None
            while closed != name:
                closed = stack.pop()
                opened[closed] -= 1
                depth -= closed not in _CLOSES_ITSELF
    return False
