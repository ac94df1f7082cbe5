"""Code, with its spacing and without its line numbers and buttons."""

import re
from collections.abc import Set
from itertools import chain, islice

from selectolax.lexbor import LexborNode

from supportcrawl.extract.html.concealed import is_concealed
from supportcrawl.extract.html.tree import INVISIBLE, Element

_LINE_NUMBER = re.compile(r"(?:^|\s)(?:linenos?|line-?number|line-numbers-rows|lnt?|gutter)(?:\s|$)", re.IGNORECASE)
_LINE = re.compile(r"(?:^|[\s-])line(?:\s|$)")
_LANGUAGE = re.compile(r"(?:^|\s)(?:language-|lang-|highlight-(?:source-)?|brush:\s*)([\w+#-]+)")
_NO_LANGUAGE = frozenset({"default", "none", "text", "plain", "plaintext", "undefined", "wrapper"})
_BACKTICKS = re.compile("`+")
_NOT_PLAIN = re.compile(
    r"<(?:br|div|p|li|tr|button|script|style|svg)\b|line|\bln|gutter|hid|none|sr-only|:\s*(?:0[;\"p]|-)"
)
_PARENT = Element("pre", {}, None)


def code_text(pre: LexborNode, left_out: Set[int]) -> str:
    """The text of a <pre>, however its highlighter marks the ends of lines."""
    if not left_out and not _NOT_PLAIN.search(pre.html or ""):
        return pre.text()
    parts = ["\n"]
    stack = list(pre.iter(include_text=True))[::-1]
    ends: set[int] = set()
    pending_break = False
    while stack:
        node = stack.pop()
        tag = node.tag or ""
        if tag == "-text" or tag == "br":
            if text := "\n" if tag == "br" else node.text_content:
                parts.append("\n" + text if pending_break and text[0] != "\n" else text)
                pending_break = False
        elif node.mem_id in ends:
            pending_break = not parts[-1].endswith("\n")
        elif tag not in ("button", "script", "style", "svg", "-comment") and node.mem_id not in left_out:
            element = Element(tag, node.attributes, _PARENT)
            names = element.get("class")
            if (tag != "code" and _LINE_NUMBER.search(names)) or is_concealed(element, by_sheet=False):
                continue
            if tag in ("div", "p", "li", "tr") or _LINE.search(names):
                ends.add(node.mem_id)
                stack.append(node)
            stack += list(node.iter(include_text=True))[::-1]
    return "".join(parts)


def fenced(pre: Element) -> str:
    text = INVISIBLE.sub("", pre.raw_text()[1:]).replace("\xa0", " ").rstrip()
    code = text[text.rfind("\n", 0, len(text) - len(text.lstrip())) + 1 :]
    fence = _fence(code, 3)
    return f"{fence}{_language(pre)}\n{code}\n{fence}" if code else ""


def code_span(text: str) -> str:
    fence = _fence(text, 1)
    return f"`{text}`" if fence == "`" else f"{fence} {text} {fence}"


def _fence(code: str, shortest: int) -> str:
    longest = max(map(len, _BACKTICKS.findall(code))) if "`" in code else 0
    return "`" * max(shortest, longest + 1)


def _language(pre: Element) -> str:
    for element in chain([pre], islice(pre.ancestors(), 2)):
        if found := _LANGUAGE.search(element.get("class")):
            return "" if found[1] in _NO_LANGUAGE else found[1]
    return ""
