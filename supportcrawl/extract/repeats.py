"""Which blocks may be left out when much of a site repeats them."""

import hashlib

from supportcrawl.records import Block, BlockType, Document


def repeatable(document: Document) -> frozenset[str]:
    return frozenset(block_hash(b) for b in document.blocks if b.type is BlockType.PARAGRAPH and len(b.text) >= 40)


def block_hash(block: Block) -> str:
    return hashlib.blake2b(block.text.encode(), digest_size=6).hexdigest()
