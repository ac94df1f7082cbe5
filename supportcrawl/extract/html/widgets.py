"""Boxes that no class name gives away: they are known by the words that they start with."""

from collections.abc import Set

from supportcrawl.extract.html import phrases
from supportcrawl.extract.html.build import Page
from supportcrawl.extract.html.tree import HEADINGS, Element

_MAX_LINE = 120
_MAX_FEEDBACK = 500
_MAX_CARD = 400
_NEAR = 20


def clear_widgets(page: Page, essential: Set[int]) -> None:
    for line in dict.fromkeys((*page.asking, *page.headings)):
        if not 0 < line.size < _MAX_LINE or line.key in essential:
            continue
        if phrases.pattern(phrases.FEEDBACK).fullmatch(words := phrases.plain(line.text())):
            box = _box_led_by(line, essential, min(_MAX_FEEDBACK, page.body.size // 2))
            goes = box.size > line.size and not any(part.tag in ("ol", "pre", "table") for part in box.walk())
        elif phrases.pattern(phrases.COMMENTS).fullmatch(words):
            box, goes = _box_led_by(line, essential, page.body.size), not _are_numbered(page.headings)
        elif phrases.pattern(phrases.RELATED).fullmatch(words):
            goes = _is_cards(box := _box_led_by(line, essential, page.body.size))
        else:
            continue
        if goes:
            box.clear()


def _are_numbered(headings: list[Element]) -> bool:
    """Then "3 Comments" is the third section."""
    return sum(heading.text()[:1].isdigit() for heading in headings[:_NEAR]) > 1


def _box_led_by(line: Element, essential: Set[int], limit: int) -> Element:
    """The nearest element that starts with this line and holds more; else the line's own wrapper."""
    box = line
    for outer in line.ancestors():
        if box.size > line.size or outer.key in essential or outer.size > limit or outer.first_with_text() is not box:
            break
        if outer.parent is None or any(other.tag == line.tag in HEADINGS for other in outer.elements() if other != box):
            break  # it holds further sections
        box = outer
    return box


def _is_cards(box: Element) -> bool:
    """Links to other pages, each with a summary at most."""
    parts = [part for part in box.walk() if part.size]
    links = sum(part.tag == "a" and part.linked > 0 for part in parts)
    in_prose = any(
        part.tag in ("pre", "table")
        or (part.tag in ("p", "li") and part.linked and part.prose > 30 and not part.has_blocks)
        for part in parts
    )
    return links > 1 and box.prose < links * _MAX_CARD and not in_prose
