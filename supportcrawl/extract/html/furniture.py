"""Lines inside an article that are not of it. Blocks are hashed, so a date or a vote count must not be among them."""

import re
from collections.abc import Iterable

from supportcrawl.extract.html import dates, phrases
from supportcrawl.extract.html.noise import is_contents
from supportcrawl.extract.html.tree import Element
from supportcrawl.records import Block, BlockType

_LINK = re.compile(r"\[([^\[\]]*)\]\([^)\s]*\)")
_SEPARATOR = re.compile(r" [·•|] |\n")
_MAX_LINE = 400  # with its links' targets
_MIN_CONTENTS = 3


def clear_contents(container: Element) -> None:
    """Tables of contents: those marked as such, and lists of nothing but links within the page."""
    stack = container.elements()
    while stack:
        element = stack.pop()
        if not element.linked:
            continue
        if is_contents(element) or (element.tag in ("ul", "ol") and _stays_on_the_page(element)):
            element.clear()
        elif element.has_blocks:
            stack += element.elements()


def _stays_on_the_page(element: Element) -> bool:
    if element.linked * 10 < element.size * 9:
        return False
    links = [part.get("href") for part in element.walk() if part.tag == "a" and part.linked]
    return len(links) >= _MIN_CONTENTS and all(href.startswith("#") for href in links)


def without_furniture(blocks: Iterable[Block]) -> tuple[Block, ...]:
    kept: list[Block] = []
    after_question = False
    for block in blocks:
        is_line = block.type in (BlockType.PARAGRAPH, BlockType.HEADING, BlockType.LABEL, BlockType.LIST)
        if is_line and len(block.text) < _MAX_LINE and _is_furniture(block.text):
            after_question = "?" in block.text
        elif not (after_question and block.text.lower() in ("yes", "no", "yes no")):
            kept.append(block)
    while kept and kept[-1].type in (BlockType.HEADING, BlockType.LABEL):
        kept.pop()
    return tuple(kept)


def _is_furniture(text: str) -> bool:
    if "](" in text:
        text = _LINK.sub(r"\1", text)
    return len(text) <= dates.MAX_LINE and all(
        phrases.pattern(phrases.FURNITURE).fullmatch(phrases.plain(part)) or dates.is_date_line(part)
        for part in _SEPARATOR.split(text)
    )
