"""Where the article is, on a page from which the noise is already gone."""

from supportcrawl.extract.html.callouts import is_callout
from supportcrawl.extract.html.noise import is_landmark
from supportcrawl.extract.html.tree import HEADINGS, Element

_TEXT_TAGS = HEADINGS | {"p", "pre", "ul", "ol", "dl", "table", "blockquote", "details", "figure"}
_DOMINANT = 0.7  # of an element's prose, for one child to stand for it
_SENTENCE = 25


def region_of(body: Element, title: Element | None) -> Element:
    """The landmark that the page itself marks as its content, or the whole page."""
    if title:
        around = [element for element in title.ancestors() if is_landmark(element)]
        for inner, outer in zip(around, [*around[1:], None], strict=False):
            rest = inner.size - title.size
            if rest > 0 and ((inner.tag == "article" and rest > 200) or inner.prose * 5 >= (outer or body).prose):
                return inner
        if around and around[-1].tag != "article":
            return around[-1]
    mains = [element for element in body.walk() if is_landmark(element) and element.prose * 2 > body.prose]
    return mains[0] if mains else body


def narrow(region: Element, title: Element | None) -> Element:
    """Descend while one child holds most of the prose, and what stands beside it is no part of the article."""
    above_title = {id(element) for element in title.ancestors()} if title else set()
    element = region
    while children := [child for child in element.elements() if child.size]:
        main = max(children, key=lambda child: child.prose)
        is_text = (main.tag in _TEXT_TAGS and main.tag != "table") or not main.has_blocks or is_callout(main)
        if is_text or main.label or main.prose < _DOMINANT * element.prose or main is title:
            break
        if any(isinstance(child, str) and len(child.strip()) > _SENTENCE for child in element.children):
            break
        start = max(title.order if title else 0, main.order if id(main) in above_title else 0)
        beside = [child for child in children if child is not main and child.order > start]
        if any(_belongs(child, main) for child in beside) or (main.tag == "table" and id(main) not in above_title):
            break
        element = main
    return element


def _belongs(element: Element, main: Element) -> bool:
    if element.tag in _TEXT_TAGS or element.label or is_callout(element):
        return True
    if element.tag == main.tag and element.get("class") == main.get("class") and element.prose >= _SENTENCE:
        return True
    parts = [part for part in element.walk() if part.size]
    if any(part.tag in ("pre", "table", "details", "dl", "ol") and part.prose > part.linked for part in parts):
        return True
    paragraphs = sum(
        part.prose for part in parts if part.tag in ("p", "li") or (not part.has_blocks and part.tag == "div")
    )
    return paragraphs > 300 or (element.order < main.order and paragraphs > 100)


def lead(title: Element | None, container: Element) -> list[Element]:
    """The summary and warnings that stand between the title and the container."""
    if not title or title.order > container.order:
        return []
    above = {id(element) for element in container.ancestors()}
    common = next(element for element in title.ancestors() if id(element) in above)
    found: list[Element] = []
    stack = [common]
    while stack and (element := stack.pop()) is not container:
        if element.order > title.order and id(element) not in above:
            if is_callout(element) or _is_summary(element):
                found.append(element)
                continue
        if element is not title:
            stack += reversed(element.elements())
    return found


def _is_summary(element: Element) -> bool:
    is_paragraph = element.tag in ("p", "div") and not element.has_blocks
    return is_paragraph and element.prose >= _SENTENCE and element.prose > element.linked
