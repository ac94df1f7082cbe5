"""Plain text to a document."""

import re

from supportcrawl.records import Block, BlockType, Document, Kind


def read_plain(text: str) -> Document:
    parts = [part.strip() for part in re.split(r"\n\s*\n", text) if part.strip()]
    return Document(Kind.ARTICLE, blocks=tuple(Block(BlockType.PARAGRAPH, part) for part in parts))
