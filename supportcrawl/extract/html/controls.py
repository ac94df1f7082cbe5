"""Buttons. Those that open an accordion label it; the others are no text."""

from collections.abc import Sequence

from supportcrawl.extract.html.tree import Element

_MAX_LABEL = 300
_FOLDS = frozenset({"accordion", "collapse", "collapsible", "expand", "expander", "faq", "spoiler"})
_OPENERS = frozenset({"title", "toggle", "trigger", "header", "heading", "question", "button", "control"})


def only_controls(run: Sequence[Element | str]) -> list[Element]:
    """A button in a sentence names it, but one that stands alone is no text."""
    controls = []
    for node in run:
        if isinstance(node, str):
            if not node.isspace():
                return []
        elif node.tag == "button" or node.get("role") == "button" or (node.attrs and opens_something(node)):
            controls.append(node)
        elif node.size:
            inner = only_controls(node.children) if node.tag == "span" else []
            if not inner:
                return []
            controls += inner
    return controls


def opens_something(element: Element) -> bool:
    if not 0 < element.size < _MAX_LABEL:
        return False
    attrs = element.attrs
    if "aria-expanded" in attrs or "aria-controls" in attrs:
        is_control = element.tag in ("button", "a") or element.get("role") == "button"
        if is_control and "aria-haspopup" not in attrs:
            return True
    if element.names and not (words := element.words).isdisjoint(_FOLDS):
        return element.tag == "button" or not words.isdisjoint(_OPENERS)
    return element.tag == "label" and "for" in attrs
