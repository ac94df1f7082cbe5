"""Plain text to a document."""

import re
from textwrap import dedent

from supportcrawl.records import Block, BlockType, Document, Kind

MAX_TITLE_CHARS = 150

_UNDERLINED = re.compile(rf"(?:[=*#-]{{3,}}\n)?(.{{1,{MAX_TITLE_CHARS}}})\n([=*#~^-])\2{{2,}}(?:\n|$)")
_NUMBER = re.compile(r"\d{1,3}[.)]\s")
_BULLET = re.compile(r"^(?:[-*]\s|[•◦▪■●‣\uf0b7]\s?)", re.MULTILINE)


def read_plain(text: str) -> Document:
    blocks: list[Block] = []
    underlines: list[str] = []  # each new kind is one level deeper, as in reStructuredText
    for paragraph in re.split(r"\n{2,}", "\n".join(line.rstrip() for line in text.splitlines())):
        paragraph = dedent(paragraph).strip()
        if (heading := _UNDERLINED.match(paragraph)) and any(map(str.isalnum, heading[1])):
            if heading[2] not in underlines:
                underlines.append(heading[2])
            blocks.append(Block(BlockType.HEADING, heading[1].strip(), underlines.index(heading[2]) + 1))
            paragraph = paragraph[heading.end() :].strip()
        if paragraph:
            blocks.append(text_block(paragraph))
    if len(blocks) > 1 and reads_as_title(blocks[0].text):
        return Document(Kind.ARTICLE, blocks[0].text, tuple(blocks[1:]))
    return Document(Kind.ARTICLE, blocks=tuple(blocks))


def text_block(text: str, anchor: str = "") -> Block:
    """A paragraph without markup, as steps or a list where it starts like one."""
    if _NUMBER.match(text):
        return Block(BlockType.STEPS, text, anchor=anchor)
    if _BULLET.match(text):
        return Block(BlockType.LIST, _BULLET.sub("- ", text), anchor=anchor)
    return Block(BlockType.PARAGRAPH, text, anchor=anchor)


def starts_item(line: str) -> bool:
    return bool(_NUMBER.match(line) or _BULLET.match(line))


def reads_as_title(text: str) -> bool:
    is_one_short_line = len(text) <= MAX_TITLE_CHARS and "\n" not in text
    return is_one_short_line and not text.endswith((".", ",", ":", "。")) and not starts_item(text)
