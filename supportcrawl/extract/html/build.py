"""From the parser's tree to ours, leaving out what is never text or is concealed."""

from collections.abc import Set

from selectolax.lexbor import LexborHTMLParser, LexborNode

from supportcrawl.extract.html.code import code_text
from supportcrawl.extract.html.concealed import concealed_by_sheets, is_concealed
from supportcrawl.extract.html.emails import restore_emails
from supportcrawl.extract.html.tabs import find_tabs
from supportcrawl.extract.html.tree import Element
from supportcrawl.extract.nesting import MAX_DEPTH, too_deep

_NEVER_TEXT = frozenset(
    [
        "script",
        "style",
        "noscript",
        "template",
        "svg",
        "canvas",
        "iframe",
        "object",
        "embed",
        "video",
        "audio",
        "map",
        "select",
        "datalist",
        "textarea",
        "input",
        "link",
        "meta",
        "title",
        "rp",
        "rt",
        "annotation",
        "annotation-xml",
        "nav",
        "dialog",
    ]
)
# Our tree is walked by recursion, so wrappers below this depth are dissolved.
_WALKABLE_DEPTH = 80
_WALKABLE_HEIGHT = 20


def build(tree: LexborHTMLParser, essential: Set[int] = frozenset(), dropped: Set[int] = frozenset()) -> Element:
    """`essential` and `dropped` hold the keys of nodes to keep, or to leave out, whatever they look like."""
    restore_emails(tree)
    labels, tabs = find_tabs(tree)
    hidden = concealed_by_sheets(tree)
    left_out = hidden | dropped
    body = parent = Element("body", {}, None, tree.body.mem_id if tree.body else 0)
    node = tree.body.first_child if tree.body else None
    above: list[LexborNode] = []
    heights = [0]
    order = 0
    while True:
        if node is None:
            parent.measure()
            if not parent.parent:
                return body
            height = heights.pop() + 1
            if len(above) > _WALKABLE_DEPTH and height > _WALKABLE_HEIGHT:
                _dissolve(parent, parent.parent)
                height -= 1
            if height > heights[-1]:
                heights[-1] = height
            node, parent = above.pop().next, parent.parent
            continue
        tag = node.tag
        if tag == "-text":
            parent.children.append(node.text_content or "")
        elif tag and tag[0] != "-":
            key = node.mem_id
            if (tag not in _NEVER_TEXT or key in essential) and key not in dropped and key not in tabs:
                order += 1
                element = Element(tag, node.attributes, parent, key, order)
                if key in labels:
                    element.label = labels[key]
                elif element.attrs and key not in essential and is_concealed(element, key in hidden):
                    node = node.next
                    continue
                parent.children.append(element)
                if len(above) >= MAX_DEPTH:
                    raise too_deep()
                above.append(node)
                heights.append(0)
                parent = element
                if tag == "pre":
                    element.children.append(code_text(node, left_out))
                    element.attrs = {"class": f"{element.get('class')} {_inner_class(node)}", "id": element.get("id")}
                    node = None
                else:
                    node = node.first_child
                continue
        node = node.next


def _inner_class(pre: LexborNode) -> str:
    return next((child.attrs.get("class") or "" for child in pre.iter() if child.tag == "code"), "")


def _dissolve(wrapper: Element, parent: Element) -> None:
    for child in wrapper.elements():
        child.parent = parent
    parent.children += wrapper.children
    wrapper.children = []
    wrapper.measure()
